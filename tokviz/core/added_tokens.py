"""Tokens that are cut out of a text before the model sees it, and the flags that say where each one matches."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tokviz.core.pipeline import Piece

_WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


class AddedToken(NamedTuple):
    """The fields are those of an added token in tokenizer.json."""

    id: int
    content: str
    special: bool = True  # It matches only when special tokens are parsed.
    lstrip: bool = False  # It swallows the white space before it,
    rstrip: bool = False  # or after it.
    single_word: bool = False  # It does not match next to a letter, a digit or an underscore.
    normalized: bool = False  # It is looked for in the normalized text, after all the others.


class TokenCutter:
    """Follows the rules of `tokenizers`: the leftmost token first, and there the longest.

    With the tokens `<s>` (rstrip) and `ing` (single_word), `<s> sing ing` is cut into `<s>`, `sing ` and `ing`.
    """

    def __init__(self, tokens: Iterable[AddedToken], normalize: Callable[[str], str] = str) -> None:
        tokens = list(tokens)
        self._normalize = normalize
        self._plain = _Finder({token.content: token for token in tokens if not token.normalized})
        self._normalized = _Finder({normalize(token.content): token for token in tokens if token.normalized})

    def cut(self, text: str, parse_special: bool) -> list[Piece]:
        pieces = self._plain.cut(text, parse_special)
        if self._normalized.pattern is None:
            return pieces
        return [part for piece in pieces for part in self._cut_normalized(piece, parse_special)]

    def _cut_normalized(self, piece: Piece, parse_special: bool) -> list[Piece]:
        if piece.token_id is not None:
            return [piece]
        parts = self._normalized.cut(self._normalize(piece.text), parse_special)
        return parts if any(part.token_id is not None for part in parts) else [piece]


def _has_word_character(text: str) -> bool:
    import regex  # Its \w takes in marks, as Rust's does.

    return regex.search(r"\w", text) is not None


class _Finder:
    def __init__(self, tokens: dict[str, AddedToken]) -> None:
        self._tokens = tokens
        ordered = sorted(filter(None, tokens), key=len, reverse=True)
        self.pattern = re.compile("|".join(map(re.escape, ordered))) if ordered else None

    def cut(self, text: str, parse_special: bool) -> list[Piece]:
        pieces: list[Piece] = []
        done, strips = 0, False
        for match in self.pattern.finditer(text) if self.pattern else ():
            token, (start, end) = self._tokens[match[0]], match.span()
            if token.special and not parse_special:
                continue
            if token.single_word and _has_word_character(text[max(start - 1, 0) : start] + text[end : end + 1]):
                continue
            before = text[done:start].lstrip(_WHITE_SPACE) if strips else text[done:start]
            pieces += [Piece(before.rstrip(_WHITE_SPACE) if token.lstrip else before), Piece(match[0], token.id)]
            done, strips = end, token.rstrip
        pieces.append(Piece(text[done:].lstrip(_WHITE_SPACE) if strips else text[done:]))
        return [piece for piece in pieces if piece.text]
