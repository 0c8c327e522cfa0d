"""Bytes and invisible characters, written so that people can see them."""

import regex

_WHITE_SPACE_MARKS = {" ": "·", "\t": "→", "\n": "↵", "\r": "␍"}
_ESCAPES = {"\t": "\\t", "\n": "\\n", "\r": "\\r"}
# Joiners and variation selectors stay where they shape an emoji or a letter.
_INVISIBLE = regex.compile(
    r"[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]--[\u200c\u200d\p{Variation_Selector}]]"
    r"|(?<![\p{L}\p{M}\p{S}\p{N}\p{Emoji}])[\u200c\u200d\p{Variation_Selector}]|[\u200c\u200d]$",
    regex.V1,
)
_UNSAFE = regex.compile(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]")

_RIGHT_TO_LEFT = r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]"
# What is isolated already, or else right-to-left words with only spaces and marks between them.
_RIGHT_TO_LEFT_RUN = regex.compile(
    rf"(\u2068[^\u2069]*\u2069)|{_RIGHT_TO_LEFT}(?:[\p{{M}}\u200c\u200d ·]*+{_RIGHT_TO_LEFT})*\p{{M}}*"
)


def readable(data: bytes) -> str:
    r"""Text, with bytes that are no whole character as `\xe4`."""
    return data.decode(errors="backslashreplace")


def is_whole_text(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def hex_bytes(data: bytes) -> str:
    return data.hex(" ").upper()


def _escape(character: str) -> str:
    point = ord(character)
    return _ESCAPES.get(character) or (f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}")


def visible(text: str) -> str:
    """One line in which white space shows as a mark, and all else that has no glyph as an escape."""
    return _INVISIBLE.sub(lambda match: _WHITE_SPACE_MARKS.get(match[0]) or _escape(match[0]), text)


def terminal_safe(text: str) -> str:
    """One line with no character that could steer a terminal."""
    return _UNSAFE.sub(lambda match: _escape(match[0]), text)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def isolated(text: str) -> str:
    """A user's text for a place in one of our sentences, whose order Arabic or Hebrew in it then cannot change."""
    return f"\u2068{text}\u2069" if _RIGHT_TO_LEFT_RUN.search(text) else text


def left_to_right(message: str) -> str:
    """Our sentences run from left to right, whatever words they quote, and even if they begin with one."""
    if message.isascii() or not _RIGHT_TO_LEFT_RUN.search(message):
        return message
    guarded = _RIGHT_TO_LEFT_RUN.sub(lambda run: run[1] or isolated(run[0]), message)
    return "\n".join(f"\u200e{line}" for line in guarded.split("\n"))
