"""Bringing texts and tokenizers into the window, and saying why when that fails."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.i18n import _
from tokviz.sources import catalog
from tokviz.sources.download import DownloadError
from tokviz.system.text_file import WINDOW_LIMIT, TextFile, read_text
from tokviz.ui.editing.text_runs import Draft
from tokviz.ui.kit import files
from tokviz.ui.kit.jobs import Job
from tokviz.ui.state.workspace import Workspace

_RECENT = 10


class Opener(QObject):
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self._window, self._workspace, self._banner = window, workspace, workspace.banner
        self.reading = Job(self)
        self.reading.failed.connect(self._on_read_failed)
        self.text_path: Path | None = None  # The file that was last opened as text, or tried.
        workspace.loading.failed.connect(self._on_load_failed)

    def choose_tokenizer(self, source: str) -> None:
        self._banner.hide()
        self._workspace.open_tokenizer(source, afresh=True)

    def ask_any(self) -> None:
        if path := files.ask_file(self._window, _("Open a text or a tokenizer")):
            self.open_any([path], self._workspace.settings.get("page", "text"))

    def ask_folder(self) -> None:
        if path := files.ask_folder(self._window, _("Open a model's folder")):
            self.choose_tokenizer(str(path))

    def open_any(self, paths: list[Path], page: str) -> None:
        """Content decides whether a file is a tokenizer. On the Chat page, any other is a request."""

        def work(_progress: Progress) -> list[Path]:
            from tokviz.sources.loading import looks_like_tokenizer

            return [path for path in paths if looks_like_tokenizer(path)]

        def open_first(tokenizers: list[Path]) -> None:
            path = (tokenizers or paths)[0]
            if tokenizers:
                self.choose_tokenizer(str(path))
            elif page == "chat":
                self._workspace.go("chat", path)
            else:
                self._workspace.go(page if page == "compare" else "text")
                self.open_text(path)
            if len(paths) > 1 and not tokenizers:
                self._banner.tell(_("One file opens at a time. This is {name}.").format(name=path.name))

        self.reading.start(work, open_first)

    def open_text(self, path: Path, encoding: str | None = None) -> None:
        self._banner.hide()
        self.text_path = path

        def read(_progress: Progress) -> tuple[TextFile, Draft]:
            file = read_text(path, encoding, WINDOW_LIMIT)
            return file, Draft.of_text(file.text)

        self.reading.start(read, lambda outcome: self._show_text(path, *outcome))

    def ask_encoding(self) -> None:
        if path := self.text_path:
            files.ask_encoding(self._window, partial(self.open_text, path))

    def ask_import(self) -> None:
        """Store an OpenAI vocabulary that was fetched some other way."""
        path = files.ask_file(self._window, _("Import an OpenAI vocabulary"))
        if path is None:
            return

        def work(_progress: Progress) -> list[str]:
            from tokviz.sources.openai import import_file

            return import_file(path)

        self.reading.start(work, self._on_imported)

    def _show_text(self, path: Path, file: TextFile, text: Draft) -> None:
        self._workspace.document.set_text(text)
        settings = self._workspace.settings
        settings.set("recent", list(dict.fromkeys([str(path.absolute()), *settings.strings("recent")]))[:_RECENT])
        files.tell_if_guessed(self._banner, path, file, partial(self.open_text, path))

    def _on_read_failed(self, error: TokvizError) -> None:
        files.tell_unread(self._banner, error, partial(self.open_text, self.text_path) if self.text_path else None)

    def _on_imported(self, names: list[str]) -> None:
        wanted = catalog.resolve(self._workspace.requested_source)
        self.choose_tokenizer(wanted.name if wanted and wanted.name in names else names[0])
        self._banner.tell(_("Ready offline: {names}.").format(names=", ".join(names)))

    def _on_load_failed(self, error: TokvizError) -> None:
        from tokviz.sources.loading import PatternNeeded

        source = self._workspace.requested_source
        actions: dict[str, Callable[[], object]] = {}
        if isinstance(error, DownloadError):
            actions[_("Try again")] = lambda: self.choose_tokenizer(source)
            if catalog.resolve(source):
                actions[_("Import a file…")] = self.ask_import
        elif isinstance(error, PatternNeeded):
            patterns = {title: partial(self.choose_tokenizer, choice) for title, choice in error.choices.items()}
            actions[_("Choose a pattern")] = partial(files.offer, self._window, patterns)
        self._banner.fail(error, actions)
        if self._workspace.document.tokenizer is None and source != catalog.DEFAULT:
            self._workspace.open_tokenizer(catalog.DEFAULT)
