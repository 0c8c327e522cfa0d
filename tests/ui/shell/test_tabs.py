import gc
import json
import subprocess
import sys
import threading
import weakref

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QTabBar, QWidgetItem
from shiboken6 import Shiboken

from tests.faulty import write_tokenizer
from tests.support import REPOSITORY
from tests.ui.driver import (
    CTRL,
    SHIFT,
    begin_lesson,
    choose,
    click,
    drop,
    pick,
    press,
    result_of,
    settle,
    text_of,
    titles,
    type_in,
)
from tokviz.system.paths import settings_dir, settings_file
from tokviz.ui.kit import memory
from tokviz.ui.state import library


def add(window, text):
    press(window, "N", CTRL)
    type_in(window, text)


def test_a_new_tab_takes_the_choices_of_the_current_one_and_then_has_its_own(launch):
    window = launch(text="first", tokenizer="gpt2")
    click(window, "Parse special tokens")
    click(window, "New tab")
    assert (titles(window), window.tab.state.parse_special) == (["first, not saved", "Untitled"], False)
    assert result_of(window).tokenizer.about.source == "gpt2"
    type_in(window, "# Role\nYou are")
    pick(window.picker, "deepseek-v4")
    choose(window, "Vocabulary")
    press(window, "PageUp", CTRL)
    assert titles(window) == ["first, not saved", "Role, not saved"]
    assert (text_of(window), window.page_bar.currentIndex(), "gpt2" in window.picker.text()) == ("first", 0, True)
    type_in(window, "the ")
    press(window, "PageDown", CTRL)
    assert (window.page_bar.currentIndex(), "DeepSeek" in window.picker.text()) == (1, True)
    assert [tab.draft().text.text() for tab in window.tabs.open] == ["the first", "# Role\nYou are"]


def test_closing_asks_nothing_and_tabs_reopen_in_reverse(window):
    bar = window.tabs.bar
    type_in(window, "one")
    for text in ("two", "three"):
        add(window, text)
    bar.tabButton(0, QTabBar.ButtonPosition.RightSide).click()
    assert text_of(window) == "three"
    QTest.mouseClick(bar, Qt.MouseButton.MiddleButton, pos=bar.tabRect(0).center())
    press(window, "W", CTRL)
    assert titles(window) == ["Untitled"]
    for _more_than_there_are in range(4):
        press(window, "T", CTRL | SHIFT)
    assert titles(window) == ["three, not saved", "two, not saved", "one, not saved"]
    assert result_of(window).text == "one"


def test_several_files_get_a_tab_each_and_an_open_one_is_shown_again(launch, tmp_path):
    paths = [tmp_path / name for name in ("a.txt", "b&c.txt")]
    for path in paths:
        path.write_text(path.stem, encoding="utf-8")
    window = launch()
    assert titles(window) == ["Welcome"]
    drop(window, *paths)
    type_in(window, "edited ")
    for path in paths:
        drop(window, path)
    assert (titles(window), text_of(window)) == (["a.txt", "b&c.txt, not saved"], "edited b&c")
    assert window.windowTitle() == "b&c.txt – tokviz"


def test_each_tab_comes_back_in_its_place_with_its_choices(launch, end):
    window = launch(text="\ufeffmy 草稿\r\n\0", tokenizer="gpt2", page="vocabulary")
    add(window, "second")
    pick(window.picker, "deepseek-v4")
    click(window, "Add special tokens")
    add(window, "third")
    window.tabs.bar.moveTab(2, 0)
    window.tabs.bar.setCurrentIndex(1)
    end(window)
    window = launch()
    assert (result_of(window).text, result_of(window).tokenizer.about.source) == ("\ufeffmy 草稿\r\n\0", "gpt2")
    assert (window.tabs.bar.currentIndex(), window.tab.page("vocabulary").isVisible()) == (1, True)
    assert [tab.state.tokenizer for tab in window.tabs.open[::2]] == [None, None]  # Not until they are shown.
    choose(window, "Next tab")
    assert (result_of(window).text, result_of(window).tokenizer.about.source) == ("second", "deepseek-v4")
    assert (window.tab.state.add_special, titles(window)[0]) == (False, "third, not saved")


def test_all_is_back_after_a_real_kill(launch, qtbot):
    def is_written():
        order = json.loads(settings_file().read_bytes()).get("tab_order", []) if settings_file().exists() else []
        drafts = [settings_dir() / "drafts" / f"{key}.draft" for key in order]
        endings = [path.read_bytes().partition(b"\n")[2] for path in drafts if path.exists()]
        return endings == [b"third", b"first", b"second"] and any(settings_dir().rglob("*.closed"))

    command = [sys.executable, "-m", "tests.ui.startup.dying"]
    with subprocess.Popen(command, cwd=REPOSITORY, stderr=subprocess.DEVNULL) as process:
        try:
            qtbot.waitUntil(is_written, timeout=120_000)
        finally:
            process.kill()
    window = launch()
    assert result_of(window).text == "first"
    choose(window, "Reopen the last closed tab")
    assert titles(window) == [f"{text}, not saved" for text in ("third", "first", "second", "closed")]


def test_two_windows_keep_their_own_tabs_and_the_next_has_them_all(launch, prompt_drafts):
    first = launch(text="closed")
    choose(first, "Close the tab")
    type_in(first, "one")
    second = launch(text="two")
    assert titles(second) == ["two, not saved"]
    choose(first, "Reopen the last closed tab")
    choose(second, "Reopen the last closed tab")
    assert "Another window may have reopened it" in second.banner.message.text()
    for _click in range(2):  # This deletes the other window's drafts too.
        choose(second, "Keep my texts between runs")
    second.close()
    first.close()
    assert sorted(titles(launch())) == ["closed, not saved", "one, not saved", "two, not saved"]


def test_a_closed_tab_leaves_no_widget_thread_or_tokenizer(window, tmp_path, monkeypatch):
    monkeypatch.setattr(library, "_KEPT_LOADED", 1)
    deepseek = window.tab.state.tokenizer

    def use_a_tab(name):
        window.activateWindow()
        settle()
        add(window, "hello")
        pick(window.picker, str(write_tokenizer(tmp_path / name)))
        for page in ("vocabulary", "chat", "train", "compare"):
            window.tab.show_page(page)
            settle()
            press(window, "F6")
        click(window, "Details")
        begin_lesson(window, "How an emoji is split")
        used = window.tabs.open[1]
        references = weakref.ref(used), weakref.ref(used.state.tokenizer)
        for tab in window.tabs.open[1:]:
            window.tabs.close_tab(tab)
        del used, tab
        window.services.library.keep(deepseek)
        settle()
        gc.collect()
        assert [each() for each in references] == [None, None]
        # PySide would crash on the next object at the address of an item that Qt has freed.
        assert [each for each in Shiboken.getAllValidWrappers() if isinstance(each, QWidgetItem)] == []
        return len(QApplication.allWidgets()), threading.active_count()

    assert use_a_tab("one") == use_a_tab("two")


def test_many_tabs_do_not_widen_the_window_and_only_ten_saved_ones_can_be_reopened(window, tmp_path):
    paths = [tmp_path / f"a file with a long name {number}.txt" for number in range(12)]
    for path in paths:
        path.write_bytes(b"text")
    drop(window, *paths)
    assert window.minimumSizeHint().width() <= 1024
    assert window.tabs.bar.rect().contains(window.tabs.bar.tabRect(11))
    for tab in list(window.tabs.open):
        window.tabs.close_tab(tab)
    assert [draft.title for draft in window.tabs.closed] == [path.name for path in paths[2:]]


def test_a_tab_that_closes_with_the_focus_in_its_details_can_be_followed_by_a_zoom(window):
    add(window, "hello")
    tab = window.tab
    tab.show_details()
    tab.findChild(QDialog).close()
    settle()  # The offscreen platform now activates it, as a slow window manager may.
    assert isinstance(QApplication.focusWidget().window(), QDialog)
    window.tabs.close_tab(tab)
    assert QApplication.focusWidget() is None or QApplication.focusWidget().window() is window
    settle()
    window.zoom_by(1)
    window.zoom_by(-1)


def test_a_model_is_let_go_once_nothing_uses_it_and_two_others_have_followed(window, tmp_path):
    def pick_new(name):
        pick(window.picker, str(write_tokenizer(tmp_path / name)))
        return weakref.ref(window.tab.state.tokenizer)

    in_first_tab = pick_new("kept")
    add(window, "hello")
    picked = [pick_new(name) for name in ("one", "two", "three")]
    memory._collect()
    assert [each() is not None for each in (in_first_tab, *picked)] == [True, False, True, True]
