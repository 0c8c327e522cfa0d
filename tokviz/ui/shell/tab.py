"""One tab: its state, its banner, and its own five pages."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from tokviz.core.display import shorten, terminal_safe
from tokviz.core.errors import TokvizError
from tokviz.i18n import N_, _
from tokviz.sources import catalog
from tokviz.sources.download import DownloadError
from tokviz.ui.editing.text_runs import Snapshot
from tokviz.ui.kit import files
from tokviz.ui.kit.banner import Actions, Banner
from tokviz.ui.kit.basics import column, holder, row, state_from_text, state_text
from tokviz.ui.kit.jobs import Job
from tokviz.ui.kit.progress_strip import ProgressStrip
from tokviz.ui.shell.tab_file import TabFile
from tokviz.ui.state.drafts import Draft
from tokviz.ui.state.services import Services
from tokviz.ui.state.tab import TabState

if TYPE_CHECKING:
    from tokviz.ui.pages.page import Page

PAGE_TITLES = {
    "text": N_("Text"),
    "vocabulary": N_("Vocabulary"),
    "compare": N_("Compare"),
    "chat": N_("Chat"),
    "train": N_("Train"),
}
_TITLE_LENGTH = 28


class Tab(QWidget):
    """It costs little until it is first shown: only then does its text go into the editor, and its tokenizer load."""

    changed = Signal()  # Something that its draft or the window's header shows.

    def __init__(self, services: Services, draft: Draft, is_scratch: bool = False) -> None:
        super().__init__()
        self.services = services.for_scratch_tab() if is_scratch else services
        self.key = draft.key
        self.page_name = draft.page if draft.page in PAGE_TITLES else "text"
        self._first, self._is_awake = draft, False
        self._pages: dict[str, Page] = {}
        self._page_drafts = dict(draft.pages)  # Of the pages that are not built yet.
        self._details: QWidget | None = None

        self.banner, self._stack = Banner(), QStackedWidget()
        self.setLayout(column(self.banner, self._stack, grow=self._stack))
        self.state = state = TabState(self, self.services, is_scratch)
        state.set_options(draft.add_special, draft.parse_special)
        state.requested_source, state.file, state.name = draft.tokenizer, draft.file, draft.name
        state.subject_of = lambda name: self.page(name).subject()
        self.file = TabFile(self, state, self.services.settings)
        self._importing = Job(self)
        strips = ProgressStrip(state.loading, _("Loading…")), ProgressStrip(self.file.reader, _("Reading…"))
        self.progress = holder(row(*strips))  # The window's header shows it.
        self.progress.hide()

        state.page_requested.connect(self.show_page)
        services.library.deleted.connect(self._drop_deleted)
        state.loading.failed.connect(self._tell_load_failure)
        state.options_changed.connect(self._remember_options)
        for signal in (state.buffer.edited, state.file_changed, state.tokenizer_changed, state.problems_changed):
            signal.connect(self.changed)
        state.loading.busy_changed.connect(self.changed)

    @property
    def modified(self) -> bool:
        return self.state.modified if self._is_awake else self._first.modified

    @property
    def holds_work(self) -> bool:
        """Whether anything in it exists nowhere else."""
        return self.modified or any(self._drafts_of_pages().values())

    @property
    def is_blank(self) -> bool:
        """Whether another text may take its place."""
        return not (self.state.file or self.state.is_scratch or self.file.reader.busy or self.holds_work)

    @property
    def title(self) -> str:
        text = self._text()
        opening = text.part(0, min(text.length, 200)).text().strip().partition("\n")[0].strip("# \r")
        name = self.state.file.path.name if self.state.file else "" if self.modified else self.state.name
        if title := shorten(name, 2 * _TITLE_LENGTH) or shorten(opening, _TITLE_LENGTH):
            return terminal_safe(title)
        drafts = self._drafts_of_pages()
        return next((_(title) for page, title in PAGE_TITLES.items() if drafts.get(page)), _("Untitled"))

    def draft(self) -> Draft:
        state = self.state
        return replace(
            self._first,
            text=self._text(),
            name=state.name,
            title=self.title,
            file=state.file,
            modified=self.modified,
            tokenizer=state.source,
            add_special=state.add_special,
            parse_special=state.parse_special,
            page=self.page_name,
            pages=self._drafts_of_pages(),
        )

    def wake(self) -> None:
        if not self._is_awake:
            first, self._first, self._is_awake = self._first, replace(self._first, text=None, pages={}), True
            self.state.set_text(first.text or Snapshot())
            self.state.buffer.history.clear()
            self.state.mark_saved(None if first.modified else self.state.buffer.snapshot, first.file)

    def page(self, name: str) -> Page:
        """Pages are imported and built when first shown, which keeps the start quick."""
        if name not in self._pages:
            self.wake()
            page_class = getattr(import_module(f"tokviz.ui.pages.{name}.page"), f"{name.title()}Page")
            page = self._pages[name] = page_class(self.services, self.state)
            self._stack.addWidget(page)
            if name in self._page_drafts:
                page.restore(self._page_drafts.pop(name))
            page.draft_changed.connect(self.changed)
            for splitter in page.findChildren(QSplitter):
                splitter.restoreState(state_from_text(self.services.settings.splitters.get(splitter.objectName(), "")))
                splitter.splitterMoved.connect(partial(self._remember_sizes, splitter))
        return self._pages[name]

    def show_page(self, name: str, request: object = None) -> None:
        page = self.page(name)
        self._stack.setCurrentWidget(page)
        self.setFocusProxy(page)
        arriving, self.page_name = name != self.page_name, name
        self.services.settings.page = name
        if arriving:
            page.setFocus()
        if request is not None:
            page.receive(request)
        self.changed.emit()

    def show_details(self) -> None:
        from tokviz.ui.shell.details import Details

        self._details = self._details or Details(self, self.state)
        self._details.show()
        self._details.activateWindow()

    def choose_tokenizer(self, source: str) -> None:
        self.banner.hide()
        self.state.open_tokenizer(source, afresh=True)

    def ask_import(self) -> None:
        """Store a vocabulary that was fetched some other way."""
        from tokviz.sources.copies import store_copy

        if path := files.ask_file(self, _("Import a vocabulary")):
            wanted = catalog.resolve(self.state.requested_source)
            # A standard vocabulary is known by its content, whichever model is wanted.
            model = wanted if wanted and not wanted.vocabulary.standard else None
            self._importing.start(partial(store_copy, path, model), self._use_imported)

    def showEvent(self, event: QShowEvent) -> None:
        self.show_page(self.page_name)
        self.progress.show()
        state = self.state
        if not (state.counter or state.loading.busy):
            if loaded := self.services.library.find(state.requested_source):
                state.use_tokenizer(loaded)
            else:
                state.open_tokenizer(state.requested_source)
        self.file.follow_disk()

    def hideEvent(self, event: QHideEvent) -> None:
        self.progress.hide()
        if self._details and not event.spontaneous():
            self._details.close()

    def _text(self) -> Snapshot:
        return self._first.text or self.state.buffer.snapshot

    def _drafts_of_pages(self) -> dict[str, object]:
        return self._page_drafts | {name: draft for name, page in self._pages.items() if (draft := page.draft())}

    def _remember_sizes(self, splitter: QSplitter, *_moved: int) -> None:
        self.services.settings.splitters[splitter.objectName()] = state_text(splitter.saveState())

    def _remember_options(self) -> None:
        settings = self.services.settings
        settings.add_special, settings.parse_special = self.state.add_special, self.state.parse_special
        self.changed.emit()

    def _drop_deleted(self, source: str) -> None:
        if source in (self.state.source, self.state.requested_source):
            self.state.open_tokenizer(catalog.DEFAULT)

    def _use_imported(self, names: list[str]) -> None:
        wanted = catalog.resolve(self.state.requested_source)
        self.choose_tokenizer(wanted.name if wanted and wanted.vocabulary.name in names else names[0])
        self.banner.tell(_("Ready offline: {names}.").format(names=", ".join(names)))

    def _tell_load_failure(self, error: TokvizError) -> None:
        self.banner.fail(error, self._remedies(error, self.state.requested_source))
        if self.state.counter is None and self.state.requested_source != catalog.DEFAULT:
            self.state.open_tokenizer(catalog.DEFAULT)

    def _remedies(self, error: TokvizError, source: str) -> Actions:
        from tokviz.sources.loading import PatternNeeded

        if isinstance(error, PatternNeeded):
            patterns = {title: partial(self.choose_tokenizer, choice) for title, choice in error.choices.items()}
            return {_("Choose a pattern"): partial(files.offer, self, patterns)}
        if not isinstance(error, DownloadError):
            return {}
        retry = {_("Try again"): partial(self.choose_tokenizer, source)}
        return {**retry, _("Import a file…"): self.ask_import} if catalog.resolve(source) else retry
