"""What happens to a text before the model sees it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Piece(NamedTuple):
    text: str
    token_id: int | None = None  # Set on a special or added token, which the model never sees.


class Phase(StrEnum):
    SPECIAL = "special"
    NORMALIZE = "normalize"
    SPLIT = "split"


@dataclass(frozen=True)
class Stage:
    """The text after one stage."""

    phase: Phase
    rule: str  # In plain words.
    pieces: list[Piece]
    pattern: str = ""  # The regular expression behind the rule, if it has one.


def words_stay_apart(stored: Iterable[str], mark: str) -> bool:
    """Whether no entry reaches from one word into the next, so that each word can be explained alone."""
    return not any(mark in piece.lstrip(mark) for piece in stored)


def cut_before_marks(pieces: list[Piece], mark: str) -> list[Piece]:
    """Begin a new piece at each run of space marks."""
    word = re.compile(f"{re.escape(mark)}*[^{re.escape(mark)}]+|{re.escape(mark)}+")
    return [
        part
        for piece in pieces
        for part in ([piece] if piece.token_id is not None else map(Piece, word.findall(piece.text)))
    ]
