"""A large change reaches the editor between frames. Runs are made tiny here, so that every kind of cut occurs."""

import random

import pytest
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.ui.driver import CTRL, choose, drop_data, press, result_of, settle, write
from tokviz.system.paths import settings_dir
from tokviz.ui.editing import stand_ins, text_buffer, text_runs
from tokviz.ui.editing.text_buffer import TextBuffer
from tokviz.ui.kit import clipboard
from tokviz.ui.pages.text import line_ends
from tokviz.ui.views import token_boxes

ALPHABET = [*"ab \n\n你😀", "\r\n", *stand_ins.STAND_INS, *stand_ins.STAND_INS.values()]
OLD, NEW = "old 旧\r\n" * 40, "".join(f"line {number} 😀␍\r\n" for number in range(60))


def size_runs(monkeypatch, units):
    for module in (text_runs, text_buffer):
        monkeypatch.setattr(module, "RUN", units)
    monkeypatch.setattr(text_buffer, "_AT_ONCE", 2 * units)


@pytest.fixture(autouse=True)
def _tiny_runs(monkeypatch):
    size_runs(monkeypatch, 7)
    monkeypatch.setattr(text_buffer, "_SLICE", -1)
    monkeypatch.setattr(text_buffer, "_HEAD_START", 0)


def shown(buffer):
    return stand_ins.from_document(buffer.toRawText())


@pytest.fixture
def document(window):
    window.tab.state.set_text(OLD)
    settle()
    return window.tab.state


def begin_paste(page, text, converted=True):
    clipboard.copy(text)
    page.editor.setFocus()
    QTest.keyClick(page.editor, Qt.Key.Key_V, CTRL)
    while converted and page.editor._converting.busy:
        QApplication.processEvents()
    assert bool(page.editor.buffer.lag) == converted


@pytest.mark.parametrize("seed", range(5))
def test_snapshots_and_the_document_agree_through_edits_undo_and_redo(qtbot, monkeypatch, seed):
    monkeypatch.setattr(stand_ins, "_LONG_LINE", 450)
    monkeypatch.setattr(stand_ins, "_SEGMENT", 210)
    rng, owner = random.Random(seed), QObject()
    buffer, history = TextBuffer(owner), [""]
    for _ in range(40):
        text, offsets = history[-1], buffer.snapshot.offsets()
        start, end = sorted(rng.randint(0, len(text)) for _ in "ab")
        alphabet = rng.choice([ALPHABET, ALPHABET[:-1], "a😀\r␍"])
        inserted = "".join(rng.choices(alphabet, k=rng.choice([1, 5, 60, 600])))
        buffer.catch_up()
        cursor = QTextCursor(buffer)
        cursor.setPosition(offsets.to_units(start))
        cursor.setPosition(offsets.to_units(end), QTextCursor.MoveMode.KeepAnchor)
        buffer.insert(cursor, inserted, alone=True)
        history.append(text[:start] + inserted + text[end:])
        assert buffer.snapshot.text() == history[-1]
        buffer.catch_up()
        assert shown(buffer) == history[-1]
        assert buffer.length == buffer.characterCount() - 1
        whole, pieced = stand_ins.offset_map(buffer.toRawText().encode("utf-16-le")), buffer.snapshot.offsets()
        assert all(whole.to_units(at) == pieced.to_units(at) for at in range(len(history[-1]) + 1))
    for step, texts in ((buffer.undo, history[-2::-1]), (buffer.redo, history[1:])):
        for text in texts:
            step()
            assert buffer.snapshot.text() == text
            if rng.random() < 0.5:  # Or the next step comes in the middle of this one.
                buffer.catch_up()
                assert shown(buffer) == text
            else:
                buffer._advance(-1)


def test_the_count_and_the_first_colours_come_before_the_text_is_all_in(qtbot, page, document):
    document.set_text(NEW)
    document.buffer._timer.stop()
    qtbot.waitUntil(lambda: document.tokens.result.text == NEW)
    assert shown(document.buffer) != NEW
    tokens = {box.token for _rect, box in page.editor.boxes()}
    assert {0, 1, 2} <= tokens
    document.buffer.catch_up()


@pytest.mark.parametrize("converted", [False, True])
def test_a_key_in_the_middle_of_a_paste_goes_after_it(window, page, document, converted):
    page.editor.select_points(3, 5)
    begin_paste(page, NEW, converted)
    QTest.keyClicks(page.editor, "xy")
    settle()
    assert shown(document.buffer) == result_of(window).text == OLD[:3] + NEW + "xy" + OLD[5:]


def test_the_cursor_ends_after_a_paste_and_in_view(window, page, document):
    begin_paste(page, NEW)
    settle()
    assert page.editor.selected_points() == (len(NEW), len(NEW))
    assert page.editor.viewport().rect().contains(page.editor.cursorRect())
    assert document.tokens.selection


@pytest.mark.parametrize(
    "undo", [lambda page: press(page.editor, "Z", CTRL), lambda page: choose(page.window(), "Undo")]
)
@pytest.mark.parametrize("converted", [False, True])
def test_undo_in_the_middle_takes_all_back_and_redo_brings_all_again(window, page, document, undo, converted):
    begin_paste(page, NEW, converted)
    undo(page)
    assert shown(document.buffer) == result_of(window).text == OLD
    choose(window, "Redo")
    assert shown(document.buffer) == result_of(window).text == NEW + OLD


def test_undo_and_redo_of_a_large_change_do_not_wait_for_the_editor(window, page, document):
    page.editor.select_points(3, 3)
    begin_paste(page, NEW)
    settle()
    for act, text, point in ((page.editor.undo, OLD, 3), (page.editor.redo, OLD[:3] + NEW + OLD[3:], 3 + len(NEW))):
        act()
        assert shown(document.buffer) != document.buffer.snapshot.text() == text
        settle()
        assert shown(document.buffer) == result_of(window).text == text
        assert page.editor.selected_points() == (point, point)


@pytest.mark.parametrize("kept", [0, 1, 14])
@pytest.mark.parametrize(
    ("act", "written"),
    [
        (lambda editor: press(editor, "Delete"), ""),
        (lambda editor: press(editor, "Backspace"), ""),
        (lambda editor: press(editor, "X", CTRL), ""),
        (lambda editor: QTest.keyClicks(editor, "hi"), "hi"),
        (lambda editor: write(editor, "你好"), "你好"),
    ],
)
def test_a_large_selection_is_replaced_in_one_step_of_undo(window, page, document, kept, act, written):
    end = len(OLD) - 7 * kept
    page.editor.select_points(kept, end)
    act(page.editor)
    settle()
    assert shown(document.buffer) == result_of(window).text == OLD[:kept] + written + OLD[end:]
    assert page.editor.selected_points() == (kept + len(written),) * 2
    assert document.buffer.rootFrame().frameFormat().leftMargin() == document.buffer.documentMargin() > 0
    press(page.editor, "Z", CTRL)
    assert shown(document.buffer) == result_of(window).text == OLD


@pytest.mark.parametrize("text", ["a\r", NEW])
def test_a_dropped_text_goes_in_whole(window, page, document, text):
    mime = clipboard.mime_of(text)
    page.editor.select_points(2, 2)
    drop_data(window, mime, page.editor.viewport().mapTo(window, page.editor.cursorRect().center()))
    assert shown(document.buffer) == result_of(window).text == OLD[:2] + text + OLD[2:]
    press(page.editor, "Z", CTRL)
    assert result_of(window).text == OLD


def test_a_second_text_in_the_middle_of_the_first_leaves_a_step_of_undo_for_each(window, document):
    document.set_text(NEW)
    document.set_text("")
    settle()
    assert shown(document.buffer) == result_of(window).text == ""
    for text in (NEW, OLD):
        choose(window, "Undo")
        assert result_of(window).text == text


def test_a_place_that_has_not_come_yet_can_be_selected(qtbot, page, document):
    document.set_text(NEW)
    document.buffer._timer.stop()
    qtbot.waitUntil(lambda: document.tokens.result.text == NEW)
    page.editor.select_points(NEW.index("line 59"), NEW.index("line 59") + 7)
    assert page.editor.textCursor().selectedText() == "line 59"


def test_closing_in_the_middle_keeps_the_whole_text(window, document):
    document.set_text(NEW)
    window.close()
    (draft,) = settings_dir().rglob("*.draft")
    assert draft.read_bytes().partition(b"\n")[2].decode() == NEW


def test_undo_takes_nothing_from_the_text_that_a_start_brings(launch):
    window = launch(text=NEW)
    choose(window, "Undo")
    assert shown(window.tab.state.buffer) == result_of(window).text == NEW


def test_the_tokens_follow_an_edit_that_did_not_wait(window, page, document):
    begin_paste(page, NEW)
    QTextCursor(document.buffer).insertText("x")
    settle()
    assert result_of(window).text == shown(document.buffer)


def test_remembered_lines_have_the_boxes_that_measuring_again_gives(window, page):
    editor, rng = page.editor, random.Random(0)
    window.tab.state.set_text("hello world 你好 অসমীয়া 😀\nhello world\tمرحبا x\n" * 3 + "wrap me " * 30)
    settle()
    for _ in range(25):
        point = rng.randrange(len(result_of(window).text))
        editor.select_points(point, point + rng.randrange(2))
        QTest.keyClick(editor, rng.choice("ab ."))
        for _before_and_after_the_result in range(2):
            remembered = list(editor.boxes())
            editor._known, editor._lines = {}, {}
            assert remembered == list(editor.boxes()) != []
            settle()


def test_the_other_views_follow_a_page_down(window, page, document):
    page.editor.setFocus()
    press(page.editor, "PageDown")
    point, _same = page.editor.selected_points()
    assert point > 20
    assert document.tokens.selection == result_of(window).overlapping(point - 1, point)
    assert document.tokens.selection.start in [token for _rect, token in page.tokens.chips.cells()]


def test_line_ends_are_counted_across_slices(monkeypatch):
    monkeypatch.setattr(line_ends, "_SLICE", 3)
    assert line_ends.count_line_ends("\r\n" * 7 + "a\r" * 4 + "b\n" * 5) == {"LF": 5, "CRLF": 7, "CR": 4}


def test_dragging_to_the_end_of_many_tokens_shows_a_full_last_page(window, page, monkeypatch):
    size_runs(monkeypatch, 16_384)
    window.tab.state.set_text("one two three " * 2_000)
    settle()
    for view in (page.tokens.chips, page.tokens.ids):
        view.verticalScrollBar().setValue(view.verticalScrollBar().maximum())
        last_rect, last = list(view.cells())[-1]
        assert last == view.count - 1
        assert view.viewport().height() - 2 * last_rect.height() < last_rect.bottom() <= view.viewport().height()


@pytest.mark.parametrize("first", ["a", "م"])
def test_plain_lines_of_a_mixed_block_are_measured_as_the_slow_way_does(window, page, monkeypatch, first):
    words = ["hello there my good old friend", "مرحبا", "(12) , 34 ! " * 6, "plain words go on and on " * 3]
    window.tab.state.set_text(" ".join([first, *words, *words[::-1]]))
    settle()
    quick = [box for _rect, box in page.editor.boxes()]
    monkeypatch.setattr(token_boxes.Ruler, "_is_left_to_right", lambda _ruler, _block: False)
    page.editor._forget_lines()
    slow = [box for _rect, box in page.editor.boxes()]
    assert [box.token for box in quick] == [box.token for box in slow]
    assert [edge for box in quick for edge in box[:2]] == pytest.approx(
        [edge for box in slow for edge in box[:2]], abs=1
    )


def test_plain_lines_have_the_boxes_that_the_general_way_gives(window, page, monkeypatch):
    window.tab.state.set_text("one two\tthree 你好，世界 four\r\n" * 2 + "wrap me up " * 30 + "\na 😀 é b c\n")
    settle()
    quick = [box for _rect, box in page.editor.boxes()]
    monkeypatch.setattr(token_boxes._TokenRuler, "_measure_plain", lambda *_: None)
    page.editor._forget_lines()
    assert quick == [box for _rect, box in page.editor.boxes()] != []


def test_the_quick_way_into_the_document_equals_the_slow_one(monkeypatch):
    monkeypatch.setattr(stand_ins, "_LONG_LINE", 450)
    monkeypatch.setattr(stand_ins, "_SEGMENT", 210)
    texts = [f"a{each}\r\n😀{each}" for each in ALPHABET] + [f"\n{'a' * size}\n" for size in range(448, 453)]
    for text in ["", *texts, *(text.strip("\n") for text in texts)]:
        slow = stand_ins.to_document(text).replace("\n", stand_ins.BREAK)
        assert stand_ins.to_units(text).decode("utf-16-le") == slow
