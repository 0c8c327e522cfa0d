"""Where a tokenizer.json's texts may be cut into segments. A part that is not known here allows no cut at all."""

from itertools import dropwhile

from tokviz.core.segments import FOLLOWERS, apart_in
from tokviz.formats.hf.definition import entry_ids
from tokviz.formats.hf.parts import split_by
from tokviz.formats.hf.pipeline import DROP_WHITE_SPACE, JsonPipeline
from tokviz.formats.json_file import Json
from tokviz.formats.patterns import RUN_PATTERNS, WORD_PATTERNS

# These may change a letter or a comma, but they keep a space after a letter, and never look across it.
_KEEP_SPACES = ("BertNormalizer", "Lowercase", "NFD", "NFKC", "NFKD", "Nmt", "Precompiled", "Strip", "StripAccents")
_SPACES = ({"String": " "}, {"Regex": " {2,}"})


def followers(pipeline: JsonPipeline, model: Json, space_mark: str) -> str:
    """The characters before which, after a letter, no token goes on."""
    changes = [part for part in pipeline.normalizers if part["type"] != "NFC"]
    others = [part for part in changes if not _only_marks_spaces(part, space_mark)]
    maps_bytes_first = pipeline.byte_level and not any(part["type"] == "ByteLevel" for part in pipeline.splitters)
    if maps_bytes_first or not all(part["type"] in _KEEP_SPACES for part in others):
        return ""
    # What follows the first part that cuts at a seam sees one side of it at a time.
    splitters = list(dropwhile(_cuts_out_runs, pipeline.splitters))
    first = splitters[0] if splitters else {"type": ""}
    has_spaces = not any(part["type"] == "Replace" and part["content"] != " " for part in changes)
    if first["type"] == "Metaspace" and first.get("split", True):
        return " " if first.get("replacement") == space_mark else ""
    if has_spaces and first["type"] in DROP_WHITE_SPACE:
        return " "
    if _splits_by(first, WORD_PATTERNS) or (first["type"] == "ByteLevel" and first.get("use_regex", True)):
        return "" if changes else FOLLOWERS
    # Gemma's splits at the spaces that its normalizer has already replaced.
    gets_whole_text = all(
        part["type"] == "Metaspace" or (part.get("pattern") == {"String": " "} and not has_spaces)
        for part in pipeline.splitters
    )
    looks_at_ends = any(map(model.get, ("ignore_merges", "continuing_subword_prefix", "end_of_word_suffix")))
    is_plain_bpe = "merges" in model and model.get("byte_fallback") and not (looks_at_ends or pipeline.byte_level)
    if gets_whole_text and is_plain_bpe and space_mark and not others:
        return apart_in(entry_ids(model), space_mark)
    return ""


def _only_marks_spaces(part: Json, space_mark: str) -> bool:
    is_replacing = part["type"] == "Replace" and part["pattern"] in _SPACES
    return part["type"] == "Prepend" or (is_replacing and part["content"] in (" ", space_mark or " "))


def _cuts_out_runs(part: Json) -> bool:
    return part["type"] == "Digits" or _splits_by(part, RUN_PATTERNS)


def _splits_by(part: Json, patterns: frozenset[str]) -> bool:
    pattern = part.get("pattern", {}).get("Regex")
    return pattern in patterns and part == split_by({"Regex": pattern})
