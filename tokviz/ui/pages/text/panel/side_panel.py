"""The panel beside the editor. Each view is built when it is first shown."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QStackedWidget, QTabBar, QWidget

from tokviz.i18n import N_, _
from tokviz.ui.kit.basics import STRETCH, close_button, column, row, set_role

TITLES = {"tokens": N_("Tokens"), "outline": N_("Outline"), "findings": N_("Findings")}
_TASKS = {"changes": N_("Changes"), "chunks": N_("Chunks")}  # One at a time has a fourth tab, until it is done.
_MOST_COUNTED = 999


class SidePanel(QFrame):
    turned = Signal()  # To another view.
    closed = Signal()

    def __init__(self, build: Callable[[str], QWidget]) -> None:
        super().__init__()
        self._build, self._names = build, list(TITLES)
        self._views: dict[str, QWidget] = {}
        self.tabs, self._stack = QTabBar(expanding=False), QStackedWidget()
        self.tabs.setAccessibleName(_("Side panel"))
        for title in TITLES.values():
            self.tabs.addTab(_(title))
        set_role(self, "card")
        set_role(self.tabs, "close")
        heading = row(self.tabs, STRETCH, close_button(_("Close the side panel (Ctrl+B)"), self.closed.emit), spacing=0)
        heading.setContentsMargins(2, 0, 4, 0)
        self.body = column(heading, self._stack, spacing=2, margin=2, grow=self._stack)
        self.setLayout(self.body)
        self.setMinimumWidth(360)
        self.tabs.currentChanged.connect(self._turn)

    @property
    def current(self) -> str:
        return self._names[self.tabs.currentIndex()]

    def view(self, name: str) -> QWidget:
        if name not in self._views:
            self._views[name] = self._build(name)
            self._stack.addWidget(self._views[name])
        return self._views[name]

    def show_view(self, name: str) -> None:
        if name not in self._names:
            self._names[len(TITLES) :] = [name]
            if self.tabs.count() == len(TITLES):
                self.tabs.addTab("")
            self.tabs.setTabText(len(TITLES), _(_TASKS[name]))
        self.tabs.setCurrentIndex(self._names.index(name))
        self._turn()

    def end_task(self, then: str) -> None:
        self.show_view(then)
        self.tabs.removeTab(len(TITLES))
        del self._names[len(TITLES) :]

    def show_count(self, findings: int) -> None:
        count = f"{_MOST_COUNTED}+" if findings > _MOST_COUNTED else str(findings)
        title = _("Findings {count}").format(count=count) if findings else _(TITLES["findings"])
        self.tabs.setTabText(self._names.index("findings"), title)

    def _turn(self) -> None:
        self._stack.setCurrentWidget(self.view(self.current))
        self.turned.emit()
