"""Entries as table rows. The rows are an array of IDs: a proxy model would take seconds to filter or sort."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QTableView

from tokviz.analysis.vocabulary.filters import record
from tokviz.core.display import hex_bytes, shorten, visible
from tokviz.core.offsets import NO_INTS, Ints
from tokviz.core.vocabulary import Kind, Vocabulary
from tokviz.i18n import N_, _
from tokviz.ui.kit import clipboard
from tokviz.ui.kit.basics import tooltip
from tokviz.ui.kit.theme import theme
from tokviz.ui.views.chips import token_label

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()


class Column(IntEnum):
    ID = 0
    STORED = 1
    TEXT = 2
    BYTES = 3
    LENGTH = 4
    KIND = 5
    SCORE = 6
    USES = 7


TITLES = (N_("ID"), N_("Stored as"), N_("Text"), N_("Bytes"), N_("Length"), N_("Kind"), N_("Score"), N_("Uses"))
_TIPS = {
    Column.STORED: N_("How the vocabulary's file writes the entry."),
    Column.TEXT: N_("The text that it stands for. · is a space, and \\xe4 is a byte that is no whole character."),
    Column.LENGTH: N_("The length in bytes."),
    Column.SCORE: N_("The tokenizer prefers entries with higher scores."),
    Column.USES: N_("How often your text has this token."),
}
_NUMBERS = (Column.ID, Column.LENGTH, Column.SCORE, Column.USES)
_WIDTHS = {Column.ID: 68, Column.LENGTH: 72, Column.KIND: 92, Column.SCORE: 84, Column.USES: 64}


def sort_ids(vocabulary: Vocabulary, ids: Ints, column: Column, descending: bool, uses: Ints | None = None) -> Ints:
    if column in (Column.STORED, Column.TEXT, Column.BYTES):
        keys: Sequence[Any] = vocabulary.stored if column is Column.STORED else vocabulary.pieces
        # A key function written in Python lets the UI thread run between calls.
        return np.array(sorted(ids.tolist(), key=lambda token_id: keys[token_id], reverse=descending), np.int32)
    numbers = {
        Column.LENGTH: vocabulary.lengths,
        Column.KIND: vocabulary.kind_codes,
        Column.SCORE: vocabulary.scores,
        Column.USES: uses,
    }
    values = ids if numbers.get(column) is None else np.asarray(numbers[column], np.float64)[ids]
    return ids[np.argsort(-values if descending else values, kind="stable")]


class EntryTable(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.vocabulary: Vocabulary | None = None
        self.ids = NO_INTS
        self._uses: Ints | None = None

    def show_ids(self, vocabulary: Vocabulary, ids: Ints, uses: Ints | None = None) -> None:
        self.beginResetModel()
        self.vocabulary, self.ids, self._uses = vocabulary, ids, uses
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.ids)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(Column)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> object:
        if orientation is Qt.Orientation.Vertical:
            return None
        if role == Role.TextAlignmentRole:
            return _alignment(section)
        if role == Role.ToolTipRole and section in _TIPS:
            return tooltip(_(_TIPS[Column(section)]))
        return _(TITLES[section]) if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> object:
        if not index.isValid():
            return None
        column = index.column()
        if role == Role.DisplayRole:
            return self._text(int(self.ids[index.row()]), Column(column))
        if role == Role.TextAlignmentRole:
            return _alignment(column)
        if role == Role.FontRole and column == Column.BYTES:
            return theme().font(0.95, monospace=True)
        if role == Role.ForegroundRole and column not in (Column.ID, Column.STORED, Column.TEXT):
            return QColor(theme().colours.muted)
        return None

    def _text(self, token_id: int, column: Column) -> str:
        assert self.vocabulary
        if token_id not in self.vocabulary:
            return {Column.ID: str(token_id), Column.KIND: _(Kind.UNASSIGNED.value)}.get(column, "")
        entry = self.vocabulary[token_id]
        match column:
            case Column.ID:
                return str(token_id)
            case Column.STORED:
                return shorten(visible(entry.stored), 120)
            case Column.TEXT:
                return shorten(token_label(entry, self.vocabulary), 120)
            case Column.BYTES:
                return hex_bytes(entry.bytes[:60])
            case Column.LENGTH:
                return str(len(entry.bytes))
            case Column.KIND:
                return _(entry.kind.value)
            case Column.SCORE:
                return "" if entry.score is None else f"{entry.score:g}"
            case Column.USES:
                return "" if self._uses is None else f"{self._uses[token_id]:,}"


class EntryView(QTableView):
    entered_by_key = Signal(QModelIndex)

    def __init__(self, name: str) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.entries = EntryTable(self)
        self.setModel(self.entries)
        self.setTabKeyNavigation(False)
        self.setAccessibleName(name)
        self.setProperty("role", ["zoomed"])
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setStyleSheet("QTableView::item { padding: 0 3px; }")
        self.verticalHeader().hide()
        theme().changed.connect(self._restyle)
        self._restyle()

    @property
    def current_id(self) -> int | None:
        current = self.currentIndex()
        return int(self.entries.ids[current.row()]) if current.isValid() else None

    def select_id(self, token_id: int | None) -> None:
        """Or else the first row."""
        rows = NO_INTS if token_id is None else np.flatnonzero(self.entries.ids == token_id)
        current = self.entries.index(int(rows[0]) if len(rows) else 0, 0)
        self.setCurrentIndex(current)
        self.scrollTo(current, QTableView.ScrollHint.PositionAtCenter)

    def copy(self) -> None:
        """The current cell's own value, without the marks that make it visible."""
        if self.entries.vocabulary and self.current_id is not None:
            values, index = record(self.entries.vocabulary, self.current_id), self.currentIndex()
            clipboard.copy(str(values.get(Column(index.column()).name.lower(), index.data())))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.entered_by_key.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Qt's would ask Python for the text of every row, on the UI thread."""

    def _restyle(self) -> None:
        zoom = theme().zoom
        self.verticalHeader().setDefaultSectionSize(round(27 * zoom))
        self.horizontalHeader().setMinimumSectionSize(round(60 * zoom))
        for section, width in _WIDTHS.items():
            self.setColumnWidth(section, round(width * zoom))


def _alignment(column: int) -> Qt.AlignmentFlag:
    return (
        Qt.AlignmentFlag.AlignRight if column in _NUMBERS else Qt.AlignmentFlag.AlignLeft
    ) | Qt.AlignmentFlag.AlignVCenter
