"""The stages of a tokenizer.json, as the library itself runs them."""

from functools import cached_property

from tokviz.core.pipeline import Phase, Piece, Stage
from tokviz.formats.hf.parts import components
from tokviz.formats.hf.stages import Probe
from tokviz.formats.json_file import Json
from tokviz.formats.patterns import GPT2_PATTERN, describe_pattern
from tokviz.i18n import N_, _

DROP_WHITE_SPACE = ("Whitespace", "WhitespaceSplit", "BertPreTokenizer")
_RULES = {
    "BertNormalizer": N_("Clean up, and set Chinese characters apart"),
    "Lowercase": N_("Lower case"),
    "NFC": N_("Compose letters and accents (NFC)"),
    "NFD": N_("Separate letters and accents (NFD)"),
    "NFKC": N_("Replace variant forms and compose (NFKC)"),
    "NFKD": N_("Replace variant forms and separate accents (NFKD)"),
    "Precompiled": N_("SentencePiece's table of replacements"),
    "Strip": N_("Trim white space"),
    "StripAccents": N_("Remove accents"),
    "BertPreTokenizer": N_("Split at white space and punctuation"),
    "Digits": N_("Set digits apart"),
    "Metaspace": N_("Write spaces as ▁"),
    "Punctuation": N_("Set punctuation apart"),
    "UnicodeScripts": N_("Split where the script changes"),
    "Whitespace": N_("Split into words and punctuation, dropping white space"),
    "WhitespaceSplit": N_("Split at white space, dropping it"),
}


def _pattern(component: Json) -> str:
    if component.get("type") == "ByteLevel":
        return GPT2_PATTERN if component.get("use_regex", True) else ""
    return str(next(iter(component.get("pattern", {}).values()), ""))


def _describe(component: Json) -> str:
    kind = component.get("type", "")
    if kind == "Replace":
        return _("Replace “{old}” with “{new}”").format(old=_pattern(component), new=component["content"])
    if kind == "Prepend":
        return _("Put “{text}” in front").format(text=component["prepend"])
    if _pattern(component):
        return describe_pattern(_pattern(component))
    if kind == "ByteLevel" or component.get("replacement") == " ":
        return _("Put “{text}” in front").format(text=" ")
    rule = _(_RULES[kind]) if kind in _RULES else str(kind)
    return f"{rule}; {_(_RULES['Lowercase'])}" if component.get("lowercase") else rule


class JsonPipeline:
    def __init__(self, definition: Json, added_ids: dict[str, int]) -> None:
        self._added = definition.get("added_tokens") or []
        self._added_ids = added_ids
        self.normalizers = list(components(definition.get("normalizer")))
        self.splitters = list(components(definition.get("pre_tokenizer")))
        self.byte_level = any(part.get("type") == "ByteLevel" for part in self.normalizers + self.splitters)
        self.normalizers = [part for part in self.normalizers if part.get("type") != "ByteLevel"]
        self._probes: dict[tuple[bool, int], Probe] = {}

    def normalize(self, text: str) -> str:
        return "".join(piece.text for piece in self._normalizer_probe.run(text, False))

    def words(self, text: str, parse_special: bool) -> list[Piece]:
        return self._probe(True, len(self.splitters)).run(text, parse_special)

    def stages(self, text: str, parse_special: bool) -> list[Stage]:
        def after(normalized: bool, splits: int) -> list[Piece]:
            return self._probe(normalized, splits).run(text, parse_special)

        stages = [Stage(Phase.SPECIAL, _("Cut out special and added tokens"), after(False, 0))]
        if self.normalizers:
            stages.append(Stage(Phase.NORMALIZE, "; ".join(map(_describe, self.normalizers)), after(True, 0)))
        for count, splitter in enumerate(self.splitters, 1):
            if splitter.get("type") != "ByteLevel" or _pattern(splitter) or splitter.get("add_prefix_space"):
                stages.append(Stage(Phase.SPLIT, _describe(splitter), after(True, count), _pattern(splitter)))
        return stages

    @cached_property
    def _normalizer_probe(self) -> Probe:
        return Probe([], {}, self.normalizers, [])

    def _probe(self, normalized: bool, splits: int) -> Probe:
        if (normalized, splits) not in self._probes:
            normalizers = self.normalizers if normalized else []
            self._probes[normalized, splits] = Probe(self._added, self._added_ids, normalizers, self.splitters[:splits])
        return self._probes[normalized, splits]
