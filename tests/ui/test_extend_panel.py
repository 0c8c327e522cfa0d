import multiprocessing

import pytest

import tokviz
from tests.extension import ASSAMESE_LINES, CHINESE_LINES, english_model, write_bytes_base, write_model
from tests.ui.driver import click, pick, settle, shown_text, write
from tokviz.ui.kit import files


@pytest.fixture
def panel(window, tmp_path, monkeypatch):
    """With a SentencePiece base and a corpus open."""
    corpus = tmp_path / "novel.txt"
    corpus.write_text("\n".join(["===第一回===", "", *ASSAMESE_LINES[:20], *CHINESE_LINES]), encoding="utf-8")
    monkeypatch.setattr(files, "ask_files", lambda *_: [corpus])
    window.tab.show_page("train")
    window.tab.page("train").tabs.setCurrentIndex(1)
    settle()
    panel = window.tab.page("train").extender
    assert "Byte-level BPE with 129,280 entries" in shown_text(panel)
    assert not panel.learn.start.isEnabled()
    pick(panel.base.picker, str(write_model(tmp_path / "base")))
    click(panel, "Open files…")
    return panel


def test_from_a_corpus_to_a_saved_folder(window, panel, tmp_path, monkeypatch):
    write(panel.corpus.pattern, "^===.*===$")
    assert "220 lines kept, 2 removed (1 blank, 1 by pattern)" in shown_text(panel)
    assert [panel.corpus.preview.topLevelItem(row).text(2) for row in range(3)] == ["matched", "blank", ""]
    assert panel.learn.scripts == ["Han", "Bengali"]
    next(action for action in panel.learn.script_menu.actions() if "Assamese" in action.text()).trigger()
    panel.learn.size_box.setValue(300)
    click(panel, "Extend")
    assert "Base: base. Extended for Chinese (Han). " in shown_text(panel)
    assert "% fewer" in shown_text(panel)
    assert window.minimumSizeHint().width() <= 1024
    assert window.minimumSizeHint().height() <= 700

    requests = []
    window.tab.state.page_requested.connect(lambda *request: requests.append(request))
    click(panel, "Compare before and after")
    page, request = requests.pop()
    base, new = map(tokviz.load, request["sources"])
    assert page == "compare"
    assert request["text"].endswith(CHINESE_LINES[-1])
    assert new.count(request["text"]) < base.count(request["text"]) / 3

    window.tab.show_page("train")
    click(panel, "See the new entries")
    assert requests == [("vocabulary", range(len(base.vocabulary), len(new.vocabulary)))]
    assert window.tab.state.tokenizer.about.name == "base-extended"

    window.tab.show_page("train")
    monkeypatch.setattr(files, "ask_folder", lambda *_: tmp_path)
    click(panel, "Save…")
    assert f"Saved {tmp_path / 'base-extended'}." in shown_text(panel)
    assert tokviz.load(str(tmp_path / "base-extended")).vocabulary.stored == new.vocabulary.stored
    assert panel.base.tokenizer.about.name == "base"


def test_cancel_ends_the_child_and_leaves_nothing(panel, qtbot, tokviz_home):
    panel.learn.start.click()
    qtbot.waitUntil(lambda: bool(multiprocessing.active_children()))
    panel.job.cancel_for_user()
    settle()
    assert multiprocessing.active_children() == []
    assert not panel.report.save.isVisible()
    assert not (tokviz_home / "cache/extended").exists()


def test_what_stands_in_the_way_is_said(panel, tmp_path):
    write(panel.corpus.pattern, "(")
    assert "is no regular expression" in shown_text(panel)
    assert not panel.learn.start.isEnabled()
    write(panel.corpus.pattern, ".)")
    assert "No letters are left" in shown_text(panel)
    panel.corpus.pattern.clear()
    pick(panel.base.picker, str(write_model(tmp_path / "unigram", english_model("unigram"))))
    assert "unigram cannot be extended: a Unigram model" in shown_text(panel)
    assert not panel.learn.start.isEnabled()


def test_only_the_options_of_the_base_are_offered(panel, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "ask_file", lambda *_: tmp_path / "novel.txt")
    panel.learn.origin.activated.emit(1)
    assert "Pieces to learn" not in shown_text(panel)
    click(panel, "Extend")
    assert panel.report.banner.isVisible()
    assert "novel.txt" in panel.report.banner.message.text()
    pick(panel.base.picker, str(write_bytes_base(tmp_path / "bytes")))
    assert "Most tokens to add" in shown_text(panel)
    assert "Learn from" not in shown_text(panel)
    assert panel.learn.donor == ""
