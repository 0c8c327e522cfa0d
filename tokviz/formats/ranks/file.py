"""The rank format: one entry a line, as its bytes in base64 and then its rank."""

import io
from binascii import a2b_base64, b2a_base64

from tokviz.core.errors import TokvizError
from tokviz.formats.detection import MAX_IDS, as_utf8
from tokviz.i18n import _


def parse_ranks(data: bytes, name: str) -> dict[bytes, int]:
    """A table that tiktoken can run: no rank twice, and all 256 bytes. Of a repeated token, the last rank counts."""
    ranks = _parse_regular(data) or _parse_line_by_line(data, name)
    if missing := sum(bytes([byte]) not in ranks for byte in range(256)):
        message = _("{name} lacks {count} of the 256 single bytes. Get a complete copy of the file.")
        raise TokvizError(message.format(name=name, count=missing))
    return ranks


def _parse_regular(data: bytes) -> dict[bytes, int] | None:
    """A file as makers write it, with the ranks in a row, takes half the time."""
    lines = enumerate(map(bytes.split, io.BytesIO(data)))
    try:
        ranks = {
            a2b_base64(encoded, strict_mode=True): rank for rank, (encoded, digits) in lines if int(digits) == rank
        }
    except ValueError:
        return None
    return ranks if len(ranks) == data.count(b"\n") + (not data.endswith(b"\n")) <= MAX_IDS else None


def _parse_line_by_line(data: bytes, name: str) -> dict[bytes, int]:
    ranks: dict[bytes, int] = {}
    taken: set[int] = set()
    for number, line in enumerate(as_utf8(data).splitlines(), 1):
        if not (fields := line.split()):
            continue
        try:
            encoded, digits = [b"=", *fields] if len(fields) == 1 and line[:1].isspace() else fields
            # Whisper's file ends in an empty token, which it writes as `=`.
            piece, rank = b"" if encoded == b"=" else a2b_base64(encoded, strict_mode=True), int(digits)
        except ValueError as error:
            message = _("Line {line} of {name} is not a token in base64 and its rank. Check that it is a rank file.")
            raise TokvizError(message.format(line=number, name=name)) from error
        if (rank in taken and ranks.get(piece) != rank) or not 0 <= rank < MAX_IDS:
            message = _("Line {line} of {name} has a rank that is taken or out of range. Get a fresh copy of the file.")
            raise TokvizError(message.format(line=number, name=name))
        ranks[piece] = rank
        taken.add(rank)
    return ranks


def write_ranks(ranks: dict[bytes, int]) -> bytes:
    """The file as OpenAI writes it, so that equal tables have equal hashes."""
    return b"".join(
        [
            b"%b %d\n" % (b2a_base64(piece, newline=False), ranks[piece])
            for piece in sorted(ranks, key=ranks.__getitem__)
        ]
    )
