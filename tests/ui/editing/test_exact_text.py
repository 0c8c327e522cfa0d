"""The text survives paste, edit, undo and copy, character for character."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QApplication

from tests.ui.driver import CTRL, SHIFT, copied, paste, press, result_of, settle, write
from tokviz.ui.editing import stand_ins
from tokviz.ui.editing.text_runs import Edit
from tokviz.ui.kit import clipboard

TRICKY = [*stand_ins.STAND_INS, *stand_ins.STAND_INS.values(), "\r\n", "\n", "\xa0", "\ufffc", "😀", "a", "你", " "]


@given(st.lists(st.sampled_from([*TRICKY, "x" * 4100, "😀" * 1999])).map("".join))
def test_stand_ins_are_reversible_and_offsets_follow(text):
    raw = stand_ins.to_document(text).replace("\n", stand_ins.BREAK)
    assert stand_ins.from_document(raw) == text
    utf16 = raw.encode("utf-16-le")
    offsets = stand_ins.offset_map(utf16)
    for point in {0, len(text) // 3, len(text) // 2, len(text)}:
        unit = offsets.to_units(point)
        assert stand_ins.from_document(utf16[: 2 * unit].decode("utf-16-le")) == text[:point]
        assert offsets.to_point(unit) == point


@given(st.randoms(use_true_random=False))
def test_edits_combine_into_one_that_covers_them(chance):
    original = text = list(range(20))
    total = None
    for _ in range(4):
        start, end = sorted(chance.randint(0, len(text)) for _ in range(2))
        added = [None] * chance.randint(0, 4)
        text, edit = text[:start] + added + text[end:], Edit(start, end, start + len(added))
        total = total.then(edit) if total else edit
    assert (text[: total.start], text[total.new_end :]) == (original[: total.start], original[total.old_end :])


@pytest.mark.parametrize("character", TRICKY, ids=ascii)
def test_paste_and_copy_keep_a_character_even_in_front(window, page, character):
    text = f"{character}x{character}"
    paste(page.editor, text)
    assert result_of(window).text == text
    press(page.editor, "A", CTRL)
    press(page.editor, "C", CTRL)
    assert copied() == text


def test_the_clipboards_utf8_is_preferred_to_its_plain_text(qapp):
    mime = QMimeData()
    mime.setData("text/plain", b"\\u4f60")
    mime.setData("text/plain;charset=utf-8", "你".encode())
    assert clipboard.fetch(mime).text() == "你"


def test_the_systems_own_text_is_taken_only_if_it_is_the_same_text():
    assert clipboard.Clipped(b"a\nb?", "\ufeffa\r\nb\ud800").text() == "\ufeffa\r\nb\ud800"
    assert clipboard.Clipped(b"dropped\n", "copied\r\n").text() == "dropped\n"


def test_random_pastes_undo_and_redo_exactly(window, page):
    chance, history = random.Random(7), [""]
    for _ in range(40):
        text = history[-1]
        cuts = [at for at in range(len(text) + 1) if text[max(at - 1, 0) : at + 1] != "\r\n"]
        start, end = sorted(chance.choice(cuts) for _ in range(2))
        added = "".join(chance.choices(TRICKY, k=6))
        page.editor.select_points(start, end)
        paste(page.editor, added)
        history.append(text[:start] + added + text[end:])
        assert result_of(window).text == history[-1]
    for expected in reversed(history[:-1]):
        press(page.editor, "Z", CTRL)
        assert result_of(window).text == expected
    for expected in history[1:]:
        press(page.editor, "Z", CTRL | SHIFT)
        assert result_of(window).text == expected


def test_crlf_is_one_line_end_to_the_keys(window, page):
    paste(page.editor, "a\r\nb")
    press(page.editor, "Up")
    press(page.editor, "End")
    write(page.editor, "x")
    press(page.editor, "Return", SHIFT)
    assert result_of(window).text == "ax\r\n\r\nb"
    press(page.editor, "Backspace")
    press(page.editor, "Right")
    write(page.editor, "␍")
    assert result_of(window).text == "ax\r\n␍b"
    press(page.editor, "Backspace")
    press(page.editor, "Left")
    press(page.editor, "Delete")
    assert result_of(window).text == "axb"


@pytest.mark.parametrize("text", ["สวัสดี😀?!🏽</s>", "🏽🏽 \U000e0067x 𠮷\ufe0f🇨a\u200d😀"])
def test_no_key_parts_the_two_halves_of_a_character(window, page, text):
    editor = page.editor
    for key in ("Right", "Left", "Delete", "Backspace"):
        for point in range(len(text) + 1):
            window.tab.state.set_text(text)
            settle()
            editor.select_points(point, point)
            press(editor, key)
            write(editor, "#")
            head, tail = result_of(window).text.split("#")
            assert text.startswith(head) and text.endswith(tail)
            assert editor.buffer.toRawText() == f"{head}#{tail}"


def test_the_snapshot_keeps_its_length_even_if_a_character_is_split(window, page):
    paste(page.editor, "a😀b")
    event = QInputMethodEvent()
    event.setCommitString("x", -2, 0)
    QApplication.sendEvent(page.editor, event)
    settle()
    assert page.editor.buffer.length == page.editor.buffer.characterCount() - 1
    press(page.editor, "Z", CTRL)
    assert result_of(window).text == "a😀b"


def test_display_breaks_in_a_long_line_are_no_part_of_it(window, page):
    text = "0123456789" * 1000
    paste(page.editor, text)
    assert page.editor.blockCount() > 1
    assert result_of(window).text == text
    page.editor.select_points(2000, 2000)
    press(page.editor, "Backspace")
    press(page.editor, "Delete")
    assert result_of(window).text == text[:1999] + text[2001:]


def test_a_lone_surrogate_is_replaced_and_that_is_said(window):
    window.tab.state.set_text("a\ud800b")
    settle()
    assert result_of(window).text == "a\ufffdb"
    assert "1 lone surrogate" in window.banner.message.text()
