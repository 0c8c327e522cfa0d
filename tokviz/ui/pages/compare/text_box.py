"""The document's text, to be edited without leaving the page."""

from PySide6.QtGui import QResizeEvent, QTextCursor
from PySide6.QtWidgets import QFrame

from tokviz.i18n import _
from tokviz.ui.editing.exact_edit import ExactEdit
from tokviz.ui.editing.text_buffer import TextBuffer
from tokviz.ui.kit.basics import button, label, row
from tokviz.ui.kit.theme import theme
from tokviz.ui.state.document import Document

_LONGEST = 20_000
_FEWEST_LINES, _MOST_LINES = 2, 3


class TextBox(QFrame):
    """It edits a copy: Qt wraps a document to one width, so a second view of it would spoil the Text page's.
    A long text is not copied."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._copying = False
        self._buffer = TextBuffer(self)
        self._buffer.setDocumentMargin(5)
        self.editor = ExactEdit(self._buffer, scale=1.1)
        self.editor.setAccessibleName(_("Text"))
        self.editor.setPlaceholderText(_("Type or paste a text here, or drop a file."))
        self.editor.setTabChangesFocus(True)
        self._too_long = label(_("This text is too long to edit here."), "muted")
        self._too_long.setContentsMargins(6, 0, 0, 0)
        self.link = button(_("Edit it on the Text page"), role="link")
        self.setProperty("role", ["card"])
        self.setLayout(row(self.editor, self._too_long, self.link, margin=3, grow=self._too_long))
        self._buffer.edited.connect(self._pass_on)
        theme().changed.connect(self._fit_lines)
        self._buffer.edited.connect(self._fit_lines)
        self._fit_lines()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_lines()

    def _fit_lines(self) -> None:
        """Be as high as the first few lines, whose heights differ with the scripts in them."""
        block = self._buffer.firstBlock()
        heights: list[float] = []
        while block.isValid() and len(heights) < _MOST_LINES:
            self.editor.blockBoundingRect(block)  # Lays it out.
            heights += [block.layout().lineAt(line).height() for line in range(block.layout().lineCount())]
            block = block.next()
        margins = 1 if block.isValid() or len(heights) > _MOST_LINES else 2  # A lower one would show the next line.
        del heights[_MOST_LINES:]
        heights += [self.editor.fontMetrics().height()] * (_FEWEST_LINES - len(heights))
        self.editor.setFixedHeight(round(sum(heights) + margins * self._buffer.documentMargin()) + 1)

    @property
    def fits(self) -> bool:
        return self._document.buffer.length < _LONGEST

    def catch_up(self) -> None:
        editable = self.fits
        text = self._document.buffer.snapshot.text() if editable else ""
        self.editor.setVisible(editable)
        for widget in (self._too_long, self.link):
            widget.setVisible(not editable)
        if editable and text == self._buffer.snapshot.text():
            return
        undoable = editable and self._buffer.length > 0
        self._copying = True
        self._buffer.replace_all(text)
        self._copying = False
        self.editor.moveCursor(QTextCursor.MoveOperation.Start)
        if not undoable:  # Undo must not go back to an empty copy, and so empty the document.
            self._buffer.history.clear()

    @property
    def is_typing(self) -> bool:
        """Whether the document is changing because of an edit here."""
        return self._copying

    def _pass_on(self) -> None:
        if not self._copying:
            self._copying = True
            self._document.set_text(self._buffer.snapshot)
            self._copying = False
