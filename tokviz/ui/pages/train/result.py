"""A finished training: its steps, one at a time, or for SentencePiece the result alone."""

from dataclasses import dataclass, replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QKeyEvent
from PySide6.QtWidgets import QFrame, QWidget

from tokviz.analysis.training.narration import describe_round, pair_label
from tokviz.analysis.training.trained import Trained
from tokviz.core.tokenization import Tokenization
from tokviz.i18n import _, ngettext
from tokviz.ui.kit.bars import Bar, BarChart
from tokviz.ui.kit.basics import ElidedLabel, card, column, paragraph, set_role, splitter
from tokviz.ui.kit.theme import theme
from tokviz.ui.pages.train.curve import Curve
from tokviz.ui.pages.train.cut import CutView
from tokviz.ui.pages.train.entries import EntryList
from tokviz.ui.state.settings import Settings
from tokviz.ui.views.replay.stepper import Stepper


@dataclass(frozen=True)
class Outcome:
    trained: Trained
    opening: Tokenization  # The start of the corpus, as the finished tokenizer cuts it.
    corpus_name: str  # Empty for a typed one.


def outcome_of(trained: Trained, corpus_name: str) -> Outcome:
    """For a job's thread."""
    return Outcome(trained, trained.open().tokenize(trained.opening, add_special=False), corpus_name)


class ResultView(QWidget):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._outcome: Outcome | None = None
        self.stepper = Stepper(settings)
        self.sentence = paragraph(role="large")
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.cut, self.entries, self.curve = CutView(self), EntryList(), Curve()
        self.bars = BarChart(_("Most frequent pairs"))
        self._cut_title, self._tokens, self._size = ElidedLabel("heading"), ElidedLabel("muted"), ElidedLabel("muted")
        self._pairs_card = card(_("Most frequent pairs"), self.bars)
        self._curve_card = card(_("Tokens against merges"), self.curve)
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        cut_card = card(self._cut_title, self.cut, self._tokens)
        upper = splitter("train.upper", across, (cut_card, 60), (self._pairs_card, 40))
        lower = splitter(
            "train.lower", across, (card(_("Vocabulary"), self.entries, self._size), 60), (self._curve_card, 40)
        )
        views = splitter("train.views", down, (upper, 53), (lower, 47))
        head = QFrame()
        set_role(head, "card")
        head.setLayout(column(self.stepper, self.sentence, margin=10))
        self.setLayout(column(head, views, grow=views))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.stepper.moved.connect(self._show_round)
        self.curve.picked.connect(self.stepper.go)
        self.entries.round_picked.connect(self.stepper.go)
        theme().changed.connect(self._restyle)
        self._restyle()

    def show_outcome(self, outcome: Outcome, done: int | None, stands_at_end: bool) -> None:
        """Unless `done` names a step, a user's own corpus shows its result, and an example its beginning."""
        self._outcome, trained = outcome, outcome.trained
        rounds = trained.rounds
        for part in (self.stepper, self._pairs_card, self._curve_card):
            part.setVisible(rounds is not None)
        self._cut_title.setText(_("The corpus, cut") if trained.is_whole else _("The start of the corpus, cut"))
        self.entries.show_vocabulary(outcome.opening.tokenizer.vocabulary, rounds)
        self.cut.scroll_to(0)
        if rounds:
            if done is None:
                done = len(rounds.merges) if stands_at_end else 0
            self.curve.set_values(rounds.tokens)
            self.stepper.reset(len(rounds.merges), done)
        else:
            self.stepper.reset(0)
            self.sentence.setText(
                _("SentencePiece trains in one go, so there are no steps to watch. This is the result.")
            )
            self.cut.show_cut(outcome.opening)
            self._show_counts(trained.tokens, trained.size)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self.stepper.handle_key(event))

    def _show_round(self, done: int) -> None:
        if not self._outcome or not (rounds := self._outcome.trained.rounds):
            return
        winner = rounds.merges[done] if done < len(rounds.merges) else None
        cut = rounds.cut(done)
        tokens = replace(self._outcome.opening, ids=cut.ids, starts=cut.starts, ends=cut.ends, body=range(len(cut.ids)))
        self.cut.show_cut(tokens, cut.begins_word, rounds.base, cut.places_of(winner) if winner else ())
        self.sentence.setText(describe_round(rounds, done))
        self.bars.set_bars(
            [
                Bar(pair_label(rounds, left, right), uses, f"{uses:,}", bool(winner) and place == 0)
                for place, (left, right, uses) in enumerate(rounds.leaders(done))
            ]
        )
        self.entries.show_round(done)
        self.curve.mark(done)
        self._show_counts(rounds.tokens[done], rounds.base + done)

    def _show_counts(self, tokens: int, size: int) -> None:
        self._tokens.setText(ngettext("{count:,} token in all", "{count:,} tokens in all", tokens).format(count=tokens))
        self._size.setText(ngettext("{count:,} entry", "{count:,} entries", size).format(count=size))

    def _restyle(self) -> None:
        # Room for two lines, so that the views stay still while the sentence changes.
        self.sentence.setMinimumHeight(2 * QFontMetrics(theme().font(1.15)).lineSpacing() + 2)
