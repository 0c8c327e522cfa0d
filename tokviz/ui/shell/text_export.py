"""Saving the selection, or else the whole text: in colour for slides, or as a table of its tokens."""

from functools import partial

from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QAbstractTextDocumentLayout, QColor, QPainter, QPalette, QTextDocument
from PySide6.QtWidgets import QWidget

from tokviz.core.errors import TokvizError
from tokviz.core.tokenization import Tokenization
from tokviz.export.coloured_html import coloured_html
from tokviz.export.colours import LIGHT
from tokviz.export.tokens import token_table
from tokviz.i18n import _
from tokviz.ui.editing import stand_ins
from tokviz.ui.kit import files, pictures
from tokviz.ui.kit.banner import banner_of
from tokviz.ui.kit.theme import theme
from tokviz.ui.state.placement import Placement
from tokviz.ui.state.token_state import TokenState
from tokviz.ui.views.token_boxes import measure_line

_PICTURE_WIDTH = 960
# XML cannot hold these at all. Each becomes one sign, so every position stays where it is.
_CONTROL_PICTURES = {point: 0x2400 + point for point in range(32) if chr(point) not in "\t\n"} | {0xFFFF: 0xFFFD}
_MOST_CHARACTERS = {"svg": 20_000, "png": 20_000, "html": 1_000_000}


def export(parent: QWidget, state: TokenState, kind: str) -> None:
    result, selection = state.result, state.selection
    try:
        if not result:
            raise TokvizError(_("There is nothing to export yet. Type or paste a text first."))
        tokens = selection if len(selection) > 1 else range(len(result))
        content = (
            _coloured(kind, result, tokens) if kind in _MOST_CHARACTERS else partial(token_table, kind, result, tokens)
        )
    except TokvizError as error:
        banner_of(parent).fail(error)
    else:
        files.save(parent, f"tokens.{kind}", content)


def _coloured(kind: str, result: Tokenization, tokens: range) -> partial[bytes]:
    start, end = result.extent(tokens)
    if end - start > _MOST_CHARACTERS[kind]:
        message = _("This format takes up to {limit:,} characters. Select less of the text, and export again.")
        raise TokvizError(message.format(limit=_MOST_CHARACTERS[kind]))
    part = result.part(tokens)
    if kind == "html":
        return partial(coloured_html, part, LIGHT.tokens, LIGHT.text, tokens.start)
    return partial(bytes, _picture(kind, part, tokens.start))


def _picture(kind: str, result: Tokenization, first_colour: int) -> bytes:
    document = QTextDocument()
    document.setDefaultFont(theme().font(1.6))
    document.setDocumentMargin(16)
    document.setPlainText(stand_ins.to_document(result.text).translate(_CONTROL_PICTURES))
    document.setTextWidth(_PICTURE_WIDTH)
    document.setTextWidth(min(document.idealWidth() + 20, _PICTURE_WIDTH))
    placement = Placement(result, stand_ins.offset_map(document.toRawText().encode("utf-16-le")))

    def paint(painter: QPainter, _area: QRectF) -> None:
        for block in map(document.findBlockByNumber, range(document.blockCount())):
            for line in map(block.layout().lineAt, range(block.layout().lineCount())):
                for box in measure_line(placement, block, line, white_space=False).boxes:
                    rect = QRectF(box.left, line.y() + 1, box.right - box.left, line.height() - 2)
                    painter.fillRect(
                        rect.translated(block.layout().position()), theme().token_colour(first_colour + box.token)
                    )
        context = QAbstractTextDocumentLayout.PaintContext()
        context.palette.setColor(QPalette.ColorRole.Text, QColor(theme().colours.text))
        document.documentLayout().draw(painter, context)

    return pictures.render(kind, QSizeF(document.size()), paint)
