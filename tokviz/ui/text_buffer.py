"""The text being edited, and snapshots of it that cost the UI thread nothing."""

from __future__ import annotations

import math
import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import accumulate
from threading import Lock
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QTextCursor, QTextDocument
from PySide6.QtWidgets import QPlainTextDocumentLayout

from tokviz.core.offsets import NO_INTS, Ints, OffsetMap, encode_text
from tokviz.ui import stand_ins
from tokviz.ui.jobs import hold, release

_RUN = 16_384  # UTF-16 units. No call over a run keeps the GIL, or the UI thread, for much more than a millisecond.
_HEAD_START = 150  # Milliseconds in which the tokenizer has the GIL to itself, and the first colours can show.
_SLICE = 0.008  # Seconds of catching up between two turns of the event loop.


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


class _Run:
    """A stretch of the document. Drafts share the runs that no edit has touched, with all that is known of them."""

    def __init__(self, utf16: bytes) -> None:
        self.utf16, self.units = utf16, len(utf16) // 2
        self._text: str | None = None
        self._extras: Ints | None = None

    def raw(self) -> str:
        return self.utf16.decode("utf-16-le", "replace")

    def text(self) -> str:
        if self._text is None:
            self._text = stand_ins.from_document(self.raw())
        return self._text

    def extras(self) -> Ints:
        if self._extras is None:
            self._extras = stand_ins.extra_units(self.utf16)
        return self._extras


def _runs_of(utf16: bytes) -> Iterator[_Run]:
    units, start = np.frombuffer(utf16, "<u2"), 0
    while start < len(units):
        end = start + _RUN if start + 2 * _RUN <= len(units) else len(units)
        while end < len(units) and not stand_ins.can_cut(units.item(end - 1), units.item(end)):
            end += 1
        yield _Run(utf16[2 * start : 2 * end])
        start = end


def _edited(runs: list[_Run], edit: Edit, inserted: bytes) -> list[_Run]:
    bounds = [0, *accumulate(run.units for run in runs)]
    # The units on both sides are taken in, so that each cut that stays keeps its neighbours and is still sound.
    first, stop = max(bisect_left(bounds, edit.start) - 1, 0), min(bisect_right(bounds, edit.old_end), len(runs))
    head = runs[first].utf16[: 2 * (edit.start - bounds[first])] if runs else b""
    tail = runs[stop - 1].utf16[2 * (edit.old_end - bounds[stop - 1]) :] if runs else b""
    return [*runs[:first], *_runs_of(b"".join([head, inserted, tail])), *runs[stop:]]


class Draft:
    """The document at one moment, held as an edit to the draft before until some thread asks for it."""

    _lock = Lock()

    def __init__(
        self, previous: Draft | None = None, edit: Edit | None = None, inserted: bytes = b"", text: str | None = None
    ) -> None:
        """`text` is the whole text, if it is at hand."""
        self._previous, self._edit, self._inserted, self._text = previous, edit, inserted, text
        self._runs: list[_Run] = []

    def text(self) -> str:
        runs = self._resolve()  # In any case, so that earlier drafts are let go.
        return "".join([run.text() for run in runs]) if self._text is None else self._text

    def offsets(self) -> OffsetMap:
        parts, point = [NO_INTS], 0
        for run in self._resolve():
            extras = run.extras()
            parts.append(extras + point)
            point += run.units - len(extras)
        return OffsetMap(np.concatenate(parts))

    def _resolve(self) -> list[_Run]:
        with self._lock:
            chain, draft = [], self
            while draft._previous:
                chain.append(draft)
                draft = draft._previous
            runs = draft._runs
            for link in reversed(chain):
                assert link._edit
                runs = _edited(runs, link._edit, link._inserted)
            self._runs, self._previous, self._inserted = runs, None, b""
            return runs


class TextBuffer(QTextDocument):
    """Qt takes half a second over 10 MB. In a `gradual` buffer a large change is in `draft` and `length` at once,
    and reaches Qt's document between frames. Call `catch_up` before changing that document by any other way."""

    edited = Signal(object)  # An Edit.
    caught_up = Signal()
    surrogates_replaced = Signal(int)

    def __init__(self, parent: QObject, gradual: bool = False) -> None:
        super().__init__(parent)
        self.setDocumentLayout(QPlainTextDocumentLayout(self))
        self.setDocumentMargin(10)
        self.draft = Draft()
        self.length = 0
        self.lag: Edit | None = None  # From the draft to Qt's document, while that is behind.
        self._gradual = gradual
        self._waiting: Iterator[_Run] = iter(())
        self._stepping = self._forgets = False
        self._timer = QTimer(self)
        self._timer.timeout.connect(lambda: self._advance(_SLICE))
        self.contentsChange.connect(self._record)

    def insert(self, cursor: QTextCursor, text: str, alone: bool = False) -> None:
        """Put exactly `text` in place of the cursor's selection; if `alone`, as a step of undo by itself."""
        self.catch_up()
        start, end, replaced = cursor.selectionStart(), cursor.selectionEnd(), 0
        try:
            utf16 = _to_units(text)
        except UnicodeEncodeError:
            text, _data, replaced = encode_text(text)
            utf16 = _to_units(text)
        if self._gradual and end - start + len(utf16) // 2 > 2 * _RUN:
            self._begin(Edit(start, end, start + len(utf16) // 2), utf16, text if end - start == self.length else None)
            cursor.setPosition(self.lag.start if self.lag else start + len(utf16) // 2)
        else:
            with _one_step(cursor) if alone else nullcontext():
                cursor.insertText(utf16.decode("utf-16-le"))
        if replaced:
            self.surrogates_replaced.emit(replaced)

    def replace_all(self, text: str) -> None:
        """One step of undo."""
        self.catch_up()
        cursor = QTextCursor(self)
        cursor.select(QTextCursor.SelectionType.Document)
        self.insert(cursor, text, alone=True)

    def catch_up(self) -> None:
        if not self._stepping:
            self._advance(math.inf)

    def undo(self) -> None:  # type: ignore[override]
        self.catch_up()
        super().undo()

    def redo(self) -> None:  # type: ignore[override]
        self.catch_up()
        super().redo()

    def clearUndoRedoStacks(self) -> None:  # type: ignore[override]
        self._forgets = self.lag is not None  # Or Undo would take back the part that is still to come.
        super().clearUndoRedoStacks()

    def splits_pair(self, position: int) -> bool:
        inside = 0 < position < self.characterCount() - 1
        return inside and stand_ins.is_pair(self.unit(position - 1), self.unit(position))

    def unit(self, position: int) -> str:
        return str(self.characterAt(position))

    def _begin(self, edit: Edit, utf16: bytes, whole_text: str | None) -> None:
        self.lag, self._waiting = Edit(edit.start, edit.new_end, edit.old_end), _runs_of(utf16)
        self.length += edit.new_end - edit.old_end
        self.draft = Draft(self.draft, edit, utf16, whole_text)
        self._timer.start(_HEAD_START)
        hold(self)
        self._step(first=True)
        self.edited.emit(edit)

    def _advance(self, seconds: float) -> None:
        if self.lag is None:
            return
        self._timer.setInterval(0)
        deadline = time.monotonic() + seconds
        while not self.lag.start == self.lag.old_end == self.lag.new_end:
            self._step()
            if time.monotonic() > deadline:
                return
        self.lag, self._waiting = None, iter(())
        self._timer.stop()
        release(self)
        if self._forgets:
            self.clearUndoRedoStacks()
        self.caught_up.emit()

    def _step(self, first: bool = False) -> None:
        """The start of the new text goes in first, to be seen. Then the old text goes out, and the rest in."""
        assert self.lag
        (at, new_end, old_end), cursor = self.lag, QTextCursor(self)
        self._stepping = True
        with _one_step(cursor, joined=not first):
            if at < new_end and (first or at == old_end):
                run = next(self._waiting)
                self.lag = Edit(at + run.units, new_end, old_end + run.units)
                cursor.setPosition(at)
                cursor.insertText(run.raw())
            else:
                self.lag = Edit(at, new_end, max(at, old_end - _RUN))
                cursor.setPosition(self.lag.new_end)
                cursor.setPosition(old_end, QTextCursor.MoveMode.KeepAnchor)
                cursor.removeSelectedText()
        self._stepping = False

    def _record(self, start: int, _removed: int, added: int) -> None:
        if self._stepping:
            return
        length = self.characterCount() - 1
        if self.lag:  # Changed with no `catch_up`. The tokens must be those of what shows, so the rest is dropped.
            self.lag, start, added = Edit(0, 0, 0), 0, length
            self._advance(0)
        # Qt over-reports the range, even past the end; only the change in length can be trusted.
        new_end = min(start + added, length)
        edit = Edit(start, new_end - (length - self.length), new_end)
        self.length = length
        if edit.start == edit.old_end == edit.new_end:
            return
        cursor = QTextCursor(self)
        cursor.setPosition(start)
        cursor.setPosition(new_end, QTextCursor.MoveMode.KeepAnchor)
        self.draft = Draft(self.draft, edit, cursor.selectedText().encode("utf-16-le", "surrogatepass"))
        self.edited.emit(edit)


def _to_units(text: str) -> bytes:
    """Some lines at a time, so that a rare character sends only its neighbours the slow way."""
    parts, start = [], 0
    while start < len(text):
        end = text.find("\n", start + _RUN) + 1 or len(text)
        parts.append(stand_ins.to_units(text[start:end]))
        start = end
    return b"".join(parts)


@contextmanager
def _one_step(cursor: QTextCursor, joined: bool = False) -> Iterator[None]:
    """One step of undo, or a further part of the last."""
    if joined:
        cursor.joinPreviousEditBlock()
    else:
        cursor.beginEditBlock()
    yield
    cursor.endEditBlock()
