"""What is saved beside an extended vocabulary: its config, and the map from old IDs to new."""

from tokviz.core.tokenizer import Tokenizer
from tokviz.core.vocabulary import Kind
from tokviz.formats.config import PLAIN_CLASS, AddedToken, added_tokens, class_name
from tokviz.formats.json_file import Json

_ID_MAP_VERSION = 1
# What a tokenizer class of transformers would supply, where a config leaves it out.
_USUAL_TOKENS = {
    "bos_token": ("<s>", "<bos>", "<|begin_of_text|>"),
    "eos_token": ("</s>", "<eos>", "<|end_of_text|>", "<|endoftext|>"),
    "unk_token": ("<unk>",),
    "pad_token": ("<pad>",),
    "mask_token": ("<mask>",),
}


def config_for(base: Tokenizer, is_sentencepiece: bool) -> Json:
    """The base's config, naming `PLAIN_CLASS`, and so spelling out what its own class would have assumed."""
    vocabulary = base.vocabulary
    config = {key: value for key, value in base.about.config.items() if key not in ("auto_map", "tokenizer_file")}
    literal = {e.stored: e for e in vocabulary.literal_entries()}
    for role, names in _USUAL_TOKENS.items():
        if name := next((name for name in names if name in literal and literal[name].kind is not Kind.ADDED), None):
            config.setdefault(role, name)
    if is_sentencepiece:
        if class_name(config) == "CodeLlama":
            config.setdefault("legacy", False)
        config |= {"add_bos_token": bool(base.leading_ids), "add_eos_token": bool(base.trailing_ids)}
        tokens = {text: AddedToken(e.id, text) for text, e in literal.items() if e.kind is not Kind.ADDED}
        tokens |= {token.content: token for token in added_tokens(config, vocabulary.id_of, vocabulary.id_limit)}
        config["added_tokens_decoder"] = {
            str(token.id): {key: value for key, value in token._asdict().items() if key != "id"}
            for token in sorted(tokens.values())
        }
    return config | {"tokenizer_class": PLAIN_CLASS}


def id_map(base: Tokenizer, extended: Tokenizer) -> dict[str, object]:
    old, new, rules = base.vocabulary, extended.vocabulary, base.model.merges
    assert rules
    return {
        "version": _ID_MAP_VERSION,
        "base_size": old.id_limit,
        "size": new.id_limit,
        "old_to_new": {str(token_id): token_id for token_id in old.assigned.tolist()},
        "new_tokens": [
            {"id": entry.id, "stored": entry.stored, "text": entry.text, "old_ids": rules.merge(list(entry.stored)).ids}
            for entry in map(new.__getitem__, range(old.id_limit, new.id_limit))
        ],
    }
