import re

import pytest
import sentencepiece

from tokviz import TokvizError
from tokviz.analysis.training.recipe import MODEL_TYPES
from tokviz.analysis.training.spm import SentencePieceOptions, train_sentencepiece

LINES = ["hello world hello hello world", "the lowest newer widest 你好"]


def pieces(lines, options, **keywords):
    model = sentencepiece.SentencePieceProcessor(model_proto=train_sentencepiece(lines, options, **keywords))
    return [model.id_to_piece(index) for index in range(len(model))]


def size_named(error, words):
    return int(re.search(rf"Ask for (\d+) {words}", str(error.value))[1])


@pytest.mark.parametrize("model_type", ["bpe", "unigram", "word"])
def test_a_small_corpus_names_the_size_that_fits(model_type):
    with pytest.raises(TokvizError, match="too small for 1,000") as error:
        pieces(LINES, SentencePieceOptions(1000, model_type))
    fit = size_named(error, "or fewer")
    assert len(pieces(LINES, SentencePieceOptions(fit, model_type))) == fit


def test_a_small_size_names_the_size_that_fits():
    with pytest.raises(TokvizError) as error:
        pieces(LINES, SentencePieceOptions(5))
    fit = size_named(error, "or more")
    assert len(pieces(LINES, SentencePieceOptions(fit))) == fit


@pytest.mark.parametrize("model_type", MODEL_TYPES)
def test_symbols_are_kept_and_nothing_is_printed(model_type, capfd):
    symbols = ("<sep>", "a,b", '"q"', "<sep>")
    found = pieces(LINES, SentencePieceOptions(40, model_type, symbols=symbols), hard_vocab_limit=False)
    assert set(symbols) <= set(found)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("line", ["ab " * 9000 + "终", "😀😁" * 35000 + "终", "ab\u2585终"], ids=["words", "word", "▅"])
def test_no_line_is_skipped(line):
    assert "终" in pieces(["x", line], SentencePieceOptions(12, coverage=1), hard_vocab_limit=False)


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ([], SentencePieceOptions(20), "no text"),
        (["\x01"], SentencePieceOptions(20), "no text"),
        (LINES, SentencePieceOptions(3), "larger vocabulary"),
        (LINES, SentencePieceOptions(30, coverage=0.5), "between 0.98 and 1"),
        (LINES, SentencePieceOptions(30, symbols=("<unk>",)), "has <unk> already"),
        (LINES, SentencePieceOptions(30, symbols=("a b",)), "white space"),
    ],
)
def test_bad_input_is_explained(lines, options, message):
    with pytest.raises(TokvizError, match=message):
        train_sentencepiece(lines, options)
