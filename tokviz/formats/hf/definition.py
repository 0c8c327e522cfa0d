"""A tokenizer.json as Python values, but for its two long tables, which stay JSON text until they are needed.

The engine parses the file for itself. Parsing it a second time would double the time and the memory of opening it.
"""

import re
from typing import Any

import msgspec

from tokviz.formats.json_file import Json

_TABLES = ("vocab", "merges")
# A callback in Python lets other threads run, which a Unigram's 250,000 scores would stall for a quarter of a second.
_TABLE_READER = msgspec.json.Decoder(float_hook=lambda digits: float(digits))


def read_definition(data: bytes) -> Json | None:
    """None if it is no tokenizer.json, or is no strict JSON. The ordinary parser can then say more."""
    try:
        parts = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
        fields = msgspec.json.decode(parts.pop("model", b"{}"), type=dict[str, msgspec.Raw])
        model = {key: raw if key in _TABLES else msgspec.json.decode(raw) for key, raw in fields.items()}
        if "vocab" not in model:
            return None
        return {key: msgspec.json.decode(raw) for key, raw in parts.items()} | {"model": model}
    except (ValueError, RecursionError):
        return None


def table(model: Json, name: str) -> Any:
    """The model's `vocab` or its `merges`. It is parsed anew each time, as keeping it would cost up to 100 MB."""
    value = model[name]
    return _TABLE_READER.decode(value) if isinstance(value, msgspec.Raw) else value


def entry_ids(model: Json) -> dict[str, int]:
    vocab = table(model, "vocab")
    return vocab if isinstance(vocab, dict) else {piece: index for index, (piece, _score) in enumerate(vocab)}


def stated_ids_from_a_million(model: Json) -> list[object]:
    """They may come with lower ones, and with values that are no ID."""
    vocab = model.get("vocab")
    if isinstance(vocab, msgspec.Raw):
        vocab = table(model, "vocab") if re.search(rb":\s*\d{7}", vocab) else None
    return list(vocab.values()) if isinstance(vocab, dict) else []


def definition_text(definition: Json) -> str:
    return msgspec.json.encode(definition).decode()
