"""Anything that can be painted, as an SVG or PNG file."""

from collections.abc import Callable

from PySide6.QtCore import QBuffer, QRectF, QSizeF
from PySide6.QtGui import QColor, QImage, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication

from tokviz.core.errors import TokvizError
from tokviz.i18n import _
from tokviz.ui.kit.theme import theme

_PNG_SCALE = 2  # Sharp on a slide.
_LONGEST_SIDE = 16_000
_MOST_PIXELS = 20_000_000


def render(kind: str, size: QSizeF, paint: Callable[[QPainter, QRectF], None]) -> bytes:
    """`kind` is svg or png."""
    if max(size.width(), size.height()) > _LONGEST_SIDE or size.width() * size.height() > _MOST_PIXELS:
        raise TokvizError(_("That is too much for one picture. Select less of the text, and export again."))
    area, buffer = QRectF(0, 0, size.width(), size.height()), QBuffer()

    def draw(device: QPaintDevice) -> None:
        with QPainter(device) as painter:
            painter.fillRect(area, QColor(theme().colours.surface))
            paint(painter, area)

    dots_per_inch = QApplication.primaryScreen().logicalDotsPerInch()  # So that fonts keep their size.
    if kind == "svg":
        generator = QSvgGenerator()
        generator.setOutputDevice(buffer)
        generator.setResolution(round(dots_per_inch))
        generator.setSize(size.toSize())
        generator.setViewBox(area)
        generator.setTitle("tokviz")
        draw(generator)
    else:
        image = QImage((size * _PNG_SCALE).toSize(), QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_PNG_SCALE)
        draw(image)
        image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())
