"""The main window: the picker, the tabs, and the page that is showing."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QWheelEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QTabBar, QWidget

from tokviz.i18n import N_, _
from tokviz.system.paths import resource
from tokviz.ui.kit.banner import ProgressStrip
from tokviz.ui.kit.basics import STRETCH, button, column, holder, label, row
from tokviz.ui.kit.clipboard import has_files
from tokviz.ui.kit.focus_ring import FocusRing
from tokviz.ui.kit.jobs import Job
from tokviz.ui.kit.tab_order import move_focus
from tokviz.ui.kit.theme import theme
from tokviz.ui.state.settings import Settings

if TYPE_CHECKING:
    from tokviz.ui.editing.text_runs import Draft
    from tokviz.ui.state.workspace import Page

_TITLES = {
    "text": N_("Text"),
    "vocabulary": N_("Vocabulary"),
    "compare": N_("Compare"),
    "chat": N_("Chat"),
    "train": N_("Train"),
}


def _page_class(name: str) -> type[Page]:
    """Pages are imported and built when first shown, which keeps the start quick."""
    page_class: type[Page] = getattr(import_module(f"tokviz.ui.pages.{name}.page"), f"{name.title()}Page")
    return page_class


class Window(QMainWindow):
    """It is made as a bare frame, which can be on the screen before `furnish` imports numpy and the rest."""

    closing = Signal()
    page_names = tuple(_TITLES)
    restarts = False

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        theme().apply(settings.get("theme", "system"), settings.get("zoom", 1.0))
        self.setWindowTitle("tokviz")
        self.setWindowIcon(QIcon(str(resource("icons", "tokviz.svg"))))
        self.resize(self.screen().availableSize().boundedTo(QSize(1280, 820)))
        self.restoreGeometry(_from_text(settings.get("geometry", "")))
        waiting = label(_("Loading…"), "muted large")
        waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setCentralWidget(waiting)

    def furnish(self, first_page: str) -> None:
        from tokviz.ui.shell.lesson_strip import LessonStrip
        from tokviz.ui.shell.menus import build_menus
        from tokviz.ui.shell.opening import Opener
        from tokviz.ui.startup.fonts import FontCheck
        from tokviz.ui.state.drafts import Drafts
        from tokviz.ui.state.workspace import Workspace
        from tokviz.ui.views.picker import Picker

        settings = self._settings
        self.workspace = workspace = Workspace(self, settings)
        self.opener = Opener(self, workspace)
        self.picker = Picker(workspace.library, _("Loading…"))
        self.tabs = QTabBar(expanding=False)
        self.tabs.setAccessibleName(_("Pages"))
        for title in _TITLES.values():
            self.tabs.addTab(_(title))
        self._pages: dict[str, Page] = {}
        self._stack = QStackedWidget()
        strips = (
            ProgressStrip(workspace.loading, _("Loading…")),
            ProgressStrip(self.opener.reading, _("Reading…")),
        )
        FontCheck(self, workspace)
        FocusRing(self)
        self._details: QWidget | None = None
        details = button(_("Details"), self.show_details, tip=_("What this tokenizer is made of, and any problems"))
        header = row(self.picker, details, *strips, STRETCH, self.tabs)
        self.lesson = LessonStrip(workspace, self.page)
        self._page_drafts: dict[str, object] = {}  # Of the pages that are not built yet.
        self.drafts = Drafts(self, settings, self._gather_drafts)
        self._central = central = holder(column(header, workspace.banner, self.lesson, self._stack, grow=self._stack))
        central.setContentsMargins(10, 2, 10, 10)
        self.setCentralWidget(central)
        self.setAcceptDrops(True)
        build_menus(self)

        document = workspace.document
        document.set_options(settings.get("add_special", True), settings.get("parse_special", True))
        self.picker.chosen.connect(self.opener.choose_tokenizer)
        self.tabs.currentChanged.connect(lambda index: self.show_page(self.page_names[index]))
        workspace.page_requested.connect(self.show_page)
        workspace.loading.busy_changed.connect(self._show_tokenizer)
        document.tokenizer_changed.connect(self._show_tokenizer)
        document.options_changed.connect(self._save_options)
        document.job.failed.connect(workspace.banner.fail)
        document.buffer.edited.connect(self.drafts.changed)
        workspace.problems_changed.connect(self._show_tokenizer)
        settings.failed.connect(workspace.banner.fail)
        self.drafts.failed.connect(workspace.banner.fail)
        self.closing.connect(self.drafts.close)
        self.show_page(first_page if first_page in self.page_names else "text")
        central.show()

    @property
    def page_name(self) -> str:
        return self.page_names[self.tabs.currentIndex()]

    def page(self, name: str) -> Page:
        if name not in self._pages:
            page = self._pages[name] = _page_class(name)(self.workspace)
            self._stack.addWidget(page)
            if name in self._page_drafts:
                page.restore(self._page_drafts.pop(name))
            page.draft_changed.connect(self.drafts.changed)
            for splitter in page.findChildren(QSplitter):
                key = f"splitter.{splitter.objectName()}"
                splitter.restoreState(_from_text(self._settings.get(key, "")))
                splitter.splitterMoved.connect(
                    lambda _at, _index, key=key, moved=splitter: self.workspace.remember(
                        key, _to_text(moved.saveState())
                    )
                )
        return self._pages[name]

    def show_page(self, name: str, request: object = None) -> None:
        page = self.page(name)
        arriving = page is not self._stack.currentWidget() or not self._stack.isVisible()
        self._stack.setCurrentWidget(page)
        self.tabs.setCurrentIndex(self.page_names.index(name))
        if arriving and not self.tabs.hasFocus():
            page.setFocus()
        self._settings.set("page", name)
        if request is not None:
            page.receive(request)

    def restore_pages(self, drafts: dict[str, object]) -> None:
        self._page_drafts = drafts
        for name in drafts.keys() & self._pages.keys():
            self._pages[name].restore(drafts.pop(name))

    def show_details(self) -> None:
        from tokviz.ui.shell.details import Details

        self._details = self._details or Details(self, self.workspace)
        self._details.show()
        self._details.activateWindow()

    def set_look(self, mode: str, zoom: float) -> None:
        theme().apply(mode, zoom)
        self._settings.set("theme", mode)
        self._settings.set("zoom", theme().zoom)

    def choose_language(self, code: str) -> None:
        self._settings.set("language", code)
        # Whoever asks for a language may not read the current one.
        message = "The language changes at the next start. 语言将在下次启动时更改。"
        self.workspace.banner.tell(message, {"Restart · 重启": self._restart} if self.drafts.enabled else None)

    def _restart(self) -> None:
        self.restarts = True
        self.close()

    def zoom_by(self, steps: int) -> None:
        self.set_look(theme().mode, round(theme().zoom * 1.12**steps, 3))

    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self._central, forward) or super().focusNextPrevChild(forward)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier and event.angleDelta().y():
            self.zoom_by(1 if event.angleDelta().y() > 0 else -1)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if has_files(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # A move would let the file manager delete the file.
        event.accept()
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        self.opener.open_any(paths, self.page_name)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closing.emit()
        for job in self.findChildren(Job):
            job.cancel()
        self._settings.set("geometry", _to_text(self.saveGeometry()))
        self._settings.save()

    def _gather_drafts(self) -> tuple[Draft, dict[str, object]]:
        pages = {name: draft for name, page in self._pages.items() if (draft := page.draft()) is not None}
        return self.lesson.own_text or self.workspace.document.buffer.draft, self._page_drafts | pages

    def _show_tokenizer(self) -> None:
        if tokenizer := self.workspace.document.tokenizer:
            self.picker.show_name(tokenizer.about.name, self.workspace.problems)
        else:
            self.picker.show_name(_("Loading…") if self.workspace.loading.busy else _("Choose a tokenizer"))

    def _save_options(self) -> None:
        self._settings.set("add_special", self.workspace.document.add_special)
        self._settings.set("parse_special", self.workspace.document.parse_special)


def _to_text(state: QByteArray) -> str:
    return bytes(state.toBase64().data()).decode()


def _from_text(text: str) -> QByteArray:
    return QByteArray.fromBase64(text.encode(errors="replace"))
