import pytest
from PySide6.QtCore import Qt

from tests.ui.driver import choose, click, paste, settle, shown_text, write
from tokviz.ui.pages.vocabulary.table import Column


@pytest.fixture
def browser(window):
    choose(window, "Vocabulary")
    return window.page("vocabulary")


def cells(browser, row):
    return [browser.model.index(row, column).data() for column in Column]


@pytest.mark.parametrize("query", ["你好", "ä½łå¥½", "30594"])
def test_text_stored_form_and_id_find_the_same_row(browser, query):
    write(browser.search, query)
    assert cells(browser, 0) == ["30594", "ä½łå¥½", "你好", "E4 BD A0 E5 A5 BD", "6", "normal", ""]
    assert "30594" in shown_text(browser.inspector)


def test_sorts_by_any_column(browser, load):
    vocabulary = load("deepseek-v4").vocabulary
    assert browser.model.rowCount() == len(vocabulary)
    for column, key in ((Column.LENGTH, lambda entry: len(entry.bytes)), (Column.STORED, lambda entry: entry.stored)):
        browser.table.horizontalHeader().setSortIndicator(column, Qt.SortOrder.DescendingOrder)
        settle()
        assert key(vocabulary[int(cells(browser, 0)[0])]) == max(map(key, vocabulary))


def test_the_table_keeps_qts_rules(browser, qtmodeltester):
    write(browser.search, "你好")
    qtmodeltester.check(browser.model)


def test_the_inspector_links_to_the_entry(window, page):
    paste(page.editor, "你好")
    click(page, "Vocabulary entry")
    browser = window.page("vocabulary")
    assert browser.isVisible()
    assert cells(browser, browser.table.currentIndex().row())[0] == "30594"
