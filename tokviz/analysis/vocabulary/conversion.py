"""Between any stored string and the bytes that it stands for, whether or not it is an entry."""

import re
from enum import StrEnum

from tokviz.core.alphabet import SPACE_MARK, Spelling, byte_of_piece, byte_piece, from_stored, to_stored

_BYTE_PIECE = re.compile("(<0x[0-9A-Fa-f]{2}>)")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


class Notation(StrEnum):
    BYTE_LEVEL = "byte-level"
    SENTENCEPIECE = "sentencepiece"
    WORDPIECE = "wordpiece"


def notation_of(spelling: Spelling | None) -> Notation:
    if spelling is None or spelling.byte_level:
        return Notation.BYTE_LEVEL
    if spelling.space_mark:
        return Notation.SENTENCEPIECE
    return Notation.WORDPIECE if spelling.prefix else Notation.BYTE_LEVEL


def write_stored(data: bytes, notation: Notation) -> str:
    if notation is Notation.BYTE_LEVEL:
        return to_stored(data)
    text = _STRAY_BYTE.sub(lambda match: byte_piece(ord(match[0]) & 0xFF), data.decode(errors="surrogateescape"))
    return text.replace(" ", SPACE_MARK) if notation is Notation.SENTENCEPIECE else text


def read_stored(stored: str, notation: Notation) -> bytes:
    """Where a space has a mark of its own, a real one only parts two pieces, as in a list of merges."""
    if notation is Notation.BYTE_LEVEL:
        return b"".join(from_stored(each) or each.encode(errors="replace") for each in "".join(stored.split()))
    if notation is Notation.SENTENCEPIECE:
        text = stored.replace(" ", "").replace(SPACE_MARK, " ")
    else:
        text = re.sub(r"(?:^| )##(?=\S)", "", stored)
    parts = _BYTE_PIECE.split(text)
    return b"".join(
        part.encode(errors="replace") if (byte := byte_of_piece(part)) is None else bytes([byte]) for part in parts
    )


def outside_alphabet(stored: str) -> str:
    """The characters that stand for no byte in a byte-level vocabulary. `read_stored` keeps them as they are."""
    return "".join(each for each in dict.fromkeys("".join(stored.split())) if from_stored(each) is None)
