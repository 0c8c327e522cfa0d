from __future__ import annotations

import builtins
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, reduce
from itertools import pairwise
from typing import SupportsIndex

import numpy as np

from tokviz.core.alphabet import BYTE_ALPHABET, Spelling, byte_of_piece
from tokviz.core.display import readable
from tokviz.core.errors import UnknownIdError
from tokviz.core.offsets import Bytes, Ints, Mask, code_points, gather, positions, running_sum, starts_character
from tokviz.i18n import N_, _


class Kind(StrEnum):
    NORMAL = N_("normal")
    BYTE = N_("byte")  # One byte, of the 256 from which any text can be spelled.
    SPECIAL = N_("special")  # Matched in the text only when special tokens are parsed.
    ADDED = N_("added")  # Matched whole in the text, always.
    UNKNOWN = N_("unknown")
    UNUSED = N_("unused")
    UNASSIGNED = N_("unassigned")  # A gap in the IDs, which has no entry.


KINDS = tuple(Kind)
#: Tokens that stand apart from the model's own pieces, and are never merged.
LITERAL_KINDS = (Kind.SPECIAL, Kind.ADDED, Kind.UNKNOWN)
_CODES = {kind: code for code, kind in enumerate(KINDS)}


@dataclass(frozen=True, slots=True)
class Entry:
    id: int
    stored: str
    bytes: builtins.bytes
    kind: Kind
    score: float | None = None

    @property
    def text(self) -> str:
        return readable(self.bytes)


class Vocabulary:
    """Entries by ID. The lists and arrays have one item for each ID below `id_limit`, gaps included."""

    def __init__(
        self,
        stored: list[str],
        pieces: list[bytes],
        kinds: Sequence[Kind],
        spelling: Spelling,
        scores: Sequence[float] | None = None,
    ) -> None:
        self._joined_stored = "".join(stored)
        self._stored_bounds = running_sum(np.fromiter(map(len, stored), np.int32))
        self.spelling = spelling
        self.scores = scores
        self.id_limit = len(stored)
        self.kind_codes: Bytes = np.fromiter(map(_CODES.__getitem__, kinds), np.uint8)  # Indexes of KINDS.
        self.lengths: Ints = np.fromiter(map(len, pieces), np.int32)
        self._joined = bytes(reduce(operator.iadd, pieces, bytearray()))  # `join` would take 80 bytes a piece.
        self.buffer: Bytes = np.frombuffer(self._joined, np.uint8)
        self.bounds = running_sum(self.lengths)  # Entry i is buffer[bounds[i]:bounds[i + 1]].
        if spelling.byte_level:
            self.kind_codes[self.of_kind(Kind.NORMAL) & (self.lengths == 1)] = _CODES[Kind.BYTE]
        self.assigned = positions(~self.of_kind(Kind.UNASSIGNED))

    @classmethod
    def from_stored(
        cls,
        stored: list[str],
        kinds: Sequence[Kind],
        spelling: Spelling,
        scores: Sequence[float] | None = None,
    ) -> Vocabulary:
        """Work out each entry's bytes. Special and added tokens are stored literally."""

        def read(piece: str, kind: Kind) -> bytes:
            if kind is Kind.UNUSED:
                return spelling.read(piece)
            if kind is Kind.BYTE:
                byte = byte_of_piece(piece)
                return spelling.read(piece) if byte is None else bytes([byte])
            if kind is Kind.ADDED and spelling.space_mark and not piece.strip(spelling.space_mark):
                return spelling.read(piece)
            return piece.encode(errors="replace")

        pieces, normal = _read_all(stored, spelling), Kind.NORMAL
        for token_id in [token_id for token_id, kind in enumerate(kinds) if kind is not normal]:
            pieces[token_id] = read(stored[token_id], kinds[token_id])
        return cls(stored, pieces, kinds, spelling, scores)

    def __len__(self) -> int:
        return len(self.assigned)

    def __iter__(self) -> Iterator[Entry]:
        return (self[token_id] for token_id in self.assigned.tolist())

    def __contains__(self, token_id: object) -> bool:
        try:
            index = operator.index(token_id)  # type: ignore[arg-type]
        except TypeError:  # A check against the protocol would take a hundred times as long.
            return False
        return 0 <= index < self.id_limit and self.kind_of(index) is not Kind.UNASSIGNED

    def __getitem__(self, token_id: SupportsIndex) -> Entry:
        index = operator.index(token_id)
        if index not in self:
            if 0 <= index < self.id_limit:
                message = _("ID {id} does not exist: this vocabulary leaves it unassigned.")
            else:
                message = _("ID {id} does not exist: this vocabulary's IDs run from 0 to {last}.")
            remedy = _("Check that the IDs came from this tokenizer.")
            raise UnknownIdError(f"{message.format(id=index, last=self.id_limit - 1)} {remedy}")
        score = None if self.scores is None else float(self.scores[index])
        piece = self._joined[self.bounds.item(index) : self.bounds.item(index + 1)]
        stored = self._joined_stored[self._stored_bounds.item(index) : self._stored_bounds.item(index + 1)]
        return Entry(index, stored, piece, self.kind_of(index), score)

    def kind_of(self, token_id: int) -> Kind:
        code: int = self.kind_codes.item(token_id)
        return KINDS[code]

    def of_kind(self, *kinds: Kind) -> Mask:
        wanted: Mask = np.array([kind in kinds for kind in KINDS])
        return wanted[self.kind_codes]

    def literal_entries(self) -> list[Entry]:
        return [self[token_id] for token_id in positions(self.of_kind(*LITERAL_KINDS)).tolist()]

    def join(self, ids: Ints) -> Bytes:
        return gather(self.buffer, self.bounds[ids], self.lengths[ids])

    @cached_property
    def stored(self) -> list[str]:
        """As objects these and the `pieces` take five times the room, and showing tokens does without them."""
        return [self._joined_stored[start:end] for start, end in pairwise(self._stored_bounds.tolist())]

    @cached_property
    def pieces(self) -> list[bytes]:
        """Each entry's bytes."""
        return [self._joined[start:end] for start, end in pairwise(self.bounds.tolist())]

    @cached_property
    def id_of(self) -> dict[str, int]:
        """IDs by stored form; of a form stored twice, the lowest, with special tokens last."""
        special = self.of_kind(Kind.SPECIAL)[self.assigned]
        preferred = self.assigned[~special].tolist() + self.assigned[special].tolist()
        return {self.stored[token_id]: token_id for token_id in reversed(preferred)}

    @cached_property
    def unknown_ids(self) -> frozenset[int]:
        return frozenset(positions(self.of_kind(Kind.UNKNOWN)).tolist())

    @cached_property
    def characters_begun(self) -> Ints:
        """How many characters have their first byte in each entry."""
        begun = running_sum(starts_character(self.buffer).astype(np.int32))
        return np.diff(begun[self.bounds])

    @cached_property
    def begins_midway(self) -> Mask:
        """Whether each entry's first byte continues a character."""
        first_bytes = np.append(self.buffer, np.uint8(0))[self.bounds[:-1]]
        return ~starts_character(first_bytes) & (self.lengths > 0)

    @cached_property
    def is_fragment(self) -> Mask:
        """Whether each entry holds bytes that are no whole character."""
        return np.array([len(piece.decode(errors="ignore").encode()) != len(piece) for piece in self.pieces], bool)


def _read_all(entries: list[str], spelling: Spelling) -> list[bytes]:
    """`spelling.read` for each, but several times as fast for the two common spellings."""
    if spelling.prefix or spelling.suffix:
        return list(map(spelling.read, entries))
    if not spelling.byte_level:
        mark = spelling.space_mark or " "
        return [stored.replace(mark, " ").encode(errors="replace") for stored in entries]
    alphabet = code_points(BYTE_ALPHABET)
    byte_of = np.full(alphabet.max() + 2, -1, np.int16)  # The last stands for all beyond the alphabet.
    byte_of[alphabet] = range(256)
    values = byte_of.take(code_points("".join(entries)), mode="clip")
    data, bounds = values.astype(np.uint8).tobytes(), running_sum(np.fromiter(map(len, entries), np.int32))
    pieces = [data[start:end] for start, end in pairwise(bounds.tolist())]
    for index in set((np.searchsorted(bounds, positions(values < 0), "right") - 1).tolist()):
        pieces[index] = spelling.read(entries[index])
    return pieces
