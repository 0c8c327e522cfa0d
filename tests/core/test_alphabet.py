import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokviz.core.alphabet import BYTE_ALPHABET, Spelling, byte_of_piece, byte_piece, from_stored, to_stored


def test_known_stored_forms():
    assert to_stored("你好".encode()) == "ä½łå¥½"
    assert to_stored(b"\0 \n!\xad") == "ĀĠĊ!Ń"
    assert len(set(BYTE_ALPHABET)) == 256


@given(st.binary())
def test_stored_forms_give_the_bytes_back(data):
    assert from_stored(to_stored(data)) == data


@pytest.mark.parametrize("stored", ["你", " ", "a\n", "\ud800"])
def test_characters_outside_the_alphabet_are_no_bytes(stored):
    assert from_stored(stored) is None


def test_byte_pieces():
    assert byte_piece(0xE4) == "<0xE4>"
    assert [byte_of_piece(byte_piece(byte)) for byte in range(256)] == list(range(256))
    assert [byte_of_piece(piece) for piece in ("<0xE>", "<0xE4>a", "<0xGG>")] == [None] * 3


@pytest.mark.parametrize(
    ("spelling", "stored", "data"),
    [
        (Spelling(byte_level=True), "Ġworld", b" world"),
        (Spelling(byte_level=True), "你", "你".encode()),
        (Spelling(space_mark="▁"), "▁▁a", b"  a"),
        (Spelling(prefix="##"), "##ing", b"ing"),
        (Spelling(prefix="##"), "##", b"##"),
        (Spelling(suffix="</w>"), "the</w>", b"the"),
    ],
)
def test_spellings(spelling, stored, data):
    assert spelling.read(stored) == data
