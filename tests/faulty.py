"""Small tokenizers, each with a known fault."""

import json

from tokviz.core.alphabet import BYTE_ALPHABET

BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}


def write_tokenizer(folder, entries=(*BYTE_ALPHABET, "he"), merges=(("h", "e"),), config=None, **changes):
    """A folder with a sound byte-level tokenizer, unless the arguments spoil it."""
    model = {"type": "BPE", "vocab": {entry: number for number, entry in enumerate(entries)}, "merges": merges}
    definition = {"version": "1.0", "added_tokens": [], "pre_tokenizer": BYTE_LEVEL, "decoder": BYTE_LEVEL}
    folder.mkdir(exist_ok=True)
    (folder / "tokenizer.json").write_text(json.dumps(definition | {"model": model} | changes), encoding="utf-8")
    if config:
        (folder / "tokenizer_config.json").write_text(json.dumps(config), encoding="utf-8")
    return folder
