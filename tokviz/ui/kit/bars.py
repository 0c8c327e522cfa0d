"""A chart of horizontal bars, each with a label before it and a figure after it."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QFont,
    QFontMetricsF,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from tokviz.i18n import _
from tokviz.ui.kit.basics import tooltip
from tokviz.ui.kit.theme import theme, translucent

_MARGIN = 8
_LABEL_SHARE = 0.5  # Of the width, at most.
_BARS_DESCRIBED = 12
_PRESSING = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)


class Bar(NamedTuple):
    label: str
    value: float
    text: str  # The value, as people read it.
    highlighted: bool = False


class BarChart(QAbstractScrollArea):
    """It scrolls by itself. Arrow keys move between the bars, and Enter or Space clicks one."""

    clicked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.bars: list[Bar] = []
        self.current = 0
        self._hovered: int | None = None
        self._shows_focus = False
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setMouseTracking(True)
        theme().changed.connect(self._measure)
        self._measure()

    def set_bars(self, bars: Sequence[Bar]) -> None:
        self.bars = list(bars)
        self.current = max(0, min(self.current, len(self.bars) - 1))
        self._describe()
        self._measure()

    def bar_rect(self, index: int) -> QRectF:
        """A bar's whole row, in the viewport."""
        top = index * self._row - self.verticalScrollBar().value()
        return QRectF(2, top, self.viewport().width() - 4, self._row)

    def reveal(self, index: int) -> None:
        scroll = self.verticalScrollBar()
        lowest = (index + 1) * self._row - self.viewport().height()
        scroll.setValue(min(max(scroll.value(), lowest), index * self._row))

    def sizeHint(self) -> QSize:
        return QSize(240, 6 * self._row)

    def paintEvent(self, event: QPaintEvent) -> None:
        first = self.verticalScrollBar().value() // self._row
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index in range(first, min(len(self.bars), first + self.viewport().height() // self._row + 2)):
                self._paint_bar(painter, index)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._hover(None)
        elif isinstance(event, QHelpEvent) and (index := self._bar_at(QPointF(event.pos()))) is not None:
            QToolTip.showText(event.globalPos(), tooltip(_spoken(self.bars[index])), self)
            return True
        return super().viewportEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self._bar_at(event.position()) if self.receivers("2clicked(int)") else None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (index := self._bar_at(event.position())) is not None:
            self.current = index
            self.clicked.emit(index)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._shows_focus = event.reason() != Qt.FocusReason.MouseFocusReason
        self._describe()
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._shows_focus = False
        self._describe()
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        page = max(1, self.viewport().height() // self._row)
        moves: dict[int, int] = {
            Qt.Key.Key_Up: -1,
            Qt.Key.Key_Down: 1,
            Qt.Key.Key_PageUp: -page,
            Qt.Key.Key_PageDown: page,
            Qt.Key.Key_Home: -len(self.bars),
            Qt.Key.Key_End: len(self.bars),
        }
        if self.bars and event.key() in moves:
            self.current = max(0, min(self.current + moves[event.key()], len(self.bars) - 1))
            self._shows_focus = True
            self.reveal(self.current)
            self._describe()
            self.viewport().update()
        elif self.bars and event.key() in _PRESSING:
            self.clicked.emit(self.current)
        else:
            event.ignore()

    def _paint_bar(self, painter: QPainter, index: int) -> None:
        colours, bar, whole = theme().colours, self.bars[index], self.bar_rect(index)
        focused = self._shows_focus and index == self.current
        fill = colours.accent_soft if bar.highlighted else colours.raised if index == self._hovered else "transparent"
        painter.setPen(QPen(QColor(colours.accent), 1) if focused else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(QColor(fill))
        painter.drawRoundedRect(whole.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)

        inside, font = whole.adjusted(_MARGIN, 0, -_MARGIN, 0), self._fonts[bar.highlighted]
        label_width = min(self._label_width, inside.width() * _LABEL_SHARE)
        flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextForceLeftToRight
        painter.setFont(font)
        painter.setPen(QColor(colours.text))
        painter.drawText(
            inside, flags, QFontMetricsF(font).elidedText(bar.label, Qt.TextElideMode.ElideRight, label_width)
        )
        painter.setPen(QColor(colours.text if bar.highlighted else colours.muted))
        painter.drawText(inside, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, bar.text)

        track = inside.adjusted(label_width + _MARGIN, self._row * 0.25, -self._text_width - _MARGIN, -self._row * 0.25)
        if bar.value > 0 and track.width() > 0:
            track.setWidth(max(2, track.width() * bar.value / self._largest))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(translucent(colours.accent, 255 if bar.highlighted else 150))
            painter.drawRoundedRect(track, 2, 2)

    def _bar_at(self, point: QPointF) -> int | None:
        index = int((point.y() + self.verticalScrollBar().value()) // self._row)
        return index if 0 <= index < len(self.bars) and self.viewport().rect().contains(point.toPoint()) else None

    def _hover(self, index: int | None) -> None:
        self._hovered = index
        self.viewport().setCursor(Qt.CursorShape.ArrowCursor if index is None else Qt.CursorShape.PointingHandCursor)
        self.viewport().update()

    def _describe(self) -> None:
        bars = self.bars[self.current : self.current + 1] if self.hasFocus() else self.bars[:_BARS_DESCRIBED]
        self.setAccessibleDescription("; ".join(map(_spoken, bars)))

    def _measure(self) -> None:
        bold = theme().font()
        bold.setWeight(QFont.Weight.DemiBold)
        self._fonts = {False: theme().font(), True: bold}
        metrics = QFontMetricsF(bold)
        self._row = round(metrics.height() * 1.25)
        self._label_width = max((metrics.horizontalAdvance(bar.label) for bar in self.bars), default=0) + 1
        self._text_width = max((metrics.horizontalAdvance(bar.text) for bar in self.bars), default=0)
        self._largest = max((bar.value for bar in self.bars), default=0)
        self._fit()

    def _fit(self) -> None:
        scroll, height = self.verticalScrollBar(), self.viewport().height()
        scroll.setRange(0, max(0, len(self.bars) * self._row - height))
        scroll.setSingleStep(self._row)
        scroll.setPageStep(height)
        self.viewport().update()


def _spoken(bar: Bar) -> str:
    message = _("{label}: {value}, highlighted") if bar.highlighted else _("{label}: {value}")
    return message.format(label=bar.label, value=bar.text)
