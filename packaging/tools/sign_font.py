"""Draw resources/signs.ttf, whose one glyph is ␍. It needs fontTools: pip install fonttools

A text with Windows line ends shows that sign on every line. On Linux it would come from a font of symbols that makes
each line a fifth taller.
"""

from pathlib import Path

from fontTools.fontBuilder import FontBuilder  # type: ignore[import-not-found, import-untyped, unused-ignore]
from fontTools.pens.ttGlyphPen import TTGlyphPen  # type: ignore[import-not-found, import-untyped, unused-ignore]
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainterPath, QPainterPathStroker

FAMILY = "tokviz signs"
EM = 1400  # At the editor's usual size, a pixel is 100 units.


def letters() -> QPainterPath:
    """The outline of a small CR."""
    path = QPainterPath()
    path.moveTo(560, 530)
    path.cubicTo(120, 680, 120, -80, 560, 70)
    path.moveTo(750, 20)
    path.lineTo(750, 550)
    path.cubicTo(1130, 600, 1130, 250, 750, 280)
    path.moveTo(870, 270)
    path.lineTo(1040, 20)
    stroker = QPainterPathStroker()
    stroker.setWidth(70)
    stroker.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    return stroker.createStroke(path).simplified()


def main() -> None:
    pen = TTGlyphPen(None)
    for polygon in letters().toSubpathPolygons():
        first, *others = ((round(point.x()), round(point.y())) for point in polygon.toList())
        pen.moveTo(first)
        for point in others:
            pen.lineTo(point)
        pen.closePath()
    glyphs = {".notdef": TTGlyphPen(None).glyph(), "return": pen.glyph()}
    font = FontBuilder(EM)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap({ord("␍"): "return"})
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics({".notdef": (EM // 2, 0), "return": (1200, glyphs["return"].xMin)})
    font.setupHorizontalHeader(ascent=1000, descent=-200)
    names = {"familyName": FAMILY, "styleName": "Regular", "fullName": FAMILY, "uniqueFontIdentifier": FAMILY}
    font.setupNameTable(names | {"psName": "tokviz-signs", "version": "Version 1.0"})
    font.setupOS2(usWinAscent=1000, usWinDescent=200, fsType=0, ulUnicodeRange1=1, ulCodePageRange1=1)
    font.setupPost()
    font.save(Path(__file__).resolve().parents[2] / "resources" / "signs.ttf")


if __name__ == "__main__":
    main()
