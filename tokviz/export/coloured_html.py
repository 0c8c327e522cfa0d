"""A text with its token colours, as a page that stands alone."""

import html
from collections.abc import Iterator, Sequence

import regex

from tokviz.core.tokenization import Tokenization

_GRAPHEME = regex.compile(r"\X")
_PAGE = """<!DOCTYPE html>
<meta charset="utf-8">
<title>{title}</title>
<div style="white-space:pre-wrap;unicode-bidi:plaintext;font:20px/1.7 sans-serif;color:{ink}">{body}</div>
"""


def coloured_html(result: Tokenization, colours: Sequence[str], ink: str, first_colour: int = 0) -> bytes:
    parts, done = [], 0
    for start, end, tokens in _groups(result):
        fills = [colours[(first_colour + token) % len(colours)] for token in tokens]
        style = f"background:{fills[0]}"
        if len(tokens) > 1:
            stops = (f"{fill} {n / len(fills):.0%} {(n + 1) / len(fills):.0%}" for n, fill in enumerate(fills))
            style += f" linear-gradient(90deg,{','.join(stops)});border-bottom:2px dotted"
        ids = " ".join(str(result.ids[token]) for token in tokens)
        parts += [_escaped(result.text[done:start]), f'<span title="{ids}" style="{style}">']
        parts += [_escaped(result.text[start:end]), "</span>"]
        done = end
    body = "".join(parts) + _escaped(result.text[done:])
    return _PAGE.format(title=html.escape(result.tokenizer.about.name), ink=ink, body=body).encode(errors="replace")


def _groups(result: Tokenization) -> Iterator[tuple[int, int, list[int]]]:
    """Tokens that share a grapheme go in one element, as an edge inside it would break its shaping."""
    edges = {0, *(match.end() for match in _GRAPHEME.finditer(result.text))}
    low, high, held = 0, 0, list[int]()
    for token, (start, end) in enumerate(zip(result.starts.tolist(), result.ends.tolist(), strict=True)):
        if start == end:
            continue
        if held and start >= high and high in edges:
            yield low, high, held
            held = []
        low, high = low if held else start, max(high, end)
        held.append(token)
    if held:
        yield low, high, held


def _escaped(text: str) -> str:
    return html.escape(text).replace("\r", "&#13;").replace("\0", "␀")  # HTML would change the one and drop the other.
