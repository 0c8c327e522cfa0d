"""Find in the text. It searches the tokenized text, so stand-ins and soft breaks are never in the way."""

from collections.abc import Callable
from itertools import islice

import regex
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from tokviz.core.progress import Progress
from tokviz.i18n import _, ngettext
from tokviz.ui.kit.basics import button, label, row
from tokviz.ui.kit.jobs import Job
from tokviz.ui.state.token_state import TokenState

_MOST_COUNTED = 10_000


class FindBar(QWidget):
    found = Signal(int, int)
    closed = Signal()

    def __init__(self, tokens: TokenState, selection: Callable[[], tuple[int, int]]) -> None:
        super().__init__()
        self._tokens, self._selection = tokens, selection
        self._job = Job(self)
        self.query = QLineEdit(placeholderText=_("Find"))
        self.query.setAccessibleName(_("Find in the text"))
        self.count = label(role="muted")
        self.setLayout(
            row(
                self.query,
                self.count,
                button(_("Previous"), lambda: self.step(-1), "link"),
                button(_("Next"), lambda: self.step(1), "link"),
                button(_("Close"), self._close, "link"),
                spacing=4,
                margin=6,
                grow=self.query,
            )
        )
        self.query.textChanged.connect(lambda: self.step(0))
        self.query.returnPressed.connect(self._on_return)
        tokens.result_changed.connect(self._job.cancel)
        self.hide()

    def open(self) -> None:
        self.show()
        self.query.setFocus()
        self.query.selectAll()

    def step(self, direction: int) -> None:
        """0 stays on the current match if it still is one."""
        result, query, (start, end) = self._tokens.result, self.query.text(), self._selection()
        if result is None or not query:
            self._job.cancel()
            self.count.clear()
            return

        def work(_progress: Progress) -> tuple[tuple[int, int] | None, int]:
            text, flags = result.text, regex.IGNORECASE | (regex.REVERSE if direction < 0 else 0)
            pattern = regex.compile(regex.escape(query), flags)
            bounds = (0, start) if direction < 0 else (end if direction else start, len(text))
            match = pattern.search(text, *bounds, concurrent=True) or pattern.search(text, concurrent=True)
            count = sum(1 for _match in islice(pattern.finditer(text, concurrent=True), _MOST_COUNTED + 1))
            return match.span() if match else None, count

        self._job.start(work, lambda outcome: self._show(*outcome))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._close()
        else:
            super().keyPressEvent(event)

    def _on_return(self) -> None:
        self.step(-1 if QApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier else 1)

    def _show(self, span: tuple[int, int] | None, count: int) -> None:
        counted = ngettext("{count:,} match", "{count:,} matches", count).format(count=min(count, _MOST_COUNTED))
        self.count.setText(f"> {counted}" if count > _MOST_COUNTED else counted)
        if span:
            self.found.emit(*span)

    def _close(self) -> None:
        self.hide()
        self.closed.emit()
