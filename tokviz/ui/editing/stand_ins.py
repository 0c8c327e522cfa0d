"""The user's exact text, in a form that a QTextDocument will not change.

Qt turns CR and a few other characters into line breaks or drops them, which would change the count. In the
document each is a visible stand-in. A stand-in that is really in the text is followed by `LITERAL`. Qt lays a
line out whole at every key, so very long lines get breaks, which `SOFT` marks as no part of the text.
"""

import numpy as np
import regex

from tokviz.core.offsets import Ints, OffsetMap, positions

CR = "␍"
BREAK = "\u2029"  # How Qt holds a line feed.
LITERAL = "\ufe0d"
SOFT = "\u206f"
STAND_INS = {
    "\r": CR,
    "\x00": "␀",
    "\u2028": "␤",
    "\u2029": "⁋",
    "\ufeff": "␦",
    "\ufffe": "⌧",
    "\ufdd0": "⍰",
    "\ufdd1": "⍁",
    LITERAL: "␛",
    SOFT: "␥",
}
_LONG_LINE = 4_000
_SEGMENT = 2_000
_TO_DOCUMENT = STAND_INS | {stand_in: stand_in + LITERAL for stand_in in STAND_INS.values()}
_FROM_DOCUMENT = {written: character for character, written in _TO_DOCUMENT.items()}
_RARE = [character for character in _TO_DOCUMENT if character not in ("\r", CR)]
_ONE_FOR_ONE = np.arange(1 << 16, dtype="<u2")  # What each unit becomes; 0 where it takes `to_document`.
_ONE_FOR_ONE[[ord("\n"), ord("\r")]] = ord(BREAK), ord(CR)
_ONE_FOR_ONE[list(map(ord, [*_RARE, CR]))] = 0
_NEEDS_STAND_IN = regex.compile("[" + "".join(_TO_DOCUMENT) + "]")
_WRITTEN = regex.compile("[" + "".join(STAND_INS.values()) + f"]{LITERAL}?|{LITERAL}")
_GOOD_CUT = regex.compile(r"(?r)(?<=[ ,;。，])(?=\w)")
_FAIR_CUT = regex.compile(
    rf"(?r)(?<![\p{{M}}\u200d\p{{Regional_Indicator}}{CR}])(?=[^\p{{M}}\u200d\p{{Emoji_Modifier}}])"
)


def to_document(text: str) -> str:
    if LITERAL in text:
        text = _NEEDS_STAND_IN.sub(lambda match: _TO_DOCUMENT[match[0]], text)
    else:  # Far quicker. Stand-ins that are really in the text come first, before any is written.
        for character, written in reversed(_TO_DOCUMENT.items()):
            if character != LITERAL and character in text:
                text = text.replace(character, written)
    parts, done, start = [], 0, 0
    while start + _LONG_LINE < len(text):
        if (last := text.rfind("\n", start, start + _LONG_LINE + 1)) >= 0:
            start = last + 1
            continue
        end = found if (found := text.find("\n", start)) >= 0 else len(text)
        parts += [text[done:start], _with_soft_breaks(text[start:end])]
        done, start = end, end + 1
    return "".join([*parts, text[done:]])


def to_units(text: str) -> bytes:
    """The UTF-16 that a document holds for a text. A lone surrogate raises `UnicodeEncodeError`."""
    units = np.frombuffer(text.encode("utf-16-le"), "<u2")
    written, line_ends = _ONE_FOR_ONE.take(units), np.flatnonzero(units == ord("\n"))
    if written.all() and np.diff(line_ends, prepend=-1, append=len(units)).max() <= _LONG_LINE:
        return written.tobytes()
    return to_document(text).replace("\n", BREAK).encode("utf-16-le")


def from_document(raw: str) -> str:
    text = raw.replace(SOFT + BREAK, "").replace(SOFT, "").replace(BREAK, "\n")
    if any(character in text for character in _RARE):
        return _WRITTEN.sub(lambda match: _FROM_DOCUMENT.get(match[0], ""), text)
    return text.replace(CR, "\r")


def offset_map(utf16: bytes) -> OffsetMap:
    """Between code points of the text and positions in the document."""
    return OffsetMap(extra_units(utf16))


def extra_units(utf16: bytes) -> Ints:
    units = np.frombuffer(utf16, "<u2")
    soft = units == ord(SOFT)
    extra = soft | (units == ord(LITERAL)) | ((units & 0xFC00) == 0xDC00)
    extra[1:] |= soft[:-1] & (units[1:] == ord(BREAK))
    found = positions(extra)
    return (found - np.arange(1, len(found) + 1)).astype(np.int32)


def is_pair(first: str, second: str) -> bool:
    """Whether the cursor must never come between two units of the document.

    Qt 6.12 itself would stop between the surrogates of an emoji that follows Thai, where libthai is installed.
    """
    return second == LITERAL or (second == BREAK and first in (CR, SOFT)) or "\udc00" <= second <= "\udfff"


def can_cut(before: int, after: int) -> bool:
    """Whether the document reads the same in two parts as it does whole, if cut between these UTF-16 units."""
    return after & 0xFC00 != 0xDC00 and chr(after) not in (LITERAL, SOFT) and chr(before) + chr(after) != SOFT + BREAK


def _with_soft_breaks(line: str) -> str:
    segments = []
    start = 0
    while len(line) - start > _SEGMENT + 1:
        end = start + _SEGMENT
        cut = _GOOD_CUT.search(line, end - 200, end) or _FAIR_CUT.search(line, end - 200, end)
        end = cut.start() if cut else end + (line[end] == LITERAL)
        segments.append(line[start:end])
        start = end
    return f"{SOFT}\n".join([*segments, line[start:]])
