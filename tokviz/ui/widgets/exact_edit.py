"""An editor that keeps its text exactly as typed, pasted or dropped."""

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QDropEvent, QInputMethodEvent, QKeyEvent, QKeySequence, QTextCursor
from PySide6.QtWidgets import QFrame, QPlainTextEdit

from tokviz.core.errors import TokvizError
from tokviz.formats.text_file import WINDOW_LIMIT
from tokviz.i18n import _
from tokviz.ui import clipboard, stand_ins
from tokviz.ui.text_buffer import TextBuffer
from tokviz.ui.theme import theme

Key = QKeySequence.StandardKey
_FORWARD = (Key.MoveToNextChar, Key.SelectNextChar, Key.MoveToNextWord, Key.SelectNextWord)


class ExactEdit(QPlainTextEdit):
    refused = Signal(object)  # A TokvizError.

    def __init__(self, buffer: TextBuffer, scale: float = 1.2) -> None:
        super().__init__()
        self.buffer = buffer
        self._scale = scale
        self._moving_forward = False
        self.setDocument(buffer)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setProperty("role", ["editor"])
        self.cursorPositionChanged.connect(self._keep_pairs_whole)
        theme().changed.connect(self._restyle)
        self._restyle()

    def _restyle(self) -> None:
        font = theme().font(self._scale)
        self.setFont(font)
        if self.buffer.defaultFont() != font:
            self.buffer.setDefaultFont(font)
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance("0"))

    def createMimeDataFromSelection(self) -> QMimeData:
        return clipboard.mime_of(stand_ins.from_document(self.textCursor().selectedText()))

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasText() and not has_files(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        text, cursor = clipboard.text_of(source), self.textCursor()
        kept = self.buffer.characterCount() - (cursor.selectionEnd() - cursor.selectionStart())
        if kept + len(text.encode(errors="replace")) > WINDOW_LIMIT:
            message = _("The window holds up to {limit} MB of text. For more, save it and run “tokviz count FILE”.")
            self.refused.emit(TokvizError(message.format(limit=WINDOW_LIMIT >> 20)))
        elif text:
            cursor.beginEditBlock()  # So that undo takes a paste back apart from the typing around it.
            self.buffer.insert(cursor, text)
            cursor.endEditBlock()
            self.setTextCursor(cursor)

    def dropEvent(self, event: QDropEvent) -> None:
        if has_files(event.mimeData()):
            event.ignore()
        else:
            super().dropEvent(event)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        if committed := event.commitString():
            event.setCommitString(stand_ins.to_document(committed), event.replacementStart(), event.replacementLength())
        super().inputMethodEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cursor, typed = self.textCursor(), event.text()
        if self.isReadOnly():
            super().keyPressEvent(event)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._type(self._line_end(cursor))
        elif typed.isprintable() and stand_ins.to_document(typed) != typed:
            self._type(typed)
        elif event.key() == Qt.Key.Key_Tab and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.focusNextChild()
        else:
            if not cursor.hasSelection() and (event.key() == Qt.Key.Key_Backspace or event.matches(Key.Delete)):
                self._select_pair(cursor, -1 if event.key() == Qt.Key.Key_Backspace else 1)
            elif event.matches(Key.DeleteStartOfWord) or event.matches(Key.DeleteEndOfWord):
                self._select_word(cursor, event.matches(Key.DeleteEndOfWord))
            self._moving_forward = any(event.matches(key) for key in _FORWARD)
            super().keyPressEvent(event)
            self._moving_forward = False

    def _type(self, text: str) -> None:
        cursor = self.textCursor()
        self.buffer.insert(cursor, text)
        self.setTextCursor(cursor)

    def _line_end(self, cursor: QTextCursor) -> str:
        """A new line ends as its neighbours do."""
        block = cursor.block() if cursor.block().next().isValid() else cursor.block().previous()
        uses_crlf = block.isValid() and self.buffer.unit(block.position() + block.length() - 2) == stand_ins.CR
        return "\r\n" if uses_crlf else "\n"

    def _select_pair(self, cursor: QTextCursor, direction: int) -> None:
        """Make one key delete one character of the user's text, or one CRLF."""
        position = cursor.position()
        if (
            self.buffer.splits_pair(position + direction)
            and self.buffer.unit(position + direction - 1) == stand_ins.SOFT
        ):
            position += 2 * direction
            cursor.setPosition(position)
        if self.buffer.splits_pair(position + direction):
            cursor.setPosition(position + 2 * direction, QTextCursor.MoveMode.KeepAnchor)
        self.setTextCursor(cursor)

    def _select_word(self, cursor: QTextCursor, forward: bool) -> None:
        if not cursor.hasSelection():
            move = QTextCursor.MoveOperation.NextWord if forward else QTextCursor.MoveOperation.PreviousWord
            cursor.movePosition(move, QTextCursor.MoveMode.KeepAnchor)
            if self.buffer.splits_pair(cursor.position()):
                cursor.setPosition(cursor.position() + (1 if forward else -1), QTextCursor.MoveMode.KeepAnchor)
            self.setTextCursor(cursor)

    def _keep_pairs_whole(self) -> None:
        cursor = self.textCursor()
        anchor, position = cursor.anchor(), cursor.position()
        step = 1 if self._moving_forward else -1
        snapped = [at + step if self.buffer.splits_pair(at) else at for at in (anchor, position)]
        if snapped != [anchor, position]:
            cursor.setPosition(snapped[0])
            cursor.setPosition(snapped[1], QTextCursor.MoveMode.KeepAnchor)
            self.setTextCursor(cursor)


def has_files(mime: QMimeData) -> bool:
    return any(url.isLocalFile() for url in mime.urls())
