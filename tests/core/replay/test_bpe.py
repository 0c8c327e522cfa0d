from itertools import pairwise, product

from hypothesis import given
from hypothesis import strategies as st

from tests.support import pieces_after_steps
from tokviz.core.alphabet import Spelling
from tokviz.core.replay.bpe import Fallback, MergeListBpe, RankBpe, ScoreBpe
from tokviz.core.replay.model import Method
from tokviz.core.vocabulary import Kind, Vocabulary

# Two letters make ties, overlaps and stale heap entries common.
PIECES = ["".join(letters) for length in range(1, 5) for letters in product("ab", repeat=length)]
words = st.text("ab", min_size=1, max_size=40)
longer_pieces = st.lists(st.sampled_from(PIECES[2:]), unique=True, min_size=8)


def vocabulary_of(stored, scores=None):
    return Vocabulary.from_stored(stored, [Kind.NORMAL] * len(stored), Spelling(), scores)


def naive_merge(word, rank):
    """The definition: look at every pair, merge the best and leftmost, and begin again."""
    pieces, steps = list(word), []
    while ranked := [(rank(*pair), at) for at, pair in enumerate(pairwise(pieces)) if rank(*pair) is not None]:
        best, at = min(ranked)
        steps.append((at, pieces[at].encode(), pieces[at + 1].encode(), best))
        pieces[at : at + 2] = [pieces[at] + pieces[at + 1]]
    return pieces, steps


def assert_same_as_naive(bpe, word, rank):
    pieces, steps = naive_merge(word, rank)
    merged = bpe.merge(list(word))
    assert merged.steps == steps
    assert [bpe.vocabulary.stored[token_id] for token_id in merged.ids] == pieces
    assert pieces_after_steps(merged) == [piece.encode() for piece in pieces]
    for done, step in enumerate(merged.steps):
        assert bpe.queue(bpe.symbols_after(merged, done))[0] == (step.rank, step.position)
    assert bpe.queue(bpe.symbols_after(merged, len(steps))) == []


@given(words, st.permutations([(p[:at], p[at:]) for p in PIECES for at in range(1, len(p))]), st.integers(0, 60))
def test_a_merge_list_ranks_pairs(word, pairs, count):
    pairs = pairs[:count]
    bpe = MergeListBpe(vocabulary_of(PIECES), lambda: pairs, Fallback())
    assert_same_as_naive(bpe, word, lambda *pair: pairs.index(pair) if pair in pairs else None)


@given(words, longer_pieces)
def test_a_rank_table_ranks_results(word, pieces):
    stored = ["a", "b", *pieces]
    bpe = RankBpe(vocabulary_of(stored))
    assert_same_as_naive(bpe, word, lambda a, b: stored.index(a + b) if a + b in stored else None)


@given(words, st.dictionaries(st.sampled_from(PIECES[2:]), st.integers(-4, 0), min_size=8))
def test_the_highest_score_merges_first_and_equal_scores_tie(word, scores):
    scores = {"a": -9, "b": -9} | scores
    bpe = ScoreBpe(vocabulary_of(list(scores), list(scores.values())), Fallback())

    def rank(left, right):
        score = scores.get(left + right)
        return None if score is None else sum(other > score for other in scores.values())

    assert_same_as_naive(bpe, word, rank)


def test_a_word_taken_whole_says_what_merging_would_give():
    word = RankBpe(vocabulary_of(["a", "b", "c", "ab", "cabc"])).explain("cabc")
    assert (word.method, word.ids, word.steps) == (Method.WHOLE, [4], [])
    assert word.alternative.ids == [2, 3, 2]


def test_an_entrys_parents_are_its_last_step():
    last = RankBpe(vocabulary_of(["a", "b", "c", "bc", "ab", "abc"])).explain_entry(5).steps[-1]
    assert (last.left, last.right) == (b"a", b"bc")


def test_fallback():
    id_of = {"a": 1, "<0xC3>": 2, "<0xA9>": 3}
    assert Fallback().spell("aé你你a", id_of) == [1, 1]
    assert Fallback(unknown_id=0).spell("aé你你a", id_of) == [1, 0, 0, 0, 1]
    assert Fallback(unknown_id=0, fuse_unknown=True).spell("aé你你a", id_of) == [1, 0, 1]
    assert Fallback(byte_fallback=True, unknown_id=0).spell("aé你你a", id_of) == [1, 2, 3, 0, 0, 1]
