"""What tokenizer_config.json says of special and added tokens, for the formats that do not say it themselves."""

from typing import Any, NamedTuple

from tokviz.core.vocabulary import MAX_IDS

ROLES = ("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token")
#: The one class of transformers that takes a file as it is. The others rebuild it by rules of their own.
PLAIN_CLASS = "PreTrainedTokenizerFast"
_END = "<|endoftext|>"
_CLASS_TOKENS: dict[str, dict[str, str]] = {
    "Llama": {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"},
    "Gemma": {"bos_token": "<bos>", "eos_token": "<eos>", "unk_token": "<unk>", "pad_token": "<pad>"},
    "GPT2": {"bos_token": _END, "eos_token": _END, "unk_token": _END},
    "Qwen2": {"eos_token": _END, "unk_token": _END, "pad_token": _END},
}


class AddedToken(NamedTuple):
    """The fields are those of an added token in tokenizer.json."""

    id: int
    content: str
    special: bool = True
    lstrip: bool = False
    rstrip: bool = False
    single_word: bool = False
    normalized: bool = False


def token_text(value: object) -> str:
    """A config names a token by its text, or by an object that holds it. Anything else names none."""
    text = value.get("content") if isinstance(value, dict) else value
    return text.encode(errors="replace").decode() if isinstance(text, str) else ""


def special_texts(config: dict[str, Any]) -> list[str]:
    values = [config.get(role) for role in ROLES]
    for key in ("additional_special_tokens", "extra_special_tokens"):
        if isinstance(more := config.get(key), list | dict):
            values += more.values() if isinstance(more, dict) else more
    return list(dict.fromkeys(filter(None, map(token_text, values))))


def special_token_variables(config: dict[str, Any]) -> dict[str, str | list[str]]:
    """The special tokens that transformers hands to a chat template, by the names that the template uses."""
    config = _CLASS_TOKENS.get(class_name(config), {}) | config
    extra = config.get("extra_special_tokens")
    named = {key: value for key, value in config.items() if key.endswith("_token")}
    named |= extra if isinstance(extra, dict) else {}
    variables: dict[str, str | list[str]] = {key: text for key, value in named.items() if (text := token_text(value))}
    listed = extra if extra and isinstance(extra, list) else config.get("additional_special_tokens")
    if listed and isinstance(listed, list):
        variables["additional_special_tokens"] = list(filter(None, map(token_text, listed)))
    return variables


def added_tokens(config: dict[str, Any], known_ids: dict[str, int], size: int) -> list[AddedToken]:
    """In order of ID. A special token that has no ID yet gets the next one from `size` on, as in transformers."""
    special = special_texts(config)
    tokens: dict[str, AddedToken] = {}
    table = config.get("added_tokens_decoder")
    for key, value in table.items() if isinstance(table, dict) else ():
        if (text := token_text(value)) and key.isdecimal() and len(key) < 10 and int(key) < MAX_IDS:
            fields = value if isinstance(value, dict) else {}
            flags = {flag: bool(fields.get(flag)) for flag in AddedToken._fields[3:]}
            tokens[text] = AddedToken(int(key), text, bool(fields.get("special")) or text in special, **flags)
    size = max([size, *(token.id + 1 for token in tokens.values())])
    for text in special:
        if text not in tokens:
            tokens[text] = AddedToken(known_ids.get(text, size), text)
            size += text not in known_ids
    return sorted(tokens.values())


def class_name(config: dict[str, Any]) -> str:
    """`LlamaTokenizerFast` gives `Llama`; a config that names no class gives an empty string."""
    name = config.get("tokenizer_class")
    return name.removesuffix("Fast").removesuffix("Tokenizer") if isinstance(name, str) else ""
