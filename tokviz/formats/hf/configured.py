"""What the config beside a tokenizer.json changes in it.

A change is made where transformers 4.57 and 5.27 both make it. Where they differ, the file stays as it is and the
difference is noted. Version 4 mostly runs the file and patches a few settings; 5 mostly rebuilds it from its class.
"""

from dataclasses import replace

from tokviz.core.added_tokens import AddedToken
from tokviz.core.alphabet import SPACE_MARK
from tokviz.core.counter import About
from tokviz.formats.classes import Scheme, class_name, class_rules, rebuilt_by_5
from tokviz.formats.config import (
    Config,
    Ends,
    class_ends,
    dispute,
    dispute_ends,
    dispute_spaces,
    ends_in_4,
    invented_tokens,
    special_tokens,
    stated_tokens,
    switched_ends,
    unknown_class,
    with_defaults,
)
from tokviz.formats.hf.definition import entry_ids
from tokviz.formats.hf.parts import components, has_byte_level
from tokviz.formats.hf.schemes import RULES_OF_SCHEME, bert_normalizer
from tokviz.formats.json_file import Json
from tokviz.i18n import _


def apply_config(about: About, definition: Json) -> tuple[About, Json]:
    """The definition itself comes back if nothing changes, so that a large file need not be written out again."""
    if not about.config:
        return about, definition
    if not class_rules(about.config).known:
        about = unknown_class(about)
    changes: Json = {}
    for adjust in (_lower_case, _byte_level_prefix, _llama_prefix):
        about, changed = adjust(about, definition)
        changes |= changed
    changed = definition | changes if changes else definition
    # A class's own special tokens count only if both versions use the class.
    config = with_defaults(about.config) if rebuilt_by_5(about.config) else about.config
    about, changed = add_tokens(_note_rebuilding(about, changed), changed, config)
    return note_flags(about, changed), changed


def note_flags(about: About, definition: Json) -> About:
    """Version 4 resets the flags of special tokens that only the class names, and 5 those of all of Qwen2's."""
    rules = class_rules(about.config)
    reset = [text for role, text in rules.defaults.items() if role not in about.config]
    if rules.scheme is Scheme.QWEN2:
        reset += special_tokens(about.config)
    stripping_mask = rules.defaults["mask_token"] if rules.mask_strips_in_4 else None
    for token in definition.get("added_tokens") or []:
        flags = {flag for flag in ("lstrip", "rstrip", "single_word") if token.get(flag)}
        if token["content"] in reset and flags != ({"lstrip"} if token["content"] == stripping_mask else set()):
            return dispute_flags(about, token["content"])
    return about


def dispute_flags(about: About, token: str) -> About:
    message = _(
        "transformers 4.57 and 5.27 differ in how they treat the text next to {token}, such as a space before it."
    )
    return dispute(about, message.format(token=token))


def add_tokens(about: About, definition: Json, config: Config) -> tuple[About, Json]:
    """The engine numbers new tokens in a row, whatever IDs they come with, just as it does for transformers."""
    in_file = {token["content"]: token for token in definition.get("added_tokens") or []}
    stated = stated_tokens(config)
    if "added_tokens_decoder" not in config:  # The file's own entries outrank those of added_tokens.json.
        taken = {token["id"] for token in in_file.values()}
        stated = [token for token in stated if token.content not in in_file and token.id not in taken]
    tokens = {token.content: token for token in stated}
    for text, token in special_tokens(config).items():
        if text not in in_file:
            tokens.setdefault(text, token)
    changed = {text: token for text, token in tokens.items() if not _is_same(token, in_file.get(text))}
    if not changed:
        return about, definition
    ids = entry_ids(definition["model"]) | {text: token["id"] for text, token in in_file.items()}
    about, size = replace(about, invented_tokens=invented_tokens(config, ids)), max(ids.values(), default=-1) + 1
    for number, (text, token) in enumerate(changed.items()):
        in_file[text] = token._replace(id=ids.get(text, size + number))._asdict()
    return about, definition | {"added_tokens": list(in_file.values())}


def _is_same(token: AddedToken, in_file: Json | None) -> bool:
    return in_file is not None and all(getattr(token, flag) == in_file.get(flag) for flag in AddedToken._fields[2:])


def settle_ends(about: About, in_file: Ends) -> tuple[About, Ends]:
    """What goes around a text, given what the file itself puts there."""
    config, rules = with_defaults(about.config), class_rules(about.config)
    in_4 = in_5 = in_file
    if rules.around_in_4:
        in_4 = class_ends(config)
    elif rules.switches_in_4:
        in_4 = ends_in_4(config)
    if rebuilt_by_5(about.config) and rules.around:
        in_5 = class_ends(config)
    elif rebuilt_by_5(about.config) and rules.switches_in_5:
        in_5 = switched_ends(config, rules.switches_in_5)
    return (about, in_4) if in_4 == in_5 else (dispute_ends(about, in_4, in_5), in_file)


def _disputed(about: About, key: str) -> tuple[About, Json]:
    message = _(
        "The config's {key} and the tokenizer.json differ, and transformers 4.57 and 5.27 settle that differently."
    )
    return dispute(about, message.format(key=key)), {}


def _lower_case(about: About, definition: Json) -> tuple[About, Json]:
    """With it go BERT's other two settings, for accents and for Chinese characters."""
    config, rebuilt = with_defaults(about.config), rebuilt_by_5(about.config)
    normalizer = definition.get("normalizer") or {}
    if class_rules(config).scheme is Scheme.WORDPIECE and normalizer.get("type") == "BertNormalizer":
        wanted = normalizer | bert_normalizer(config) | {"clean_text": normalizer.get("clean_text")}
        if wanted != normalizer:
            return (about, {"normalizer": wanted}) if rebuilt else _disputed(about, "do_lower_case")
    elif rebuilt and "do_lower_case" in config and class_rules(config).scheme is not Scheme.GPT2:
        lowers = any(part.get("type") == "Lowercase" or part.get("lowercase") for part in components(normalizer))
        if lowers != bool(config["do_lower_case"]):
            return _disputed(about, "do_lower_case")
    return about, {}


def _byte_level_prefix(about: About, definition: Json) -> tuple[About, Json]:
    splitter, wanted = definition.get("pre_tokenizer") or {}, bool(about.config.get("add_prefix_space"))
    scheme, rebuilt = class_rules(about.config).scheme, rebuilt_by_5(about.config)
    in_file = any(part.get("type") == "ByteLevel" and part.get("add_prefix_space") for part in components(splitter))
    if not has_byte_level(splitter) or wanted == in_file:
        return about, {}
    # Version 4 changes only a pre-tokenizer that stands alone, but for every class.
    in_4, in_5 = splitter["type"] == "ByteLevel", rebuilt and scheme in (Scheme.GPT2, Scheme.QWEN2)
    if in_4 and in_5:
        return about, {"pre_tokenizer": splitter | {"add_prefix_space": wanted}}
    return _disputed(about, "add_prefix_space") if in_4 or in_5 else (about, {})


def _llama_prefix(about: About, definition: Json) -> tuple[About, Json]:
    """A space goes before each fragment (`prepend`), before each that has none (`always`), before the first if it
    has none (`first`), or nowhere (`never`)."""
    config = with_defaults(about.config)
    if class_rules(config).scheme is not Scheme.LLAMA or has_byte_level(definition.get("pre_tokenizer")):
        return about, {}
    in_file = "never"
    for part in (*components(definition.get("normalizer")), *components(definition.get("pre_tokenizer"))):
        if part.get("type") == "Prepend":
            in_file = "prepend"
        elif part.get("type") == "Metaspace" and part.get("add_prefix_space", True):
            in_file = part.get("prepend_scheme", "always")
    prefix, legacy = config.get("add_prefix_space"), config.get("legacy")
    if class_name(config) == "CodeLlama":  # Version 4 never rebuilds its file.
        in_4, in_5 = in_file, "never" if prefix is False else "first"
    elif prefix is False:
        in_4 = in_5 = "never"
    else:
        in_4 = in_file if prefix is None else "first" if legacy is False else "prepend"
        in_5 = "always" if legacy else "first"
    if in_4 != (in_5 if rebuilt_by_5(about.config) else in_file):
        return dispute_spaces(about), {}
    if in_4 == in_file:
        return about, {}
    splitter = {"type": "Metaspace", "replacement": SPACE_MARK, "prepend_scheme": in_4, "split": False}
    decoders = [part for part in components(definition.get("decoder")) if in_4 != "never" or part["type"] != "Strip"]
    decoder = {"type": "Sequence", "decoders": decoders} if decoders else None
    return about, {"normalizer": None, "pre_tokenizer": splitter, "decoder": decoder}


def _note_rebuilding(about: About, definition: Json) -> About:
    rules = class_rules(about.config)
    splits_at_spaces = any(
        part.get("type") == "WhitespaceSplit" for part in components(definition.get("pre_tokenizer"))
    )
    if rules.scheme is Scheme.UNIGRAM and rebuilt_by_5(about.config) and not (rules.keeps_space or splits_at_spaces):
        return dispute_spaces(about)
    rules_of = RULES_OF_SCHEME.get(rules.scheme)
    if not (rules_of and rebuilt_by_5(about.config)) or _outline(rules_of(about.config)) == _outline(definition):
        return about
    message = _("transformers 5.27 normalizes and splits text by the rules of its class for {name}, not by the file's.")
    return dispute(about, message.format(name=class_name(about.config)))


def _outline(definition: Json) -> list[object]:
    parts = (*components(definition.get("normalizer")), *components(definition.get("pre_tokenizer")))
    return [(part.get("type"), part.get("pattern"), part.get("use_regex", True)) for part in parts]
