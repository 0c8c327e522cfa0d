"""Run the parts of a tokenizer.json one at a time.

tokenizers 1.0 cannot show its normalizer's or pre-tokenizer's output. So each is put in front of a probe:
a model with one token a byte and no merges, whose IDs spell out exactly what reached it.
"""

import re
from array import array
from collections.abc import Callable
from functools import cache
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

from tokviz.core.alphabet import BYTE_ALPHABET, byte_piece, to_stored
from tokviz.core.pipeline import Piece
from tokviz.core.tokenizer import Ids
from tokviz.formats.hf.engine import COMPILES, EngineError, JsonEngine
from tokviz.formats.hf.parts import components, sequence_of
from tokviz.formats.json_file import Json

_WORD_END = "\U0010fffe\U0010ffff"  # Noncharacters.


def open_engine(definition: Json, file: Path | None = None) -> JsonEngine:
    try:
        return JsonEngine(definition, file)
    except EngineError:
        if not COMPILES or len(list(components(definition.get("pre_tokenizer")))) < 2:
            raise
        return StagedEngine(definition)


class StagedEngine(JsonEngine):
    """For the sequences of pre-tokenizers that 0.23 runs and 1.0 refuses: each part runs alone, on each piece."""

    def __init__(self, definition: Json) -> None:
        super().__init__(definition | {"pre_tokenizer": None})
        self._model = JsonEngine({"version": "1.0", "added_tokens": [], "model": definition["model"]})
        normalizers = list(components(definition.get("normalizer")))
        self._front = Probe(definition.get("added_tokens") or [], self.added_ids, normalizers, [])
        self._splitters = [_splitter(part) for part in components(definition["pre_tokenizer"])]

    def ids(self, text: str, parse_special: bool) -> Ids:
        encode_word = cache(lambda word: self._model.encode(word).tolist())
        splitters = [cache(split) for split in self._splitters]
        ids = array("i")
        for index, piece in enumerate(self._front.run(text, parse_special)):
            if piece.token_id is not None:
                ids.append(piece.token_id)
                continue
            words = [piece.text]
            at_start = index == 0 and bool(self._front.run(text[0], False))
            for split in splitters:
                parts = [split(word, at_start and not number) for number, word in enumerate(words)]
                at_start = at_start and bool(parts and parts[0].keeps_start)
                words = [word for part in parts for word in part.words]
            ids.extend(chain.from_iterable(map(encode_word, words)))
        return ids


class _Split(NamedTuple):
    words: list[str]
    keeps_start: bool = True


def _splitter(part: Json) -> Callable[[str, bool], _Split]:
    """A function of a piece, and of whether the text begins with that piece."""
    if part["type"] == "Metaspace":
        mark = part["replacement"]
        scheme = part.get("prepend_scheme", "always") if part.get("add_prefix_space", True) else "never"
        word = re.compile(f"{re.escape(mark)}[^{re.escape(mark)}]*|[^{re.escape(mark)}]+")

        def mark_spaces(text: str, at_start: bool) -> _Split:
            text = text.replace(" ", mark)
            if not text.startswith(mark) and (scheme == "always" or (scheme == "first" and at_start)):
                text = mark + text
            return _Split(word.findall(text) if part.get("split", True) else [text])

        return mark_spaces

    probe = Probe([], {}, [], [part])

    def split(text: str, _at_start: bool) -> _Split:
        words = [piece.text for piece in probe.run(text, False)]
        if part["type"] == "ByteLevel":
            return _Split([to_stored(word.encode()) for word in words])
        return _Split(words, bool(words) and text.startswith(words[0]))

    return split


class Probe:
    def __init__(self, added: list[Json], real_ids: dict[str, int], normalizers: list[Json], splitters: list[Json]):
        added = [token for token in added if token["content"] in real_ids]  # Of two with one ID, the engine keeps one.
        byte_level = any(part.get("type") == "ByteLevel" for part in splitters)
        if byte_level:
            stored = [*BYTE_ALPHABET, *(character + _WORD_END for character in BYTE_ALPHABET)]
        else:
            stored = [byte_piece(byte) for byte in range(256)]
        self._engine = open_engine(
            {
                "version": "1.0",
                "added_tokens": [token | {"id": len(stored) + index} for index, token in enumerate(added)],
                "normalizer": {"type": "Sequence", "normalizers": normalizers} if normalizers else None,
                "pre_tokenizer": sequence_of(splitters),
                "model": {
                    "type": "BPE",
                    "vocab": {piece: index for index, piece in enumerate(stored)},
                    "merges": [],
                    "byte_fallback": not byte_level,
                    "end_of_word_suffix": _WORD_END,
                },
            }
        )
        self._literals = {
            probe_id: Piece(content, real_ids[content]) for content, probe_id in self._engine.added_ids.items()
        }

    def run(self, text: str, parse_special: bool) -> list[Piece]:
        pieces: list[Piece] = []
        word = bytearray()
        marker = _WORD_END.encode()
        ids = self._engine.encode(text, parse_special).tolist()
        for token_id, following in pairwise([*ids, 0]):
            if token_id in self._literals:
                pieces.append(self._literals[token_id])
                continue
            word.append(token_id & 0xFF)
            # A split after ByteLevel, as in Falcon, can fall inside a character, which no text could show.
            inside = following & 0xC0 == 0x80 and following not in self._literals
            if (token_id > 0xFF and not inside) or word.endswith(marker):
                pieces.append(Piece(word.removesuffix(marker).decode(errors="replace")))
                word.clear()
        return pieces
