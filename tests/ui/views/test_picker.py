import json

import pytest

import tokviz
from tests.loopback import server_fixture, stall_midway  # noqa: F401
from tests.ui.driver import click, paste, pick, press, result_of, settle, shown_text, write
from tokviz.sources import catalog
from tokviz.system.paths import settings_file
from tokviz.ui.kit import files

ADDRESS = "/encodings/cl100k_base.tiktoken"


def listed(window, query=""):
    window.picker.click()
    write(window.picker.popup.search, query)
    return window.picker.popup.options


def test_lists_recent_models_and_then_each_makers_newest(launch, server):
    launch(text="", tokenizer="deepseek-v4-flash").close()
    options = listed(window := launch(text="", tokenizer="deepseek-v4"))
    assert [option.source or option.title for option in options[:3]] == ["Recent", "deepseek-v4", "deepseek-v4-flash"]
    assert {model.maker for model in catalog.models()} <= {option.title for option in options if not option.source}
    assert (options[1].size, options[1].window, options[1].price[0]) == ("129,280", "1,000,000", "$")
    assert options[1].status == "exact"

    popup, at = window.picker.popup, [option.title for option in options].index("OpenAI")
    popup.list.clicked.emit(popup.list.grid.index(at, 4))
    settle()
    statuses = {option.source: option.status for option in popup.options}
    assert {model.name for model in catalog.models() if model.maker == "OpenAI"} <= statuses.keys()
    assert statuses["gpt-4o"] == "exact, downloads once"
    popup.hide()


@pytest.mark.parametrize("family", ["claude", "gemini", "qwen", "llama", "mistral", "kimi", "glm"])
def test_a_family_is_found_by_its_name(window, family):
    first = next(option for option in listed(window, family) if option.source)
    assert family in first.source
    window.picker.popup.hide()


def test_a_bare_hub_id_is_offered_and_a_withheld_vocabulary_is_explained(window):
    assert "bert-base-uncased" in [option.source for option in listed(window, "bert-base-uncased")]
    window.picker.popup.hide()
    assert listed(window, "grok-4") == []
    assert "has not published" in shown_text(window.picker.popup)
    window.picker.popup.hide()


def test_enter_waits_for_the_rows_of_what_was_typed(window, qtbot):
    window.picker.click()
    qtbot.keyClicks(window.picker.popup.search, "r50k_base")
    press(window.picker.popup.search, "Return")
    assert result_of(window).tokenizer.about.source == "r50k_base"


def test_claude_is_counted_and_shows_no_tokens(launch):
    pytest.importorskip("ctok", reason="Claude's counts need Python 3.12")
    window = launch(text="你好 world")
    pick(window.picker, "claude-opus-5")
    assert (result_of(window), window.tab.state.total.tokens) == (
        None,
        tokviz.count("你好 world", "claude-opus-5").total,
    )
    assert f"about {window.tab.state.total.tokens} tokens" in shown_text(window)
    assert window.tab.page("text").budget.offer.name == "claude-opus-5"
    window.close()

    window = launch(page="vocabulary")
    assert "has no tokens to show" in shown_text(window)
    click(window, "Switch to DeepSeek V4")
    assert result_of(window).ids.tolist() == [30594, 2058]
    assert window.tab.page("vocabulary").table.isVisible()


def test_the_budgets_model_of_version_1_becomes_the_chosen_model(launch):
    chosen = {"r50k_base": "anthropic/claude-opus-5", "cl100k_base": "openai/gpt-4-turbo"}
    settings_file().parent.mkdir(parents=True)
    settings_file().write_text(json.dumps({"version": 1, "tokenizer": "cl100k_base", "budget_models": chosen}), "utf-8")
    window = launch()
    assert window.tab.state.source == window.tab.page("text").budget.offer.name == "gpt-4-turbo"
    pick(window.picker, "cl100k_base")
    window.close()
    assert json.loads(settings_file().read_bytes())["budget_models"] == chosen
    assert launch().settings.tokenizer == "cl100k_base"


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
