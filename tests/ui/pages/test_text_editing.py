"""The room that the editor has, what opens beside it, and its gutter, Replace and Go to line."""

from PySide6.QtCore import QPointF

from tests.ui.driver import CTRL, cell, choose, click, click_at, paste, press, settle, shown_text, text_of, write
from tokviz.ui.kit.theme import theme


def gutter(page):
    return [(line.number, line.tokens) for line in page.editor.gutter.lines()]


def click_token(page, token):
    click_at(page.editor, next(rect.center() for rect, box in page.editor.boxes() if box.token == token))


def test_on_a_small_screen_the_editor_has_25_lines_and_half_of_the_window(launch):
    window = launch(text="A line with a Windows line end, 你好 ✅\r\n" * 40)
    window.resize(1366 - 16, 768 - 40)
    settle()
    page = window.tab.page("text")
    editor = page.editor
    assert (window.width(), window.height()) == (1350, 728)
    assert sum(line.top + line.height <= editor.height() for line in editor.gutter.lines()) >= 25
    assert 2 * editor.width() * editor.height() > window.width() * window.height()
    assert all(view.isVisible() for view in (page.tokens.chips, page.tokens.ids, page.budget))


def test_a_click_opens_the_inspector_and_the_merges_and_typing_does_not(window, page):
    def opened():
        return page.picked.isVisible(), page.explanation.isVisible()

    write(page.editor, "Hello world")
    assert opened() == (False, False)
    click_token(page, 1)
    assert opened() == (True, True)
    assert "Ġworld" in shown_text(page.picked)
    press(page.editor, "Escape")
    assert opened() == (False, False)
    click_token(page, 0)
    click(page, "Close the merges")
    click(page, "Close the inspector")
    click_token(page, 1)
    assert opened() == (True, False)
    click_at(page.tokens.ids, cell(page.tokens.ids, 0))
    assert opened() == (True, True)


def test_the_closed_panel_stays_closed_in_new_tabs_and_for_clicks(window, page):
    write(page.editor, "Hello")
    narrow = page.editor.width()
    press(page.editor, "B", CTRL)
    click_token(page, 0)
    assert (page.panel.isVisible(), page.editor.width() > narrow + 300) == (False, True)
    choose(window, "New tab")
    click(window, "Side panel")
    assert window.tab.page("text").tokens.chips.isVisible()


def test_the_gutter_numbers_the_texts_own_lines_and_its_counts_add_up(window, page):
    window.resize(1280, 1600)
    paste(page.editor, "one two\r\n\r\n" + "i" * 4_100 + "\nlast")
    lines = gutter(page)
    assert [number for number, _tokens in lines] == [1, 2, 3, None, None, 4]
    assert sum(tokens or 0 for _number, tokens in lines) == window.tab.state.total.tokens
    press(page.editor, "L", CTRL)
    for typed, stays_open in (("x", True), ("４", False)):
        page.line_bar.number.setText(typed)
        press(page.line_bar.number, "Return")
        assert page.line_bar.isVisible() == stays_open
    write(window.focusWidget(), "the ")
    assert text_of(window).endswith("i\nthe last")


def test_a_selection_keeps_its_colours_and_the_others_fade(page):
    paste(page.editor, "Hello wonderful world")
    page.editor.select_points(5, 15)
    image = page.editor.viewport().grab().toImage()
    colours = [image.pixelColor((rect.topLeft() + QPointF(6, 1)).toPoint()) for rect, _box in page.editor.boxes()]
    assert [colour == theme().token_colour(token) for token, colour in enumerate(colours)] == [False, True, False]


def test_replace_changes_only_what_is_selected_and_replace_all_is_one_step(window, page):
    text = "🦙 Cat\r\ncat (cat"
    paste(page.editor, text)
    choose(window, "Replace…")
    bar = page.find_bar
    write(bar.query, "cat")
    bar.replacement.setText(r"\1cat")
    click(bar, "Replace")
    assert (text_of(window), page.editor.selected_points()) == ("🦙 \\1cat\r\ncat (cat", (9, 12))
    page.editor.undo()
    click(bar, "Match case")
    click(bar, "Replace all")
    assert (text_of(window), bar.count.text()) == ("🦙 Cat\r\n\\1cat (\\1cat", "2 replaced")
    page.editor.undo()
    assert text_of(window) == text
