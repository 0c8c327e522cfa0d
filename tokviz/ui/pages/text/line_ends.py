"""Shows which line ends the text has, and converts them. They change the count, so they are never changed unasked."""

from functools import partial

from PySide6.QtWidgets import QMenu, QPushButton

from tokviz.i18n import _
from tokviz.ui.document import Document
from tokviz.ui.jobs import Job
from tokviz.ui.widgets.basics import set_role, tooltip


def count_line_ends(text: str) -> dict[str, int]:
    returns = text.count("\r")
    pairs = text.count("\r\n") if returns else 0
    counts = {"LF": text.count("\n") - pairs, "CRLF": pairs, "CR": returns - pairs}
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
        document.tokens.ready.connect(self._count)
        document.buffer.edited.connect(self._converting.cancel)
        self._show({})
        self._count()

    def _count(self) -> None:
        if (result := self._document.tokens.result) is not None:
            self._counting.start(lambda _progress: count_line_ends(result.text), self._show)

    def _show(self, counts: dict[str, int]) -> None:
        self.setText(" + ".join(counts))
        listed = ", ".join(f"{count:,} {name}" for name, count in counts.items())
        self.setAccessibleName(_("Line ends: {counts}").format(counts=listed))
        self.setToolTip(
            tooltip(f"{self.accessibleName()}\n{_('They are kept as they are, as they change the count.')}")
        )
        if self.parentWidget() or not counts:
            self.setVisible(bool(counts))

    def _convert(self, ending: str) -> None:
        draft = self._document.buffer.draft
        self._converting.start(
            lambda _progress: draft.text().replace("\r\n", "\n").replace("\r", "\n").replace("\n", ending),
            self._document.set_text,
        )
