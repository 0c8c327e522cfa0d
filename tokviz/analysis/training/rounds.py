"""Training our own BPE, and keeping enough of each round to show any of them at once."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from tokviz.analysis.training.recipe import CLASSROOM, END_TOKEN, SPLITS, Recipe, empty_corpus
from tokviz.core.errors import TokvizError
from tokviz.core.offsets import Ints, Mask, positions
from tokviz.core.progress import Progress
from tokviz.core.training import LONGEST_ENTRY, Merge, Pair, Trainer
from tokviz.i18n import _

LEADERS = 8
SAMPLE_SYMBOLS = 3000
# Once no pair repeats, each merge lengthens the corpus's first token, and the vocabulary grows quadratically.
MOST_VOCABULARY_BYTES = 16 << 20
_WORD = regex.compile(r"\P{White_Space}+")


class Stop(Enum):
    ASKED = auto()
    NO_PAIRS = auto()
    OVERGROWN = auto()


class Cut(NamedTuple):
    """The sample's tokens after some round."""

    ids: Ints
    firsts: Ints  # The symbol of the sample with which each begins.
    starts: Ints  # Code points of the sample's text.
    ends: Ints
    begins_word: Mask

    def places_of(self, merge: Merge) -> list[int]:
        """The first token of each pair that it joins. In `a a a`, that is only the first."""
        found = (self.ids[:-1] == merge.left) & (self.ids[1:] == merge.right) & ~self.begins_word[1:]
        places: list[int] = []
        for index in positions(found).tolist():
            if not places or places[-1] != index - 1:
                places.append(index)
        return places


@dataclass(frozen=True)
class Sample:
    """The start of the corpus. Each array has one item for each of its characters or bytes."""

    text: str
    symbols: Ints
    points: Ints
    joins: Ints  # As in `Trainer.joins`.
    begins_word: Mask
    is_whole: bool


@dataclass(frozen=True)
class Rounds:
    """Round 0 is before the first merge. Merge `n` makes the ID `base + n - 1`."""

    pieces: list[bytes]
    merges: list[Merge]
    tokens: list[int]  # The corpus's length after each round.
    stop: Stop
    sample: Sample
    leading: NDArray[np.int64]  # By round, place and field of `Pair`; unused places are zero.

    @property
    def base(self) -> int:
        return len(self.pieces) - len(self.merges)

    def leaders(self, done: int) -> list[Pair]:
        """The most frequent pairs after `done` merges, the next winner first."""
        return [Pair(*row) for row in self.leading[done].tolist() if row[2]]

    def until(self, done: int) -> "Rounds":
        """As if only `done` merges had been asked for."""
        if done == len(self.merges):
            return self
        pieces, tokens, leading = self.pieces[: self.base + done], self.tokens[: done + 1], self.leading[: done + 1]
        return replace(self, pieces=pieces, merges=self.merges[:done], tokens=tokens, leading=leading, stop=Stop.ASKED)

    def cut(self, done: int) -> Cut:
        sample = self.sample
        joins = np.where(sample.joins <= done, sample.joins, 0)
        firsts = positions(joins == 0)
        latest = np.maximum.reduceat(joins, firsts)  # The last merge inside a token is the one that made it.
        ids = np.where(latest, self.base + latest - 1, sample.symbols[firsts]).astype(np.int32)
        lasts = np.append(firsts[1:], len(joins)) - 1
        return Cut(ids, firsts, sample.points[firsts], sample.points[lasts] + 1, sample.begins_word[firsts])


def learn(corpus: str, recipe: Recipe, progress: Progress) -> Rounds:
    progress.report(_("Counting pairs"))
    counts = Counter(word for _start, word in _words(corpus, recipe))
    if not counts:
        raise empty_corpus()
    if recipe.kind == CLASSROOM:
        alphabet = {character: index for index, character in enumerate(sorted(set("".join(counts))))}
        pieces = [piece.encode() for piece in (*alphabet, END_TOKEN)]
    else:
        alphabet, pieces = {}, [bytes([byte]) for byte in range(256)]

    wanted = _merges_wanted(recipe, len(pieces))
    trainer = Trainer(((_spell(word, alphabet), count) for word, count in counts.items()), len(pieces))
    merges: list[Merge] = []
    tokens: list[int] = []
    leading: list[NDArray[np.int64]] = []
    stop, vocabulary_bytes = None, 0
    while stop is None:
        leaders = trainer.leaders(LEADERS)
        leading.append(np.array(leaders + [Pair(0, 0, 0)] * (LEADERS - len(leaders)), np.int64))
        tokens.append(trainer.tokens)
        if not leaders:
            stop = Stop.NO_PAIRS
        elif len(merges) == wanted:
            stop = Stop.ASKED
        elif (
            vocabulary_bytes > MOST_VOCABULARY_BYTES
            or sum(len(pieces[half]) for half in leaders[0][:2]) > LONGEST_ENTRY
        ):
            stop = Stop.OVERGROWN
        else:
            progress.report(_("Merging"), len(merges), wanted)
            merges.append(merge := next(trainer))
            pieces.append(pieces[merge.left] + pieces[merge.right])
            vocabulary_bytes += len(pieces[-1])
    sample = _sample(corpus, recipe, alphabet, trainer, list(islice(counts, SAMPLE_SYMBOLS)))
    return Rounds(pieces, merges, tokens, stop, sample, np.stack(leading))


def _sample(corpus: str, recipe: Recipe, alphabet: dict[str, int], trainer: Trainer, known: list[str]) -> Sample:
    """`known` is the first of the words that the trainer was given."""
    place_of = {word: place for place, word in enumerate(known)}

    def every_symbol() -> Iterator[tuple[int, int, int, bool]]:
        for start, word in _words(corpus, recipe):
            # Only the word that ends the sample can be a later one, and nothing joins its first symbol.
            joins = enumerate(trainer.joins(place_of[word]) if word in place_of else [0])
            for point, character in enumerate(word, start):
                for symbol, (index, join) in zip(_spell(character, alphabet), joins, strict=False):
                    yield symbol, point, join, index == 0

    rows: list[tuple[int, int, int, bool]] = []
    is_whole = True
    for row in every_symbol():
        if len(rows) >= SAMPLE_SYMBOLS and not row[2]:  # No round joins here, so every token is whole.
            is_whole = False
            break
        rows.append(row)
    symbols, points, joins, begins = np.array(rows, np.int32).T
    return Sample(corpus[: points[-1] + 1], symbols, points, joins, begins.astype(bool), is_whole)


def _spell(word: str, alphabet: dict[str, int]) -> Sequence[int]:
    return [alphabet[character] for character in word] if alphabet else word.encode()


def _words(corpus: str, recipe: Recipe) -> Iterator[tuple[int, str]]:
    """Each word with its start, as the saved tokenizer will split them."""
    if recipe.kind == CLASSROOM:
        matches = _WORD.finditer(corpus.replace(END_TOKEN, " " * len(END_TOKEN)))
    else:
        matches = regex.finditer(SPLITS[recipe.split].pattern or r"(?s).+", corpus)
    return ((match.start(), match[0]) for match in matches)


def _merges_wanted(recipe: Recipe, base: int) -> int:
    if recipe.vocab_size is None:
        return recipe.merges or 0
    if recipe.vocab_size < base:
        message = _("The vocabulary has {fit:,} entries before the first merge. Ask for {fit:,} or more.")
        raise TokvizError(message.format(fit=base))
    return recipe.vocab_size - base
