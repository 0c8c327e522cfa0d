"""A text that is cut at its seams, or partly taken from an earlier result, gives what the whole text gives."""

import random
import subprocess
import sys

import pytest

import tokviz
from tests.support import EMOJI, MARKS, SPECIAL_TOKENS, WHITE_SPACE, WORDS, hub_file
from tokviz.core import segments
from tokviz.core.added_tokens import AddedToken

ENGINE = pytest.mark.engine
SOURCES = [
    pytest.param("deepseek-v4", marks=ENGINE),
    pytest.param("openai-community/gpt2", marks=ENGINE),
    pytest.param("google-bert/bert-base-uncased", marks=ENGINE),
    pytest.param("google-t5/t5-small", marks=ENGINE),
    pytest.param("vocabularies/qwen3", marks=ENGINE),
    pytest.param("vocabularies/gemma3", marks=ENGINE),
    "o200k_base",
    "cl100k_base",
    "r50k_base",
    "vocabularies/kimi",
    "vocabularies/mistral/tekken_240718.json",
    "vocabularies/llama2.model",
    "vocabularies/grok1/tokenizer.model",
]
PARTS = [*WORDS * 4, *[" "] * 80, *"\n，。" * 8, *WHITE_SPACE, *EMOJI, *MARKS, *SPECIAL_TOKENS, "'s", "<|im_end|>"]


@pytest.fixture(scope="module", params=SOURCES)
def tokenizer(request):
    source = request.param
    return tokviz.load(request.getfixturevalue("shared") / source if source.startswith("vocabularies/") else source)


def random_text(generator, length):
    return "".join(generator.choices(PARTS, k=length))


def contents(result):
    arrays = (result.ids, result.starts, result.ends, result.dropped, result.erased)
    return result.text, result.body, result.byte_count, [array.tolist() for array in arrays]


@pytest.mark.parametrize("parse_special", [True, False])
def test_segments_give_what_the_whole_text_gives(tokenizer, monkeypatch, parse_special):
    generator = random.Random(1)
    texts = [random_text(generator, 300) for _text in range(8)]
    wholes = [tokenizer.tokenize(text, parse_special=parse_special) for text in texts]
    replay = tokenizer.replay(texts[0], parse_special)
    monkeypatch.setattr(segments, "SEGMENT", 3)
    for text, whole in zip(texts, wholes, strict=True):
        cut = tokenizer.tokenize(text, parse_special=parse_special)
        assert len(whole.seams) == 2 < 10 < len(cut.seams)
        assert contents(cut) == contents(whole)
        assert tokenizer.count(text, parse_special=parse_special) == len(whole)
        assert tokenizer.bare_ids(text, parse_special).tolist() == whole.ids[whole.body].tolist()
    assert tokenizer.replay(texts[0], parse_special) == replay


def test_an_edit_gives_what_a_fresh_start_gives(tokenizer, monkeypatch):
    generator = random.Random(2)
    texts = [random_text(generator, 150)]
    for _edit in range(60):
        text, at = texts[-1], generator.choice([0, len(texts[-1]), *generator.choices(range(len(texts[-1])), k=6)])
        texts.append(text[:at] + random_text(generator, generator.randrange(3)) + text[at + generator.randrange(6) :])
    texts += [texts[-1], texts[-1] * 2, texts[-1], "", "one two \ud800 three", "one two three"]
    wholes = [tokenizer.tokenize(text) for text in texts]
    monkeypatch.setattr(segments, "SEGMENT", 12)
    result = None
    for text, whole in zip(texts, wholes, strict=True):
        result = tokenizer.tokenize(text, earlier=result)
        assert contents(result) == contents(whole)


def test_a_key_in_a_long_text_hands_the_engine_a_small_part(monkeypatch):
    tokenizer, text = tokviz.load("r50k_base"), random_text(random.Random(3), 400_000)
    earlier, handed, encode = tokenizer.tokenize(text), [], tokenizer._encode
    monkeypatch.setattr(tokenizer, "_encode", lambda part, special: handed.append(part) or encode(part, special))
    edited = text[:500_000] + "x" + text[500_000:]
    assert tokenizer.tokenize(edited, earlier=earlier).ids.tolist() == list(encode(edited, True))
    assert sum(map(len, handed)) < 3 * segments.SEGMENT < len(text) / 3


def test_the_result_of_other_options_or_another_tokenizer_is_not_used(load, monkeypatch):
    monkeypatch.setattr(segments, "SEGMENT", 8)
    tokenizer, text = load("cl100k_base"), "one two <|endoftext|> three four five six " * 5
    for earlier in (load("o200k_base").tokenize(text), tokenizer.tokenize(text, parse_special=False)):
        assert contents(tokenizer.tokenize(text, earlier=earlier)) == contents(tokenizer.tokenize(text))


def test_a_unigram_sentencepiece_model_is_never_cut(monkeypatch):
    """Its sums of scores round differently after a cut, which can turn a tie."""
    monkeypatch.setattr(segments, "SEGMENT", 3)
    assert len(tokviz.load(hub_file("google-t5/t5-small", "spiece.model")).tokenize("one two three four").seams) == 2


@pytest.mark.parametrize(
    ("token", "cut_before"),
    [
        (AddedToken(0, "<s>"), " \n，。"),
        (AddedToken(0, "<two words>"), "\n，。"),
        (AddedToken(0, "<two▁words>"), "\n，。"),
        (AddedToken(0, "好，!"), " \n。"),
        (AddedToken(0, "word"), ""),
    ],
)
def test_added_tokens_rule_out_the_seams_that_they_could_cross(token, cut_before):
    seam = segments.seam_pattern(segments.FOLLOWERS, [token], "▁")
    assert "".join(follower for follower in segments.FOLLOWERS if seam and seam.match("a" + follower)) == cut_before


def test_a_follower_is_apart_unless_an_entry_joins_it_to_a_letter():
    entries = ["▁", "\n", "，", "。", "▁the", "好。", ".\n"]
    assert segments.apart_in(entries, "▁") == " \n，"
    assert segments.apart_in([*entries, "of▁the", "<0xBD>，"], "▁") == "\n"


@pytest.mark.parametrize("source", ["deepseek-v4", "gpt-4o"])
def test_a_short_count_imports_nothing_that_it_does_not_need(source):
    program = (
        "import atexit, sys; from tokviz.cli import main\n"
        "atexit.register(lambda: print(*{'numpy', 'PySide6', 'huggingface_hub', 'jinja2'} & sys.modules.keys()))\n"
        "main()"
    )
    command = [sys.executable, "-c", program, "count", "-t", source, "--text", "Hello world"]
    assert subprocess.run(command, capture_output=True, check=True).stdout.split() == [b"2"]
