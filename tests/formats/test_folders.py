"""What a model's folder gives, with no need of transformers."""

import json

import pytest
from click.testing import CliRunner

import tokviz
from tests.formats.generated_folders import write_folder
from tests.formats.tokenizer_files import HELL, RANKS, TOKENIZER_JSON, VOCAB, definition, ids, write
from tokviz import TokvizError
from tokviz.cli import commands
from tokviz.core.added_tokens import AddedToken
from tokviz.formats.config import special_token_variables
from tokviz.formats.hf import engine
from tokviz.formats.hf.parts import surround

pytestmark = pytest.mark.engine
S = len(VOCAB)  # The ID of <s>, the last one in the file.


def opened(folder, config=None, **files):
    files = {name.replace("_", "."): content for name, content in files.items()}
    return tokviz.load(write(folder, files | ({"tokenizer_config.json": config} if config else {})))


def test_the_checks_on_models_files_hold(shared, monkeypatch):
    monkeypatch.chdir(shared)
    rows = map(json.loads, (shared / "faults/checks.jsonl").read_bytes().splitlines())
    rows = [row for row in rows if row["run"][0] in ("encode", "decode", "merges") and row["run"][1:2] == ["-t"]]
    rows = [row for row in rows if (shared / row["run"][2]).exists()]
    assert len(rows) >= 10
    for row in rows:
        printed = CliRunner().invoke(commands, row["run"]).stdout
        if row["run"][0] == "merges":
            assert [i for word in json.loads(printed)["words"] for i in word["ids"]] == row["ids"], row["why"]
        else:
            assert printed.rstrip("\n") == row.get("stdout", " ".join(map(str, row.get("ids", [])))), row["why"]


def test_tokens_that_only_the_config_adds_keep_their_flags(tmp_path):
    added = {S + 1: {"content": "<e>", "special": True, "rstrip": True}}
    config = {"added_tokens_decoder": added, "additional_special_tokens": ["<f>"]}
    tokenizer = opened(tmp_path, config, tokenizer_json=TOKENIZER_JSON)
    assert tokenizer.added_tokens[1:] == [AddedToken(S + 1, "<e>", rstrip=True), AddedToken(S + 2, "<f>")]
    assert ids(tokenizer, "<e>  hell<f>") == [S + 1, HELL, S + 2]


def test_a_file_that_the_config_does_not_change_is_not_written_out_again(tmp_path, monkeypatch):
    token = {key: value for key, value in definition()["added_tokens"][0].items() if key != "id"}
    config = {"tokenizer_class": "GPT2Tokenizer", "added_tokens_decoder": {S: token}, "add_bos_token": True}
    write(tmp_path, {"tokenizer_config.json": config | dict.fromkeys(["bos_token", "eos_token", "unk_token"], "<s>")})
    if engine.COMPILES:  # 0.23 is handed the text in any case.
        monkeypatch.setattr(engine, "definition_text", None)
    monkeypatch.setattr("tokviz.formats.hf.definition.table", None)
    assert opened(tmp_path, tokenizer_json=TOKENIZER_JSON).bare_ids("hell").tolist() == [HELL]


def test_a_stale_bos_is_still_added(tmp_path):
    tokenizer = opened(tmp_path / "file", tokenizer_json=definition(post_processor=surround([("<old>", 500)], [])))
    assert (ids(tokenizer, "hell"), tokenizer.decode([500])) == ([500, HELL], "<old>")
    config = {"tokenizer_class": "GPT2Tokenizer", "add_bos_token": True, "bos_token": "<b>"}
    config["added_tokens_decoder"] = {500: {"content": "<b>", "special": True}}
    assert ids(opened(tmp_path / "bare", config, vocab_json=VOCAB, merges_txt=b"h e\n"), "") == [S]


@pytest.mark.parametrize("files", [{"tokenizer_json": TOKENIZER_JSON}, {"vocab_txt": b"[UNK]\nhell\n"}])
def test_an_unknown_class_gives_an_estimate(files, tmp_path):
    assert "OwnTokenizer" in opened(tmp_path, {"tokenizer_class": "OwnTokenizer"}, **files).about.approximate


def test_an_unknown_model_type_leaves_a_tokenizer_json_exact(tmp_path):
    assert not opened(tmp_path, tokenizer_json=TOKENIZER_JSON, config_json={"model_type": "new"}).about.approximate


def test_characters_with_no_config_open_as_an_estimate(tmp_path):
    protein = opened(tmp_path / "protein", vocab_txt=b"<cls>\n<eos>\n<unk>\nM\nK\nT\n")
    assert (ids(protein, "MKxx T"), bool(protein.about.approximate)) == ([0, 3, 4, 2, 5, 1], True)
    assert [token.end for token in protein.tokenize("MKxx T", add_special=False)] == [1, 2, 4, 6]
    speech = opened(tmp_path / "speech", vocab_json={"[PAD]": 0, "[UNK]": 1, "|": 2, "h": 3, "i": 4})
    assert (ids(speech, "hi ix"), bool(speech.about.approximate)) == ([3, 4, 2, 4, 1], True)
    assert speech.decode([3, 4, 4, 2, 3]) == "hii h"


def test_a_speech_model_has_a_vocabulary_for_each_language(tmp_path):
    config = {"tokenizer_class": "Wav2Vec2CTCTokenizer", "target_lang": "deu"}
    assert ids(opened(tmp_path, config, vocab_json={"eng": {"a": 0}, "deu": {"|": 0, "ä": 1}}), "ä ä") == [1, 0, 1]


@pytest.mark.parametrize("kind", ["CLIPTokenizer", "OpenAIGPTTokenizer"])
def test_word_ends_become_spaces_and_need_no_config(kind, tmp_path):
    write_folder(tmp_path, kind, 0)
    expected = ids(tokviz.load(tmp_path), "The thing")
    (tmp_path / "tokenizer_config.json").unlink()
    tokenizer = tokviz.load(tmp_path)
    assert (ids(tokenizer, "The thing"), bool(tokenizer.about.approximate)) == (expected, True)
    assert tokenizer.decode(ids(tokenizer, "The thing", add_special=False)) == "the thing"


def test_a_rank_file_may_hold_an_empty_token_and_its_config_flags(tmp_path):
    config = {"added_tokens_decoder": {300: {"content": "<e>", "lstrip": True}}}
    write(tmp_path, {"tiktoken.model": RANKS + b"= 259\n", "tokenizer_config.json": config})
    tokenizer = tokviz.load(f"{tmp_path}#gpt2")
    assert (ids(tokenizer, "he <e>", parse_special=False), tokenizer.decode([259, 258])) == ([258, 300], "he")


def test_a_class_that_needs_vocab_json_says_so(tmp_path):
    write_folder(tmp_path, "M2M100Tokenizer", 0)
    (tmp_path / "vocab.json").unlink()
    with pytest.raises(TokvizError, match=r"takes its IDs from a vocab\.json"):
        tokviz.load(tmp_path)


def test_named_templates_outrank_the_configs(tmp_path):
    write(tmp_path, {"chat_template.jinja": b"a", "additional_chat_templates/own.jinja": b"b\r\n"})
    config = opened(tmp_path, {"chat_template": "old"}, tokenizer_json=TOKENIZER_JSON).about.config
    assert config["chat_template"] == {"default": "a", "own": "b\n"}


def test_a_template_gets_every_special_token():
    config = {"tokenizer_class": "LlamaTokenizerFast", "unk_token": None, "eos_token": {"content": "<e>"}}
    config |= {
        "add_bos_token": True,
        "extra_special_tokens": {"image_token": "<i>"},
        "additional_special_tokens": ["x"],
    }
    expected = {"bos_token": "<s>", "eos_token": "<e>", "image_token": "<i>", "additional_special_tokens": ["x"]}
    assert special_token_variables(config) == expected


@pytest.mark.parametrize("kind", ["GPT2Tokenizer", "BertTokenizer", "LlamaTokenizer", "T5Tokenizer", "EsmTokenizer"])
@pytest.mark.parametrize("value", [None, -1, "", "\ud800", [[]], {"x": {}}, True], ids=ascii)
def test_a_config_of_any_shape_gives_a_result_or_a_message(kind, value, tmp_path):
    write_folder(tmp_path, kind, 1)
    keys = "added_tokens_decoder additional_special_tokens extra_special_tokens bos_token unk_token extra_ids legacy"
    config = dict.fromkeys([*keys.split(), "do_lower_case", "add_bos_token", "src_lang", "model_type"], value)
    write(tmp_path, {"tokenizer_config.json": json.dumps(config | {"tokenizer_class": kind}).encode()})
    write(tmp_path, {"added_tokens.json": json.dumps({"<x>": value}).encode()})
    try:
        assert len(tokviz.load(tmp_path).tokenize("the M")) > 0
    except TokvizError as error:
        assert "unknown token" in str(error)
