"""llama.cpp's tables of characters are those of Unicode 15.1, whichever version Python's and `regex`'s are."""

import json
from bisect import bisect_right
from functools import cache, lru_cache

from tokviz.system.paths import resource

WHITE_SPACE = " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


@cache
def _edges() -> list[int]:
    edges: list[int] = json.loads(resource("gguf-unicode.json").read_bytes())["edges"]
    return edges


@lru_cache(maxsize=1 << 16)
def is_newer(character: str) -> bool:
    """Whether Unicode 15.1 leaves the code point unassigned."""
    return bisect_right(_edges(), ord(character)) % 2 == 1
