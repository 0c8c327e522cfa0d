import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.support import hard_text
from tokviz.core.offsets import (
    OffsetMap,
    code_points,
    count_before,
    gather,
    positions,
    running_sum,
    starts_character,
)
from tokviz.core.utf8 import encode_text


def ints(values):
    return np.array(values, np.int32)


def test_each_lone_surrogate_becomes_one_replacement_character():
    assert encode_text("a\ud800b\udfff") == ("a\ufffdb\ufffd", "a\ufffdb\ufffd".encode(), 2)
    assert encode_text("a\ufffd😀") == ("a\ufffd😀", "a\ufffd😀".encode(), 0)


def test_surrogates_have_a_code_point():
    assert code_points("a\ud800😀").tolist() == [0x61, 0xD800, 0x1F600]


def test_running_sum_gives_the_bounds_of_runs():
    assert running_sum(ints([2, 0, 3])).tolist() == [0, 2, 2, 5]
    assert running_sum(ints([])).tolist() == [0]


def test_count_before():
    ordered = ints([1, 3, 3, 7])
    assert [count_before(ordered, value) for value in (0, 3, 4, 8)] == [0, 1, 3, 4]
    assert count_before(ordered, 3, inclusive=True) == 3


@given(st.lists(st.tuples(st.integers(0, 10), st.integers(0, 6))))
def test_gather_joins_slices(runs):
    data = bytes(range(16))
    starts, lengths = ints([run[0] for run in runs]), ints([run[1] for run in runs])
    expected = b"".join(data[start : start + length] for start, length in runs)
    assert gather(np.frombuffer(data, np.uint8), starts, lengths).tobytes() == expected


@given(hard_text)
def test_characters_start_where_python_says(text):
    found = positions(starts_character(np.frombuffer(text.encode(), np.uint8)))
    assert found.tolist() == [len(text[:index].encode()) for index in range(len(text))]


@given(hard_text, st.sampled_from([lambda text: len(text.encode("utf-16-le")) // 2, lambda text: len(text.encode())]))
def test_offset_map_agrees_with_encoding_each_prefix(text, length):
    owners = [index for index, character in enumerate(text) for _unit in range(length(character))]
    offsets = OffsetMap(ints([i for i, character in enumerate(text) for _extra in range(length(character) - 1)]))
    units = [length(text[:point]) for point in range(len(text) + 1)]
    assert [offsets.to_units(point) for point in range(len(text) + 1)] == units
    assert offsets.all_to_units(ints(range(len(text) + 1))).tolist() == units
    assert [offsets.to_point(unit) for unit in range(len(owners) + 1)] == [*owners, len(text)]


def test_work_in_slices_gives_what_the_whole_would(monkeypatch):
    monkeypatch.setattr("tokviz.core.offsets._SLICE", 3)
    rng = np.random.default_rng(0)
    buffer = rng.integers(0, 256, 50, np.uint8)
    for size in range(11):
        starts, lengths = rng.integers(0, 45, size, np.int32), rng.integers(0, 5, size, np.int32)
        runs = [buffer[start : start + length].tobytes() for start, length in zip(starts, lengths, strict=True)]
        assert gather(buffer, starts, lengths).tobytes() == b"".join(runs)
        assert positions(lengths > 1).tolist() == np.flatnonzero(lengths > 1).tolist()
    assert encode_text("a你😀b\ud800c你d")[1:] == ("a你😀b\ufffdc你d".encode(), 1)
