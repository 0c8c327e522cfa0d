"""The corpus as chips: words stand apart, learned tokens have colours, and the next merge's pairs are framed."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from tokviz.core.offsets import Mask, count_before
from tokviz.core.tokenization import Tokenization
from tokviz.i18n import _
from tokviz.ui.kit.theme import theme
from tokviz.ui.state.token_state import TokenState
from tokviz.ui.views.chips import Chips
from tokviz.ui.views.flow import GAP

_WORD_GAP = 15
_LINE_GAP = 3
_LONGEST_ROW = 300  # Tokens.


class CutView(Chips):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(TokenState(parent))
        self.setAccessibleName(_("The corpus, cut"))
        self._ends_word: Mask = np.zeros(0, bool)
        self._words: dict[int, range] = {}  # By their first tokens.
        self._first_learned: int | None = None
        self.framed: set[int] = set()  # The first token of each pair that merges next.

    def show_cut(
        self,
        result: Tokenization,
        begins_word: Mask | None = None,
        first_learned: int | None = None,
        framed: Iterable[int] = (),
    ) -> None:
        ids, previous = result.ids, self.tokens.result
        place = int(previous.starts[self.top]) if previous else 0
        self._ends_word = np.zeros(len(ids), bool) if begins_word is None else np.append(begins_word[1:], False)
        if begins_word is None:  # SentencePiece's words begin with a space.
            begins_word = np.array([token.entry.bytes.startswith(b" ") for token in result], bool)
        starts = np.flatnonzero(begins_word).tolist()
        self._words = {start: range(start, end) for start, end in pairwise([*starts, len(ids)])}
        self._first_learned, self.framed = first_learned, set(framed)
        self.tokens.set_result(result)
        self.scroll_to(count_before(result.ends, place, inclusive=True))
        if self.framed and self.isVisible():
            whole = {index for rect, index in self.cells() if rect.bottom() <= self.viewport().height()}
            if not self.framed & whole:
                self.reveal(min(self.framed) + 1)

    def cell_width(self, index: int) -> float:
        return super().cell_width(index) + self._gap_after(index)

    def room_needed(self, index: int) -> float:
        """Rows break between words, because a break inside one would read as the end of a token."""
        word = self._words.get(index, range(index, index + 1))
        return sum(self.cell_width(each) + GAP for each in word[:_LONGEST_ROW]) - GAP - self._gap_after(word[-1])

    def chunk_size(self) -> int:
        return max(self.count, 1)  # A chunk's end would break a word, and the sample is short.

    def cell_height(self) -> float:
        return super().cell_height() + _LINE_GAP

    def ends_row(self, index: int) -> bool:
        result = self.tokens.result
        assert result
        lost = result.text[result.ends[index] : result.starts[index + 1]] if index + 1 < len(result) else ""
        return super().ends_row(index) or "\n" in lost

    def fill_of(self, index: int) -> QColor:
        assert self.tokens.result
        if self._first_learned is None:
            return super().fill_of(index)
        # By ID, so that a token keeps its colour from round to round.
        learned = self.tokens.result.ids.item(index) - self._first_learned
        return theme().token_colour(learned) if learned >= 0 else QColor(theme().colours.raised)

    def paint_cell(self, painter: QPainter, rect: QRectF, index: int) -> None:
        super().paint_cell(painter, self._chip_rect(rect, index), index)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        rects = {index: self._chip_rect(rect, index) for rect, index in self.cells()}
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme().colours.accent), 2 * theme().zoom ** 0.5))
            for index in self.framed:
                halves = [rects[each] for each in (index, index + 1) if each in rects]
                if len(halves) == 2 and halves[0].top() == halves[1].top():
                    halves = [halves[0].united(halves[1])]
                for rect in halves:
                    painter.drawRoundedRect(rect.adjusted(-0.5, -0.5, 0.5, 0.5), 5, 5)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Left and Right step through the rounds, unless Shift is selecting."""
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right) and not event.modifiers() and self._first_learned:
            event.ignore()
        else:
            super().keyPressEvent(event)

    def _gap_after(self, index: int) -> float:
        return _WORD_GAP * theme().zoom if self._ends_word[index] else 0

    def _chip_rect(self, cell: QRectF, index: int) -> QRectF:
        return cell.adjusted(0, 0, -self._gap_after(index), -_LINE_GAP)
