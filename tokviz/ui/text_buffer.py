"""The text being edited, and snapshots of it that cost the UI thread nothing."""

from __future__ import annotations

from threading import Lock
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QTextCursor, QTextDocument
from PySide6.QtWidgets import QPlainTextDocumentLayout

from tokviz.core.offsets import OffsetMap, encode_text
from tokviz.ui import stand_ins


class Edit(NamedTuple):
    """The positions `start:old_end` of a document became `start:new_end`."""

    start: int
    old_end: int
    new_end: int

    def then(self, later: Edit) -> Edit:
        """One edit that covers both."""
        reach = max(self.new_end, later.old_end)
        return Edit(
            min(self.start, later.start),
            reach - self.new_end + self.old_end,
            reach - later.old_end + later.new_end,
        )


class Draft:
    """The document at one moment, held as an edit to the draft before until some thread asks for it."""

    _lock = Lock()

    def __init__(self, previous: Draft | None = None, edit: Edit | None = None, inserted: str = "") -> None:
        self._previous, self._edit, self._inserted = previous, edit, inserted
        self._utf16 = b""

    def text(self) -> str:
        return stand_ins.from_document(self._resolve().decode("utf-16-le", "replace"))

    def offsets(self) -> OffsetMap:
        return stand_ins.offset_map(self._resolve())

    def _resolve(self) -> bytes:
        with self._lock:
            chain, draft = [], self
            while draft._previous:
                chain.append(draft)
                draft = draft._previous
            if chain:
                utf16 = bytearray(draft._utf16)
                for link in reversed(chain):
                    assert link._edit
                    utf16[2 * link._edit.start : 2 * link._edit.old_end] = link._inserted.encode(
                        "utf-16-le", "surrogatepass"
                    )
                self._utf16, self._previous, self._inserted = bytes(utf16), None, ""
            return self._utf16


class TextBuffer(QTextDocument):
    edited = Signal(object)  # An Edit.
    surrogates_replaced = Signal(int)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.setDocumentLayout(QPlainTextDocumentLayout(self))
        self.setDocumentMargin(10)
        self.draft = Draft()
        self._length = 0
        self.contentsChange.connect(self._record)

    def insert(self, cursor: QTextCursor, text: str) -> None:
        """Put exactly `text` in place of the cursor's selection."""
        text, _data, replaced = encode_text(text)
        cursor.insertText(stand_ins.to_document(text))
        if replaced:
            self.surrogates_replaced.emit(replaced)

    def replace_all(self, text: str) -> None:
        """One step of undo."""
        cursor = QTextCursor(self)
        cursor.beginEditBlock()
        cursor.select(QTextCursor.SelectionType.Document)
        self.insert(cursor, text)
        cursor.endEditBlock()

    def splits_pair(self, position: int) -> bool:
        return 0 < position < self._length and stand_ins.is_pair(self.unit(position - 1), self.unit(position))

    def unit(self, position: int) -> str:
        return str(self.characterAt(position))

    def _record(self, start: int, _removed: int, added: int) -> None:
        # Qt over-reports the range, even past the end; only the change in length can be trusted.
        length = self.characterCount() - 1
        new_end = min(start + added, length)
        edit = Edit(start, new_end - (length - self._length), new_end)
        self._length = length
        if edit.start == edit.old_end == edit.new_end:
            return
        cursor = QTextCursor(self)
        cursor.setPosition(start)
        cursor.setPosition(new_end, QTextCursor.MoveMode.KeepAnchor)
        self.draft = Draft(self.draft, edit, cursor.selectedText())
        self.edited.emit(edit)
