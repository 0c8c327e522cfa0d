"""The vocabulary as it stands after some round, with the newest entry at the bottom."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent

from tokviz.analysis.training.narration import pair_label, piece_label
from tokviz.analysis.training.rounds import Rounds
from tokviz.core.display import shorten, visible
from tokviz.core.vocabulary import Vocabulary
from tokviz.i18n import _
from tokviz.ui.kit.table import Cell, Heading, Table


class EntryList(Table):
    round_picked = Signal(int)  # The round in which an entry's pair won.

    def __init__(self) -> None:
        super().__init__(_("Vocabulary"), row_padding=5)
        self._rounds: Rounds | None = None
        self.row_entered.connect(self._pick)
        self.doubleClicked.connect(lambda index: self._pick(index.row()))

    def show_vocabulary(self, vocabulary: Vocabulary, rounds: Rounds | None) -> None:
        def cell(token_id: int, column: int) -> Cell:
            entry = vocabulary[token_id]
            texts = str(token_id), shorten(visible(entry.stored), 60), _(entry.kind.value), f"{entry.score or 0:g}"
            return Cell(texts[column], ink="text" if column == 1 else "muted")

        self._rounds = rounds
        third, fourth = (_("Made of"), _("Seen")) if rounds else (_("Kind"), _("Score"))
        middle = [Heading(title, stretches=True) for title in (_("Token"), third)]
        figures = [Heading(title, figures=True, width=76) for title in ((_("Rank"), fourth) if rounds else (fourth,))]
        self.set_headings([Heading(_("ID"), width=64), *middle, *figures])
        self.show_cells(len(vocabulary), cell)
        self.scrollToTop()

    def show_round(self, done: int) -> None:
        rounds = self._rounds
        assert rounds

        def cell(token_id: int, column: int) -> Cell:
            texts = [str(token_id), piece_label(rounds, token_id), "", "", ""]
            if token_id >= rounds.base:
                left, right, uses, _id = rounds.merges[token_id - rounds.base]
                texts[2:] = pair_label(rounds, left, right), str(token_id - rounds.base), f"{uses:,}"
            is_newest = done > 0 and token_id == rounds.base + done - 1
            return Cell(texts[column], ink="text" if column == 1 else "muted", strong=is_newest, highlighted=is_newest)

        self.show_cells(rounds.base + done, cell)
        self.scrollToBottom()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._rounds:
            self.scrollToBottom()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):  # These step through the rounds.
            event.ignore()
        else:
            super().keyPressEvent(event)

    def _pick(self, token_id: int) -> None:
        if self._rounds and token_id >= self._rounds.base:
            self.round_picked.emit(token_id - self._rounds.base)
