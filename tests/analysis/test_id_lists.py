import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokviz import TokvizError
from tokviz.analysis.id_lists import STYLES, format_ids, parse_ids


@given(st.lists(st.integers(0, 2**31 - 1)), st.sampled_from(list(STYLES)))
def test_what_is_copied_can_be_pasted(ids, style):
    assert parse_ids(format_ids(np.array(ids, np.int32), style)) == ids
    assert json.loads(format_ids(ids, "json")) == ids


def test_styles():
    assert [format_ids([1, 2], style) for style in STYLES] == ["1 2", "[1, 2]", "ids = [1, 2]"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff12\r\n345\r\n",
        "12,345,",
        "12，345",
        "(12, 345)",
        '["12", "345"]',
        "[ 12 345]",
        "tensor([[ 12, 345]], device='cuda:0')",
        "x1 = np.array([12, 345], dtype=int32)",
        '{"ids": [12, 345], "tokens": [{"id": 12}]}',
        "{'input_ids': tensor([[12, 345]]), 'attention_mask': tensor([[1, 1]])}",
    ],
)
def test_lists_as_programs_print_them(text):
    assert parse_ids(text) == [12, 345]


@pytest.mark.parametrize(
    "text",
    [
        "1 two",
        "1.5",
        "1e3",
        "0x10",
        "[1, ..., 9]",
        "²",
        "9" * 5000,
        '{"a": [1]}',
        '{"ids": [1]}\n{"ids": [2]}',
    ],
    ids=lambda text: text[:12],
)
def test_nothing_is_skipped(text):
    with pytest.raises(TokvizError, match="is not a token ID"):
        parse_ids(text)
