from collections import Counter

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from tokviz.core.scripts import SCRIPTS, count_by_script, script_class, script_name, script_of


@pytest.mark.parametrize(
    ("characters", "script"),
    [
        ("aÉ", "Latin"),
        ("你々𠮷", "Han"),
        ("অৰী", "Bengali"),
        ("ع", "Arabic"),
        ("ᱚ", "Ol_Chiki"),
        ("1 。😀", "Common"),
        ("\u0301", "Inherited"),
        ("\ue000\ud800\U0010ffff", "Unknown"),
    ],
)
def test_the_script_of_a_character(characters, script):
    assert {script_of(character) for character in characters} == {script}
    assert count_by_script(characters) == {script: len(characters)}


def test_counts_come_commonest_first():
    assert list(count_by_script("a 你好吗 ").items()) == [("Han", 3), ("Common", 2), ("Latin", 1)]
    assert count_by_script("") == {}


@given(st.text(st.characters(exclude_categories=())))
def test_counting_agrees_with_one_character_at_a_time(text):
    assert count_by_script(text) == Counter(map(script_of, text))


def test_a_class_matches_its_scripts_only():
    assert regex.findall(script_class(["Han", "Greek"]), "a你。α") == ["你", "α"]
    assert regex.findall(script_class([]), "a你\n") == []


def test_every_script_has_a_name_of_its_own():
    assert len({script_name(script) for script in SCRIPTS}) == len(SCRIPTS) < 256
    assert (script_name("Han"), script_name("Ol_Chiki")) == ("Chinese (Han)", "Ol Chiki")
