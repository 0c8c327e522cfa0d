"""Under the editor: how the selected tokens were made."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QStackedWidget, QTabBar

from tokviz.i18n import _
from tokviz.ui.kit.basics import STRETCH, button, close_button, column, row, set_role
from tokviz.ui.pages.text.merges import MergesPanel
from tokviz.ui.pages.text.stages import StagesPanel
from tokviz.ui.state.settings import Settings
from tokviz.ui.state.token_state import TokenState

_ONE_ROW = 940  # The least width at which the stepper fits beside the tabs.


class Explanation(QFrame):
    closed = Signal()
    stage_requested = Signal()

    def __init__(self, tokens: TokenState, settings: Settings) -> None:
        super().__init__()
        set_role(self, "card")
        self.merges, self.stages = MergesPanel(tokens, settings), StagesPanel(tokens)
        self.tabs, panels = QTabBar(expanding=False), QStackedWidget()
        self.tabs.setAccessibleName(_("Explanations"))
        for title, panel in ((_("Merges"), self.merges), (_("From text to IDs"), self.stages)):
            self.tabs.addTab(title)
            panels.addWidget(panel)
        view = self.merges.view
        self._beside, self._below = row(), row(view.stepper)
        self._below.setContentsMargins(8, 0, 8, 0)
        tip = _("Fill the window with the steps, for a projector")
        stage = button(_("Stage (F5)"), self.stage_requested.emit, "link", tip)
        close = close_button(_("Close the merges"), self.closed.emit)
        heading = row(self.tabs, STRETCH, self._beside, view.export, stage, close)
        heading.setStretchFactor(self._beside, 20)
        heading.setContentsMargins(4, 2, 4, 0)
        self.setLayout(column(heading, self._below, panels, spacing=2, margin=2, grow=panels))
        self.setMinimumHeight(150)
        self.tabs.currentChanged.connect(panels.setCurrentIndex)
        self.tabs.currentChanged.connect(self._show_tools)

    def resizeEvent(self, event: QResizeEvent) -> None:
        stepper = self.merges.view.stepper
        old, new = (self._below, self._beside) if self.width() >= _ONE_ROW else (self._beside, self._below)
        if new.indexOf(stepper) < 0:
            old.removeWidget(stepper)
            new.addWidget(stepper)

    def _show_tools(self, index: int) -> None:
        for tool in (self.merges.view.stepper, self.merges.view.export):
            tool.setVisible(index == 0)
