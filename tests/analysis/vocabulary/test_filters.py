import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from tokviz import TokvizError
from tokviz.analysis.vocabulary import search
from tokviz.analysis.vocabulary.filters import CHINESE, LENGTHS, EntryIndex, Filters
from tokviz.analysis.vocabulary.search import By
from tokviz.core.alphabet import Spelling, to_stored
from tokviz.core.display import is_whole_text
from tokviz.core.errors import Cancelled
from tokviz.core.offsets import NO_INTS
from tokviz.core.progress import Progress
from tokviz.core.scripts import COMMON, NEUTRAL, script_of
from tokviz.core.vocabulary import Kind, Vocabulary


@pytest.fixture(scope="module")
def deepseek(load):
    return EntryIndex(load("deepseek-v4").vocabulary)


def index_of(*pieces):
    """None is a gap."""
    kinds = [Kind.UNASSIGNED if piece is None else Kind.NORMAL for piece in pieces]
    data = [piece or b"" for piece in pieces]
    return EntryIndex(Vocabulary([to_stored(piece) for piece in data], data, kinds, Spelling(byte_level=True)))


def found(index, *arguments, **filters):
    return index.select(Filters(*arguments, **filters)).ids.tolist()


def test_deepseeks_chinese_and_partial_entries(deepseek):
    chinese = [e.id for e in deepseek.vocabulary if is_whole_text(e.bytes) and regex.search("[一-鿿]", e.text)]
    assert len(chinese) == 35_334
    assert found(deepseek, script=CHINESE) == found(deepseek, r"[\u4e00-\u9fff]", By.REGEX, whole=True) == chinese
    assert len(found(deepseek, whole=False)) == 1_470


@pytest.mark.parametrize(
    ("query", "by"),
    [
        ("你好", By.TEXT),
        ("ä½łå¥½", By.STORED),
        (" #30594 ", By.ID),
        ("e4bda0e5a5bd", By.BYTES),
        ("<0xE4><0xBD>, 0xA0 E5A5BD", By.BYTES),
        ("E4 BD A0 E5 A5 BD", By.ANY),
        (r"\xe4\xbd\xa0\xe5\xa5\xbd", By.ANY),
        ("^你好$", By.REGEX),
    ],
)
def test_each_way_to_search(deepseek, query, by):
    assert found(deepseek, query, by)[0] == 30594


def test_a_way_excludes_the_others():
    index = index_of(b"1", b"face", b"\xfa\xce", b" a", "Ġ".encode())
    assert [found(index, "1", by) for by in (By.ANY, By.TEXT, By.ID)] == [[1, 0], [0], [1]]
    assert [found(index, "face", by) for by in (By.ANY, By.BYTES)] == [[1], [2]]
    assert [found(index, "Ġ", by) for by in (By.ANY, By.TEXT, By.STORED)] == [[4, 3], [4], [3]]
    assert found(index, r"\w", By.REGEX) == [0, 1, 3, 4]


@pytest.mark.parametrize("query", ["1-3", "3 – 1", "1..3", "1-9999999999"])
def test_a_range_holds_both_ends_and_the_gaps(query):
    selection = index_of(b"a", b"b", None, b"c").select(Filters(query))
    assert (selection.ids.tolist(), selection.unassigned) == ([1, 2, 3], 1)


def test_word_parts_are_found_by_their_marks():
    stored = ["##ing", "ing", "king"]
    index = EntryIndex(Vocabulary.from_stored(stored, [Kind.NORMAL] * 3, Spelling(prefix="##")))
    assert (found(index, "##ing"), found(index, "ing")) == ([0], [1, 0, 2])


@pytest.mark.parametrize(
    ("query", "by", "message"),
    [
        ("E4 B", By.BYTES, "two hex digits"),
        ("你", By.BYTES, "two hex digits"),
        ("abc", By.ID, "range of IDs"),
        ("(", By.REGEX, "no regular expression"),
        ("(?V0)(?V1)", By.REGEX, "no regular expression"),
        ("(" * 900, By.REGEX, "no regular expression"),
        ("(a{9999}){9999}", By.REGEX, "repeats too often"),
        (r"(a|aa|.)+\1\d", By.REGEX, "too long"),
    ],
    ids=lambda value: value[:16],
)
def test_a_faulty_query_says_why(query, by, message):
    with pytest.raises(TokvizError, match=message):
        found(index_of(b"a" * 80), query, by)


def test_a_regular_expression_stops_at_the_limit_or_when_cancelled(deepseek, monkeypatch):
    progress = Progress(lambda *_report: progress.cancel())
    with pytest.raises(Cancelled):
        deepseek.select(Filters("a", By.REGEX), progress=progress)
    monkeypatch.setattr(search, "TIME_LIMIT", 0.001)
    with pytest.raises(TokvizError, match="too long"):
        found(deepseek, "a", By.REGEX)


PARTS = st.sampled_from([*(each.encode() for each in "a1\n你々অ😀"), b"\xe4", b"\xbd", b"\xa0", b"\xff"])
PIECES = st.lists(PARTS, max_size=4).map(b"".join)


@given(
    st.lists(st.none() | PIECES, max_size=30),
    st.sampled_from(["", "a", "你"]),
    st.sampled_from([None, "Han", CHINESE, COMMON, "Bengali", "Thai"]),
    st.none() | st.sampled_from(LENGTHS[:8]),
    st.none() | st.booleans(),
)
def test_filters_and_charts_agree_with_a_plain_loop(pieces, query, script, lengths, whole):
    def groups(piece):
        text = piece.decode(errors="replace")
        scripts = set(map(script_of, text)) - NEUTRAL
        if not is_whole_text(piece):
            return scripts
        return (scripts or {COMMON}) | ({CHINESE} if "你" in text else set())

    def passing(script, lengths):
        return [
            token_id
            for token_id, piece in enumerate(pieces)
            if piece is not None
            and query.encode() in piece
            and script in {None, *groups(piece)}
            and (lengths is None or len(piece) in lengths)
            and whole in (None, is_whole_text(piece))
        ]

    selection = index_of(*pieces).select(Filters(query, By.TEXT, script, None, lengths, whole))
    assert sorted(each for each in selection.ids.tolist() if pieces[each] is not None) == passing(script, lengths)
    names = ("Latin", "Han", "Bengali", CHINESE, COMMON)
    assert selection.by_script == {name: count for name in names if (count := len(passing(name, lengths)))}
    assert selection.by_length == {span: count for span in LENGTHS if (count := len(passing(script, span)))}


def test_revealing_drops_only_what_hides(deepseek):
    def revealing(token_id, filters):
        return deepseek.revealing(token_id, filters, NO_INTS, Progress())

    assert revealing(30594, Filters("好", script="Latin", whole=True, in_text=True)) == Filters("好", whole=True)
    assert revealing(30594, Filters("(", By.REGEX)) == Filters(by=By.REGEX)
    assert found(deepseek, **vars(revealing(10**7, Filters()))) == []
