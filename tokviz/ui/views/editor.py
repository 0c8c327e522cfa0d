"""The editor of the Text page, with token colours painted behind the visible lines."""

from collections.abc import Iterator

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QTextCursor

from tokviz.i18n import _
from tokviz.ui.editing.exact_edit import ExactEdit
from tokviz.ui.kit.theme import theme, translucent
from tokviz.ui.state.document import Document
from tokviz.ui.state.token_state import NOTHING, only
from tokviz.ui.views.token_boxes import Box, Known, LineBoxes, measure_line

_MARKS = {" ": "·", "\t": "→", "\n": "↵"}
_BLOCK_REACH = 10_000  # More than any block holds. Beyond it, asking for a place would lay out all the text between.


class Editor(ExactEdit):
    def __init__(self, document: Document) -> None:
        super().__init__(document.buffer)
        self._document, self._tokens = document, document.tokens
        self._lines: dict[tuple[int, int], LineBoxes] = {}
        self._known: Known = {}
        self._laid_out_for: tuple[object, ...] = ()
        self._following = False  # True while the cursor follows a selection made elsewhere.
        self._turning_page = False  # The new page is painted first; the other views follow in the next frame.
        self._shows_white_space = False
        self._limit: int | None = None
        self.setAccessibleName(_("Text"))
        self.setPlaceholderText(_("Type or paste a text here, or drop a file."))
        self.viewport().setMouseTracking(True)
        self.cursorPositionChanged.connect(self._select_at_cursor)
        self.selectionChanged.connect(self._select_at_cursor)
        self._tokens.result_changed.connect(self._on_result)
        self._tokens.ready.connect(self._select_at_cursor)
        self._tokens.hover_changed.connect(self.viewport().update)
        self._tokens.selection_changed.connect(self._follow_selection)
        self.buffer.caught_up.connect(self._on_result)
        self.buffer.caught_up.connect(self._select_at_cursor)
        theme().changed.connect(self._forget_lines)
        document.text_replaced.connect(self._to_start)

    def show_white_space(self, shown: bool) -> None:
        self._shows_white_space = shown
        self.viewport().update()

    def mark_limit(self, point: int | None) -> None:
        """Mark where the text stops fitting, and dim what follows."""
        self._limit = point
        self.viewport().update()

    def selected_points(self) -> tuple[int, int]:
        """The selection in code points of the current result."""
        cursor, placement = self.textCursor(), self._document.placement
        if placement is None:
            return 0, 0
        return placement.to_point(cursor.selectionStart()), placement.to_point(cursor.selectionEnd())

    def select_points(self, start: int, end: int) -> None:
        lag, placement = self.buffer.lag, self._document.placement
        if lag and placement and placement.to_position(max(start, end)) >= lag.start:
            self.buffer.catch_up()
        if placement := self._document.placement:
            last = self.buffer.characterCount() - 1
            cursor = self.textCursor()
            cursor.setPosition(min(placement.to_position(start), last))
            cursor.setPosition(min(placement.to_position(end), last), QTextCursor.MoveMode.KeepAnchor)
            self.setTextCursor(cursor)

    def boxes(self) -> Iterator[tuple[QRectF, Box]]:
        """Each visible box, with its place in the viewport."""
        for band, line in self._visible_lines():
            for box in line.boxes:
                yield _part(band, box.left, box.right), box

    def token_at(self, point: QPointF) -> int | None:
        return next((box.token for rect, box in self.boxes() if rect.adjusted(0, -1, 0, 1).contains(point)), None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown) and self.hasFocus():
            self._turning_page = True
            self.viewport().update()
        super().keyPressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._tokens.set_hover(only(self.token_at(event.position())))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        token = self.token_at(event.position())
        if token is not None and not self.textCursor().hasSelection():
            self._tokens.select(only(token), self)

    def leaveEvent(self, event: QEvent) -> None:
        self._tokens.set_hover(NOTHING)

    def paintEvent(self, event: QPaintEvent) -> None:
        exposed = QRectF(event.rect())
        lines = [(band, line) for band, line in self._visible_lines() if band.adjusted(0, -2, 0, 2).intersects(exposed)]
        with QPainter(self.viewport()) as painter:
            colours = theme().token_colours
            for band, line in lines:
                x, top, height = band.left(), band.top(), band.height()
                for left, right, token, _shared in line.boxes:
                    painter.fillRect(QRectF(x + left, top, right - left, height), colours[token % len(colours)])
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            for band, line in lines:
                self._paint_marks(painter, band, line)
            self._paint_limit(painter)
        if self._turning_page:
            self._turning_page = False
            QTimer.singleShot(0, self, self._select_at_cursor)

    def _paint_limit(self, painter: QPainter) -> None:
        placement, colours = self._document.placement, theme().colours
        if self._limit is None or placement is None:
            return
        position = min(
            placement.to_position(min(self._limit, len(placement.result.text))), self.buffer.characterCount() - 1
        )
        view, veil = QRectF(self.viewport().rect()), translucent(colours.surface, 150)
        if position < self.firstVisibleBlock().position():
            painter.fillRect(view, veil)
        elif position <= self.cursorForPosition(self.viewport().rect().bottomRight()).block().position() + _BLOCK_REACH:
            cursor = QTextCursor(self.buffer)
            cursor.setPosition(position)
            at = QRectF(self.cursorRect(cursor))
            painter.fillRect(QRectF(at.topLeft(), QPointF(view.right(), at.bottom())), veil)
            painter.fillRect(QRectF(0, at.bottom(), view.width(), view.height() - at.bottom()), veil)
            painter.setPen(QPen(QColor(colours.danger), 2))
            painter.drawPolyline(
                [QPointF(0, at.bottom()), at.bottomLeft(), at.topLeft(), QPointF(view.right(), at.top())]
            )

    def _paint_marks(self, painter: QPainter, band: QRectF, line: LineBoxes) -> None:
        colours, result = theme().colours, self._tokens.result
        assert result is not None
        outlined = NOTHING if self.textCursor().hasSelection() else self._tokens.selection
        unknown = result.tokenizer.vocabulary.unknown_ids
        lost, hover = list(line.lost), self._tokens.hover
        dotted = []
        for box in line.boxes:
            if box.shared:
                dotted.append(
                    QLineF(band.left() + box.left, band.bottom() - 1, band.left() + box.right, band.bottom() - 1)
                )
            if unknown and result.ids[box.token] in unknown:
                lost.append((box.left, box.right))
            if box.token in outlined or box.token in hover:
                painter.setPen(QPen(QColor(colours.accent if box.token in outlined else colours.text), 1.5))
                painter.drawRect(_part(band, box.left, box.right))
        painter.setPen(QPen(QColor(colours.muted), 1.5, Qt.PenStyle.DotLine))
        painter.drawLines(dotted)
        painter.setPen(QPen(QColor(colours.danger), 2))
        for left, right in lost:
            rect = _part(band, left, right)
            painter.drawLine(rect.bottomLeft(), rect.bottomRight())
            painter.drawLine(QLineF(rect.left(), rect.center().y(), rect.right(), rect.center().y()))
        if self._shows_white_space:
            painter.setPen(QColor(colours.muted))
            painter.setFont(theme().font())
            for left, right, space in line.spaces:
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
                painter.drawText(_part(band, left, right), flags, _MARKS.get(space, "°"))

    def _visible_lines(self) -> Iterator[tuple[QRectF, LineBoxes]]:
        """Each line's band of the viewport, whose left is the origin of its boxes."""
        placement = self._document.placement
        if placement is None:
            return
        composing = self.textCursor().block().layout().preeditAreaText()
        state = (placement, self.viewport().width(), theme().zoom, composing, self._shows_white_space)
        if state != self._laid_out_for or len(self._lines) > 2_000:
            self._lines, self._laid_out_for = {}, state
        if len(self._known) > 500:
            self._known = {}
        block, bottom, width = self.firstVisibleBlock(), self.viewport().height(), self.viewport().width()
        origin = self.blockBoundingGeometry(block).topLeft() + self.contentOffset()
        x, top = origin.x(), origin.y()
        while block.isValid() and top < bottom:
            height, layout = self.blockBoundingRect(block).height(), block.layout()
            for number in range(layout.lineCount()):
                line = layout.lineAt(number)
                if top + line.y() + line.height() > 0 and top + line.y() < bottom:
                    key = block.position(), number
                    if key not in self._lines:
                        self._lines[key] = measure_line(placement, block, line, self._shows_white_space, self._known)
                    yield QRectF(x, top + line.y() + 1, width, line.height() - 2), self._lines[key]
            block, top = block.next(), top + height

    def _to_start(self) -> None:
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def _forget_lines(self) -> None:
        self._known, self._laid_out_for = {}, ()

    def _on_result(self) -> None:
        self._lines, self._laid_out_for = {}, ()
        self.viewport().update()

    def _select_at_cursor(self) -> None:
        placement = self._document.placement
        if self._following or self._turning_page or placement is None or placement.edit:
            return
        start, end = self.selected_points()
        if start < end:
            tokens = placement.result.overlapping(start, end)
        else:  # The token just typed, or else the one ahead.
            before = max(start - 1, 0)
            tokens = placement.result.overlapping(before, before + 1)[-1:] or placement.result.overlapping(
                start, start + 1
            )
        self._tokens.select(tokens, self)

    def _follow_selection(self, origin: object) -> None:
        result, tokens = self._tokens.result, self._tokens.selection
        if origin is not self and result and tokens:
            self._following = True
            self.select_points(*result.extent(tokens))
            self._following = False
        self.viewport().update()


def _part(band: QRectF, left: float, right: float) -> QRectF:
    return QRectF(band.left() + left, band.top(), right - left, band.height())
