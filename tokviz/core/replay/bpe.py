"""Byte-pair encoding, one merge at a time.

With the merges (a, b) and (ab, c), in that order, `abcab` goes

    a b c a b  ->  ab c a b  ->  ab c ab  ->  abc ab
"""

from __future__ import annotations

import heapq
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from typing import ClassVar, NamedTuple

import numpy as np

from tokviz.core.alphabet import byte_piece
from tokviz.core.offsets import positions
from tokviz.core.replay.model import Method, Model, Step, Word
from tokviz.core.vocabulary import Kind, Vocabulary


class Ranking(StrEnum):
    """What decides which pair merges next. The lowest rank wins, and the leftmost on a tie."""

    PAIR = "pair"  # Its place in the merge list, from 0.
    RESULT = "result"  # The ID of the joined bytes.
    SCORE = "score"  # The joined piece's place when scores are sorted from the highest, from 0.


@dataclass(frozen=True)
class Leftovers:
    """What becomes of a character that the vocabulary lacks. With none of these, it is dropped."""

    byte_fallback: bool = False
    unknown_id: int | None = None
    fuse_unknown: bool = False
    dropped_first: bool = False  # It is dropped before merging, so its neighbours meet.

    def spell(self, symbols: Iterable[str], id_of: dict[str, int]) -> list[int]:
        ids: list[int] = []
        after_unknown = False
        for symbol in symbols:
            spelled = [id_of[symbol]] if symbol in id_of else self.as_bytes(symbol, id_of)
            if spelled is not None:
                ids += spelled
            elif self.unknown_id is not None and not (self.fuse_unknown and after_unknown):
                ids.append(self.unknown_id)
            after_unknown = spelled is None
        return ids

    def as_bytes(self, symbol: str, id_of: dict[str, int]) -> list[int] | None:
        pieces = [byte_piece(byte) for byte in symbol.encode()]
        if self.byte_fallback and all(piece in id_of for piece in pieces):
            return [id_of[piece] for piece in pieces]
        return None


class Candidate(NamedTuple):
    rank: int
    position: int


class Bpe(Model):
    """The replay loop. It works on stored forms; a subclass supplies the ranking rule."""

    ranking: ClassVar[Ranking]

    def __init__(self, vocabulary: Vocabulary, leftovers: Leftovers, takes_whole_words: bool = False) -> None:
        super().__init__(vocabulary)
        self.leftovers = leftovers
        self.takes_whole_words = takes_whole_words

    @property
    def merges(self) -> Bpe:
        return self

    @abstractmethod
    def rank(self, left: str, right: str) -> int | None:
        """None if the pair never merges."""

    def join(self, left: str, right: str) -> str:
        return left + right.removeprefix(self.vocabulary.spelling.prefix)

    def explain(self, word: str) -> Word:
        stored = self.vocabulary.spelling.store(word)
        merged = self.merge(self._first_symbols(stored))
        whole = self.vocabulary.id_of.get(stored) if self.takes_whole_words else None
        if whole is None or merged.ids == [whole] or self.vocabulary.kind_of(whole) is not Kind.NORMAL:
            return merged
        return Word([self.vocabulary.pieces[whole]], [], [whole], Method.WHOLE, [stored], alternative=merged)

    def explain_entry(self, token_id: int) -> Word:
        """Merge an entry's own characters. If that yields the entry, the last step names its parents."""
        stored, spelling = self.vocabulary.stored[token_id], self.vocabulary.spelling
        continues = bool(spelling.prefix) and stored.startswith(spelling.prefix)
        ends_word = bool(spelling.suffix) and stored.endswith(spelling.suffix)
        bare = stored.removeprefix(spelling.prefix).removesuffix(spelling.suffix)
        return self.merge(self._first_symbols(bare, continues, ends_word))

    def queue(self, symbols: Sequence[str]) -> list[Candidate]:
        """The adjacent pairs that could merge, the winner first."""
        ranks = (self.rank(left, right) for left, right in pairwise(symbols))
        return sorted(Candidate(rank, position) for position, rank in enumerate(ranks) if rank is not None)

    def symbols_after(self, word: Word, steps: int) -> list[str]:
        symbols = list(word.symbols)
        for step in word.steps[:steps]:
            symbols[step.position] = self.join(symbols[step.position], symbols.pop(step.position + 1))
        return symbols

    def merge(self, initial: list[str]) -> Word:
        read, count = self.vocabulary.spelling.read, len(initial)
        symbols = list(initial)  # A merged pair lives in its left slot, and the right slot is emptied.
        following, preceding = list(range(1, count + 1)), list(range(-1, count - 1))
        emptied = _Tally(count)
        heap: list[tuple[int, int, str, str]] = []

        def offer(slot: int) -> None:
            if slot >= 0 and following[slot] < count:
                left, right = symbols[slot], symbols[following[slot]]
                if (rank := self.rank(left, right)) is not None:
                    heapq.heappush(heap, (rank, slot, left, right))

        for slot in range(count - 1):
            offer(slot)
        steps = []
        while heap:
            rank, slot, left, right = heapq.heappop(heap)
            partner = following[slot]
            if partner >= count or symbols[slot] != left or symbols[partner] != right:
                continue
            steps.append(Step(slot - emptied.before(slot), read(left), read(right), rank))
            symbols[slot], symbols[partner] = self.join(left, right), ""
            emptied.add(partner)
            following[slot] = following[partner]
            if following[slot] < count:
                preceding[following[slot]] = slot
            offer(preceding[slot])
            offer(slot)
        ids = self.leftovers.spell(filter(None, symbols), self.vocabulary.id_of)
        return Word([read(symbol) for symbol in initial], steps, ids, Method.MERGES, initial)

    def _first_symbols(self, stored: str, continues: bool = False, ends_word: bool = True) -> list[str]:
        spelling, id_of, leftovers = self.vocabulary.spelling, self.vocabulary.id_of, self.leftovers
        symbols = [spelling.prefix + part if index or continues else part for index, part in enumerate(stored)]
        if symbols and ends_word:
            symbols[-1] += spelling.suffix
        if leftovers.dropped_first and leftovers.unknown_id is None:
            return [symbol for symbol in symbols if symbol in id_of or leftovers.as_bytes(symbol, id_of)]
        return symbols


class MergeListBpe(Bpe):
    ranking = Ranking.PAIR

    def __init__(
        self,
        vocabulary: Vocabulary,
        read_pairs: Callable[[], Iterable[tuple[str, str]]],
        leftovers: Leftovers,
        takes_whole_words: bool = False,
    ) -> None:
        """`read_pairs` is called when the list is first needed: counting tokens never needs it."""
        super().__init__(vocabulary, leftovers, takes_whole_words)
        self._read_pairs = read_pairs

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {_pair_key(*pair): rank for rank, pair in enumerate(self._read_pairs())}

    def rank(self, left: str, right: str) -> int | None:
        return self._ranks.get(_pair_key(left, right))


def _pair_key(left: str, right: str) -> str:
    """One string takes less than half the memory of two in a tuple, and the garbage collector need not visit it."""
    return f"{len(left)} {left}{right}"


class RankBpe(Bpe):
    ranking = Ranking.RESULT

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__(vocabulary, Leftovers(), takes_whole_words=True)

    def rank(self, left: str, right: str) -> int | None:
        token_id = self.vocabulary.id_of.get(left + right)
        return token_id if token_id is not None and self.vocabulary.kind_of(token_id) is Kind.NORMAL else None


class ScoreBpe(Bpe):
    ranking = Ranking.SCORE
    _merges_into: ClassVar[tuple[Kind, ...]] = (Kind.NORMAL, Kind.ADDED)

    @cached_property
    def _ranks(self) -> dict[str, int]:
        vocabulary = self.vocabulary
        ids = positions(vocabulary.of_kind(*self._merges_into))
        costs = -np.asarray(vocabulary.scores, np.float64)[ids]
        ranks = np.sort(costs).searchsorted(costs)  # Equal scores share a rank.
        return {vocabulary.stored[i]: rank for i, rank in zip(ids.tolist(), ranks.tolist(), strict=True)}

    def rank(self, left: str, right: str) -> int | None:
        return self._ranks.get(left + right)


class _Tally:
    """A Fenwick tree: how many marked slots lie before a given one, in logarithmic time."""

    def __init__(self, size: int) -> None:
        self._sums = [0] * (size + 1)

    def add(self, slot: int) -> None:
        slot += 1
        while slot < len(self._sums):
            self._sums[slot] += 1
            slot += slot & -slot

    def before(self, slot: int) -> int:
        total = 0
        while slot:
            total += self._sums[slot]
            slot &= slot - 1
        return total
