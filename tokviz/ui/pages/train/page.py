from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from tokviz.i18n import _
from tokviz.ui.pages.train.panel import TrainPanel
from tokviz.ui.widgets.basics import STRETCH, column, row
from tokviz.ui.workspace import Page, Workspace


class TrainPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.panel = TrainPanel(workspace)
        self.extender: QWidget | None = None
        self._extender_draft: object = None  # Held until the extender is built.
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

    def draft(self) -> object:
        extender = self.extender.draft() if self.extender and hasattr(self.extender, "draft") else self._extender_draft
        parts = {"corpus": self.panel.corpus.own_text(), "extend": extender}
        return {name: part for name, part in parts.items() if part is not None} or None

    def restore(self, draft: object) -> None:
        if isinstance(draft, dict):
            if isinstance(corpus := draft.get("corpus"), str):
                self.panel.corpus.restore(corpus)
            self._extender_draft = draft.get("extend")
            self._restore_extender()

    def _restore_extender(self) -> None:
        if self.extender and hasattr(self.extender, "restore") and self._extender_draft is not None:
            self.extender.restore(self._extender_draft)

    def _show_tab(self, index: int) -> None:
        if index and self.extender is None:
            from tokviz.ui.pages.train.extend.panel import ExtendPanel

            self.extender = ExtendPanel(self.workspace)
            self._stack.addWidget(self.extender)
            self._restore_extender()
            if hasattr(self.extender, "draft_changed"):
                self.extender.draft_changed.connect(self.draft_changed)
        self._stack.setCurrentIndex(index)
        self.panel.result_bar.setVisible(index == 0)
        self.setFocusProxy(self.extender if index and self.extender else self.panel)
