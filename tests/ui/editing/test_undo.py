"""What one step of undo takes back."""

import random

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QContextMenuEvent, QInputMethodEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.ui.driver import CTRL, copied, paste, press, result_of, settle, write
from tokviz.ui.editing import history
from tokviz.ui.editing.text_runs import Edit, Snapshot


def texts_back(window, editor):
    texts = []
    while editor.buffer.history.can_undo:
        press(editor, "Z", CTRL)
        texts.append(result_of(window).text)
    return texts


def test_a_run_of_typing_is_a_step_and_a_new_line_or_place_begins_another(window, page):
    editor = page.editor
    QTest.keyClicks(editor, "one two")
    press(editor, "Return")
    QTest.keyClicks(editor, "three")
    press(editor, "Home")
    QTest.keyClicks(editor, "3 ")
    assert texts_back(window, editor) == ["one two\nthree", "one two", ""]


@pytest.mark.parametrize(("key", "left"), [("Backspace", "adef"), ("Delete", "abcf")])
def test_a_run_of_deleting_is_a_step(window, page, key, left):
    paste(page.editor, "abcdef")
    page.editor.select_points(3, 3)
    for _ in range(2):
        press(page.editor, key)
    QTest.keyClicks(page.editor, "x")
    assert texts_back(window, page.editor) == [left, "abcdef", ""]


def test_a_paste_is_a_step_apart_from_the_typing_around_it(window, page):
    QTest.keyClicks(page.editor, "a")
    paste(page.editor, "b")
    QTest.keyClicks(page.editor, "c")
    assert texts_back(window, page.editor) == ["ab", "a", ""]


def test_composing_with_an_input_method_leaves_no_empty_steps(window, page):
    paste(page.editor, "😀 and 😁")
    page.editor.select_points(1, 1)
    for spelled, word in (("ni", "你"), ("hao", "好")):
        for length in range(1, len(spelled) + 1):
            QApplication.sendEvent(page.editor, QInputMethodEvent(spelled[:length], []))
        write(page.editor, word)
    assert result_of(window).text == "😀你好 and 😁"
    press(page.editor, "Z", CTRL)
    assert (result_of(window).text, page.editor.selected_points()) == ("😀 and 😁", (1, 1))
    assert texts_back(window, page.editor) == [""]


def test_an_edit_after_undo_ends_redo(window, page):
    paste(page.editor, "a")
    press(page.editor, "Z", CTRL)
    QTest.keyClicks(page.editor, "b")
    page.editor.redo()
    settle()
    assert result_of(window).text == "b"


def test_the_context_menu_undoes_redoes_cuts_and_deletes(window, page):
    def entries():
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, QPoint(5, 5), QPoint(5, 5))
        QApplication.sendEvent(page.editor.viewport(), event)
        menu = QApplication.activePopupWidget()
        menu.close()
        return {action.text().replace("&", "").partition("\t")[0]: action for action in menu.actions()}

    assert not any(entries()[name].isEnabled() for name in ("Undo", "Redo", "Cut", "Delete"))
    paste(page.editor, "a\rbc")
    for name, left in (("Cut", "bc"), ("Delete", ""), ("Undo", "bc"), ("Undo", "a\rbc"), ("Redo", "bc")):
        page.editor.select_points(0, 2)
        entries()[name].trigger()
        settle()
        assert result_of(window).text == left
    assert copied() == "a\r"


def test_the_oldest_steps_go_when_they_hold_too_much(window, page, monkeypatch):
    monkeypatch.setattr(history, "_MOST_UNITS", 3_000)
    for letter in "abcde":
        window.tab.state.set_text(letter * 1_000)
    assert texts_back(window, page.editor) == ["d" * 1_000, "c" * 1_000]


def test_narrowing_an_edit_loses_nothing_and_splits_no_character():
    chance = random.Random(0)
    for _ in range(2_000):
        old, new = (Snapshot.of_text("".join(chance.choices("a😀😁🈀␍", k=chance.randrange(5)))) for _ in "ab")
        start, old_end, new_end = history.narrowed(Edit(0, old.length, new.length), old, new)
        if old.text() == new.text():
            assert start == old_end == new_end
        else:
            parts = old.part(0, start), new.part(start, new_end), old.part(old_end, old.length)
            assert "".join(part.text() for part in parts) == new.text()
