"""Texts that overflow a regex stack or make a simple loop quadratic."""

import pytest

import tokviz
from tests.formats.tokenizer_files import RANKS, TOKENIZER_JSON, WORD_LIST, definition, sentencepiece_model, write

pytestmark = pytest.mark.engine

LONG = 200_000
TEXTS = ["", "\0", " " * 1_000_000, "a" * LONG, "\n" * LONG, "你" * 20_000, "e" + "\u0323\u0301" * 3000]
METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
UNIGRAM = {"type": "Unigram", "unk_id": 0, "vocab": [["<unk>", 0.0], ["▁", -1.0], ["a", -2.0]]}


def opened(tmp_path, content, pattern=""):
    return tokviz.load(f"{write(tmp_path, {'file': content}) / 'file'}{pattern}")


@pytest.mark.parametrize("engine", ["ranks", "tokenizer.json", "sentencepiece"])
def test_nothing_is_lost(engine, tmp_path):
    content = {"ranks": RANKS, "tokenizer.json": TOKENIZER_JSON}.get(engine) or sentencepiece_model()
    tokenizer = opened(tmp_path, content, "#llama3" if engine == "ranks" else "")
    for text in TEXTS:
        result = tokenizer.tokenize(text)
        assert tokenizer.decode(result.ids) == text
        assert result.ends.max(initial=0) == len(text)


def test_wordpiece(tmp_path):
    tokenizer = opened(tmp_path, WORD_LIST)
    assert [len(tokenizer.tokenize(text, add_special=False)) for text in TEXTS] == [0, 0, 0, 1, 0, 20_000, 1]
    assert tokenizer.tokenize(TEXTS[5], add_special=False).starts.tolist() == list(range(20_000))


def test_unigram(tmp_path):
    tokenizer = opened(tmp_path, definition(model=UNIGRAM, pre_tokenizer=METASPACE, decoder=METASPACE, added_tokens=[]))
    assert [len(tokenizer.tokenize(text)) for text in TEXTS] == [0, 2, 1_000_000, LONG + 1, 2, 2, 2]
    assert tokenizer.tokenize(TEXTS[5]).ends.tolist() == [0, 20_000]
