"""Both versions of the file on both versions of the library."""

import json

import pytest
import tokenizers
from hypothesis import given

from tests.formats.tokenizer_files import BYTE_LEVEL, MERGES, VOCAB, definition, ids
from tests.support import hard_text, hub_file
from tokviz import TokvizError
from tokviz.analysis.diagnose import quick_findings
from tokviz.core.counter import About
from tokviz.formats.hf.engine import COMPILES, JsonEngine
from tokviz.formats.hf.parts import sequence_of
from tokviz.formats.hf.stages import StagedEngine
from tokviz.formats.hf.tokenizer import JsonTokenizer
from tokviz.formats.patterns import GPT2_PATTERN, PATTERNS

pytestmark = pytest.mark.engine
needs_1_0 = pytest.mark.skipif(not COMPILES, reason="only tokenizers 1.0 reads and writes version 2.0")

DIGITS = {"type": "Digits", "individual_digits": True}
WORDS = {"type": "WhitespaceSplit"}
FIRST = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": True}
# With what tokenizers 0.23 makes of "hell 12 hell-é".
REFUSED_BY_1_0 = [
    ([DIGITS, BYTE_LEVEL | {"add_prefix_space": True}], "Ġhell Ġ Ġ1 Ġ 2 Ġhell - Ã ©"),
    ([BYTE_LEVEL, {"type": "Punctuation", "behavior": "Isolated"}], "hell Ġ 12 Ġhell - Ã ©"),
    ([DIGITS, FIRST], "▁hell ▁ 1 2 ▁hell - é"),
    ([WORDS, FIRST], "▁hell 12 hell - é"),
    ([WORDS, FIRST | {"prepend_scheme": "always", "split": False}], "▁hell ▁ 12 ▁hell - é"),
]


def split(pattern):
    return {"type": "Split", "pattern": {"Regex": {"pattern": pattern, "syntax": "fancy_regex"}}}


def version_2(byte_level=True, **parts):
    model = {"type": "BPE", "vocab": VOCAB, "merges": MERGES, "byte_level": byte_level}
    return definition(**{"version": "2.0", "model": model, "pre_tokenizer": None} | parts)


SPACES = {"type": "Metaspace", "replacement": "▁", "prepend": "always", "whitespace_match": "any_unicode"}
AT_MARKS = {"type": "Split", "pattern": {"String": "▁"}, "behavior": "MergedWithNext", "invert": False}
TEMPLATE = [{"ids": [len(VOCAB)]}, {"seq": "A"}, {"ids": [33, 33]}]
# With what tokenizers 1.0 makes of "hell\n 1212".
VERSION_2 = [
    (version_2(pre_tokenizer=split(GPT2_PATTERN), piece_normalizer={"type": "PrefixSpace"}), "Ġhell Ċ Ġ 12 12"),
    (
        version_2(pre_tokenizer=split(PATTERNS["cl100k"]["pattern"]), piece_normalizer={"type": "PrefixSpace"}),
        "Ġhell Ċ Ġ 12 1 2",
    ),
    (version_2(pre_tokenizer=split("l$|^ ")), "hell Ċ Ġ 12 12"),
    (version_2(False, pre_tokenizer=AT_MARKS, piece_normalizer=SPACES), "▁hell ▁ 12 12"),
    (
        version_2(post_processor={"type": "TemplateProcessing", "single": TEMPLATE, "pair": [*TEMPLATE, {"seq": "B"}]}),
        "<s> hell Ċ Ġ 12 12 ! !",
    ),
]


def opened(file):
    return JsonTokenizer(About("tiny", "tiny"), file)


def stored(tokenizer, text):
    return " ".join(token.entry.stored for token in tokenizer.tokenize(text))


@pytest.mark.parametrize(("splitters", "expected"), REFUSED_BY_1_0)
def test_sequences_that_1_0_refuses(splitters, expected):
    file = definition(pre_tokenizer=sequence_of(splitters))
    tokenizer, staged = opened(file), StagedEngine(file)
    assert stored(tokenizer, "hell 12 hell-é") == expected

    @given(hard_text)
    def check(text):  # On 0.23 the tokenizer is the library's own, and so the reference.
        assert ids(tokenizer, text) == staged.encode(text).tolist()
        assert ids(tokenizer, text) == [i for word in tokenizer.replay(text) for i in word.ids]

    check()


@pytest.mark.parametrize(("file", "expected"), VERSION_2)
def test_version_2(file, expected):
    assert stored(opened(file), "hell\n 1212") == expected


@needs_1_0
@pytest.mark.parametrize("file", [file for file, _expected in VERSION_2])
def test_version_2_gives_the_librarys_ids(file):
    tokenizer, reference = opened(file), JsonEngine(file)

    @given(hard_text)
    def check(text):
        assert ids(tokenizer, text) == list(reference._run(text, add_special=True))

    check()


@needs_1_0
@pytest.mark.parametrize(
    "repository",
    ["sentence-transformers/all-MiniLM-L6-v2", "HuggingFaceTB/SmolLM2-135M-Instruct", "google-t5/t5-small"],
)
def test_a_model_saved_by_1_0_is_unchanged(repository, load):
    saved = tokenizers.Tokenizer.from_file(str(hub_file(repository, "tokenizer.json"))).to_str()
    tokenizer, original = opened(json.loads(saved)), load(repository)
    assert tokenizer.about.switched_off.keys() == original.about.switched_off.keys()

    @given(hard_text)
    def check(text):
        result, expected = tokenizer.tokenize(text), original.tokenize(text)
        assert [(t.id, t.start, t.end) for t in result] == [(t.id, t.start, t.end) for t in expected]
        assert tokenizer.decode(result.ids) == original.decode(expected.ids)

    check()


def test_what_version_1_cannot_say_is_refused():
    with pytest.raises(TokvizError, match=r"\(\?s\)\.\+ has no form"):
        opened(version_2(pre_tokenizer=split("(?s).+")))


def test_metaspace_over_a_byte_level_vocabulary_opens_and_is_diagnosed():
    tokenizer = opened(definition(pre_tokenizer=FIRST | {"prepend_scheme": "never"}))
    assert ids(tokenizer, "你好") == []
    assert "drops-text" in [finding.code for finding in quick_findings(tokenizer)]
