"""A trained BPE as a version 1.0 tokenizer.json."""

from tokviz.analysis.training.recipe import CLASSROOM, END_TOKEN, SPLITS, Recipe
from tokviz.analysis.training.rounds import Rounds
from tokviz.core.added_tokens import AddedToken
from tokviz.core.alphabet import to_stored
from tokviz.core.tokenizer import Tokenizer
from tokviz.formats.hf.parts import byte_level, split_into_bytes, surround
from tokviz.formats.json_file import Json, json_bytes


def tokenizer_json(rounds: Rounds, recipe: Recipe) -> bytes:
    is_classroom = recipe.kind == CLASSROOM
    stored = [piece.decode() if is_classroom else to_stored(piece) for piece in rounds.pieces]
    definition = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "normalizer": None,
        **(_classroom(rounds.base - 1) if is_classroom else _on_bytes(SPLITS[recipe.split].pattern)),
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
    return json_bytes(definition, indent=1)


def is_classroom(tokenizer: Tokenizer) -> bool:
    """Whether it is of the Classroom kind, which loses text on purpose. It is told by content, under any name."""
    if len(tokenizer.trailing_ids) != 1:
        return False
    made, definition = _classroom(tokenizer.trailing_ids[0]), getattr(tokenizer, "definition", {})
    return all(definition.get(key) == made[key] for key in ("pre_tokenizer", "post_processor", "decoder"))


def _classroom(end_id: int) -> Json:
    return {
        "added_tokens": [AddedToken(end_id, END_TOKEN)._asdict()],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "post_processor": surround([], [(END_TOKEN, end_id)]),
        "decoder": {"type": "Fuse"},  # Without one, the library puts a space after every token.
    }


def _on_bytes(pattern: str) -> Json:
    return {
        "added_tokens": [],
        "pre_tokenizer": split_into_bytes(pattern) if pattern else byte_level(splits=False),
        "post_processor": None,
        "decoder": byte_level(splits=False),
    }
