"""How vocabularies write bytes down: the byte alphabet, and the markers for spaces and word parts."""

import codecs
import re
from dataclasses import dataclass

SPACE_MARK = "▁"
_BYTE_PIECE = re.compile(r"<0x([0-9A-Fa-f]{2})>")


def _byte_alphabet() -> str:
    visible = {*range(33, 127), *range(161, 173), *range(174, 256)}
    spare = iter(range(0x100, 0x200))
    return "".join(chr(byte if byte in visible else next(spare)) for byte in range(256))


#: `BYTE_ALPHABET[b]` is the character that stands for byte `b` in a byte-level vocabulary.
BYTE_ALPHABET = _byte_alphabet()
_BYTE_OF = {ord(character): byte for byte, character in enumerate(BYTE_ALPHABET)}


def to_stored(data: bytes) -> str:
    """The bytes of 你好 become `ä½łå¥½`."""
    return codecs.charmap_decode(data, "strict", BYTE_ALPHABET)[0]


def from_stored(stored: str) -> bytes | None:
    """The inverse of `to_stored`; None if a character is outside the alphabet."""
    try:
        return codecs.charmap_encode(stored, "strict", _BYTE_OF)[0]
    except UnicodeEncodeError:
        return None


def byte_piece(byte: int) -> str:
    return f"<0x{byte:02X}>"


def byte_of_piece(stored: str) -> int | None:
    match = _BYTE_PIECE.fullmatch(stored)
    return int(match[1], 16) if match else None


@dataclass(frozen=True)
class Spelling:
    """The conventions by which one vocabulary stores its ordinary entries."""

    byte_level: bool = False
    space_mark: str = ""  # Stands for a space, as ▁ does.
    prefix: str = ""  # On pieces that continue a word, as ## is.
    suffix: str = ""  # On pieces that end a word, as </w> is.

    def store(self, word: str) -> str:
        """A normalized word in the characters that the vocabulary uses."""
        return to_stored(word.encode()) if self.byte_level else word

    def read(self, stored: str) -> bytes:
        """The bytes of text that a stored piece stands for."""
        if self.prefix and stored != self.prefix:
            stored = stored.removeprefix(self.prefix)
        if self.suffix:
            stored = stored.removesuffix(self.suffix)
        if self.byte_level and (data := from_stored(stored)) is not None:
            return data
        if self.space_mark:
            stored = stored.replace(self.space_mark, " ")
        return stored.encode(errors="replace")
