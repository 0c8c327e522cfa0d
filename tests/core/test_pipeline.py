from tokviz.core.pipeline import Piece, cut_before_marks, words_stay_apart


def test_words_begin_at_runs_of_marks():
    cut = cut_before_marks([Piece("a▁▁b▁"), Piece("<a▁b>", 7)], "▁")
    assert cut == [Piece("a"), Piece("▁▁b"), Piece("▁"), Piece("<a▁b>", 7)]
    assert words_stay_apart(["▁▁", "▁▁a"], "▁")
    assert not words_stay_apart(["a▁b"], "▁")
