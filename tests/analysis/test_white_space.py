import pytest
from hypothesis import given

from tests.support import hard_text
from tokviz.analysis import white_space
from tokviz.analysis.white_space import lost_white_space

BERT, T5 = "google-bert/bert-base-uncased", "google-t5/t5-small"


@pytest.mark.parametrize(
    ("source", "text", "places"),
    [
        (BERT, "one two", []),
        (BERT, "a  b\nc", [2, 4]),
        (BERT, " a\tb ", [0, 2, 4]),
        (BERT, " \n", [0, 1]),
        (T5, "one two", []),
        (T5, "one\ntwo", [3]),
    ],
)
def test_the_places_that_no_token_holds(load, source, text, places):
    assert lost_white_space(load(source).tokenize(text)).tolist() == places


def test_a_collapsed_run_loses_all_but_one_space(load):
    result = load(T5).tokenize("one    two")
    assert len(lost_white_space(result)) + len(result.erased) + len(result.dropped) == 3


@given(hard_text)
def test_the_length_of_the_slices_changes_nothing(load, text):
    for result in (load(source).tokenize(text) for source in (BERT, T5)):
        whole = lost_white_space(result).tolist()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(white_space, "_SLICE", 3)
            assert lost_white_space(result).tolist() == whole


@given(hard_text)
def test_only_white_space_is_named_and_never_where_the_text_is_kept(load, text):
    assert len(lost_white_space(load("deepseek-v4").tokenize(text))) == 0
    for source in (BERT, T5):
        assert all(text[place].isspace() for place in lost_white_space(load(source).tokenize(text)))
