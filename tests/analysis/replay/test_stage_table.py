from itertools import pairwise

import pytest
from hypothesis import given

from tests.support import hard_text
from tokviz.analysis.replay.stage_table import stage_table
from tokviz.core.progress import Progress

pytestmark = pytest.mark.engine
BERT, T5 = "google-bert/bert-base-uncased", "google-t5/t5-small"


def follow(tokenizer, text, tokens=None):
    result = tokenizer.tokenize(text)
    return stage_table(result, tokens or range(len(result)), Progress())


def texts(shown):
    return [[cell.text for cell in row.cells] for row in shown.rows]


def test_each_stage_of_deepseek(load):
    assert texts(follow(load("deepseek-v4"), "a你1234<think>")) == [
        ["a你1234<think>"],
        ["a你1234", "<think>"],
        ["a你", "123", "4", "<think>"],
        ["a", "你", "123", "4", "<think>"],
        ["a", "你", "123", "4", "<think>"],
        ["61", "E4 BD A0", "31", "32", "33", "34"],
        ["a", "ä", "½", "ł", "1", "2", "3", "4"],
        ["a", "ä½ł", "123", "4", "<think>"],
        [str(each) for each in load("deepseek-v4").tokenize("a你1234<think>").ids],
    ]


def test_a_normalizer_and_added_tokens_show(load):
    rows = texts(follow(load(BERT), "Héllo tokviz"))
    assert rows[2:4] == [["hello·tokviz"], ["hello", "tokviz"]]
    assert rows[4] == ["hello", "to", "##k", "##vi", "##z"]
    assert (rows[-1][0], rows[-1][-1]) == ("[CLS] 101", "[SEP] 102")


def test_a_word_from_the_middle_gets_one_space(load):
    shown = follow(load(T5), "hello world", range(1, 2))
    assert (texts(shown)[-2], shown.remark) == (["▁world"], "")


def test_a_long_selection_is_cut_and_says_so(load):
    shown = follow(load("gpt2"), "word " * 5_000)
    assert len(shown.rows[-1].cells) == 60
    assert "Only the start" in shown.remark


@pytest.mark.parametrize("name", ["deepseek-v4", "cl100k_base", BERT, T5])
@given(text=hard_text)
def test_cells_never_overlap_and_end_in_the_ids(load, name, text):
    tokenizer = load(name)
    result = tokenizer.tokenize(text, add_special=False)
    shown = stage_table(result, range(len(result)), Progress())
    if shown is None:
        assert len(result) == 0
        return
    for row in shown.rows:
        edges = [0, *(edge for cell in row.cells for edge in (cell.low, cell.high)), shown.columns]
        assert all(one <= other for one, other in pairwise(edges))
    if len(result) <= 60:
        assert (texts(shown)[-1], shown.remark) == ([str(each) for each in result.ids], "")
