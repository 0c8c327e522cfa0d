from dataclasses import replace

import pytest

from tests.ui.driver import choose, click, paste, result_of, settle, shown_text, titles, type_in, write
from tokviz.ui.kit.banner import Banner
from tokviz.ui.shell.lessons import LESSONS

#: What each step's words point at, which must then be on the page.
SEEN = {
    "Why the vocabulary seems to hold no Chinese": ["ä½łå¥½", "E4 BD A0 | E5 A5 BD", "Step 5 of 5"],
    "How “hello” is learned": ["0 of 8", "4 of 8", "Step 4 of 4"],
    "Why Assamese costs more": ["E0 A6 85", "Selected: 4 tokens · 7 characters · 21 bytes", "model-written"],
    "How an emoji is split": ["1 character · 4 bytes", "5 characters · 18 bytes"],
    "Why the API counts more than the text": ["2 tokens", "6 tokens", "85 tokens"],
    "What a leading space changes": ["world | Ġworld | ĠWorld", "Ġis | Ġ\n"],
}


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.title)
def test_each_step_shows_what_it_speaks_of_and_the_end_restores_all(launch, lesson):
    window = launch(text="my own\r\ntext", tokenizer="gpt2")
    choose(window, lesson.title)
    for number, (step, seen) in enumerate(zip(lesson.steps, SEEN[lesson.title], strict=True)):
        if number:
            click(window.lesson, "Next step")
        page = window.tab.page(step.page)
        assert page.isVisible()
        assert step.words in shown_text(window.lesson)
        stages = window.tab.page("text").explanation.stages.view
        assert seen in shown_text(page) + (stages.accessibleDescription() if stages.isVisible() else "")
    click(window, "End the lesson")
    assert (result_of(window).text, result_of(window).tokenizer.about.source) == ("my own\r\ntext", "gpt2")


def test_quitting_in_a_lesson_keeps_the_users_text(launch):
    window = launch(text="mine")
    choose(window, "How an emoji is split")
    window.close()
    window = launch()
    assert (result_of(window).text, titles(window)) == ("mine", ["mine, not saved"])


def test_what_is_typed_in_a_lesson_goes_to_the_closed_tabs(window, page):
    paste(page.editor, "mine")
    choose(window, "What a leading space changes")
    type_in(window, "an experiment")
    click(window, "Next step")
    type_in(window, "another")
    click(window, "End the lesson")
    assert (result_of(window).text, len(titles(window))) == ("mine", 1)
    for text in ("another", "an experiment"):
        choose(window, "Reopen the last closed tab")
        assert result_of(window).text == text


def test_the_words_show_only_over_the_lessons_tab(window):
    choose(window, "How an emoji is split")
    choose(window, "Previous tab")
    assert not window.lesson.isVisible()
    choose(window, "Next step of the lesson")
    assert "2 of 2" in shown_text(window.lesson)
    choose(window, "Close the tab")
    choose(window, "Previous step of the lesson")
    assert (window.lesson.isVisible(), titles(window), window.tabs.closed) == (False, ["Untitled"], [])


def test_lessons_leave_no_trace_on_any_page_or_in_what_is_kept(launch):
    window = launch(text="mine", tokenizer="gpt2")
    chat, train, vocabulary = (window.tab.page(name) for name in ("chat", "train", "vocabulary"))
    messages = [{"role": "user", "content": "my question"}]
    chat.editor.show_request(messages)
    chat.editor.show_json("[{")
    train.restore({"corpus": "my corpus"})
    train.panel.form.kind.setCurrentText("Bytes")
    vocabulary.receive("cat")
    settle()

    def kept():
        return chat.draft(), train.draft(), replace(window.settings, tab_order=[], current_tab="").to_json()

    before = kept()
    for lesson in LESSONS:
        choose(window, lesson.title)
        for step in lesson.steps[1:]:
            choose(window, "Next step of the lesson")
            assert step.words in shown_text(window.lesson)
            assert kept() == before
            assert not [banner for banner in window.findChildren(Banner) if banner.isVisible()]
    click(window, "End the lesson")
    assert kept() == before
    assert (chat.editor.request, chat.editor.json.toPlainText()) == (messages, "[{")
    assert (train.panel.corpus.snapshot()(), train.panel.form.kind.currentText()) == ("my corpus", "Bytes")
    assert (vocabulary.search.text(), window.tab.page("compare").tabs.currentIndex()) == ("cat", 0)


def test_a_corpus_typed_in_a_lesson_stays_with_a_way_back(window):
    corpus = window.tab.page("train").panel.corpus
    corpus.show_text("mine")
    choose(window, "How “hello” is learned")
    write(window.tab.page("train").panel.corpus.editor, "help ")
    click(window, "End the lesson")
    choose(window, "Reopen the last closed tab")
    assert "help " in window.tab.page("train").panel.corpus.own_text
    assert corpus.own_text == "mine"


def test_on_a_projector_the_explanation_gets_the_room_and_gives_it_back(window, page):
    window.resize(1024, 700)
    settle()
    before = page.editor.size()
    choose(window, "What a leading space changes")
    shown = window.tab.page("text")
    stages = shown.explanation.stages
    assert stages.height() > 2 * shown.editor.height()
    assert stages.view.verticalScrollBar().value() == stages.view.verticalScrollBar().maximum()
    assert stages.width() > 0.9 * window.width()
    click(window, "End the lesson")
    assert (page.editor.size(), page.explanation.isVisible()) == (before, False)
