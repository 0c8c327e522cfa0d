"""A text as UTF-8, which has no place for half a surrogate pair."""

import re

from tokviz.i18n import ngettext

_SLICE = 1 << 16
_SURROGATE = re.compile("[\ud800-\udfff]")


def encode_text(text: str) -> tuple[str, bytes, int]:
    """The text with U+FFFD for each lone surrogate, its UTF-8, and how many were replaced."""
    try:  # In slices, between which other threads can run.
        return text, b"".join([text[at : at + _SLICE].encode() for at in range(0, len(text), _SLICE)]), 0
    except UnicodeEncodeError:
        text, replaced = _SURROGATE.subn("\ufffd", text)
        return text, text.encode(), replaced


def surrogate_notice(replaced: int) -> str:
    message = ngettext(
        "{count} lone surrogate, which is no character, was replaced with U+FFFD.",
        "{count} lone surrogates, which are no characters, were replaced with U+FFFD.",
        replaced,
    )
    return message.format(count=replaced)
