import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokviz.core.errors import TokvizError
from tokviz.ui.editing import stand_ins
from tokviz.ui.editing.text_runs import Edit, Snapshot
from tokviz.ui.editing.versions import Version

PIECES = ["a", "b ", "\n", "\r\n", "\r", "🦙", "␍", "\0", stand_ins.SOFT, "long " * 900, "many\n" * 4_000]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@given(texts, texts, texts, texts)
def test_a_rewrite_leaves_the_document_that_opening_the_new_text_would(head, old, new, tail):
    snapshot, wanted = Snapshot.of_text(head + old + tail), head + new + tail
    rewrite = Version(snapshot).rewrite(wanted, len(head + new))
    after = snapshot.replacing(*rewrite.step)
    assert after.raw() == Snapshot.of_text(wanted).raw()
    assert after.part(0, rewrite.cursor).text() == head + new


def test_a_rewrite_touches_only_the_lines_that_differ():
    rewrite = Version(Snapshot.of_text("one\ntwo\nthree\n")).rewrite("one\ntoo\nthree\n")
    assert (rewrite.step.start, rewrite.step.end, rewrite.step.text.text(), rewrite.cursor) == (4, 8, "too\n", 5)


def test_a_rewrite_past_the_windows_limit_is_refused(monkeypatch):
    monkeypatch.setattr("tokviz.ui.editing.versions.WINDOW_LIMIT", 3)
    with pytest.raises(TokvizError, match="holds up to"):
        Version(Snapshot.of_text("a")).rewrite("aaaa")


@given(texts, st.integers(0, 9_000))
def test_lines_are_those_of_the_text_and_not_of_the_document(text, line):
    snapshot, lines = Snapshot.of_text(text).bare(), text.split("\n")
    before = lines[: min(max(line, 1), len(lines)) - 1]
    assert snapshot.part(0, snapshot.line_start(line)).text() == "".join(f"{each}\n" for each in before)
    assert snapshot.line_at(snapshot.length) == len(lines)


def test_positions_follow_later_edits():
    version = Version(Snapshot.of_text("🦙 one two"))
    version.note(Edit(3, 3, 7))
    assert [version.position(point) for point in (1, 6)] == [2, 11]
    assert version.point(11) == 6
