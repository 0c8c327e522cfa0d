import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokviz.core.alphabet import BYTE_ALPHABET, Spelling
from tokviz.core.errors import UnknownIdError
from tokviz.core.vocabulary import Kind, Vocabulary


@pytest.fixture
def vocabulary():
    entries = [
        ("a", Kind.NORMAL),
        ("", Kind.UNASSIGNED),
        ("ä½", Kind.NORMAL),
        ("łå¥½", Kind.NORMAL),
        ("đem", Kind.ADDED),
        ("a", Kind.SPECIAL),
    ]
    stored, kinds = zip(*entries, strict=True)
    return Vocabulary.from_stored(list(stored), kinds, Spelling(byte_level=True))


def test_gaps_are_no_entries(vocabulary):
    assert (len(vocabulary), vocabulary.id_limit) == (5, 6)
    assert [entry.id for entry in vocabulary] == [0, 2, 3, 4, 5]
    assert [key in vocabulary for key in (0, np.int64(2), 1, -1, 6, "a")] == [True] * 2 + [False] * 4


@pytest.mark.parametrize(("token_id", "reason"), [(1, "unassigned"), (6, "0 to 5"), (-1, "0 to 5"), (10**30, "0 to 5")])
def test_a_missing_id_is_named(vocabulary, token_id, reason):
    with pytest.raises(UnknownIdError, match=f"ID {token_id} does not exist.*{reason}"):
        vocabulary[token_id]


def test_entries(vocabulary):
    assert [(entry.text, entry.kind) for entry in vocabulary] == [
        ("a", Kind.BYTE),
        ("\\xe4\\xbd", Kind.NORMAL),
        ("\\xa0好", Kind.NORMAL),
        ("đem", Kind.ADDED),
        ("a", Kind.SPECIAL),
    ]
    assert vocabulary.join(np.array([2, 3, 0], np.int32)).tobytes() == "你好a".encode()
    assert vocabulary.id_of["a"] == 0


def test_the_tables_behind_spans(vocabulary):
    assert vocabulary.characters_begun.tolist() == [1, 0, 1, 1, 3, 1]
    assert np.flatnonzero(vocabulary.begins_midway).tolist() == [3]
    assert np.flatnonzero(vocabulary.is_fragment).tolist() == [2, 3]


def test_sentencepiece_spelling():
    kinds = [Kind.BYTE, Kind.NORMAL, Kind.SPECIAL]
    vocabulary = Vocabulary.from_stored(["<0xE4>", "▁a", "<a▁b>"], kinds, Spelling(space_mark="▁"), [0, -2, 0])
    assert vocabulary.pieces == [b"\xe4", b" a", "<a▁b>".encode()]
    assert vocabulary[1].score == -2


@given(st.lists(st.one_of(st.text(BYTE_ALPHABET, max_size=4), st.text(max_size=3)), max_size=8), st.booleans())
def test_entries_are_read_together_as_they_are_alone(stored, byte_level):
    spelling = Spelling(byte_level, "▁")
    vocabulary = Vocabulary.from_stored(stored, [Kind.NORMAL] * len(stored), spelling)
    assert vocabulary.pieces == list(map(spelling.read, stored))
    assert vocabulary.stored == [entry.stored for entry in vocabulary] == stored
