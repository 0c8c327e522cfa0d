import pytest

from tokviz.analysis.replay.narration import narrate
from tokviz.analysis.replay.timeline import Timeline


def story(tokenizer, text):
    timeline = Timeline(tokenizer.model, tokenizer.replay(text))
    return [narrate(timeline, frame) for frame in range(timeline.last_frame + 1)]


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


def test_a_word_taken_whole_says_what_merging_would_give(load, shared):
    (only,) = story(load(str(shared / "vocabularies" / "llama3" / "tokenizer.model")), " Việt")
    assert "taken whole. Merging would have given" in only
    assert only.endswith("ID: 101798")
