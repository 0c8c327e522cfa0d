"""The rank format: one entry a line, as its bytes in base64 and then its rank."""

import binascii

from tokviz.core.errors import TokvizError
from tokviz.core.vocabulary import MAX_IDS
from tokviz.formats.detection import as_utf8
from tokviz.i18n import _


def parse_ranks(data: bytes, name: str) -> dict[bytes, int]:
    """A table that tiktoken can run: no rank twice, and all 256 bytes. Of a repeated token, the last rank counts."""
    ranks: dict[bytes, int] = {}
    taken: set[int] = set()
    for number, line in enumerate(as_utf8(data).splitlines(), 1):
        if not (fields := line.split()):
            continue
        try:
            encoded, digits = [b"=", *fields] if len(fields) == 1 and line[:1].isspace() else fields
            # Whisper's file ends in an empty token, which it writes as `=`.
            piece, rank = b"" if encoded == b"=" else binascii.a2b_base64(encoded, strict_mode=True), int(digits)
        except ValueError as error:
            message = _("Line {line} of {name} is not a token in base64 and its rank. Check that it is a rank file.")
            raise TokvizError(message.format(line=number, name=name)) from error
        if (rank in taken and ranks.get(piece) != rank) or not 0 <= rank < MAX_IDS:
            message = _("Line {line} of {name} has a rank that is taken or out of range. Get a fresh copy of the file.")
            raise TokvizError(message.format(line=number, name=name))
        ranks[piece] = rank
        taken.add(rank)
    if missing := sum(bytes([byte]) not in ranks for byte in range(256)):
        message = _("{name} lacks {count} of the 256 single bytes. Get a complete copy of the file.")
        raise TokvizError(message.format(name=name, count=missing))
    return ranks


def write_ranks(ranks: dict[bytes, int]) -> bytes:
    """The file as OpenAI writes it, so that equal tables have equal hashes."""
    return b"".join(
        [
            b"%b %d\n" % (binascii.b2a_base64(piece, newline=False), ranks[piece])
            for piece in sorted(ranks, key=ranks.__getitem__)
        ]
    )
