import codecs
import json
import pickle
import shutil

import pytest
import sentencepiece
from hypothesis import given

import tokviz
from tests.formats.tokenizer_files import (
    HELL,
    RANKS,
    TOKENIZER_JSON,
    WORD_LIST,
    ids,
    sentencepiece_model,
    write,
    zipped,
)
from tests.support import hard_text, hub_file
from tokviz.sources.loading import PatternNeeded, looks_like_tokenizer

pytestmark = pytest.mark.engine

MODEL = {"tokenizer.json": TOKENIZER_JSON, "tokenizer_config.json": {"chat_template": "old", "eos_token": "<s>"}}


def test_formats_are_told_by_content(tmp_path, rank_files):
    write(tmp_path, {"a.model": TOKENIZER_JSON, "b.json": sentencepiece_model(), "c.gguf": zipped(MODEL)})
    shutil.copy(rank_files / "r50k_base.tiktoken", tmp_path / "tokenizer.model")
    formats = [tokviz.load(tmp_path / name).about.format for name in ("a.model", "b.json", "c.gguf", "tokenizer.model")]
    assert formats == ["tokenizer.json", "SentencePiece", "tokenizer.json", "rank file"]


@pytest.mark.parametrize("source", ["模型", "模型/tokenizer.json", "模型.zip", "outer"])
def test_a_model_comes_with_its_config_and_can_be_reopened(source, tmp_path, monkeypatch):
    files = MODEL | {"chat_template.jinja": b"new\r\n", "special_tokens_map.json": {"bos_token": "<s>"}}
    write(tmp_path / "模型", files)
    write(tmp_path / "outer" / "inner", files)
    litter = {"__MACOSX/top/._tokenizer.json": b"\0", "top/deeper/vocab.txt": b""}
    write(tmp_path, {"模型.zip": zipped({f"top/{name}": content for name, content in files.items()} | litter)})
    monkeypatch.chdir(tmp_path)
    about = tokviz.load(source).about
    assert about.config == {"chat_template": "new\n", "eos_token": "<s>", "bos_token": "<s>"}
    assert about.name == source.partition("/")[0]
    monkeypatch.chdir(tmp_path.parent)
    assert ids(tokviz.load(about.source), "hell") == [HELL]


@pytest.mark.parametrize("source", ["top", "top.zip"])
def test_named_templates_come_along(source, tmp_path):
    files = MODEL | {"chat_template.jinja": b"plain", "additional_chat_templates/poem.jinja": b"rhyme"}
    write(tmp_path / "top", files)
    write(tmp_path, {"top.zip": zipped({f"top/{name}": content for name, content in files.items()})})
    assert tokviz.load(tmp_path / source).about.config["chat_template"] == {"default": "plain", "poem": "rhyme"}


def test_a_file_with_a_name_of_its_own_takes_no_config(tmp_path):
    about = tokviz.load(write(tmp_path, MODEL | {"other.json": TOKENIZER_JSON}) / "other.json").about
    assert (about.name, about.config) == ("other.json", {})


def test_a_catalog_name_wins_over_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"gpt2/tokenizer.json": TOKENIZER_JSON}))
    assert ids(tokviz.load("gpt2"), "hell") == [12758]
    assert ids(tokviz.load("./gpt2"), "hell") == [HELL]


def test_a_file_in_the_hubs_cache_is_named_for_its_model():
    assert tokviz.load(hub_file("google-t5/t5-small", "spiece.model")).about.name == "google-t5/t5-small"


def test_a_sentencepiece_folder_takes_its_class_and_added_tokens(tmp_path):
    files = {"tokenizer.model": sentencepiece_model(), "config.json": {"model_type": "llama"}}
    tokenizer = tokviz.load(write(tmp_path, files | {"added_tokens.json": {"<tool>": 400}}))
    body = sentencepiece.SentencePieceProcessor(model_proto=sentencepiece_model()).encode("the")
    assert ids(tokenizer, "the<tool>") == [1, *body, 400]


@pytest.mark.parametrize(
    ("repository", "names"),
    [
        ("openai-community/gpt2", ["merges.txt", "vocab.json"]),
        ("google-bert/bert-base-uncased", ["vocab.txt", "tokenizer_config.json"]),
    ],
)
def test_vocabulary_files_equal_the_models_tokenizer_json(repository, names, tmp_path, load):
    as_on_windows = {name: hub_file(repository, name).read_bytes().replace(b"\n", b"\r\n") for name in names}
    write(tmp_path, {name: codecs.BOM_UTF8 + data for name, data in as_on_windows.items()})
    tokenizer, reference = tokviz.load(tmp_path / names[0]), load(repository)
    assert not tokenizer.about.approximate

    @given(hard_text)
    def check(text):
        assert ids(tokenizer, text) == ids(reference, text)

    check()


def test_rules_that_no_file_states_are_an_estimate(tmp_path):
    tokenizer = tokviz.load(write(tmp_path, {"vocab.txt": WORD_LIST}))
    assert ids(tokenizer, "Hello x") == [2, 5, 6, 1, 3]
    assert "guessed" in tokenizer.about.approximate
    smol = {
        name: hub_file("HuggingFaceTB/SmolLM2-135M-Instruct", name).read_bytes()
        for name in ("vocab.json", "merges.txt")
    }
    assert "GPT-2's rules" in tokviz.load(write(tmp_path, smol)).about.approximate


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_is_passed_over(encoding, tmp_path):
    write(tmp_path, {"tokenizer.json": TOKENIZER_JSON.decode().replace("\n", "\r\n").encode(encoding)})
    assert ids(tokviz.load(tmp_path), "hell") == [HELL]


@pytest.mark.parametrize("line_end", [b" \n", b"\r"])
def test_a_word_lists_line_ends_are_no_part_of_its_entries(line_end, tmp_path):
    assert ids(tokviz.load(write(tmp_path, {"vocab.txt": WORD_LIST.replace(b"\n", line_end)})), "hello") == [2, 5, 6, 3]


def test_stray_spaces_and_old_line_ends_change_nothing(tmp_path):
    files = {"vocab.txt": WORD_LIST + b"  \n", "added_tokens.json": {"new": 99}, "chat_template.jinja": b"a\rb"}
    tokenizer = tokviz.load(write(tmp_path / "words", files))
    assert tokenizer.vocabulary.id_of["new"] == len(WORD_LIST.split())
    assert tokenizer.about.config["chat_template"] == "a\nb"
    vocab = json.loads(TOKENIZER_JSON)["model"]["vocab"]
    merges = write(tmp_path / "merges", {"vocab.json": vocab, "merges.txt": b"#version: 0.2 \nh e \n  \n"})
    assert ids(tokviz.load(merges), "he") == [vocab["he"]]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"vocab.txt": WORD_LIST, "added_tokens.json": {"new": None}}, "gives new an ID that is no whole number"),
        ({"tokenizer.json": b"// a note\n" + TOKENIZER_JSON}, "not valid JSON"),
    ],
)
def test_an_edit_that_breaks_a_file_is_named(files, message, tmp_path):
    with pytest.raises(tokviz.TokvizError, match=message):
        tokviz.load(write(tmp_path, files))


def test_openais_rank_file_is_recognised_with_windows_line_ends(tmp_path, rank_files, load):
    write(tmp_path, {"x": (rank_files / "cl100k_base.tiktoken").read_bytes().replace(b"\n", b"\r\n")})
    tokenizer, text = tokviz.load(tmp_path / "x"), "12345 你好<|fim_prefix|>"
    assert ids(tokenizer, text) == ids(load("cl100k_base"), text)
    assert not tokenizer.about.approximate


def test_llama_3_and_qwen_have_their_special_tokens_and_add_none(shared, load):
    llama, qwen = (load(shared / "vocabularies" / name) for name in ("llama3/tokenizer.model", "qwen.tiktoken"))
    assert ids(llama, "<|eot_id|><|reserved_special_token_245|>") == [128009, 128255]
    assert ids(qwen, "<|im_end|><|extra_204|>") == [151645, 151850]


def test_another_rank_file_asks_for_a_pattern(tmp_path):
    config = {"added_tokens_decoder": {"300": {"content": "[EOS]", "special": True}}}
    with pytest.raises(PatternNeeded, match="#cl100k") as caught:
        tokviz.load(write(tmp_path, {"tiktoken.model": RANKS, "tokenizer_config.json": config}))
    choices = pickle.loads(pickle.dumps(caught.value)).choices
    results = [ids(tokviz.load(choices[title]), "1234[EOS]") for title in ("GPT-2 (r50k_base)", "Llama 3", "Qwen")]
    assert results == [[256, 257, 300], [256, 51, 52, 300], [49, 50, 51, 52, 300]]
    about = tokviz.load(choices["Qwen"]).about
    assert about.source == choices["Qwen"]
    assert "Qwen" in about.approximate


def test_a_dropped_file_is_a_tokenizer_or_a_text(tmp_path):
    tokenizers = {"a.json": TOKENIZER_JSON, "b": sentencepiece_model(), "c.txt": RANKS, "d.txt": WORD_LIST}
    tokenizers |= {"e.zip": zipped(MODEL), "f": b"GGUF", "tokenizer.json": b"", "vocab.json": b"{}", "merges.txt": b""}
    texts = {"g.txt": b"Hello 1\nworld 2\n", "h.json": {"model": "gpt-4o", "version": 1}, "i.txt": b"", "j": b"<html>"}
    texts |= {"vocab.txt": b"apple\npear\n", "k.txt": "你好".encode("utf-16")}
    write(tmp_path, tokenizers | texts)
    assert {path.name for path in tmp_path.iterdir() if looks_like_tokenizer(path)} == set(tokenizers)
    assert looks_like_tokenizer(tmp_path)
    assert not looks_like_tokenizer(tmp_path / "absent")


def test_a_dropped_folder_is_a_models_only_if_the_tokenizer_is_its_point(tmp_path):
    folders = {
        "model": {"tokenizer.json": TOKENIZER_JSON, "README.md": b"Hello"},
        "unpacked/model": {"tokenizer.json": TOKENIZER_JSON},
        "project": {"config.json": {"debug": True}, "vocab.txt": b"apple\npear\n", "backup.zip": zipped(MODEL)},
        "project/tokenizer": {"tokenizer.json": TOKENIZER_JSON},
        "empty": {},
    }
    for name, contents in folders.items():
        (tmp_path / name).mkdir(parents=True)
        write(tmp_path / name, contents)
    assert {path.name for path in tmp_path.iterdir() if looks_like_tokenizer(path)} == {"model", "unpacked"}
