import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokviz.core.added_tokens import AddedToken, TokenCutter
from tokviz.core.pipeline import Piece
from tokviz.formats.hf.stages import Probe


def test_tokens_are_cut_leftmost_then_longest():
    cutter = TokenCutter(AddedToken(number, text) for number, text in enumerate(["<a", "<a>", "a>b", ""], 1))
    assert cutter.cut("x<a>b<a", True) == [Piece("x"), Piece("<a>", 2), Piece("b"), Piece("<a", 1)]
    assert TokenCutter([]).cut("x", True) == [Piece("x")]


def test_a_normalized_token_is_found_in_the_normalized_text():
    cutter = TokenCutter([AddedToken(1, "Ab", normalized=True), AddedToken(2, "Cd")], str.lower)
    assert cutter.cut("ABCdcd", True) == [Piece("ab", 1), Piece("Cd", 2), Piece("cd")]


@pytest.mark.engine
@given(
    flags=st.lists(st.tuples(*[st.booleans()] * 5), min_size=3, max_size=3),
    parts=st.lists(st.sampled_from(["<a>", "ab", "b", " ", "\u3000", "\n", "_", "é", "-", "\x1c"]), max_size=8),
    parse_special=st.booleans(),
)
def test_flags_mean_what_they_mean_to_tokenizers(flags, parts, parse_special):
    tokens = [AddedToken(number, text, *flags[number]) for number, text in enumerate(["<a>", "ab", "b-"])]
    library = Probe([token._asdict() for token in tokens], {token.content: token.id for token in tokens}, [], [])
    text = "".join(parts)
    assert TokenCutter(tokens).cut(text, parse_special) == library.run(text, parse_special)
