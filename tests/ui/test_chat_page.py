import copy
import dataclasses
import json

import pytest

from tests.ui.driver import CTRL, cell, choose, click, click_at, paste, press, settle, shown_text, write
from tokviz.ui.kit import clipboard
from tokviz.ui.pages.chat.message_list import PAGE_SIZE

WHO = {"model": "deepseek-v4-pro", "messages": [{"role": "user", "content": "你是谁?"}]}
CALL = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
IMAGE = {"type": "image_url", "image_url": {"url": "data:,"}}
RICH = {
    "mystery": {"kept": [1, None]},
    "messages": [
        {"role": "user", "content": [IMAGE, {"type": "text", "text": "a\r\nb\xa0\u2028", "cache": 1}], "x": 2},
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c1", "content": "<b>cat</b>"},
    ],
    "tools": [{"type": "function", "function": {"name": "look"}}],
}


@pytest.fixture
def window(launch):
    return launch(page="chat")


@pytest.fixture
def page(window):
    return window.tab.page("chat")


def bring(page, request):
    clipboard.copy(request if isinstance(request, str) else json.dumps(request))
    click(page, "Paste")


def json_text(page):
    page.editor.tabs.setCurrentIndex(1)
    return page.editor.json.buffer.snapshot.text()


def table(page):
    model = page.breakdown.model()
    return [[model.index(row, column).data() for column in range(3)] for row in range(model.rowCount())]


def think(page, mode):
    page.thinking.activated.emit(page.thinking.findText(mode))
    settle()


def test_it_opens_on_an_example_and_follows_typing(window, page):
    before = page.count.total
    assert page.draft() is None
    assert window.minimumSizeHint().width() <= 1024 and window.minimumSizeHint().height() <= 700
    write(window.focusWidget(), "hello ")
    assert page.total.text() == f"{page.count.total} tokens" and page.count.total > before


def test_thinking_modes_and_the_breakdown(page, qtmodeltester):
    page.receive(WHO)
    settle()
    assert (page.total.text(), page.thinking.currentText()) == ("85 tokens", "High")
    think(page, "Off")
    assert page.sum.text() == "2 of content + 4 of framing = 6"
    assert "Rendered exactly" in shown_text(page) and "“usage” decides the bill" in shown_text(page)
    assert table(page) == [["Start", "0", "1"], ["1 user", "2", "1"], ["Reply opening", "0", "2"]]
    assert json.loads(json_text(page)) == WHO | {"thinking": {"type": "disabled"}}
    qtmodeltester.check(page.breakdown.model())
    page.breakdown.selectRow(1)
    assert (page.tokens.selection, page.inspector.entry.stored) == (range(1, 4), "<｜User｜>")
    click_at(page.prompt, cell(page.prompt, 5))
    assert page.breakdown.currentIndex().row() == 2


def test_editing_a_row_changes_that_field_alone(page):
    bring(page, RICH)
    assert "Not counted: image_url (message 1)." in shown_text(page) and page.total.text().startswith("about")
    first, _second, third = page.editor.messages.rows
    paste(first.editors[0], "新\r\n")
    write(third.name, "look")
    expected = copy.deepcopy(RICH)
    expected["messages"][0]["content"][1]["text"] = "新\r\na\r\nb\xa0\u2028"
    expected["messages"][2]["name"] = "look"
    assert json.loads(json_text(page)) == expected
    assert "新\r\na\r\nb\xa0\u2028" in page.count.prompt.result.text


def test_adding_moving_and_removing(page):
    bring(page, WHO["messages"])
    click(page, "Add a message")
    write(page.window().focusWidget(), "Me.")
    press(page.editor.messages.rows[0].role, "Up")
    choose(page.editor.messages.rows[1], "Move up")
    both = [{"role": "assistant", "content": "Me."}, {"role": "developer", "content": "你是谁?"}]
    assert page.editor.request == both
    choose(page.editor.messages.rows[0], "Remove")
    choose(page.editor.messages.rows[0], "Remove")
    assert "no messages. Add one." in shown_text(page) and page.count is None
    click(page.editor.removed, "Undo")
    assert page.editor.request == both[1:] and page.count.content == 2


def test_broken_json_gives_its_place_and_the_messages_stay(page):
    json_text(page)
    editor = page.editor.json
    press(editor, "A", CTRL)
    paste(editor, '[{"role": "user",\n "content": "😀"}]')
    total = page.total.text()
    press(editor, "Backspace")
    write(editor, "}")
    assert "line 2, column 17" in shown_text(page) and page.total.text() == total
    page.editor.tabs.setCurrentIndex(0)
    assert [row.editors[0].toPlainText() for row in page.editor.messages.rows] == ["😀"]
    click(page, "Go there")
    press(editor, "Delete")
    write(editor, "]")
    assert "line 2" not in shown_text(page) and page.draft()["broken"] is None


def test_a_dropped_file_can_be_undone(page, tmp_path):
    bring(page, RICH)
    (tmp_path / "r.json").write_text(json.dumps(WHO, ensure_ascii=False), encoding="utf-16")
    page.receive(tmp_path / "r.json")
    settle()
    assert page.count.total == 85
    click(page.editor.replaced, "Undo")
    assert page.editor.request == RICH and len(page.editor.messages.rows) == 3
    page.receive(tmp_path / "absent.json")
    settle()
    assert "absent.json" in shown_text(page.window()) and page.editor.request == RICH


def test_a_lesson_never_takes_the_place_of_the_users_messages(page):
    bring(page, RICH)
    page.receive(WHO)
    settle()
    think(page, "Off")
    page.receive(WHO | {"reasoning_effort": "max"})
    settle()
    assert page.draft()["request"] == RICH
    click(page.editor.replaced, "Undo")
    assert page.editor.request == RICH


def test_another_model_is_offered_and_no_format_says_what_to_do(window, page, load):
    window.services.library.keep(load("gpt-4o"))
    bring(page, WHO | {"model": "gpt-4o"})
    click(page.mismatch, "Use o200k_base")
    assert page.total.text() == "about 10 tokens" and not page.mismatch.isVisible() and not page.thinking.isVisible()
    click_at(page.prompt, cell(page.prompt, 0))
    assert page.prompt.label_of(0) == "?" and "but not which" in shown_text(page)
    window.tab.state.use_tokenizer(load("gpt2"))
    settle()
    assert "has no chat format" in shown_text(page) and page.prompt.count == 0
    click(page.failure, "Use DeepSeek V4")
    assert page.count.total == 85


def test_a_templates_switch_and_its_refusal(window, page, load):
    tokenizer = copy.copy(load("deepseek-v4"))
    source = "{{ raise_exception('No thinking.') if enable_thinking else messages[-1].content }}"
    tokenizer.about = dataclasses.replace(tokenizer.about, config={"chat_template": source})
    page.document.set_tokenizer(tokenizer)
    settle()
    assert page.total.text() == "2 tokens"
    think(page, "On")
    assert "No thinking." in shown_text(page) and page.thinking.currentText() == "On"


def test_a_long_conversation_builds_one_page_of_rows(page, qtbot):
    bring(page, [{"role": "user", "content": f"message {number}" + " more" * 40} for number in range(500)])
    assert len(page.editor.messages.rows) == PAGE_SIZE
    page.breakdown.selectRow(451)
    row = next(row for row in page.editor.messages.rows if row.index == 450)
    qtbot.waitUntil(lambda: row.visibleRegion().boundingRect() == row.rect())
    write(row.editors[0], "new ")
    assert page.editor.request[450]["content"].startswith("new message 450") and len(page.editor.request) == 500
    click(page, "Later")
    assert "461–480 of 500" in shown_text(page)


def test_the_limit_is_marked(window, page, load):
    window.tab.state.use_tokenizer(load("gpt-4"))
    bring(page, {"model": "gpt-4", "messages": [{"role": "user", "content": "word " * 9000}]})
    _result, limit = page.budget._cut
    assert page.prompt.first_over == limit < 8192
    click(page, "Go to the limit")
    assert limit in [index for _rect, index in page.prompt.cells()]
    bring(page, WHO)
    assert page.prompt.first_over is None


def test_the_draft_comes_back_and_junk_is_ignored(page):
    bring(page, RICH)
    bring(page, "[{")
    draft = json.loads(json.dumps(page.draft()))
    bring(page, WHO)
    for junk in (None, [], {"version": 1, "request": [5], "broken": 3}, draft | {"version": 2}):
        page.restore(junk)
    assert page.editor.request == WHO
    page.restore(draft)
    settle()
    assert (page.editor.request, json_text(page)) == (RICH, "[{") and "line 1, column 3" in shown_text(page)


def test_counting_can_be_cancelled_and_resumed(page):
    page.receive(WHO)
    page._counting.cancel()
    settle()
    assert "cancelled" in shown_text(page) and page.count is None
    click(page, "Count")
    assert page.count.total == 85


def test_messages_of_any_shape_get_a_row(page):
    odd = [{}, {"role": 5, "name": [1], "content": {"a": 1}}, {"content": [5, "a", {"type": "text"}, {"text": 1}]}]
    bring(page, odd)
    assert len(page.editor.messages.rows) == 3 and "messages[0].role must be a string" in shown_text(page)
    write(page.editor.messages.rows[2].editors[0], "b")
    assert page.editor.request[2]["content"] == [5, "ba", {"type": "text"}, {"text": 1}]
