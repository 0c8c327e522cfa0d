"""Saving the selection, or else the whole text: in colour for slides, or as a table of its tokens."""

from collections.abc import Iterator
from functools import cache, partial

from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QAbstractTextDocumentLayout, QColor, QPainter, QPalette, QTextDocument
from PySide6.QtWidgets import QWidget

from tokviz.core.errors import TokvizError
from tokviz.core.tokenization import Tokenization
from tokviz.export.coloured_html import coloured_html
from tokviz.export.tables import Column, Row, table_bytes
from tokviz.i18n import _
from tokviz.ui.editing import stand_ins
from tokviz.ui.kit import files, pictures
from tokviz.ui.kit.theme import LIGHT, theme
from tokviz.ui.state.document import Placement
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.token_boxes import measure_line

_PICTURE_WIDTH = 960
_MOST_CHARACTERS = {"svg": 20_000, "png": 20_000, "html": 1_000_000}


def export(parent: QWidget, workspace: Workspace, kind: str) -> None:
    result, selection = workspace.document.tokens.result, workspace.document.tokens.selection
    try:
        if not result:
            raise TokvizError(_("There is nothing to export yet. Type or paste a text first."))
        tokens = selection if len(selection) > 1 else range(len(result))
        content = _coloured(kind, result, tokens) if kind in _MOST_CHARACTERS else partial(_table, kind, result, tokens)
    except TokvizError as error:
        workspace.banner.fail(error)
    else:
        files.save(parent, workspace.banner, f"tokens.{kind}", content)


def _table(kind: str, result: Tokenization, tokens: range) -> bytes:
    @cache
    def described(token_id: int) -> tuple[int, str, str]:
        entry = result.tokenizer.vocabulary[token_id]
        return token_id, entry.text, entry.stored

    def rows() -> Iterator[Row]:
        return ((*described(result.ids.item(at)), result.starts.item(at), result.ends.item(at)) for at in tokens)

    titles = {"id": _("ID"), "text": _("Text"), "stored": _("Stored as"), "start": _("Starts at"), "end": _("Ends at")}
    return table_bytes(kind, [Column(*each) for each in titles.items()], rows())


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
    document.setPlainText(stand_ins.to_document(result.text))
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
