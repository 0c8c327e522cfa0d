"""What is saved beside an extended vocabulary: its config, and the map from old IDs to new."""

from tokviz.core.tokenizer import Tokenizer
from tokviz.core.vocabulary import Kind
from tokviz.formats.classes import PLAIN_CLASS, Scheme, class_name, class_rules
from tokviz.formats.config import own_settings, with_defaults
from tokviz.formats.json_file import Json

_ID_MAP_VERSION = 1
_NOT_CARRIED = ("auto_map", "tokenizer_file")  # They point to the base's own files.
# What a tokenizer class of transformers would supply, where a config leaves it out.
_USUAL_TOKENS = {
    "bos_token": ("<s>", "<bos>", "<|begin_of_text|>"),
    "eos_token": ("</s>", "<eos>", "<|end_of_text|>", "<|endoftext|>"),
    "unk_token": ("<unk>",),
    "pad_token": ("<pad>",),
    "mask_token": ("<mask>",),
}


def config_for(base: Tokenizer, is_sentencepiece: bool) -> Json:
    """The base's config, naming `PLAIN_CLASS`, and so spelling out what its own class would have assumed.

    A setting that neither the config nor its class states is left out: a bare LLaMA model does not say whether to
    add BOS, and a `false` here would take away the BOS that the model needs.
    """
    stated = base.about.config
    literal = {entry.stored: entry for entry in base.vocabulary.literal_entries() if entry.kind is not Kind.ADDED}
    assumed = {key: value for key, value in with_defaults(stated).items() if key in stated or value in literal}
    config = {key: value for key, value in own_settings(assumed).items() if key not in _NOT_CARRIED}
    for role, names in _USUAL_TOKENS.items():
        if name := next((name for name in names if name in literal), None):
            config.setdefault(role, name)
    if is_sentencepiece:
        ends = {"add_bos_token": base.leading_ids, "add_eos_token": base.trailing_ids}
        config |= {key: True for key, ids in ends.items() if ids}
        if with_defaults(stated).get("legacy") is False:
            config["legacy"] = False
    if is_sentencepiece or "added_tokens_decoder" in config:  # A tokenizer.json holds them itself.
        config["added_tokens_decoder"] = {
            str(token.id): {key: value for key, value in token._asdict().items() if key != "id"}
            for token in base.added_tokens
        }
    # Only these classes themselves match a token that is marked as normalized in the way that the base did.
    keeps_class = is_sentencepiece and class_rules(stated).scheme in (Scheme.LLAMA, Scheme.GEMMA)
    if keeps_class and any(token.normalized for token in base.added_tokens):
        return config | {"tokenizer_class": f"{class_name(stated)}Tokenizer"}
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
