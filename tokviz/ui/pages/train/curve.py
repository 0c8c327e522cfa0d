"""The corpus's length in tokens, against the number of merges."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from tokviz.i18n import _, ngettext
from tokviz.ui.kit.theme import theme, translucent

_MARGIN = 10
_MOST_POINTS = 400
Align = Qt.AlignmentFlag


class Curve(QWidget):
    """A click or a drag picks a round. By keyboard, the stepper's keys do the same."""

    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._values: Sequence[int] = (1,)
        self._marked = 0
        self.setAccessibleName(_("Tokens against merges"))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        theme().changed.connect(self.update)

    def set_values(self, values: Sequence[int]) -> None:
        self._values, self._marked = values, 0

    def mark(self, done: int) -> None:
        self._marked = done
        message = _("{now:,} tokens at this step; {first:,} before the first merge, and {last:,} after the last.")
        self.setAccessibleDescription(
            message.format(now=self._values[done], first=self._values[0], last=self._values[-1])
        )
        self.update()

    def point(self, done: int) -> QPointF:
        return self._point(self._plot(), done)

    def minimumSizeHint(self) -> QSize:
        return QSize(120, 80)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, plot, last = theme().colours, self._plot(), len(self._values) - 1
        stride = last // _MOST_POINTS + 1
        past = [self._point(plot, done) for done in (*range(0, self._marked, stride), self._marked)]
        future = [self._point(plot, done) for done in (*range(self._marked, last, stride), last)]
        here = past[-1]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_axes(painter, plot)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(translucent(colours.accent, 30))
            painter.drawPolygon([*past, QPointF(here.x(), plot.bottom()), plot.bottomLeft()])
            painter.setPen(QPen(QColor(colours.muted), 1.2, Qt.PenStyle.DotLine))
            painter.drawPolyline(future)
            painter.setPen(QPen(QColor(colours.accent), 2))
            painter.drawPolyline(past)
            painter.setBrush(QColor(colours.accent))
            painter.drawEllipse(here, 3.5, 3.5)
            # The curve falls ever more slowly, so it leaves the upper right corner free.
            now, share = self._values[self._marked], self._values[self._marked] / self._values[0]
            caption = ngettext("{count:,} token, {share:.0%}", "{count:,} tokens, {share:.0%}", now)
            painter.setPen(QColor(colours.text))
            painter.setFont(theme().font())
            corner = Align.AlignRight | (
                Align.AlignTop if self._values[-1] < 0.7 * self._values[0] else Align.AlignBottom
            )
            painter.drawText(plot.adjusted(-plot.left(), 0, 0, 0), corner, caption.format(count=now, share=share))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        plot = self._plot()
        share = min(max((event.position().x() - plot.left()) / plot.width(), 0), 1)
        self.picked.emit(round(share * (len(self._values) - 1)))

    def _paint_axes(self, painter: QPainter, plot: QRectF) -> None:
        painter.setPen(QPen(QColor(theme().colours.border), 1))
        painter.drawPolyline([plot.topLeft(), plot.bottomLeft(), plot.bottomRight()])
        painter.setPen(QColor(theme().colours.muted))
        painter.setFont(theme().font(0.88))
        line, last = painter.fontMetrics().height(), len(self._values) - 1
        left = QRectF(0, plot.top() - line / 2, plot.left() - 6, plot.height() + line)
        painter.drawText(left, Align.AlignRight | Align.AlignTop, f"{self._values[0]:,}")
        if plot.height() > line:
            painter.drawText(left, Align.AlignRight | Align.AlignBottom, "0")
        below = QRectF(plot.left(), plot.bottom() + 2, plot.width(), line)
        painter.drawText(
            below, Align.AlignRight, ngettext("{count:,} merge", "{count:,} merges", last).format(count=last)
        )

    def _plot(self) -> QRectF:
        metrics = QFontMetricsF(theme().font(0.88))
        left, top = _MARGIN + metrics.horizontalAdvance(f"{self._values[0]:,}") + 6, metrics.height() / 2
        return QRectF(left, top, max(self.width() - left - _MARGIN, 1), max(self.height() - 3 * top - 6, 1))

    def _point(self, plot: QRectF, done: int) -> QPointF:
        across, up = done / max(len(self._values) - 1, 1), self._values[done] / self._values[0]
        return QPointF(plot.left() + across * plot.width(), plot.bottom() - up * plot.height())
