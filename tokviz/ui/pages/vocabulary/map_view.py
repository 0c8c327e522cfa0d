"""The vocabulary from its first ID to its last. Each slice of IDs is a column, stacked by script."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from tokviz.analysis.vocabulary.filters import EntryIndex
from tokviz.analysis.vocabulary.id_map import IdMap
from tokviz.core.offsets import NO_INTS, Mask
from tokviz.i18n import _
from tokviz.ui.kit.basics import tooltip
from tokviz.ui.kit.theme import theme, translucent

# Okabe-Ito colours, by a group's number: five scripts, other scripts, digits and symbols, bytes, and reserved.
_COLOURS = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#0072b2", "#e5d836", "#9aa3b0", "#d55e00", "")
_MARGIN, _SWATCH = 6, 9
_FADED = 45  # Of 255.
_FEW, _LEAST_HEIGHT = 0.05, 3  # When no more than this share matches, each match is drawn high enough to be seen.
_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Home: -1000, Qt.Key.Key_End: 1000}


class MapView(QWidget):
    """A click or a drag chooses IDs. So do Left and Right, with Shift for several slices; Escape clears."""

    chosen = Signal(object)  # A range of IDs, or None.

    def __init__(self) -> None:
        super().__init__()
        self.map: IdMap | None = None
        self._index: EntryIndex | None = None
        self._matching = NO_INTS
        self._ids: range | None = None
        self._anchor = self._end = 0  # Slices.
        self._is_dragging = False
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(_("Map of the IDs by script. Use Left and Right to filter."))
        theme().changed.connect(self.update)

    def show_entries(self, index: EntryIndex, matching: Mask, ids: range | None) -> None:
        if self.map is None or index is not self._index:
            self.map, self._index, self._anchor, self._end = IdMap(index), index, 0, 0
        self._matching, self._ids = self.map.count(matching), ids
        self.update()

    def plot(self) -> QRectF:
        line, legend = self._metrics().height(), self._legend()
        bottom = legend[0].y() - line - _MARGIN if legend else self.height()
        return QRectF(_MARGIN, 4, self.width() - 2 * _MARGIN, max(bottom - 4, 1))

    def minimumSizeHint(self) -> QSize:
        return QSize(160, 120)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.map is None:
            return
        with QPainter(self) as painter:
            painter.setFont(theme().font(0.88))
            self._paint_slices(painter, self.map, self.plot())
            self._paint_choice(painter, self.map, self.plot())
            self._paint_axis(painter, self.map, self.plot())
            for group, corner in zip(self.map.groups, self._legend(), strict=True):
                swatch = QRectF(corner.x(), corner.y() + (self._metrics().height() - _SWATCH) / 2, _SWATCH, _SWATCH)
                painter.fillRect(swatch, _colour(group.number))
                painter.setPen(QColor(theme().colours.text))
                painter.drawText(corner + QPointF(_SWATCH + 4, self._metrics().ascent()), group.name)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.map and self.plot().contains(QPointF(event.pos())):
            QToolTip.showText(event.globalPos(), tooltip(self._describe(self._slice_at(event.pos().x()))), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.map and self.plot().contains(event.position()):
            self._anchor = self._end = self._slice_at(event.position().x())
            self._is_dragging = True

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._is_dragging and (end := self._slice_at(event.position().x())) != self._end:
            self._end = end
            self._choose()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._is_dragging and self.map:
            self._is_dragging = False
            if self._anchor == self._end and self._ids == self.map.ids_of(self._anchor, self._end):
                self.chosen.emit(None)
            else:
                self._choose()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.map and (step := _STEPS.get(event.key())):
            is_first_key = self._ids is None and abs(step) == 1
            self._end = min(max(self._end + (0 if is_first_key else step), 0), self.map.slices - 1)
            if is_first_key or not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._anchor = self._end
            self._choose()
        elif event.key() == Qt.Key.Key_Escape and self._ids is not None:
            self.chosen.emit(None)
        else:
            event.ignore()

    def _choose(self) -> None:
        if self.map:
            self.setAccessibleDescription(self._describe(self._end))
            self.chosen.emit(self.map.ids_of(self._anchor, self._end))

    def _slice_at(self, x: float) -> int:
        assert self.map
        token_id = int((x - _MARGIN) / self.plot().width() * self.map.limit)
        return min(max(token_id // self.map.step, 0), self.map.slices - 1)

    def _describe(self, at: int) -> str:
        assert self.map
        ids, counts = self.map.ids_of(at, at), self._matching[at]
        groups = sorted(
            (each for each in self.map.groups if counts[each.number]), key=lambda each: -counts[each.number]
        )
        lines = (_("{label}: {value}").format(label=name, value=f"{counts[number]:,}") for number, name in groups)
        return "\n".join([_("IDs {first}–{last}").format(first=ids.start, last=ids[-1]), *lines])

    def _metrics(self) -> QFontMetricsF:
        return QFontMetricsF(theme().font(0.88))

    def _legend(self) -> list[QPointF]:
        """The corner of each group's key, in as many lines as they need, at the bottom."""
        metrics, corners, x, y = self._metrics(), [], float(_MARGIN), 0.0
        for group in self.map.groups if self.map else ():
            width = _SWATCH + 4 + metrics.horizontalAdvance(group.name)
            if x > _MARGIN and x + width > self.width() - _MARGIN:
                x, y = _MARGIN, y + metrics.height()
            corners.append(QPointF(x, y))
            x += width + 12
        return [corner + QPointF(0, self.height() - y - metrics.height() - 2) for corner in corners]

    def _paint_slices(self, painter: QPainter, id_map: IdMap, plot: QRectF) -> None:
        """The entries that the other filters hide stay faintly in their places."""
        sizes = np.array([[len(id_map.ids_of(at, at))] for at in range(id_map.slices)])
        tops = np.round(plot.bottom() - id_map.counts.cumsum(axis=1) / sizes * plot.height())
        heights = -np.diff(tops, axis=1, prepend=round(plot.bottom()))
        matching = np.round(heights * self._matching / np.maximum(id_map.counts, 1))
        if self._matching.sum() < _FEW * id_map.limit:
            matching = np.where(self._matching > 0, np.maximum(matching, _LEAST_HEIGHT), 0)
        for shown, alpha in ((heights, _FADED), (matching, 255)):
            for group in id_map.groups:
                colour, number = _colour(group.number, alpha), group.number
                for at in np.flatnonzero(shown[:, number]).tolist():
                    left, right = _edges(id_map.ids_of(at, at), id_map, plot)
                    top = max(tops[at, number] + heights[at, number] - shown[at, number], plot.top())
                    painter.fillRect(QRectF(left, top, right - left, shown[at, number]), colour)

    def _paint_choice(self, painter: QPainter, id_map: IdMap, plot: QRectF) -> None:
        colours = theme().colours
        if self._ids is not None:
            left, right = _edges(self._ids, id_map, plot)
            for start, end in ((plot.left(), left), (right, plot.right())):
                painter.fillRect(
                    QRectF(start, plot.top(), end - start, plot.height() + 1), translucent(colours.surface, 150)
                )
            painter.setPen(QPen(QColor(colours.text), 1))
            painter.drawRect(QRectF(left - 1, plot.top() - 1, right - left + 1, plot.height() + 1))
        elif self.hasFocus():
            painter.setPen(QPen(QColor(colours.accent), 1))
            painter.drawRect(plot.adjusted(-2, -2, 1, 1))

    def _paint_axis(self, painter: QPainter, id_map: IdMap, plot: QRectF) -> None:
        below = QRectF(plot.left(), plot.bottom() + 2, plot.width(), self._metrics().height())
        painter.setPen(QColor(theme().colours.muted))
        painter.drawText(below, Qt.AlignmentFlag.AlignLeft, _("ID 0"))
        painter.drawText(below, Qt.AlignmentFlag.AlignRight, str(id_map.limit - 1))
        if (
            self._metrics().horizontalAdvance((hint := _("Click or drag to filter")) + " 0000000000000000")
            < plot.width()
        ):
            painter.drawText(below, Qt.AlignmentFlag.AlignHCenter, hint)


def _edges(ids: range, id_map: IdMap, plot: QRectF) -> tuple[int, int]:
    left, right = (round(plot.left() + min(at / id_map.limit, 1) * plot.width()) for at in (ids.start, ids.stop))
    return min(left, round(plot.right()) - 1), max(right, min(left + 1, round(plot.right())))


def _colour(number: int, alpha: int = 255) -> QColor:
    return translucent(_COLOURS[number] or theme().colours.text, alpha)
