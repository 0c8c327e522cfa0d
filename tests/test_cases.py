"""The references' own results. tests/cases/README.md gives their source and the rule for comparing."""

import json
from pathlib import Path

import pytest

from tests.support import assert_spans_are_ordered, trimmed_span

CASES = Path(__file__).parent / "cases"
NORMALIZING = {
    "gguf-bert-bge",
    "hub-all-minilm-l6-v2",
    "hub-bert-base-uncased",
    "hub-t5-small",
    "hub-xlm-roberta-base",
    "json-qwen3",
}
NAMES = sorted({path.stem for path in CASES.glob("*.jsonl")} - {"chat"})
RUN_BY_TOKENIZERS = ("deepseek-", "hub-", "gguf-", "json-")

pytestmark = pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.engine] if name.startswith(RUN_BY_TOKENIZERS) else []) for name in NAMES],
)


@pytest.fixture
def cases(name):
    return [json.loads(line) for line in (CASES / f"{name}.jsonl").read_bytes().splitlines()]


@pytest.fixture
def tokenizer(cases, load, request):
    (source,) = {case["tokenizer"] for case in cases}
    return load(request.getfixturevalue("shared") / source if source.startswith("vocabularies/") else source)


def tokenize(tokenizer, case):
    return tokenizer.tokenize(case["text"], case["add_special"], case["parse_special"])


def test_ids(tokenizer, cases):
    for case in cases:
        assert tokenize(tokenizer, case).ids.tolist() == case["ids"], case["text"]
        assert tokenizer.count(case["text"], case["add_special"], case["parse_special"]) == len(case["ids"])


def test_spans(name, tokenizer, cases):
    compared, wrong = 0, []
    for case in cases:
        result = tokenize(tokenizer, case)
        assert_spans_are_ordered(result)
        for token, expected in zip(result, case.get("spans") or [None] * len(result), strict=True):
            if expected is not None:
                compared += 1
                if (span := trimmed_span(case["text"], token.start, token.end)) != expected:
                    wrong.append((case["text"], token.entry.stored, span, expected))
    assert compared or not any("spans" in case for case in cases)
    assert len(wrong) <= (0.02 * compared if name in NORMALIZING else 0), wrong


def test_replay_ends_in_the_ids(tokenizer, cases):
    for case in cases:
        replayed = [i for word in tokenizer.replay(case["text"], case["parse_special"]) for i in word.ids]
        if case["add_special"]:
            replayed = tokenizer.leading_ids + replayed + tokenizer.trailing_ids
        assert replayed == case["ids"], case["text"]
