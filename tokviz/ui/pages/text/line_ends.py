"""Shows which line ends the text has, and converts them. They change the count, so they are never changed unasked."""

from functools import partial

from PySide6.QtWidgets import QMenu, QPushButton

from tokviz.i18n import _
from tokviz.ui.editing.text_runs import Snapshot
from tokviz.ui.kit.basics import set_role, tooltip
from tokviz.ui.kit.jobs import Job
from tokviz.ui.state.document import Document

_SLICE = 1 << 16


def count_line_ends(text: str) -> dict[str, int]:
    def count(end: str) -> int:  # In slices, between which the UI thread can run.
        return sum(text.count(end, at, at + _SLICE + len(end) - 1) for at in range(0, len(text), _SLICE))

    returns = count("\r")
    pairs = count("\r\n") if returns else 0
    counts = {"LF": count("\n") - pairs, "CRLF": pairs, "CR": returns - pairs}
    return {name: count for name, count in counts.items() if count}


class LineEnds(QPushButton):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._counting, self._converting = Job(self), Job(self)
        set_role(self, "link menu")
        menu = QMenu(self)
        menu.addAction(_("Convert line ends to LF (Linux, macOS)"), partial(self._convert, "\n"))
        menu.addAction(_("Convert line ends to CRLF (Windows)"), partial(self._convert, "\r\n"))
        self.setMenu(menu)
        document.counted.connect(self._count)
        document.buffer.edited.connect(self._converting.cancel)
        self._show({})
        self._count()

    def _count(self) -> None:
        if (total := self._document.total) is not None:
            self._counting.start(lambda _progress: count_line_ends(total.text), self._show, after_paint=True)

    def _show(self, counts: dict[str, int]) -> None:
        self.setText(" + ".join(counts))
        listed = ", ".join(f"{count:,} {name}" for name, count in counts.items())
        self.setAccessibleName(_("Line ends: {counts}").format(counts=listed))
        reason = _("They are kept as they are, as they change the count.")
        self.setToolTip(tooltip(f"{self.accessibleName()}\n{reason}"))
        if self.parentWidget() or not counts:
            self.setVisible(bool(counts))

    def _convert(self, ending: str) -> None:
        snapshot = self._document.buffer.snapshot
        self._converting.start(
            lambda _progress: Snapshot.of_text(
                snapshot.text().replace("\r\n", "\n").replace("\r", "\n").replace("\n", ending)
            ),
            self._document.set_text,
        )
