from tests.loopback import server_fixture, stall_midway  # noqa: F401
from tests.ui.driver import click, paste, pick, press, result_of, shown_text, write
from tokviz.sources import catalog
from tokviz.ui.kit import files

ADDRESS = "/encodings/cl100k_base.tiktoken"


def test_lists_sizes_and_what_is_ready_offline(window, server):
    window.picker.click()
    options = {option.source: option for option in window.picker.popup.options}
    assert list(options) == [model.name for model in catalog.models()]
    assert options["deepseek-v4"][3:] == ("129,280 entries", "ready offline")
    assert options["o200k_base"].status == "downloads once"
    window.picker.popup.hide()


def test_an_unknown_name_gets_suggestions_and_no_guess(window):
    pick(window.picker, "gpt-4-o")
    popup = window.picker.popup
    assert "These are the nearest" in shown_text(popup)
    assert "gpt-4o" in [option.source for option in popup.options]
    assert result_of(window).tokenizer.about.source == "deepseek-v4"
    popup.hide()


def test_downloads_an_encoding(window, server, rank_files):
    server.answers[ADDRESS] = (rank_files / "cl100k_base.tiktoken").read_bytes()
    pick(window.picker, "gpt-4")
    assert result_of(window).tokenizer.about.source == "gpt-4"


def test_a_failed_download_keeps_everything_and_offers_an_import(window, page, server, rank_files, monkeypatch):
    paste(page.editor, "my text")
    pick(window.picker, "cl100k_base")
    assert "DeepSeek" in window.picker.text()
    assert result_of(window).text == "my text"
    assert ADDRESS in shown_text(window.banner)
    monkeypatch.setattr(files, "ask_file", lambda *_: rank_files / "cl100k_base.tiktoken")
    click(window, "Import a file…")
    assert result_of(window).tokenizer.about.source == "cl100k_base"


def test_typing_goes_on_during_a_download_which_can_be_cancelled(window, page, server, qtbot):
    server.answers[ADDRESS] = stall_midway
    window.picker.chosen.emit("cl100k_base")
    qtbot.waitUntil(lambda: "cl100k_base" in shown_text(window))
    qtbot.keyClicks(page.editor, "hi")
    qtbot.waitUntil(lambda: result_of(window).text == "hi")
    click(window, "Cancel")
    assert result_of(window).tokenizer.about.source == "deepseek-v4"
    assert not window.banner.isVisible()


def test_arrow_keys_choose_from_the_matches(window):
    window.picker.click()
    write(window.picker.popup.search, "p50k")
    press(window.picker.popup.search, "Down")
    press(window.picker.popup.search, "Return")
    assert result_of(window).tokenizer.about.source == "p50k_edit"
