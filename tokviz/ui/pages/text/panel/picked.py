"""The inspector, at the foot of the side panel."""

from PySide6.QtCore import Signal

from tokviz.i18n import _
from tokviz.ui.kit.basics import STRETCH, Lazy, close_button, column, label, row, ruled
from tokviz.ui.kit.theme import theme
from tokviz.ui.state.token_state import TokenState
from tokviz.ui.views.inspector import Inspector

_HEIGHT = 170  # Before zoom. It is fixed, so that the chips above keep still while the pointer moves over them.
_TALLEST = 260


class PickedToken(Lazy):
    closed = Signal()

    def __init__(self, tokens: TokenState) -> None:
        super().__init__()
        self._tokens = tokens
        hint = _("Point at a token, or click one, to see what it is made of.")
        self.inspector = inspector = Inspector(hint, links=False, wide=True)
        tools = inspector.entry_link, inspector.merges_link, close_button(_("Close the inspector"), self.closed.emit)
        heading = row(label(_("Inspector"), "heading"), STRETCH, *tools, spacing=4)
        heading.setContentsMargins(8, 3, 4, 0)
        self.setLayout(column(ruled(column(heading, inspector, spacing=2, grow=inspector))))
        for signal in (tokens.hover_changed, tokens.selection_changed, tokens.ready):
            signal.connect(self.invalidate)
        theme().changed.connect(self._fit)
        self._fit()
        self.invalidate()

    def refresh(self) -> None:
        tokens = self._tokens
        if tokens.result and (shown := tokens.hover or tokens.selection):
            self.inspector.show_token(tokens.result, shown.start)
        else:
            self.inspector.clear()
        self.inspector.entry_link.setEnabled(self.inspector.entry is not None)

    def _fit(self) -> None:
        self.setFixedHeight(min(round(_HEIGHT * theme().zoom), _TALLEST))
