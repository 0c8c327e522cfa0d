"""Tokens as rows of cells. Only what is near the viewport is ever laid out."""

from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Iterator

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QAbstractSlider, QFrame

from tokviz.ui.kit.theme import theme
from tokviz.ui.state.token_state import NOTHING, TokenState, only

MARGIN = 8
GAP = 3
_FAR = 2_048  # Tokens: more than any screen holds.
Slide = QAbstractSlider.SliderAction


class TokenFlow(QAbstractScrollArea):
    """The scroll bar counts tokens. A row never crosses from one chunk into the next, so any row can be
    found by laying out one chunk, however many tokens come before it."""

    picked = Signal()  # By a click or by the arrow keys.

    def __init__(self, tokens: TokenState, empty_text: str = "") -> None:
        super().__init__()
        self.tokens = tokens
        self._empty_text = empty_text
        self._row_starts: dict[int, list[int]] = {}  # By each chunk's first token, as far as was needed.
        self._anchor = self._cursor = 0
        self._wheel = 0.0
        self._stale = True
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setMouseTracking(True)
        bar = self.verticalScrollBar()
        bar.actionTriggered.connect(self._scroll_by_rows)
        # With nothing to scroll it has no handle, but keeps its room, so that rows never reflow.
        bar.setEnabled(False)
        bar.rangeChanged.connect(lambda low, high: bar.setEnabled(high > low))
        tokens.result_changed.connect(self.relayout)
        tokens.hover_changed.connect(self.viewport().update)
        tokens.selection_changed.connect(self._on_selection)
        theme().changed.connect(self.restyle)

    @abstractmethod
    def cell_width(self, index: int) -> float: ...

    @abstractmethod
    def cell_height(self) -> float: ...

    @abstractmethod
    def paint_cell(self, painter: QPainter, rect: QRectF, index: int) -> None: ...

    @abstractmethod
    def copy(self) -> None: ...

    def ends_row(self, index: int) -> bool:
        return False

    def room_needed(self, index: int) -> float:
        """The width without which a token goes to the next row."""
        return self.cell_width(index)

    def chunk_size(self) -> int:
        return 512

    def restyle(self) -> None:
        self.relayout()

    def relayout(self) -> None:
        self._row_starts, self._stale = {}, True
        self.viewport().update()

    @property
    def count(self) -> int:
        return 0 if self.tokens.result is None else len(self.tokens.result.ids)

    @property
    def row_width(self) -> float:
        return max(self.viewport().width() - 2 * MARGIN, 20)

    @property
    def top(self) -> int:
        """The first visible token."""
        self._refresh_range()
        return self._row_of(self.verticalScrollBar().value()).start if self.count else 0

    def scroll_to(self, index: int) -> None:
        self._refresh_range()
        self.verticalScrollBar().setValue(index)
        self._refresh_range()

    def reveal(self, index: int) -> None:
        if not 0 <= index < self.count:
            return
        if index < self.top:
            self.scroll_to(index)
        elif (lowest := self._rows_from(index, 1 - self._page_rows())) > self.top:
            self.scroll_to(lowest)

    def cells(self) -> Iterator[tuple[QRectF, int]]:
        """Each visible token's place in the viewport."""
        index, y, height = self.top, float(GAP), self.cell_height()
        count, bottom, limit = self.count, self.viewport().height(), self.row_width
        while index < count and y < bottom:
            row, x = self._row_of(index), float(MARGIN)
            for token in row:
                width = min(self.cell_width(token), limit)
                yield QRectF(x, y, width, height), token
                x += width + GAP
            index, y = row.stop, y + height + GAP

    def token_at(self, point: QPointF, nearest: bool = False) -> int | None:
        found = None
        for rect, index in self.cells():
            if rect.adjusted(0, 0, GAP, GAP).contains(point):
                return index
            if nearest and (found is None or (rect.top() <= point.y() and rect.left() <= max(point.x(), MARGIN))):
                found = index
        return found

    def _row_of(self, index: int) -> range:
        size, count = self.chunk_size(), self.count
        index = min(index, count - 1)
        first = index - index % size
        starts = self._row_starts.setdefault(first, [first])
        if starts[-1] <= index:
            x, limit, end = 0.0, self.row_width, min(first + size, count)
            for token in range(starts[-1], end):
                width = self.cell_width(token)
                if x and x + self.room_needed(token) > limit:
                    starts.append(token)
                    if token > index:
                        break
                    x = 0.0
                x = limit if self.ends_row(token) else x + width + GAP
            else:
                starts.append(end)
        row = bisect_right(starts, index) - 1
        return range(starts[row], starts[row + 1])

    def _rows_from(self, index: int, rows: int) -> int:
        """The first token of the row that is `rows` below the given token's."""
        row = self._row_of(index)
        for _step in range(abs(rows)):
            row = self._row_of(row.stop if rows > 0 else max(row.start - 1, 0))
        return row.start

    def _page_rows(self) -> int:
        return max(1, int((self.viewport().height() - GAP) // (self.cell_height() + GAP)))

    def _refresh_range(self) -> None:
        if self._stale and self.count - self.verticalScrollBar().value() > _FAR:
            self.verticalScrollBar().setRange(0, self.count - 1)  # The last page is laid out only when it is near.
        elif self._stale:
            self._stale = False
            last_top = self._rows_from(self.count - 1, 1 - self._page_rows()) if self.count else 0
            self.verticalScrollBar().setRange(0, last_top)
            self.verticalScrollBar().setPageStep(max(1, self.count - last_top))

    def _scroll_by_rows(self, action: int) -> None:
        page = self._page_rows()
        steps = {
            Slide.SliderSingleStepAdd: 1,
            Slide.SliderSingleStepSub: -1,
            Slide.SliderPageStepAdd: page,
            Slide.SliderPageStepSub: -page,
        }
        if self.count and (rows := steps.get(Slide(action))):
            self.verticalScrollBar().setSliderPosition(self._rows_from(self.top, rows))

    def _on_selection(self, origin: object) -> None:
        selection = self.tokens.selection
        if origin is not self and selection:
            self._anchor = self._cursor = selection.start
            if self.isVisible():
                self.reveal_selection()
        self.viewport().update()

    def _move_to(self, index: int, extend: bool) -> None:
        self._cursor = min(max(index, 0), self.count - 1)
        self._anchor = min(self._anchor, self.count - 1) if extend else self._cursor
        self.tokens.select(range(min(self._anchor, self._cursor), max(self._anchor, self._cursor) + 1), self)
        self.reveal(self._cursor)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme().colours
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not self.count:
                painter.setPen(QColor(colours.muted))
                area = self.viewport().rect().adjusted(MARGIN, GAP, -MARGIN, 0)
                painter.drawText(area, Qt.TextFlag.TextWordWrap, self._empty_text)
            for rect, index in self.cells():
                self.paint_cell(painter, rect, index)
                selected = index in self.tokens.selection
                if selected or index in self.tokens.hover:
                    painter.setPen(QPen(QColor(colours.accent if selected else colours.text), 2 if selected else 1.5))
                    painter.setBrush(Qt.BrushStyle.NoBrush)
                    painter.drawRoundedRect(rect, 4, 4)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.relayout()

    def reveal_selection(self) -> None:
        """It is not followed while the view is hidden, and a lower view may have left it out."""
        selection = self.tokens.selection
        if selection and (len(selection) == 1 or self.top not in selection):
            self.reveal(selection.start)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier or not self.count:
            event.ignore()
            return
        self._wheel -= event.angleDelta().y() / 60
        rows = int(self._wheel)
        self._wheel -= rows
        self.scroll_to(self._rows_from(self.top, rows))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.token_at(event.position())
        if index is not None and (event.button() == Qt.MouseButton.LeftButton or index not in self.tokens.selection):
            self._move_to(index, bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        dragging = bool(event.buttons() & Qt.MouseButton.LeftButton)
        index = self.token_at(event.position(), nearest=dragging)
        self.tokens.set_hover(only(index))
        if dragging and index is not None:
            self._move_to(index - (event.position().y() < 0), extend=True)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.token_at(event.position()) is not None:
            self.picked.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self.tokens.set_hover(NOTHING)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.count:
            event.ignore()
            return
        key, at, page = Qt.Key, min(self._cursor, self.count - 1), self._page_rows()
        rows = {key.Key_Up: -1, key.Key_Down: 1, key.Key_PageUp: -page, key.Key_PageDown: page}.get(key(event.key()))
        target = {key.Key_Left: at - 1, key.Key_Right: at + 1, key.Key_Home: 0, key.Key_End: self.count}.get(
            key(event.key())
        )
        if rows:
            row = self._row_of(self._rows_from(at, rows))
            target = min(row.start + at - self._row_of(at).start, row[-1])
        if event.matches(QKeySequence.StandardKey.SelectAll):
            self.selectAll()
        elif event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif target is not None:
            self._move_to(target, bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
            self.picked.emit()
        else:
            event.ignore()

    def selectAll(self) -> None:
        self.tokens.select(range(self.count), self)
