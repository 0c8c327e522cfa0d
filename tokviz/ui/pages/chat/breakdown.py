"""The table of where the tokens go."""

from PySide6.QtCore import Signal

from tokviz.analysis.requests.counting import Share
from tokviz.analysis.requests.prompt import Owner
from tokviz.core.display import terminal_safe
from tokviz.i18n import N_, _
from tokviz.ui.kit.table import Cell, Heading, Table

_TIPS: dict[int, str] = {
    Owner.START: N_("The opening token, and any instructions that the format adds by itself."),
    Owner.TOOLS: N_("The tools' definitions, and the format's instructions for calling them."),
    Owner.REPLY: N_("The tokens that tell the model that it is its turn."),
}


class Breakdown(Table):
    chosen = Signal(int)  # An owner.

    def __init__(self) -> None:
        figures = [Heading(title, figures=True) for title in (_("Content"), _("Framing"))]
        super().__init__(_("Breakdown"), [Heading(_("Part"), stretches=True), *figures], row_padding=8)
        self._shares: list[Share] = []
        self._following = False
        self.selectionModel().selectionChanged.connect(self._on_selection)

    def show_shares(self, shares: list[Share]) -> None:
        def cell(row: int, column: int) -> Cell:
            share = shares[row]
            text = (terminal_safe(share.title), f"{share.content:,}", f"{share.framing:,}")[column]
            return Cell(text, tip=_(_TIPS[share.owner]) if share.owner in _TIPS else "")

        self._shares = shares
        self.show_cells(len(shares), cell)

    def follow(self, owner: int) -> None:
        """Highlight an owner's line, without choosing it."""
        self._following = True
        self.selectRow([share.owner for share in self._shares].index(owner))
        self._following = False

    def _on_selection(self) -> None:
        if not self._following and (rows := self.selectionModel().selectedRows()):
            self.chosen.emit(self._shares[rows[0].row()].owner)
