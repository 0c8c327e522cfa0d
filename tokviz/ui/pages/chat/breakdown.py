"""The table of where the tokens go."""

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableView

from tokviz.analysis.requests.counting import Share
from tokviz.analysis.requests.prompt import Owner
from tokviz.core.display import terminal_safe
from tokviz.i18n import N_, _
from tokviz.ui.kit.basics import tooltip
from tokviz.ui.kit.theme import theme

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_HEADINGS = (N_("Part"), N_("Content"), N_("Framing"))
_TIPS = {
    Owner.START: N_("The opening token, and any instructions that the format adds by itself."),
    Owner.TOOLS: N_("The tools' definitions, and the format's instructions for calling them."),
    Owner.REPLY: N_("The tokens that tell the model that it is its turn."),
}


def _alignment(column: int) -> Qt.AlignmentFlag:
    return (Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft) | Qt.AlignmentFlag.AlignVCenter


class _Shares(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.shares: list[Share] = []

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.shares)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(_HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> object:
        if orientation != Qt.Orientation.Horizontal:
            return None
        return {Role.DisplayRole: _(_HEADINGS[section]), Role.TextAlignmentRole: _alignment(section)}.get(role)  # type: ignore[call-overload]

    def data(self, index: Index, role: int = Role.DisplayRole) -> object:
        if not index.isValid():
            return None
        share = self.shares[index.row()]
        if role == Role.DisplayRole:
            return (terminal_safe(share.title), f"{share.content:,}", f"{share.framing:,}")[index.column()]
        if role == Role.ToolTipRole and share.owner < 0:
            return tooltip(_(_TIPS[Owner(share.owner)]))
        return _alignment(index.column()) if role == Role.TextAlignmentRole else None


class Breakdown(QTableView):
    chosen = Signal(int)  # An owner.

    def __init__(self) -> None:
        super().__init__()
        self._model = _Shares(self)
        self.setModel(self._model)
        self.setAccessibleName(_("Breakdown"))
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(0)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._following = False
        self.selectionModel().selectionChanged.connect(self._on_selection)
        theme().changed.connect(self._restyle)
        self._restyle()

    def show_shares(self, shares: list[Share]) -> None:
        self._model.beginResetModel()
        self._model.shares = shares
        self._model.endResetModel()

    def follow(self, owner: int) -> None:
        """Highlight an owner's line, without choosing it."""
        self._following = True
        self.selectRow([share.owner for share in self._model.shares].index(owner))
        self._following = False

    def _on_selection(self) -> None:
        if not self._following and (rows := self.selectionModel().selectedRows()):
            self.chosen.emit(self._model.shares[rows[0].row()].owner)

    def _restyle(self) -> None:
        self.setFont(theme().font())
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
