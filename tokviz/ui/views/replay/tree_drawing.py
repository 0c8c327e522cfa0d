"""Draws one frame of a replay: the pieces as they stand, and beneath them the tree of merges so far."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPen

from tokviz.analysis.replay.narration import stored_label
from tokviz.analysis.replay.timeline import Node, Timeline
from tokviz.core.display import is_whole_text, visible
from tokviz.ui.kit.theme import theme

_MARGIN = 10


class TreeDrawing:
    def __init__(self, timeline: Timeline, scale: float = 1.0) -> None:
        self.timeline = timeline
        self._fonts = {
            (big, code): theme().font(scale * (1.25 if big else 1.0) * (0.9 if code else 1), monospace=code)
            for big in (False, True)
            for code in (False, True)
        }
        self._small = theme().font(max(0.8 * scale, 0.7))
        unit = QFontMetricsF(self._fonts[False, False]).height()
        self._column, self._node_height, self._piece_height = (
            round(unit * 2.3),
            round(unit * 1.2),
            round(unit * 1.75),
        )
        self._level = self._node_height + round(unit * 0.5)
        self._characters_top = _MARGIN / 2 + self._piece_height + unit * 0.5
        self._leaves_top = self._characters_top + (self._node_height + 3 if timeline.characters else 0)
        self._has_tree = timeline.depth > 0

    @property
    def size(self) -> QSizeF:
        bottom = self._leaves_top + self.timeline.depth * self._level + self._node_height
        return QSizeF(self.timeline.columns * self._column + 2 * _MARGIN + self._column, bottom + _MARGIN / 2)

    def node_rect(self, node: Node) -> QRectF:
        return self._rect(node, self._leaves_top + node.depth * self._level, self._node_height, big=False)

    def node_at(self, point: QPointF, frame: int, top: float) -> Node | None:
        """`top` is that of the area that shows."""
        column = int((point.x() - _MARGIN) // self._column)
        standing = self.timeline.standing(frame, column, column + 1)
        grown = self.timeline.grown(frame, column, column + 1) if self._has_tree else []
        hits = [node for node in standing if self._piece_rect(node).translated(0, top).contains(point)]
        return next(iter(hits + [node for node in grown if self.node_rect(node).contains(point)]), None)

    def paint(self, painter: QPainter, area: QRectF, frame: int, phase: float = 1.0) -> None:
        """`phase` runs from 0 to 1 while the frame's own step is animated. The pieces stay at the top of `area`."""
        timeline = self.timeline
        low, high = (int((x - _MARGIN) // self._column) for x in (area.left(), area.right() + self._column))
        newest = timeline.nodes[timeline.made[frame - 1]] if frame else None
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self._has_tree:
            self._paint_tree(painter, area, frame, (low, high), newest, phase)
        painter.save()
        painter.translate(0, area.top())
        painter.fillRect(QRectF(area.left(), 0, area.width(), self._characters_top), QColor(theme().colours.surface))
        self._paint_pieces(painter, timeline.standing(frame, low, high), newest, frame, phase)
        painter.restore()

    def _paint_tree(
        self, painter: QPainter, area: QRectF, frame: int, columns: tuple[int, int], newest: Node | None, phase: float
    ) -> None:
        timeline, (low, high) = self.timeline, columns
        for start, end, character in timeline.characters_within(low, high):
            self._paint_character(painter, start, end, character)
        nodes = timeline.grown(frame, low, high)
        for node in nodes:
            painter.setOpacity(phase if node is newest else 1)
            self._paint_branches(painter, node)
        for node in nodes:
            rect = self.node_rect(node)
            if rect.intersects(area):
                painter.setOpacity(phase if node is newest else 1)
                self._paint_box(painter, rect, node, QColor(theme().colours.raised), False, big=False)
                self._paint_rank(painter, rect, node)
        painter.setOpacity(1)

    def _paint_pieces(
        self, painter: QPainter, pieces: list[Node], newest: Node | None, frame: int, phase: float
    ) -> None:
        timeline = self.timeline
        coming = timeline.nodes[timeline.made[frame]].parents if frame < timeline.last_frame else ()
        for node in pieces:
            rect = self._piece_rect(node)
            if node is newest and node.parents and phase < 1:
                halves = [timeline.nodes[parent] for parent in node.parents]
                first, second = (self._piece_rect(half) for half in halves)
                meeting = rect.center().x() + (first.width() - second.width()) / 2
                first.translate(phase * (meeting - first.right()), 0)
                second.translate(phase * (meeting - second.left()), 0)
                for half, moved in zip(halves, (first, second), strict=True):
                    self._paint_box(painter, moved, half, theme().token_colour(half.colour), False, big=True)
            else:
                self._paint_box(
                    painter, rect, node, theme().token_colour(node.colour), node is timeline.taken(frame), big=True
                )
        if coming and phase == 1:
            pair = self._piece_rect(timeline.nodes[coming[0]]).united(self._piece_rect(timeline.nodes[coming[1]]))
            painter.setPen(QPen(QColor(theme().colours.accent), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(pair.adjusted(-2.5, -3.5, 2.5, 3.5), 7, 7)

    def _paint_character(self, painter: QPainter, start: int, end: int, character: str) -> None:
        rect = QRectF(self._x(start) + 4, self._characters_top, (end - start) * self._column - 8, self._node_height)
        font, text = self._fonts[False, False], visible(character)
        gap, y = QFontMetricsF(font).horizontalAdvance(text) / 2 + 5, rect.center().y()
        painter.setPen(QPen(QColor(theme().colours.muted), 1))
        for outer, inner in ((rect.left(), rect.center().x() - gap), (rect.right(), rect.center().x() + gap)):
            painter.drawPolyline([QPointF(outer, rect.bottom()), QPointF(outer, y), QPointF(inner, y)])
        painter.setPen(QColor(theme().colours.text))
        painter.setFont(font)
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, text)

    def _paint_branches(self, painter: QPainter, node: Node) -> None:
        colours, rect = theme().colours, self.node_rect(node)
        for parent in node.parents:
            source = self.node_rect(self.timeline.nodes[parent])
            bend = rect.top() - (self._level - self._node_height) / 2
            path = QPainterPath(QPointF(source.center().x(), source.bottom()))
            for x, y in (
                (source.center().x(), bend),
                (rect.center().x(), bend),
                (rect.center().x(), rect.top()),
            ):
                path.lineTo(x, y)
            painter.strokePath(path, QPen(QColor(colours.muted), 1))

    def _paint_box(self, painter: QPainter, rect: QRectF, node: Node, fill: QColor, is_marked: bool, big: bool) -> None:
        painter.setPen(QPen(QColor(theme().colours.accent), 2) if is_marked else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(fill)
        painter.drawRoundedRect(rect, 5, 5)
        text, font = self._label(node, big)
        painter.setPen(QColor(theme().colours.text))
        painter.setFont(font)
        text = QFontMetricsF(font).elidedText(text, Qt.TextElideMode.ElideRight, rect.width())
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextForceLeftToRight, text)

    def _paint_rank(self, painter: QPainter, rect: QRectF, node: Node) -> None:
        if node.rank is not None:
            text, metrics = str(node.rank), QFontMetricsF(self._small)
            beside = QRectF(rect.right() + 2, rect.top() + 2, metrics.horizontalAdvance(text) + 2, rect.height() - 4)
            painter.fillRect(beside, QColor(theme().colours.surface))  # A neighbour's branch may pass behind.
            painter.setPen(QColor(theme().colours.muted))
            painter.setFont(self._small)
            painter.drawText(beside, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)

    def _label(self, node: Node, big: bool) -> tuple[str, QFont]:
        text = stored_label(node.data, node.stored, self.timeline.model.vocabulary)
        return text, self._fonts[big, not is_whole_text(node.data)]

    def _piece_rect(self, node: Node) -> QRectF:
        return self._rect(node, _MARGIN / 2, self._piece_height, big=True)

    def _rect(self, node: Node, top: float, height: float, big: bool) -> QRectF:
        text, font = self._label(node, big)
        room = (node.high - node.low) * self._column - 6
        width = min(max(QFontMetricsF(font).horizontalAdvance(text) + 14, self._column - 8), room)
        return QRectF((self._x(node.low) + self._x(node.high) - width) / 2, top, width, height)

    def _x(self, column: int) -> float:
        return _MARGIN + column * self._column
