from itertools import accumulate, pairwise

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from tests.analysis.prompt.prompts import PROMPTS, ByCharacter, OnlyCounts, any_prompt, tags
from tests.support import hard_text
from tokviz.analysis.prompt.layout import read_layout
from tokviz.analysis.prompt.split import find_landmarks, split
from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress


def chunks_of(text, counter, limit, overlap=0):
    chunks = split(text, find_landmarks(read_layout(text, Progress())), counter, limit, Progress(), overlap=overlap)
    pieces = [text[start:end] for start, end, _tokens in chunks]
    assert all(chunk.tokens == counter.count(piece) <= limit for chunk, piece in zip(chunks, pieces, strict=True))
    for earlier, later in pairwise(chunks):
        assert earlier.start < later.start <= earlier.end < later.end
        assert counter.count(text[later.start : earlier.end], False) <= overlap
    assert "".join(text[done:end] for done, end in pairwise([0, *(chunk.end for chunk in chunks)])) == text
    assert overlap or "".join(pieces) == text
    return pieces


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        (30, ["# A\n\nOne.\n\n", "# B\n\nTwo.\n\n## C\n\nThree."]),
        (20, ["Start.\n\n", "# A\n\n## B\n\nOne two."]),
        (20, ["# A\n\nOne is here. ", "Two is here."]),
        (24, ["One.\n\n", "Two is here. So is 3.\n"]),
        (24, ["One is here. ", "Two is here as well."]),
        (12, ["你好，世界。", "今天的天气非常好。"]),
        (24, ["See:\n\n", "```\none\n\ntwo\nthree\n```"]),
        (12, ["alpha beta ", "gamma"]),
        (5, ["🇯🇵🇫🇷", "🇩🇪"]),
        (5, ["e\u0301e\u0301", "e\u0301"]),
    ],
)
def test_the_best_boundary_is_chosen(limit, expected):
    assert chunks_of("".join(expected), ByCharacter(), limit) == expected


def test_an_overlap_begins_at_a_sentence():
    text = "One is here. Two is here. Three is here. Four."
    assert chunks_of(text, ByCharacter(), 30, 16) == [
        "One is here. Two is here. ",
        "Two is here. Three is here. ",
        "Three is here. Four.",
    ]


@pytest.mark.parametrize("model", ["gpt-4o", "bert-base-uncased"])
@pytest.mark.parametrize("overlap", [0, 10])
def test_real_prompts(load, model, overlap):
    assert len(chunks_of("\n".join(PROMPTS.values()), load(model), 40, overlap)) > 20


@given(hard_text | any_prompt, st.integers(30, 60), st.integers(0, 29))
def test_any_text(load, text, limit, overlap):
    chunks_of(text, load("gpt2"), limit, overlap)


@given(st.lists(st.sampled_from(["👨\u200d👩\u200d👧", "🇯🇵", "e\u0301", "\r\n", "নমস্তে", "字", " "])).map("".join))
def test_no_cut_is_inside_a_character(load, text):
    edges = set(accumulate(map(len, regex.findall(r"\X", text))))
    assert set(accumulate(map(len, chunks_of(text, load("gpt-4o"), 12)))) <= edges


@given(hard_text)
def test_a_text_that_fits_is_one_chunk(load, text):
    assert chunks_of(text, load("gpt2"), max(load("gpt2").count(text), 1)) == ([text] if text else [])


def test_hidden_text_is_no_character(load):
    assert len(chunks_of("Hi." + tags("a" * 50), load("gpt-4o"), 20)) < 15


@pytest.mark.parametrize(
    ("model", "limit", "overlap", "message"),
    [
        ("gpt2", 3, 0, "character at 2 takes 10 tokens"),
        ("bert-base-uncased", 2, 0, "2 tokens of its own"),
        ("bert-base-uncased", 5, 3, "no room"),
    ],
)
def test_an_impossible_limit_is_explained(load, model, limit, overlap, message):
    with pytest.raises(TokvizError, match=message):
        chunks_of("a 👨\u200d👩\u200d👧", load(model), limit, overlap)


@pytest.mark.parametrize("unit", ["a", "Some words. ", "字", "line\n"])
def test_a_text_is_counted_only_a_few_times(load, unit):
    text, counter = unit * (40_000 // len(unit)), OnlyCounts(load("gpt-4o"))
    split(text, find_landmarks(read_layout(text, Progress())), counter, 200, Progress())
    assert counter.characters < 5 * len(text)
