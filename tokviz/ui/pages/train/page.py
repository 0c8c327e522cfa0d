from collections.abc import Callable

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from tokviz.i18n import _
from tokviz.ui.kit.basics import STRETCH, column, row
from tokviz.ui.pages.train.panel import TrainPanel
from tokviz.ui.state.workspace import Page, Workspace


class TrainPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.panel = TrainPanel(workspace)
        self.extender: QWidget | None = None
        self.tabs, self._stack = QTabBar(expanding=False), QStackedWidget()
        self.tabs.setAccessibleName(_("Ways to train"))
        self.tabs.addTab(_("Train a new one"))
        self.tabs.addTab(_("Extend an existing one"))
        self._stack.addWidget(self.panel)
        top = row(self.tabs, STRETCH, self.panel.result_bar)
        self.setLayout(column(top, self._stack, spacing=6, grow=self._stack))
        self.setFocusProxy(self.panel)
        self.tabs.currentChanged.connect(self._show_tab)
        self.panel.corpus.changed.connect(self.draft_changed)

    def receive(self, request: object) -> None:
        """A dict with a `corpus`, any of the form's choices, and the `round` to stand at after training (0)."""
        if isinstance(request, dict):
            self.tabs.setCurrentIndex(0)
            self.panel.set_up(request)

    def set_aside(self) -> Callable[[], None]:
        return self.panel.set_aside()

    def draft(self) -> object:
        corpus = self.panel.corpus.own_text()
        return None if corpus is None else {"corpus": corpus}

    def restore(self, draft: object) -> None:
        if isinstance(draft, dict) and isinstance(corpus := draft.get("corpus"), str):
            self.panel.corpus.restore(corpus)

    def _show_tab(self, index: int) -> None:
        if index and self.extender is None:
            from tokviz.ui.pages.train.extend.panel import ExtendPanel

            self.extender = ExtendPanel(self.workspace)
            self._stack.addWidget(self.extender)
        self._stack.setCurrentIndex(index)
        self.panel.result_bar.setVisible(index == 0)
        self.setFocusProxy(self.extender if index and self.extender else self.panel)
