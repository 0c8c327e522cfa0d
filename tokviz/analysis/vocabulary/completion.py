"""Making a text of an entry that begins or ends inside a character."""

from itertools import product

from tokviz.core.display import is_whole_text

_STARTS = (b"", b"\xe4\xb8", b"\xe4", b"\xf0\x9f", b"\xf1")  # What can stand before one, two or three loose bytes.
_ENDS = (b"", b"\xa0", b"\xa0\x80", b"\x80\x80", b"\x9f\x98\x80", b"\x80\x80\x80")


def completed(piece: bytes) -> str | None:
    """A short text whose UTF-8 holds `piece`: `E4 BD` gives 你. None if there is no such text, as for `FF`."""
    try:
        return piece.decode()
    except UnicodeDecodeError:
        wholes = (start + piece + end for start, end in product(_STARTS, _ENDS))
        return next((whole.decode() for whole in wholes if is_whole_text(whole)), None)
