"""Runs a `tokenizers` model over many words in one call."""

from itertools import pairwise

from tokviz.core.offsets import positions
from tokviz.formats.hf.engine import JsonEngine
from tokviz.formats.json_file import Json

_SEPARATOR = "\U0010fffe\U0010ffff"  # Noncharacters.


class WordEngine:
    def __init__(self, model: Json) -> None:
        """The model's IDs have no gaps."""
        flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
        separator = {"id": len(model["vocab"]), "content": _SEPARATOR, "special": True} | flags
        self._engine = JsonEngine({"version": "1.0", "added_tokens": [separator], "model": model})

    def encode(self, words: list[str]) -> list[list[int]]:
        joined = self._engine.encode(_SEPARATOR.join(words))
        separators = positions(joined == self._engine.added_ids[_SEPARATOR]).tolist()
        if len(separators) != len(words) - 1:  # A word holds the separator.
            return [self._engine.encode(word, parse_special=False).tolist() for word in words]
        ids = joined.tolist()
        return [ids[before + 1 : after] for before, after in pairwise([-1, *separators, len(ids)])]
