"""Matching the bytes of tokens with those of the normalized text, both without white space."""

from array import array
from bisect import bisect_right
from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tokviz.core.offsets import Bytes, Ints, Mask, positions, starts_character

#: Stands for an unknown token; no UTF-8 text holds this byte.
WILDCARD = 0xFF
_LOOKAHEAD = 24


class Unknown(Enum):
    """How much text one unknown token stands for."""

    CHARACTER = auto()
    RUN = auto()
    WORD = auto()


class Unspaced:
    """Bytes less their white space. A position counts all bytes; a rank counts only those that are no white space."""

    def __init__(self, data: Bytes) -> None:
        is_space = np.append((data == ord(" ")) | (data - np.uint8(ord("\t")) <= ord("\r") - ord("\t")), True)
        self.mask: Mask = ~is_space[:-1]
        self.bytes = data[self.mask].tobytes()
        self.spaces = positions(is_space)  # With one more, at the end of the data.
        self.next_ranks = self.spaces[:-1].copy()  # Of the first byte after each space that is no white space.
        self.next_ranks -= np.arange(len(self.next_ranks), dtype=np.int32)

    def position(self, ranks: Ints) -> Ints:
        return ranks + self.next_ranks.searchsorted(ranks, "right").astype(np.int32)


class Match(NamedTuple):
    """All in ranks. The last of `changes` and of `wildcards` is the target's length."""

    changes: Ints  # From target byte `changes[k]` on,
    shifts: Ints  # the source is `shifts[k]` bytes ahead.
    wildcards: Ints
    wildcard_ends: Ints  # The last source byte of each.
    skipped: Ints  # Source bytes that no token has.
    source_length: int

    def first(self, ranks: Ints) -> Ints:
        """The first source byte of each of these target bytes."""
        shifted: Ints = ranks + self.shifts[self.changes.searchsorted(ranks, "right") - 1]
        return shifted.clip(0, self.source_length)

    def last(self, ranks: Ints) -> Ints:
        nearest = self.wildcards.searchsorted(ranks)
        return np.maximum(self.first(ranks), np.where(self.wildcards[nearest] == ranks, self.wildcard_ends[nearest], 0))


class Matcher:
    """Walks the source and the tokens, and finds each token byte's origin."""

    def __init__(self, source: Unspaced, punctuation: Mask, target: Unspaced, unknown: Unknown) -> None:
        """`punctuation` has an item for each position of the source."""
        self._unspaced, self._punctuation, self._unknown = source, punctuation, unknown
        self._source, self._target = source.bytes, target.bytes
        self._skipped = array("i")

    def run(self) -> Match:
        source, target = self._source, self._target
        changes, shifts, wildcards, wildcard_ends = array("i", [0]), array("i", [0]), array("i"), array("i")
        at, done = 0, 0
        while done < len(target):
            if target[done] == WILDCARD:
                at = self._unknown_end(at, done)
                wildcards.append(done)
                wildcard_ends.append(at - 1)
                done += 1
            else:
                common = _common_length(source, at, target, done)
                at, done = at + common, done + common
                if done == len(target) or target[done] == WILDCARD:
                    continue
                at, done = self._recover(at, done, common)
            changes.append(done)
            shifts.append(at - done)
        self._skipped.extend(range(at, len(source)))
        changes.append(done)
        shifts.append(len(source) - done)
        wildcards.append(done)
        wildcard_ends.append(0)
        arrays = (np.array(each, np.int32) for each in (changes, shifts, wildcards, wildcard_ends, self._skipped))
        return Match._make((*arrays, len(source)))

    def _recover(self, at: int, done: int, matched: int) -> tuple[int, int]:
        """Go on after a mismatch: the tokens lack some of the source's bytes, or else replace them."""
        source, target = self._source, self._target
        back = 0
        while back < min(matched, 3) and target[done - back] & 0xC0 == 0x80:
            back += 1
        if target[done - back] < 0xC0:
            back = 0
        # A skip must leave enough of the source for the remaining tokens.
        spare = (len(source) - at) - (len(target) - done)
        character = _first_character(target, done - back)
        for rewind, needle in ((back, character), (0, target[done : done + 1])):
            found = source.find(needle, at - rewind + 1, at - rewind + max(spare, 0) + len(needle))
            if found >= 0:
                self._skipped.extend(range(at - rewind, found))
                return found, done - rewind
        if spare < 0:
            return at, done + 1
        return at + 1, done + 1

    def _unknown_end(self, at: int, done: int) -> int:
        source = self._source
        if at >= len(source):
            return len(source)
        after = self._target[done + 1 : done + 1 + _LOOKAHEAD].partition(bytes([WILDCARD]))[0]
        is_last = done + 1 == len(self._target)
        word_ends, stops = self._boundaries
        limit = word_ends[bisect_right(word_ends, at)]
        first_stop = bisect_right(stops, at)
        if is_last or (not after and self._unknown is Unknown.RUN):
            return limit
        index = first_stop
        while after and index < len(stops) and stops[index] <= limit:
            if source.startswith(after, stops[index]):
                return stops[index]
            index += 1
        return stops[first_stop]

    @cached_property
    def _boundaries(self) -> tuple[Sequence[int], Sequence[int]]:
        """Where an unknown token must end at the latest, and where it may end."""
        after_space = np.zeros(len(self._source) + 1, bool)
        after_space[self._unspaced.next_ranks] = after_space[-1] = True
        may_stop = np.append(starts_character(np.frombuffer(self._source, np.uint8)), True)
        if self._unknown is Unknown.WORD:
            punctuation = self._punctuation[self._unspaced.mask]
            punctuation[1:] |= punctuation[:-1]  # A word also ends after a sign.
            punctuation |= after_space[:-1]
            may_stop[:-1] &= punctuation
            del punctuation
        return positions(after_space).data, positions(may_stop).data


def _first_character(data: bytes, at: int) -> bytes:
    end = at + 1
    while end < min(len(data), at + 4) and data[end] & 0xC0 == 0x80:
        end += 1
    return data[at:end]


def _common_length(a: bytes, a_at: int, b: bytes, b_at: int) -> int:
    """The length of the common prefix of `a[a_at:]` and `b[b_at:]`, in time proportional to it."""
    length, size = 0, 32
    while True:
        left, right = a[a_at + length : a_at + length + size], b[b_at + length : b_at + length + size]
        if left != right or len(left) < size:
            shared = min(len(left), len(right))
            difference = int.from_bytes(left[:shared]) ^ int.from_bytes(right[:shared])
            return length + shared - (difference.bit_length() + 7) // 8
        length, size = length + size, min(size * 2, 1 << 16)
