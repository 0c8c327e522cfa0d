import re

import pytest

from tokviz.analysis.replay.narration import narrate, narrate_in_full, quoted
from tokviz.analysis.replay.timeline import Timeline


def story(tokenizer, text):
    timeline = Timeline(tokenizer.model, tokenizer.replay(text))
    return [narrate_in_full(timeline, frame) for frame in range(timeline.last_frame + 1)]


@pytest.mark.engine
@pytest.mark.parametrize(
    ("name", "model", "step"),
    [
        ("google-bert/bert-base-uncased", "WordPiece", "is the longest entry that fits. Not in the vocabulary: tokviz"),
        ("google-t5/t5-small", "Unigram", "is on the best path, with a score of -"),
    ],
)
def test_a_model_with_no_merges_says_so_first_and_last(load, name, model, step):
    first, second, *_middle, last = story(load(name), "tokviz")
    assert f"{model} has no merges" in first
    assert f"{model} has no merges" in last
    assert step in second


def test_the_last_merge_says_why_it_stops(load):
    assert "no two neighbours join into an entry" in story(load("cl100k_base"), "tokviz")[-1]
    assert "no pair of neighbours is in the merge list" in story(load("deepseek-v4"), "tokviz")[-1]


@pytest.mark.parametrize("text", ["strawberry", "banana 你好", "অসমীয়া"])
def test_the_sentence_is_about_the_marked_merge_and_no_other(load, text):
    tokenizer = load("deepseek-v4")
    words = tokenizer.replay(text)
    timeline = Timeline(tokenizer.model, words)
    for frame, step in enumerate(step for word in words for step in word.steps):
        sentence = narrate(timeline, frame)
        assert sentence.startswith(f"{quoted(step.left)} + {quoted(step.right)} merges next")
        assert re.findall(r"rank (\d+)", sentence) == [str(step.rank)]
        assert ("tie" in sentence) == ([pair.rank for pair in timeline.queue(frame)].count(step.rank) > 1)


def test_a_word_taken_whole_says_what_merging_would_give(load, shared):
    (only,) = story(load(str(shared / "vocabularies" / "llama3" / "tokenizer.model")), " Việt")
    assert "taken whole. Merging would have given" in only
    assert only.endswith("ID: 101798")
