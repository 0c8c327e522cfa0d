from tokviz.core.pipeline import LiteralTokens, Piece, cut_before_marks, words_stay_apart


def test_literals_are_cut_leftmost_then_longest():
    literals = LiteralTokens({"<a": 1, "<a>": 2, "a>b": 3, "": 4})
    assert literals.cut("x<a>b<a") == [Piece("x"), Piece("<a>", 2), Piece("b"), Piece("<a", 1)]
    assert LiteralTokens({}).cut("x") == [Piece("x")]


def test_words_begin_at_runs_of_marks():
    cut = cut_before_marks([Piece("a▁▁b▁"), Piece("<a▁b>", 7)], "▁")
    assert cut == [Piece("a"), Piece("▁▁b"), Piece("▁"), Piece("<a▁b>", 7)]
    assert words_stay_apart(["▁▁", "▁▁a"], "▁")
    assert not words_stay_apart(["a▁b"], "▁")
