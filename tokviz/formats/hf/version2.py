"""A tokenizer.json of version 2.0, as tokenizers 1.0 writes it, put in the terms of version 1.0."""

import re
from typing import Any

from tokviz.formats.hf.engine import EngineError
from tokviz.formats.hf.parts import byte_level, components, sequence_of, split_by
from tokviz.formats.json_file import Json
from tokviz.formats.patterns import GPT2_PATTERN
from tokviz.i18n import _

_ATOM = r"\\[pPx]\{[^}]*\}|\\.|\[\^?\]?(?:\\.|\[[^\]]*\]|[^\]\\])*\]|[^\\]"
_REGEX_PART = re.compile(rf"(?P<flags>\(\?[a-zA-Z-]+[:)])|(?P<atom>{_ATOM})(?P<possessive>\{{[\d,]+\}}\+)?", re.DOTALL)
_ANCHORS = {"^": r"\A", "$": r"\z"}


def downgrade(definition: Json) -> Json:
    model = dict(definition["model"])
    normalizers = list(components(_plain(definition.get("normalizer"))))
    splitters = list(components(_plain(definition.get("pre_tokenizer"))))
    last: list[Json] = []
    if model.pop("byte_level", False):
        splits = splitters[-1:] == [split_by({"Regex": GPT2_PATTERN})]
        last = [byte_level(splits)]
        splitters = splitters[:-1] if splits else splitters

    match definition.get("piece_normalizer"):
        case None:
            pass
        case {"type": "PrefixSpace"} if last and not splitters:
            last[0]["add_prefix_space"] = True
        case {"type": "PrefixSpace"}:
            splitters.insert(0, _metaspace(" ", "always", split=False))
        case {"type": "Metaspace", "replacement": mark} as spaces:
            splits = splitters[:1] == [split_by({"String": mark}, "MergedWithNext")]
            prepend = spaces.get("prepend", "always")
            splitters[: int(splits)] = [_metaspace(mark, prepend, splits)]
            if spaces.get("whitespace_match") == "any_unicode":
                if not (splits and prepend == "always"):
                    raise EngineError(_("version 1.0 of the format has nothing like its piece_normalizer"))
                splitters.insert(0, {"type": "WhitespaceSplit"})
        case _:
            raise EngineError(_("version 1.0 of the format has nothing like its piece_normalizer"))

    added = definition.get("added_tokens") or []
    return {
        "version": "1.0",
        "truncation": definition.get("truncation"),
        "padding": definition.get("padding"),
        "added_tokens": [{key: value for key, value in token.items() if key != "control"} for token in added],
        "normalizer": {"type": "Sequence", "normalizers": normalizers} if normalizers else None,
        "pre_tokenizer": sequence_of(splitters + last),
        "post_processor": _post_processor(definition.get("post_processor")),
        "decoder": _plain(definition.get("decoder")),
        "model": model,
    }


def _metaspace(mark: str, prepend: str, split: bool) -> Json:
    return {"type": "Metaspace", "replacement": mark, "prepend_scheme": prepend, "split": split}


def _plain(value: Any) -> Any:
    """With each regular expression as a string, and with the defaults that version 2.0 leaves out."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    if isinstance(regex := value.get("Regex"), dict):
        return {"Regex": regex["pattern"] if regex.get("syntax") == "oniguruma" else _to_oniguruma(regex["pattern"])}
    defaults = split_by({}) if value.get("type") == "Split" else {}
    return defaults | {key: _plain(item) for key, item in value.items()}


def _to_oniguruma(pattern: str) -> str:
    """There `^` and `$` match at every line, and `{1,3}+` repeats the repetition where fancy-regex holds on to it."""

    def translate(part: re.Match[str]) -> str:
        if set(part["flags"] or "") & set("msxU") or (part["possessive"] and part["atom"] == ")"):
            raise EngineError(_("its pattern {pattern} has no form in version 1.0").format(pattern=pattern))
        return f"(?>{part[0][:-1]})" if part["possessive"] else _ANCHORS.get(part[0], part[0])

    return _REGEX_PART.sub(translate, pattern)


def _post_processor(processor: Json | None) -> Json | None:
    if not processor or processor.get("type") != "TemplateProcessing" or "special_tokens" in processor:
        return processor
    single: list[Json] = []
    tokens: Json = {}
    for index, item in enumerate(processor["single"]):
        if "seq" in item:
            single.append({"Sequence": {"id": item["seq"], "type_id": 0}})
        else:
            name = str(index)
            single.append({"SpecialToken": {"id": name, "type_id": 0}})
            tokens[name] = {"id": name, "ids": item["ids"], "tokens": [name] * len(item["ids"])}
    pair = [*single, {"Sequence": {"id": "B", "type_id": 1}}]
    return {"type": "TemplateProcessing", "single": single, "pair": pair, "special_tokens": tokens}
