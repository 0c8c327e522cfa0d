"""The vocabulary as it stands after some round, with the newest entry at the bottom."""

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from tokviz.analysis.training.narration import pair_label, piece_label
from tokviz.analysis.training.rounds import Rounds
from tokviz.core.display import shorten, visible
from tokviz.core.vocabulary import Vocabulary
from tokviz.i18n import _
from tokviz.ui.kit.theme import theme

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()


class _Entries(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.vocabulary: Vocabulary | None = None
        self.rounds: Rounds | None = None
        self.count = 0

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self.count

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else 4

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> object:
        if orientation is Qt.Orientation.Vertical or role != Role.DisplayRole:
            return None
        return (_("ID"), _("Token"), *((_("Made of"), _("Seen")) if self.rounds else (_("Kind"), _("Score"))))[section]

    def data(self, index: Index, role: int = Role.DisplayRole) -> object:
        if not index.isValid():
            return None
        is_newest = self.rounds and self.rounds.base <= index.row() == self.count - 1
        if role == Role.DisplayRole:
            return self._cells(index.row())[index.column()]
        if role == Role.BackgroundRole and is_newest:
            return QColor(theme().colours.accent_soft)
        if role == Role.ForegroundRole and index.column() != 1:
            return QColor(theme().colours.muted)
        if role == Role.FontRole:
            font = theme().font()
            font.setWeight(QFont.Weight.DemiBold if is_newest else QFont.Weight.Normal)
            return font
        return None

    def _cells(self, token_id: int) -> tuple[str, str, str, str]:
        assert self.vocabulary
        entry, rounds = self.vocabulary[token_id], self.rounds
        if rounds is None:
            return str(token_id), shorten(visible(entry.stored), 60), _(entry.kind.value), f"{entry.score or 0:g}"
        if token_id < rounds.base:
            return str(token_id), piece_label(rounds, token_id), "", ""
        left, right, uses, _id = rounds.merges[token_id - rounds.base]
        return str(token_id), piece_label(rounds, token_id), pair_label(rounds, left, right), f"{uses:,}"


class EntryList(QTableView):
    round_picked = Signal(int)  # The round in which an entry's pair won.

    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self._entries = _Entries(self)
        self.setModel(self._entries)
        self.setAccessibleName(_("Vocabulary"))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setHighlightSections(False)
        for column in (1, 2):
            self.horizontalHeader().setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        self.activated.connect(self._pick)
        theme().changed.connect(self._restyle)
        self._restyle()

    def show_vocabulary(self, vocabulary: Vocabulary, rounds: Rounds | None) -> None:
        entries = self._entries
        entries.beginResetModel()
        entries.vocabulary, entries.rounds, entries.count = vocabulary, rounds, len(vocabulary)
        entries.endResetModel()
        self._restyle()
        self.scrollToTop()

    def show_round(self, done: int) -> None:
        entries = self._entries
        assert entries.rounds
        entries.beginResetModel()
        entries.count = entries.rounds.base + done
        entries.endResetModel()
        self.scrollToBottom()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._entries.rounds:
            self.scrollToBottom()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):  # These step through the rounds.
            event.ignore()
        else:
            super().keyPressEvent(event)

    def _pick(self, index: QModelIndex) -> None:
        if (rounds := self._entries.rounds) and index.row() >= rounds.base:
            self.round_picked.emit(index.row() - rounds.base)

    def _restyle(self) -> None:
        metrics = QFontMetrics(theme().font())
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(round(metrics.height() * 1.25))
        entries = self._entries
        if entries.vocabulary:
            merges = entries.rounds.merges if entries.rounds else None
            last = "-00.00000" if merges is None else f"{merges[0].uses if merges else 0:,}"
            for column, widest in ((0, str(len(entries.vocabulary))), (3, last)):
                width = metrics.horizontalAdvance(widest + "00")
                self.setColumnWidth(column, max(width, self.horizontalHeader().sectionSizeHint(column)))
