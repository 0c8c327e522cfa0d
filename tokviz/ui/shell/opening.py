"""Sending each file to where it belongs: the picker, a tab of its own, or the page that is showing."""

import os
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from tokviz.core.progress import Progress
from tokviz.i18n import _
from tokviz.ui.kit import files
from tokviz.ui.kit.jobs import Job
from tokviz.ui.shell.tabs import Tabs
from tokviz.ui.state.requests import OpenFile, OpenFolder

#: These pages have an input of their own: a request, or a corpus.
PAGES_WITH_INPUT = ("chat", "train")
_MOST_AT_ONCE = 30


class Opener(QObject):
    def __init__(self, window: QWidget, tabs: Tabs) -> None:
        super().__init__(window)
        self._window, self._tabs = window, tabs
        self._sorting = Job(self)

    def ask_any(self) -> None:
        if paths := files.ask_files(self._window, _("Open a text or a tokenizer")):
            self.open_any(paths)

    def ask_folder(self) -> None:
        if path := files.ask_folder(self._window, _("Open a model's folder")):
            self._tabs.current.choose_tokenizer(str(path))

    def ask_folder_of_texts(self) -> None:
        if path := files.ask_folder(self._window, _("Open a folder of texts")):
            self.count_folder(path)

    def count_folder(self, path: Path) -> None:
        self._tabs.show_apart("text", OpenFolder(path.absolute()), "")

    def open_any(self, paths: list[Path]) -> None:
        """Its content decides whether a file or a folder is a tokenizer."""

        def sort(_progress: Progress) -> tuple[list[Path], list[Path]]:
            from tokviz.sources.loading import looks_like_tokenizer

            return list(filter(looks_like_tokenizer, paths)), list(filter(os.path.isdir, paths))

        self._sorting.start(sort, lambda found: self._open_sorted(paths, *found))

    def _open_sorted(self, paths: list[Path], tokenizers: list[Path], folders: list[Path]) -> None:
        tabs, page = self._tabs, self._tabs.current.page_name
        if tokenizers:
            tabs.current.choose_tokenizer(str(tokenizers[0]))
            return
        if (page == "train" or not folders) and tabs.current.page(page).take_files(paths):
            return
        for number, path in enumerate(paths[:_MOST_AT_ONCE]):
            if path in folders:
                self.count_folder(path)
            elif page in PAGES_WITH_INPUT:
                (tabs.add_empty(page) if number else tabs.current).show_page(page, OpenFile(path))
            else:
                tabs.open_text(path, page=page if page == "compare" else "text")
        if len(paths) > _MOST_AT_ONCE:
            tabs.current.banner.tell(_("The first {count} files were opened.").format(count=_MOST_AT_ONCE))
