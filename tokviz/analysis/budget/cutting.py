"""Cutting a text to a number of tokens, at a whole character."""

import regex

from tokviz.core.offsets import count_before
from tokviz.core.progress import Progress
from tokviz.core.tokenization import Tokenization

_GRAPHEME = regex.compile(r"\X")
# The nearest character that begins a grapheme whatever came earlier.
_SURE_START = regex.compile(
    r"(?<!\p{GCB=Prepend})[[\p{GCB=Other}\p{GCB=Control}\r]--\p{Extended_Pictographic}--\p{InCB=Consonant}]|(?<=\n).",
    regex.V1 | regex.REVERSE | regex.DOTALL,
)


def limit_offset(result: Tokenization, limit: int) -> int | None:
    """Where the first character that does not fit begins, or None if all do. Added BOS and EOS count too."""
    if len(result) <= limit:
        return None
    room = _room(result, limit)
    return _grapheme_start(result.text, int(result.starts[result.body[room]])) if room > 0 else 0


def verified_offset(result: Tokenization, limit: int, progress: Progress) -> int:
    """A text that is cut can end in other tokens than before, and in more. So count it, and step back if need be."""
    offset, room = limit_offset(result, limit), _room(result, limit)
    if offset is None:
        return len(result.text)
    while offset:
        progress.check()
        if result.tokenizer.count(result.text[:offset], False, result.parse_special) <= room:
            break
        last = max(0, count_before(result.starts, offset) - 1)
        offset = _grapheme_start(result.text, int(result.starts[last]))
    return offset


def _room(result: Tokenization, limit: int) -> int:
    return limit - (len(result) - len(result.body))


def _grapheme_start(text: str, offset: int) -> int:
    sure = _SURE_START.search(text, 0, offset + 1)
    graphemes = _GRAPHEME.finditer(text, sure.start() if sure else 0)
    return next((match.start() for match in graphemes if match.end() > offset), offset)
