import pytest

from tokviz import TokvizError
from tokviz.analysis.replay.excerpt import replay_tokens
from tokviz.core.progress import Progress


def test_a_long_word_is_replayed_whole_from_one_of_its_tokens(load):
    result = load("gpt2").tokenize("a b " * 9 + "xq" * 3_000 + " c d" * 9)
    (word,) = replay_tokens(result, range(3_000, 3_001), Progress()).words
    assert result.text[word.start : word.end] == " " + "xq" * 3_000


@pytest.mark.parametrize("character", [" ", "a", "\n", "你"])
def test_a_word_of_a_million_characters_is_refused_without_replaying_it(load, monkeypatch, character):
    result = load("cl100k_base").tokenize(character * 1_000_000)
    monkeypatch.delattr("tokviz.core.tokenizer.Tokenizer.replay")
    with pytest.raises(TokvizError, match="too long to replay"):
        replay_tokens(result, range(1), Progress())
