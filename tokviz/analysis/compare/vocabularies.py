"""Two vocabularies, matched by the bytes that their entries stand for."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tokviz.core.display import hex_bytes, readable
from tokviz.core.offsets import Ints
from tokviz.core.vocabulary import Vocabulary
from tokviz.i18n import _

ABSENT = -1


class Overlap(NamedTuple):
    """Each part has a row for each distinct run of bytes: its lowest ID in either vocabulary, or `ABSENT`."""

    only_first: Ints
    shared: Ints
    only_second: Ints


def overlap(first: Vocabulary, second: Vocabulary) -> Overlap:
    ours, theirs = _ids_by_bytes(first), _ids_by_bytes(second)
    matched = _pairs((token_id, theirs.get(piece, ABSENT)) for piece, token_id in ours.items())
    rest = _pairs((ABSENT, token_id) for piece, token_id in theirs.items() if piece not in ours)
    is_shared = matched[:, 1] != ABSENT
    return Overlap(matched[~is_shared], matched[is_shared], rest)


def part_titles(first: str, second: str) -> list[str]:
    """What the parts of an `Overlap` are called, given the vocabularies' names."""
    only = _("Only in {name}")
    return [only.format(name=first), _("Shared"), only.format(name=second)]


def entry_fields(first: str, second: str) -> dict[str, str]:
    """The keys and titles of `entry_row`, given the vocabularies' names."""
    id_in = _("ID in {name}")
    ids = {"first_id": id_in.format(name=first), "second_id": id_in.format(name=second)}
    return {"text": _("Text"), "bytes": _("Bytes")} | ids


def entry_row(first: Vocabulary, second: Vocabulary, pair: Ints) -> tuple[str, str, int | None, int | None]:
    """The text, the bytes in hexadecimal and the two IDs of one row of an `Overlap`."""
    ours, theirs = (None if token_id == ABSENT else token_id for token_id in pair.tolist())
    piece = second.pieces[pair[1]] if ours is None else first.pieces[ours]
    return readable(piece), hex_bytes(piece), ours, theirs


def _ids_by_bytes(vocabulary: Vocabulary) -> dict[bytes, int]:
    ids: dict[bytes, int] = {}
    for token_id in vocabulary.assigned.tolist():
        ids.setdefault(vocabulary.pieces[token_id], token_id)
    return ids


def _pairs(pairs: Iterator[tuple[int, int]]) -> Ints:
    return np.fromiter(pairs, np.dtype((np.int32, 2)))
