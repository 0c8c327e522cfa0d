"""Bringing texts and tokenizers into the window, and saying why when that fails."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.formats import catalog
from tokviz.formats.download import DownloadError
from tokviz.formats.text_file import WINDOW_LIMIT, TextFile, read_text
from tokviz.i18n import _
from tokviz.ui import files
from tokviz.ui.jobs import Job
from tokviz.ui.workspace import Workspace


class Opener(QObject):
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self._window, self._workspace, self._banner = window, workspace, workspace.banner
        self.reading = Job(self)
        self.reading.failed.connect(self._banner.fail)
        workspace.loading.failed.connect(self._on_load_failed)

    def choose_tokenizer(self, source: str) -> None:
        self._banner.hide()
        self._workspace.open_tokenizer(source, afresh=True)

    def ask_text(self) -> None:
        if path := files.ask_file(self._window, _("Open a text")):
            self.open_text(path)

    def open_text(self, path: Path, encoding: str | None = None) -> None:
        self.reading.start(lambda _progress: read_text(path, encoding, WINDOW_LIMIT), self._show_text)

    def ask_import(self) -> None:
        """Store an OpenAI vocabulary that was fetched some other way."""
        path = files.ask_file(self._window, _("Import an OpenAI vocabulary"))
        if path is None:
            return

        def work(_progress: Progress) -> list[str]:
            from tokviz.formats.openai import import_file

            return import_file(path)

        self.reading.start(work, self._on_imported)

    def _show_text(self, file: TextFile) -> None:
        self._workspace.document.set_text(file.text)

    def _on_imported(self, names: list[str]) -> None:
        wanted = catalog.resolve(self._workspace.requested_source)
        self.choose_tokenizer(wanted.name if wanted and wanted.name in names else names[0])
        self._banner.tell(_("Ready offline: {names}.").format(names=", ".join(names)))

    def _on_load_failed(self, error: TokvizError) -> None:
        source = self._workspace.requested_source
        actions: dict[str, Callable[[], object]] = {}
        if isinstance(error, DownloadError):
            actions[_("Try again")] = lambda: self.choose_tokenizer(source)
            if catalog.resolve(source):
                actions[_("Import a file…")] = self.ask_import
        self._banner.fail(error, actions)
        if self._workspace.document.tokenizer is None and source != catalog.DEFAULT:
            self._workspace.open_tokenizer(catalog.DEFAULT)
