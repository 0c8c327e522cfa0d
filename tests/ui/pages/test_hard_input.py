"""Awkward texts, through every page and with each kind of engine."""

import pytest

from tests.formats.tokenizer_files import RANKS, TOKENIZER_JSON, WORD_LIST, sentencepiece_model, write
from tests.ui.driver import click, result_of, settle, shown_text

TEXTS = ["", "a\0b", " " * 3000, "\n" * 3000, "你" * 1000, "e" + "\u0323\u0301" * 200, "a\ud800b"]


@pytest.mark.parametrize("engine", ["ranks", "tokenizer.json", "wordpiece", "sentencepiece"])
def test_every_page_takes_hard_input(launch, tmp_path, engine):
    content = {"ranks": RANKS, "tokenizer.json": TOKENIZER_JSON, "wordpiece": WORD_LIST}.get(engine)
    path = write(tmp_path, {"file": content or sentencepiece_model()}) / "file"
    window = launch(text="x", tokenizer=f"{path}#llama3" if engine == "ranks" else str(path))
    document, page = window.tab.state, window.tab.page("text")
    assert document.tokenizer.about.source.startswith(str(path))
    click(page, "Merges")
    for text in TEXTS:
        document.set_text(text)
        settle()
        page.editor.selectAll()
        for tab in (1, 0):
            page.explanation.tabs.setCurrentIndex(tab)
            settle()
        for view in ("chunks", "outline", "findings", "tokens"):
            page.panel.show_view(view)
            settle()
        expected = document.tokenizer.tokenize(text.replace("\ud800", "\ufffd"))
        assert result_of(window).ids.tolist() == expected.ids.tolist()
    assert "1 lone surrogate" in shown_text(window.banner)
    document.set_text("".join(TEXTS))
    for name in window.page_names:
        window.tab.show_page(name)
        settle()
        assert not window.grab().isNull()


def test_a_pile_of_marks_is_one_character_to_paint(window, page):
    window.tab.state.set_text("e" + "\u0301" * 1500 + " x")
    settle()
    *stripes, last = (box for _rect, box in page.editor.boxes())
    assert len(result_of(window)) > 1000
    assert [(box.token, box.shared) for box in stripes] == [(token, True) for token in range(12)]
    assert (last.token, last.shared) == (len(result_of(window)) - 1, False)
