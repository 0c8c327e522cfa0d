import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokviz.analysis.compare.difference import difference_text


@pytest.mark.parametrize(
    ("count", "baseline", "text"),
    [
        (5, 1, "5× as many"),
        (1, 5, "80% fewer"),
        (7, 7, "the same"),
        (0, 0, "the same"),
        (11, 10, "10% more"),
        (20, 10, "2× as many"),
        (514_374, 52_567, "9.8× as many"),
        (12_345, 1, "12,345× as many"),
        (52_835, 52_567, "0.5% more"),
        (100_001, 100_000, "under 0.1% more"),
        (99_999, 100_000, "under 0.1% fewer"),
        (3, 0, "3 more"),
        (0, 3, "100% fewer"),
        (4, 1000, "99.6% fewer"),
        (1, 1_000_000, "over 99.9% fewer"),
    ],
)
def test_wording(count, baseline, text):
    assert difference_text(count, baseline) == text


@given(st.integers(1, 3000), st.integers(1, 100_000))
def test_something_is_never_nothing_or_all_fewer(count, gap):
    assert 0 < float(re.search(r"([\d.]+)% fewer", difference_text(count, count + gap))[1]) < 100
