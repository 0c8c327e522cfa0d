import json
import pickle
from itertools import pairwise

import pytest
from hypothesis import given

from tests.analysis.prompt.prompts import PROMPTS, OnlyCounts, any_prompt
from tokviz.analysis.prompt.layout import read_layout
from tokviz.analysis.prompt.outline import outline
from tokviz.analysis.prompt.parts import DEEPEST, MOST_SIBLINGS, find_parts
from tokviz.core.progress import Progress


def outline_of(text, counter):
    parts = pickle.loads(pickle.dumps(find_parts(read_layout(text, Progress()), Progress())))
    return outline(text, parts, counter, Progress())


def titles(sections):
    return [(each.title, titles(each.sections)) if each.sections else each.title for each in sections]


def assert_adds_up(sections, start, end, tokens):
    assert (sections[0].start, sections[-1].end, sum(each.tokens for each in sections)) == (start, end, tokens)
    assert all(earlier.end == later.start for earlier, later in pairwise(sections))
    for each in sections:
        assert each.tokens >= 0
        assert each.start < each.end
        if each.sections:
            assert_adds_up(each.sections, each.start, each.end, each.tokens)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hi.\n# A #\nx\n## B\ny\n# C\n", ["Hi.", ("A", ["# A #", "B"]), "C"]),
        ("A\r\n===\r\nx\r\n\r\nB\r\n===\r\n", ["A", "B"]),
        ("=====\nRULES\n=====\nx\n", ["RULES"]),
        ("# A\n```sh\n# no heading\n<a>\n</a>\n```\n", [("A", ["# A", "```sh"])]),
        ('<a id="1">\n# B\nx\n</a>\n<c>y</c>', [('<a id="1">', ['<a id="1">', "B", "</a>"]), "<c>"]),
        ("<规则>\n好\n</规则>\n完", ["<规则>", "完"]),
        ("Use <a> tags, <b>boldly</b>.\n\n<i>Then</i> stop.", ["Use <a> tags, <b>boldly</b>.", "<i>Then</i> stop."]),
        ('{"a": {"b": 1, "\\u4f60": []}, "c": [1, {"d": 2}]}\n', [("a", ["b", "你"]), ("c", ["[0]", ("[1]", ["d"])])]),
        ('x\n```json\n{"a": 1, "b": 2}\n```', ["x", ("```json", ["a", "b"])]),
        ("---\na: 1\n---\n# B", ["Front matter", "B"]),
        ("# A\nText.\n\n# B\nname: x\nage: 3\n", ["A", "B"]),
        (PROMPTS["yaml"], ["model:   small", "system: |", "tools:"]),
        (PROMPTS["python"], ['"""Loans.', "Fines  grow by the day.", "==========", "import json", "# Fines"]),
        ("", []),
    ],
)
def test_the_parts_of_a_text(load, text, expected):
    assert titles(outline_of(text, load("gpt2")).sections) == expected


@pytest.mark.parametrize("model", ["gpt-4o", "bert-base-uncased"])
@pytest.mark.parametrize("name", PROMPTS)
def test_the_parts_add_up_with_tokens_and_without(load, model, name):
    text, tokenizer = PROMPTS[name], load(model)
    exact, estimated = outline_of(text, tokenizer), outline_of(text, OnlyCounts(tokenizer))
    for result in (exact, estimated):
        assert result.total == tokenizer.count(text)
        assert_adds_up(result.sections, 0, len(text), result.total)
    assert [each.tokens for each in estimated.sections] == pytest.approx(
        [each.tokens for each in exact.sections], rel=0.1, abs=3
    )


@given(any_prompt.filter(bool))
def test_the_parts_of_any_text_add_up(load, text):
    assert_adds_up(outline_of(text, load("gpt2")).sections, 0, len(text), load("gpt2").count(text))


@pytest.mark.parametrize(
    "text",
    ["# A\n" * 2500, json.dumps(["a"] * 2500), "<a>\n" * 2000 + "x" + "</a>\n" * 2000, '{"a":' * 5000, "> " * 5000],
    ids=["headings", "items", "tags", "objects", "quotations"],
)
def test_a_huge_tree_is_kept_small(load, text):
    result, depth = outline_of(text, load("gpt2")), 0
    assert_adds_up(sections := result.sections, 0, len(text), result.total)
    while sections:
        assert len(sections) <= MOST_SIBLINGS
        sections, depth = max(sections, key=lambda each: each.tokens).sections, depth + 1
    assert depth <= DEEPEST
