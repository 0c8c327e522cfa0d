"""vocab.json with merges.txt, and vocab.txt. They hold no rules, so those come from the config's class."""

import re
from dataclasses import replace
from typing import Any

from tokviz.core.alphabet import BYTE_ALPHABET
from tokviz.core.errors import TokvizError
from tokviz.core.tokenizer import About, Tokenizer
from tokviz.core.vocabulary import MAX_IDS
from tokviz.formats.config import added_tokens, class_name, token_text
from tokviz.formats.detection import Content, refusal
from tokviz.formats.hf.parts import byte_level, split_into_bytes, surround
from tokviz.formats.hf.tokenizer import JsonTokenizer
from tokviz.formats.json_file import Json
from tokviz.formats.patterns import QWEN_PATTERN
from tokviz.i18n import _

_BERT_CLASSES = {"Bert", "DistilBert", "Electra", "MobileBert", "ConvBert", "SqueezeBert", "LayoutLM"}
_ROBERTA_CLASSES = {"Roberta", "Bart", "Longformer"}
_BERT_TOKENS = {f"{role}_token": f"[{role.upper()}]" for role in ("unk", "sep", "pad", "cls", "mask")}
_ROBERTA_TOKENS = {
    "cls_token": "<s>",
    "sep_token": "</s>",
    "pad_token": "<pad>",
    "unk_token": "<unk>",
    "mask_token": "<mask>",
}
_END = "<|endoftext|>"
_LINE_END = re.compile(r"\r\n?|\n")  # Not splitlines: an entry may be U+2028.


def open_merges(vocab: dict[str, int], merges: str, name: str, about: About) -> Tokenizer:
    family = class_name(about.config)
    if sum(character in vocab for character in BYTE_ALPHABET) < 200 or any(key.endswith("</w>") for key in vocab):
        message = _("{name} is not GPT-2's kind of BPE, and does not say how to split text. Open its tokenizer.json.")
        raise TokvizError(message.format(name=about.name))
    is_roberta = family in _ROBERTA_CLASSES or (not family and vocab.get("<s>") == 0 and "<mask>" in vocab)
    config = _with_defaults(about.config, _ROBERTA_TOKENS if is_roberta else {"eos_token": _END}, vocab)
    pairs = _merge_pairs(merges, name, vocab)
    definition: Json = _definition({"type": "BPE", "vocab": vocab, "merges": pairs}, config) | {
        "pre_tokenizer": byte_level(splits=True) | {"add_prefix_space": bool(config.get("add_prefix_space"))},
        "decoder": byte_level(splits=True),
    }
    if family == "Qwen2":
        definition["normalizer"] = {"type": "NFC"}
        definition["pre_tokenizer"] = split_into_bytes(QWEN_PATTERN)
    if is_roberta:
        definition["post_processor"] = _template(definition, config, ["cls_token"], ["sep_token"])
        for token in definition["added_tokens"]:
            token["lstrip"] |= token["content"] == "<mask>" and "added_tokens_decoder" not in config
    elif config.get("add_bos_token"):
        definition["post_processor"] = _template(definition, {"bos_token": _END} | config, ["bos_token"], [])
    is_gpt2 = len(vocab) == 50257 and vocab.get(_END) == 50256 and vocab.get("Ġgazed") == 50255
    if not (family in {"GPT2", "Qwen2", *_ROBERTA_CLASSES} or (is_gpt2 and not family)):
        about = replace(about, approximate=_("These files do not say how to split text, so GPT-2's rules are used."))
    return JsonTokenizer(replace(about, format="vocab.json + merges.txt"), definition)


def open_word_list(text: str, name: str, about: About) -> Tokenizer:
    if text.count("\n") >= MAX_IDS:
        raise refusal(Content.TEXT, name)
    entries = [line.rstrip(" \t") for line in _LINE_END.split(text.rstrip("\r\n"))]
    vocab = {entry: token_id for token_id, entry in enumerate(entries)}
    config = _with_defaults(about.config, _BERT_TOKENS, vocab)
    if (unknown := token_text(config.get("unk_token"))) not in vocab:
        raise refusal(Content.TEXT, name)
    family = class_name(config)
    has_capitals = sum(entry[:1].isupper() for entry in entries) > len(entries) / 100
    lowercase = bool(config.get("do_lower_case", bool(family) or not has_capitals))
    if family and family not in _BERT_CLASSES:
        reason = _("The config names {name}, whose own code is never run here, so BERT's rules are used.")
        about = replace(about, approximate=reason.format(name=config["tokenizer_class"]))
    elif not family and "do_lower_case" not in config:
        reason = _("No config says whether text is put in lower case, so that was guessed from the entries.")
        about = replace(about, approximate=reason)
    model = {"type": "WordPiece", "vocab": vocab, "unk_token": unknown}
    definition = _definition(model | {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}, config) | {
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": bool(config.get("tokenize_chinese_chars", True)),
            "strip_accents": config.get("strip_accents"),
            "lowercase": lowercase,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
    }
    definition["post_processor"] = _template(definition, config, ["cls_token"], ["sep_token"])
    return JsonTokenizer(replace(about, format="vocab.txt"), definition)


def _merge_pairs(text: str, name: str, vocab: dict[str, int]) -> list[list[str]]:
    pairs = []
    for number, line in enumerate(_LINE_END.split(text), 1):
        if not line or (number == 1 and line.startswith("#version")):
            continue
        pair = line.split(" ")
        if len(pair) != 2 or not (pair[0] in vocab and pair[1] in vocab and pair[0] + pair[1] in vocab):
            message = _("Line {line} of {name} is not a merge of this vocabulary. Get fresh copies of both files.")
            raise TokvizError(message.format(line=number, name=name))
        pairs.append(pair)
    if not pairs and sum(len(entry) == 2 for entry in vocab):
        raise refusal(Content.EMPTY, name)
    return pairs


def _with_defaults(config: dict[str, Any], tokens: dict[str, str], vocab: dict[str, int]) -> dict[str, Any]:
    present = {role: text for role, text in tokens.items() if text in vocab}
    return present | {key: value for key, value in config.items() if value is not None}


def _definition(model: Json, config: dict[str, Any]) -> Json:
    vocab = model["vocab"]
    added = added_tokens(config, vocab, max(vocab.values()) + 1)
    return {"version": "1.0", "added_tokens": [token._asdict() for token in added], "model": model}


def _template(definition: Json, config: dict[str, Any], before: list[str], after: list[str]) -> Json:
    """The post-processor that puts the tokens with these roles around a text."""
    ids = definition["model"]["vocab"] | {token["content"]: token["id"] for token in definition["added_tokens"]}

    def tokens(roles: list[str]) -> list[tuple[str, int]]:
        return [(text, ids[text]) for role in roles if (text := token_text(config.get(role))) in ids]

    return surround(tokens(before), tokens(after))
