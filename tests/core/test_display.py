import unicodedata

import pytest
from hypothesis import given

from tests.support import hard_text
from tokviz.core.display import (
    hex_bytes,
    is_whole_text,
    isolated,
    left_to_right,
    readable,
    shorten,
    terminal_safe,
    visible,
)


def test_fragments_show_as_bytes_and_a_real_replacement_character_as_itself():
    assert readable("你好".encode()[:4]) == "你\\xe5"
    assert readable("\ufffd".encode()) == "\ufffd"
    assert is_whole_text("你".encode())
    assert not is_whole_text(b"\xe4\xbd")
    assert hex_bytes("你".encode()) == "E4 BD A0"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (" a\t\r\n", "·a→␍↵"),
        ("\xa0\u3000\u200b\ufeff\0", "\\u00a0\\u3000\\u200b\\ufeff\\u0000"),
        ("\U000e0041", "\\U000e0041"),
        ("\u200d", "\\u200d"),
        ("\ufe0f", "\\ufe0f"),
        ("👨\u200d", "👨\\u200d"),
        ("👨\u200d👩\u200d👧", "👨\u200d👩\u200d👧"),
        ("❤\ufe0f", "❤\ufe0f"),
        ("#\ufe0f\u20e3", "#\ufe0f\u20e3"),
        ("অসমীয়া", "অসমীয়া"),
    ],
)
def test_visible(text, shown):
    assert visible(text) == shown


def test_terminal_safe_escapes_what_steers_and_keeps_the_rest():
    assert terminal_safe("\x1b[2J a\n\u202e你\ud800") == "\\u001b[2J a\\n\\u202e你\\ud800"


@given(hard_text)
def test_both_forms_are_one_line_without_controls(text):
    for shown in (visible(text), terminal_safe(text)):
        assert not {"Cc", "Zl", "Zp"} & set(map(unicodedata.category, shown))
        assert "\u202e" not in shown


def test_shorten():
    assert [shorten("abcd", limit) for limit in (3, 4)] == ["ab…", "abcd"]


def test_only_right_to_left_text_is_isolated():
    assert (isolated("你好"), isolated("1 من")) == ("你好", "\u20681 من\u2069")


def test_a_sentence_runs_left_to_right_on_each_line():
    assert left_to_right("é + 你") == "é + 你"
    assert left_to_right("م + ر\nשלום עולם 3") == "\u200e\u2068م\u2069 + \u2068ر\u2069\n\u200e\u2068שלום עולם\u2069 3"
    assert left_to_right(f"{isolated('م 1')}!") == "\u200e\u2068م 1\u2069!"
