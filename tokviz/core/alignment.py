"""Where in the text each token lies, when the tokenizer changes, drops or does not know some of it.

Each character is normalized alone, which gives bytes that remember their origin. White space is what
tokenizers add, move and collapse most freely, so those bytes and the tokens' are matched without it,
and it is then placed in the gaps.
"""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
import regex

from tokviz.core.offsets import (
    Bytes,
    Ints,
    Mask,
    code_points,
    gather,
    positions,
    running_sum,
    spread,
    starts_character,
)
from tokviz.core.spans import Spans
from tokviz.core.vocabulary import Kind, Vocabulary

# Stands for an unknown token; no UTF-8 text holds this byte.
_WILDCARD = 0xFF
_IS_SPACE: Mask = np.isin(np.arange(256), list(b" \t\n\r\v\f"))
# What a normalizer may compose with the character before: marks, Hangul vowels and finals, kana voicing.
# SentencePiece's table goes by whole graphemes, so there a joiner or a skin tone changes the outcome too.
_ATTACHES = regex.compile(r"[\p{M}\p{GCB=Extend}\u200d\u1160-\u11ff\u314f-\u3163\uff9e\uff9f\uffc2-\uffdc]")
_PUNCTUATION = regex.compile(r"[\p{P}!-/:-@\[-`{-~]")
_LOOKAHEAD = 24
_CACHE_LIMIT = 200_000


class Unknown(Enum):
    """How much text one unknown token stands for."""

    CHARACTER = auto()
    RUN = auto()
    WORD = auto()


class _Source(NamedTuple):
    """The normalized text. Byte i came from the characters `origin[i]:ends[origin[i]]`."""

    data: Bytes
    origin: Ints  # This and `ends` have one item more: the text's length.
    ends: Ints
    punctuation: Mask
    erased: Ints


class Aligner:
    def __init__(self, vocabulary: Vocabulary, normalize: Callable[[str], str] | None, unknown: Unknown) -> None:
        self._vocabulary = vocabulary
        self._normalize = normalize
        self._unknown = unknown
        self._forms: dict[str, bytes] = {}

    def spans(self, text: str, ids: Ints) -> Spans:
        source = self._source(text)
        buffer, bounds = self._entries
        lengths = bounds[ids + 1] - bounds[ids]
        target = gather(buffer, bounds[ids], lengths)

        # Arrays with an item for each byte take 40 MB for a text of 10 MB, so each goes as soon as it has served.
        # One past the end stands for "no text is left".
        source_solid, target_solid = positions(np.append(~_IS_SPACE[source.data], True)), positions(~_IS_SPACE[target])
        matcher = _Matcher(source, source_solid[:-1], target[target_solid].tobytes(), self._unknown)
        first, wildcards, wildcard_ends = matcher.run()
        skipped = np.unique(source.origin[source_solid[matcher.skipped()]])
        first, wildcard_ends = source_solid[first], source_solid[wildcard_ends]
        del matcher, source_solid
        last = first.copy()
        last[wildcards] = wildcard_ends
        spaces, placed, real = _place_spaces(source.data, target, target_solid, first, last)

        token_bounds = running_sum(lengths)
        sources = np.full(len(target) + 1, len(source.data), np.int32)  # Of each target byte.
        sources[target_solid], sources[spaces] = first, placed
        starts = np.maximum.accumulate(source.origin[sources[token_bounds[:-1]]])
        sources[target_solid] = last
        del first, last, target_solid
        has_width = np.ones(len(sources), bool)
        has_width[spaces] = real
        final = token_bounds[1:] - 1
        origins = source.origin[sources[final]]
        ends = np.where(has_width[final], source.ends[origins], origins)
        ends = np.maximum(np.where(lengths > 0, ends, starts), starts)
        ends = np.maximum.accumulate(ends)  # Views search both arrays, even where the match was a guess.
        dropped = np.array([point for point in skipped.tolist() if not text[point].isspace()], np.int32)
        return Spans(starts, ends, dropped, source.erased)

    def _form(self, cluster: str) -> bytes:
        """What the normalizer makes of a character in the middle of a text."""
        form = self._forms.get(cluster)
        if form is None:
            result = cluster
            if self._normalize:
                # The guards keep prefixes and trimming away from the character.
                guarded = self._normalize(f"|{cluster}|")
                if guarded.count("|") >= 2:
                    result = guarded[guarded.index("|") + 1 : guarded.rindex("|")]
            if mark := self._vocabulary.spelling.space_mark:
                result = result.replace(mark, " ")
            if len(self._forms) > _CACHE_LIMIT:
                self._forms = {}
            form = self._forms[cluster] = result.encode()
        return form

    @cached_property
    def _entries(self) -> tuple[Bytes, Ints]:
        """The entries as the source spells them, in which even literal tokens are normalized."""
        vocabulary = self._vocabulary
        pieces = list(vocabulary.pieces)
        for token_id in positions(vocabulary.of_kind(Kind.SPECIAL, Kind.ADDED)).tolist():
            pieces[token_id] = b"".join(map(self._form, pieces[token_id].decode(errors="replace")))
        for token_id in positions(vocabulary.of_kind(Kind.UNKNOWN)).tolist():
            pieces[token_id] = bytes([_WILDCARD])
        lengths = np.array([len(piece) for piece in pieces], np.int32)
        return np.frombuffer(b"".join(pieces), np.uint8), running_sum(lengths)

    def _source(self, text: str) -> _Source:
        points = code_points(text)
        table = np.zeros(int(points.max(initial=0)) + 1, np.int32)
        table[points] = 1
        characters = [chr(point) for point in np.flatnonzero(table).tolist()]
        table[table > 0] = np.arange(len(characters))
        form_index = table[points]
        forms = [self._form(character) for character in characters]

        def where(test: Callable[[str], object]) -> Mask:
            by_character: Mask = np.array([bool(test(character)) for character in characters], bool)
            return by_character[form_index]

        punctuation = where(_PUNCTUATION.match)
        erased = where(lambda character: not character.isspace() and not self._form(character).strip())
        del points
        ends = np.arange(1, len(text) + 2, dtype=np.int32)
        ends[-1] = len(text)
        if self._normalize:
            self._compose(text, where(_ATTACHES.match), forms, form_index, ends)

        form_lengths = np.array([len(form) for form in forms], np.int32)
        lengths = form_lengths[form_index]
        buffer = np.frombuffer(b"".join(forms), np.uint8)
        data = gather(buffer, running_sum(form_lengths)[form_index], lengths)
        origin = spread(np.arange(len(text) + 1, dtype=np.int32), np.append(lengths, np.int32(1)))
        return _Source(data, origin, ends, punctuation[origin[:-1]], positions(erased))

    def _compose(self, text: str, attaches: Mask, forms: list[bytes], form_index: Ints, ends: Ints) -> None:
        """Give a letter with its marks one form, where that differs from the forms of its characters."""
        edges = np.diff(attaches.astype(np.int8), prepend=np.int8(0), append=np.int8(0))
        firsts, lasts = np.maximum(positions(edges == 1) - 1, 0), positions(edges == -1)
        forms.append(b"")
        empty = len(forms) - 1
        composed: dict[str, int | None] = {}
        for start, end in zip(firsts.data, lasts.data, strict=True):
            cluster = text[start:end]
            if cluster not in composed:
                forms.append(self._form(cluster))
                differs = forms[-1] != b"".join(map(self._form, cluster))
                composed[cluster] = len(forms) - 1 if differs else None
            if (index := composed[cluster]) is not None:
                form_index[start], form_index[start + 1 : end], ends[start] = index, empty, end


def _place_spaces(source: Bytes, target: Bytes, solid: Ints, first: Ints, last: Ints) -> tuple[Ints, Ints, Mask]:
    """Pair the tokens' white space with the source's, from each gap's right, where a word's own space is.

    Returns its positions in the target, those in the source, and whether the source really has each.
    """
    spaces = positions(_IS_SPACE[target])
    source_spaces = np.append(positions(_IS_SPACE[source]), np.int32(len(source)))
    following = solid.searchsorted(spaces)
    distance = np.append(solid, np.int32(len(target)))[following] - spaces
    gap_end = np.append(first, np.int32(len(source)))[following]
    gap_start = np.append(np.int32(-1), last)[following]
    lowest = source_spaces[:-1].searchsorted(gap_start, "right")
    ordinal = source_spaces.searchsorted(gap_end) - distance
    return spaces, np.minimum(source_spaces[np.maximum(ordinal, lowest)], gap_end), ordinal >= lowest


class _Matcher:
    """Walks the source and the tokens, both without white space, and finds each token byte's origin."""

    def __init__(self, source: _Source, solid: Ints, target: bytes, unknown: Unknown) -> None:
        self._full, self._solid, self._unknown = source, solid, unknown
        self._source, self._target = source.data[solid].tobytes(), target
        # From target byte `_changes[k]` on, the source is `_shifts[k]` bytes ahead.
        self._changes, self._shifts = array("i", [0]), array("i", [0])
        self._skips: list[range] = []
        self._wildcards, self._wildcard_ends = array("i"), array("i")

    def run(self) -> tuple[Ints, Ints, Ints]:
        """The first source byte of each target byte; then the wildcards, and the last source byte of each."""
        source, target = self._source, self._target
        at, done = 0, 0
        while done < len(target):
            if target[done] == _WILDCARD:
                at = self._unknown_end(at, done)
                self._wildcards.append(done)
                self._wildcard_ends.append(at - 1)
                done += 1
            else:
                common = _common_length(source, at, target, done)
                at, done = at + common, done + common
                if done == len(target) or target[done] == _WILDCARD:
                    continue
                at, done = self._recover(at, done, common)
            self._changes.append(done)
            self._shifts.append(at - done)
        self._skips.append(range(at, len(source)))

        changes = np.append(np.array(self._changes, np.int32), np.int32(len(target)))
        first = spread(np.array(self._shifts, np.int32), changes[1:] - changes[:-1])
        first += np.arange(len(target), dtype=np.int32)
        first.clip(0, len(source), out=first)
        wildcards = np.array(self._wildcards, np.int32)
        return first, wildcards, np.maximum(first[wildcards], np.array(self._wildcard_ends, np.int32))

    def skipped(self) -> Ints:
        return np.array([index for skip in self._skips for index in skip], np.int32)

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
                self._skips.append(range(at - rewind, found))
                return found, done - rewind
        if spare < 0:
            return at, done + 1
        return at + 1, done + 1

    def _unknown_end(self, at: int, done: int) -> int:
        source = self._source
        if at >= len(source):
            return len(source)
        after = self._target[done + 1 : done + 1 + _LOOKAHEAD].partition(bytes([_WILDCARD]))[0]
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
        after_space = np.diff(self._solid, prepend=np.int32(0)) > 1
        may_stop = starts_character(self._full.data[self._solid])
        if self._unknown is Unknown.WORD:
            punctuation = self._full.punctuation[self._solid]
            may_stop &= after_space | punctuation | np.roll(punctuation, 1)
        return positions(np.append(after_space, True)).data, positions(np.append(may_stop, True)).data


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
