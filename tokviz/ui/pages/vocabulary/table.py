"""Entries as table rows. The rows are an array of IDs: a proxy model would take seconds to filter or sort."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor

from tokviz.core.display import hex_bytes, shorten, visible
from tokviz.core.offsets import NO_INTS, Ints
from tokviz.core.vocabulary import Kind, Vocabulary
from tokviz.i18n import N_, _
from tokviz.ui.theme import theme
from tokviz.ui.widgets.chips import token_label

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


_TITLES = (N_("ID"), N_("Stored as"), N_("Text"), N_("Bytes"), N_("Length"), N_("Kind"), N_("Score"))
_NUMBERS = (Column.ID, Column.LENGTH, Column.SCORE)


def sort_ids(vocabulary: Vocabulary, ids: Ints, column: Column, descending: bool) -> Ints:
    if column in (Column.STORED, Column.TEXT, Column.BYTES):
        keys: Sequence[Any] = vocabulary.stored if column is Column.STORED else vocabulary.pieces
        # A key function written in Python lets the UI thread run between calls.
        return np.array(sorted(ids.tolist(), key=lambda token_id: keys[token_id], reverse=descending), np.int32)
    numbers = {
        Column.LENGTH: vocabulary.lengths,
        Column.KIND: vocabulary.kind_codes,
        Column.SCORE: vocabulary.scores,
    }
    values = ids if numbers.get(column) is None else np.asarray(numbers[column], np.float64)[ids]
    return ids[np.argsort(-values if descending else values, kind="stable")]


class EntryTable(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.vocabulary: Vocabulary | None = None
        self.ids = NO_INTS

    def show_ids(self, vocabulary: Vocabulary, ids: Ints) -> None:
        self.beginResetModel()
        self.vocabulary, self.ids = vocabulary, ids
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
        return _(_TITLES[section]) if role == Role.DisplayRole else None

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


def _alignment(column: int) -> Qt.AlignmentFlag:
    return (
        Qt.AlignmentFlag.AlignRight if column in _NUMBERS else Qt.AlignmentFlag.AlignLeft
    ) | Qt.AlignmentFlag.AlignVCenter
