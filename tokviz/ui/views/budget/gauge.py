"""A context window as a bar: the input fills it from the left, and the reply's reserve is dotted at the right."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from tokviz.i18n import _
from tokviz.ui.kit.theme import theme

_HEIGHT = 10
_THINNEST = 4  # A few tokens of a million must still show.


class Gauge(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._used = self._reserved = 0.0
        self._is_over = False
        self.setAccessibleName(_("Context window"))
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)
        self.setMinimumWidth(50)
        theme().changed.connect(self.update)

    def sizeHint(self) -> QSize:
        return QSize(180, 2 * _HEIGHT)

    def show_shares(self, used: float, reserved: float, is_over: bool) -> None:
        self._used, self._reserved, self._is_over = min(used, 1.0), min(reserved, 1.0), is_over
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, track = theme().colours, QRectF(0, (self.height() - _HEIGHT) // 2, self.width(), _HEIGHT)
        used, reserved = (share and max(share * track.width(), _THINNEST) for share in (self._used, self._reserved))
        outline = QPainterPath()
        outline.addRoundedRect(track, 3, 3)
        reserve = track.adjusted(track.width() - reserved, 0, 0, 0)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillPath(outline, QColor(colours.border))
            painter.setClipPath(outline)
            fill = QColor(colours.danger if self._is_over else colours.accent)
            painter.fillRect(track.adjusted(0, 0, used - track.width(), 0), fill)
            painter.fillRect(reserve, QBrush(QColor(colours.muted), Qt.BrushStyle.Dense5Pattern))
            painter.setClipping(False)
            if reserved:
                painter.fillRect(QRectF(round(reserve.left()), track.top() - 2, 1, _HEIGHT + 4), QColor(colours.text))
