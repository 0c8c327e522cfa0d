"""A trained BPE as a version 1.0 tokenizer.json."""

import json
from typing import Any

from tokviz.analysis.training.recipe import CLASSROOM, END_TOKEN, SPLITS, Recipe
from tokviz.analysis.training.rounds import Rounds
from tokviz.core.alphabet import to_stored


def tokenizer_json(rounds: Rounds, recipe: Recipe) -> bytes:
    is_classroom = recipe.kind == CLASSROOM
    stored = [piece.decode() if is_classroom else to_stored(piece) for piece in rounds.pieces]
    definition = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "normalizer": None,
        **(_classroom(rounds.base - 1) if is_classroom else _byte_level(SPLITS[recipe.split].pattern)),
        "model": {
            "type": "BPE",
            "dropout": None,
            "unk_token": None,
            "continuing_subword_prefix": None,
            "end_of_word_suffix": None,
            "fuse_unk": False,
            "byte_fallback": False,
            "ignore_merges": False,
            "vocab": {piece: token_id for token_id, piece in enumerate(stored)},
            # As pairs: written with a space between, a merge that begins "#version" would be skipped as a header.
            "merges": [[stored[merge.left], stored[merge.right]] for merge in rounds.merges],
        },
    }
    return json.dumps(definition, ensure_ascii=False, indent=1).encode()


def _classroom(end_id: int) -> dict[str, Any]:
    def ended(text: str, type_id: int) -> list[object]:
        return [{"Sequence": {"id": text, "type_id": type_id}}, {"SpecialToken": {"id": END_TOKEN, "type_id": type_id}}]

    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {
        "added_tokens": [{"id": end_id, "content": END_TOKEN, **flags, "special": True}],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": ended("A", 0),
            "pair": ended("A", 0) + ended("B", 1),
            "special_tokens": {END_TOKEN: {"id": END_TOKEN, "ids": [end_id], "tokens": [END_TOKEN]}},
        },
        "decoder": {"type": "Fuse"},  # Without one, the library puts a space after every token.
    }


def _byte_level(pattern: str) -> dict[str, Any]:
    to_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
    split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    return {
        "added_tokens": [],
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [split, to_bytes]} if pattern else to_bytes,
        "post_processor": None,
        "decoder": to_bytes,
    }
