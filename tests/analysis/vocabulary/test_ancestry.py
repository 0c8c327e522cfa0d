from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokviz.analysis.vocabulary.ancestry import ancestry, descendants, parents
from tokviz.analysis.vocabulary.conversion import Notation, outside_alphabet, read_stored, write_stored
from tokviz.core.alphabet import Spelling
from tokviz.core.progress import Progress
from tokviz.core.replay.bpe import Fallback, MergeListBpe, ScoreBpe
from tokviz.core.replay.lookup import WordPiece
from tokviz.core.vocabulary import Kind, Vocabulary


def vocabulary_of(stored, scores=None, **spelling):
    return Vocabulary.from_stored(stored.split(), [Kind.NORMAL] * len(stored.split()), Spelling(**spelling), scores)


def built_from(model, stored):
    ids = descendants(model, model.vocabulary.id_of[stored], Progress())
    return [model.vocabulary.stored[token_id] for token_id in ids]


def test_the_tree_of_ni_hao(load):
    model = load("deepseek-v4").model
    assert [node.rank for node in ancestry(model, 30594).timeline.nodes[6:]] == [98, 257, 545, 594, 30335]
    assert parents(model.merges, 30594) == ["ä½ł", "å¥½"]
    pairs = model.read_pairs()
    assert built_from(model, "ä½ł") == [left + right for left, right in pairs if "ä½ł" in (left, right)]


def test_a_rank_files_parents_are_those_of_the_merge_list_it_came_from(load):
    model = load("r50k_base").model
    assert parents(model, model.vocabulary.id_of["Ġthe"]) == ["Ġt", "he"]
    children = defaultdict(list)
    for token_id in range(256, 3000):
        for parent in set(parents(model, token_id)):
            children[parent].append(token_id)
    for stored in ("Ġth", "ing", "ll", "Ġcon"):
        ids = descendants(model, model.vocabulary.id_of[stored], Progress())
        assert ids[ids < 3000].tolist() == children[stored] != []


def test_a_listed_merge_that_never_happens_makes_no_parent():
    pairs = [("a", "b"), ("b", "c"), ("a", "bc")]
    model = MergeListBpe(vocabulary_of("a b c ab bc abc"), lambda: pairs, Fallback())
    assert (parents(model, 5), built_from(model, "a")) == ([], ["ab"])
    assert "no text is ever merged" in ancestry(model, 5).note


def test_marked_word_parts():
    pairs = [("##b", "##c</w>"), ("a", "##bc</w>")]
    vocabulary = vocabulary_of("a ##b ##c</w> ##bc</w> abc</w> b", prefix="##", suffix="</w>")
    model = MergeListBpe(vocabulary, lambda: pairs, Fallback())
    assert [built_from(model, part) for part in ("a", "##b", "##bc</w>", "b")] == [
        ["abc</w>"],
        ["##bc</w>"],
        ["abc</w>"],
        [],
    ]


def test_scores_decide_the_parents():
    model = ScoreBpe(vocabulary_of("▁ a b ▁a ab ▁ab", [0, 0, 0, -2, -1, -3], space_mark="▁"), Fallback())
    assert (parents(model, 5), built_from(model, "▁"), built_from(model, "▁a")) == (["▁", "ab"], ["▁a", "▁ab"], [])
    assert ancestry(model, 1).timeline is None


def test_without_merges_there_are_only_longer_entries():
    model = WordPiece(vocabulary_of("in ##ing king go", prefix="##"), None, None)
    assert ancestry(model, 2).timeline is None
    assert built_from(model, "in") == ["##ing", "king"]


@pytest.mark.parametrize(
    ("stored", "notation", "text"),
    [
        ("ä½łå¥½ĠworldĊ", Notation.BYTE_LEVEL, "你好 world\n"),
        ("ä½ ł\nå¥½", Notation.BYTE_LEVEL, "你好"),
        ("<｜User｜>Ġ", Notation.BYTE_LEVEL, "<｜User｜> "),
        ("▁ 白 <0xE4> <0xBE><0x9D>", Notation.SENTENCEPIECE, " 白依"),
        ("##un play ##ing ##", Notation.WORDPIECE, "un playing ##"),
    ],
)
def test_reading_stored_strings(stored, notation, text):
    assert read_stored(stored, notation).decode() == text


def test_characters_outside_the_alphabet_are_named():
    assert outside_alphabet("ä½ł 你好你") == "你好"


@given(st.binary(), st.sampled_from([Notation.BYTE_LEVEL, Notation.SENTENCEPIECE]))
def test_any_bytes_come_back(data, notation):
    assert read_stored(write_stored(data, notation), notation) == data
