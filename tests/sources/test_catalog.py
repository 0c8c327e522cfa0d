import hashlib
import json
import subprocess
import sys

import pytest
from tiktoken import model

import tokviz
from tests.formats.tokenizer_files import HELL, TOKENIZER_JSON, definition, ids, write
from tests.loopback import server_fixture  # noqa: F401
from tests.support import changed_catalog
from tokviz.analysis.requests.counting import count_chat
from tokviz.sources import catalog
from tokviz.sources.loading import needs_download

STANDARD = [model for model in catalog.vocabularies() if model.vocabulary.standard]


def vocabulary_of(name):
    return catalog.resolve(name).vocabulary.name


@pytest.mark.parametrize("model", STANDARD, ids=lambda model: model.name)
def test_a_row_describes_the_real_tokenizer(model, load):
    tokenizer = load(model.name)
    assert len(tokenizer.vocabulary) == model.vocabulary.size
    assert (tokenizer.about.name, tokenizer.about.source) == (model.title, model.name)
    assert not needs_download(model.name)


def test_every_model_answers_to_its_name_and_its_title_in_any_case():
    for each in catalog.models():
        assert catalog.resolve(each.name.upper()) == catalog.resolve(each.title) == each


def test_adding_a_model_is_one_row(server, tmp_path):
    file = {"path": "acme/tokenizer.json", "address": f"{server.address}/acme.json"}
    file["sha256"] = hashlib.sha256(TOKENIZER_JSON).hexdigest()
    vocabulary = {"name": "acme", "file": file}
    request = {"format": "openai", "constants": {"function": 1}}
    row = {"name": "acme-1.5", "title": "Acme 1.5", "maker": "Acme", "vocabulary": vocabulary, "request": request}
    server.answers["/acme.json"] = TOKENIZER_JSON
    with changed_catalog(tmp_path, lambda text: text.replace('"rows": [', f'"rows": [{json.dumps(row)},')):
        tokenizer = tokviz.load("openrouter/Acme1_5-2031-01-01")
        assert (tokenizer.about.source, ids(tokenizer, "hell")) == ("acme-1.5-2031-01-01", [HELL])
        assert [model.title for model in catalog.search("acme")] == ["Acme 1.5"]
        assert not needs_download("acme-1.5")
        assert count_chat([{"role": "user", "content": "hell"}], tokenizer).content == 1
    assert catalog.resolve("acme-1.5") is None


def test_model_names_mean_what_they_mean_to_tiktoken():
    dated = [prefix.rstrip("-") + "-2025-01-31" for prefix in model.MODEL_PREFIX_TO_ENCODING]
    variants = ["gpt-4-32k-0613", "gpt-5.4-codex-max", "o3-deep-research", "ft:gpt-4o-mini:acme::x1"]
    tuned = [prefix + ":acme::x1" for prefix in model.MODEL_PREFIX_TO_ENCODING if prefix.startswith("ft:")]
    listed = [each.name for each in catalog.models() if each.maker == "OpenAI" and each.name != each.vocabulary.name]
    for name in [*model.MODEL_TO_ENCODING, *(n for n in dated if ":" not in n), *variants, *tuned, *listed]:
        assert vocabulary_of(name) == model.encoding_name_for_model(name), name


@pytest.mark.parametrize("route", ["", "openai/", "azure/", "azure/eu/", "openrouter/openai/", "openai:"])
def test_any_variant_resolves_by_any_route(route):
    variants = [prefix + ending for prefix in model.MODEL_PREFIX_TO_ENCODING for ending in ("sol", "2031-01-01-x")]
    for name in [*model.MODEL_TO_ENCODING, *(name for name in variants if ":" not in name), "gpt-5.6-sol"]:
        if not (route + name).startswith("openai/gpt-oss-"):
            assert vocabulary_of(route + name) == model.encoding_name_for_model(name), name


@pytest.mark.parametrize(
    ("name", "bare"),
    [
        ("Azure/GPT-4o", "gpt-4o"),
        ("openai/gpt-oss-20b:free", "gpt-oss-20b"),
        ("openai/ft:gpt-4.1:acme::x1", "gpt-4.1"),
        ("curie:ft-acme-2021", "curie"),
        ("deepseek/deepseek-v4-pro", "deepseek-v4-pro"),
    ],
)
def test_routes_and_plans_are_no_part_of_a_name(name, bare):
    assert catalog.bare_model(name) == bare
    assert catalog.resolve(name) == catalog.resolve(bare) is not None


@pytest.mark.parametrize(
    "name",
    [
        "openai/gpt-oss-20b",
        "openai/whisper-tiny",
        "Xenova/gpt-4o",
        "gpt-5-fans/x",
        "gpt-4-zh.json",
        "o1-x#qwen",
        "gpt-4-1",
    ],
)
def test_a_hub_id_a_path_or_a_slip_is_no_model(name):
    assert catalog.resolve(name) is None


def test_only_a_listed_name_wins_over_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("gpt-4", "gpt-4-zh", "openai/gpt-4o"):
        write(tmp_path / name, {"tokenizer.json": definition()})
    assert vocabulary_of("gpt-4") == "cl100k_base"
    for name in ("gpt-4-zh", "openai/gpt-4o"):
        assert tokviz.load(name).about.source == str(tmp_path / name)


@pytest.mark.parametrize(
    ("slip", "meant"),
    [("gpt-4-o", "gpt-4o"), ("gpt4o", "gpt-4o"), ("cl100k", "cl100k_base"), ("deepseek-v3", "deepseek-v4")],
)
def test_a_slip_is_never_guessed_at(slip, meant):
    assert catalog.resolve(slip) is None
    with pytest.raises(tokviz.TokvizError, match=f"nearest names are: {meant}[,.]"):
        tokviz.load(slip)


@pytest.mark.parametrize("name", ["", "ft:", "文心一言"])
def test_a_name_like_no_other_lists_the_catalog(name):
    with pytest.raises(tokviz.TokvizError, match="deepseek-v4, o200k_base"):
        tokviz.load(name)


def test_search_puts_the_exact_name_first():
    def names(query):
        return [entry.name for entry in catalog.search(query)]

    assert names("GPT-4")[:2] == ["gpt-4", "gpt-4.1"]
    assert names("gpt-4o-2024-08-06") == ["gpt-4o-2024-08-06"]
    assert names("p50k") == ["p50k_base", "p50k_edit"]
    assert names("pro seek") == ["deepseek-v4-pro"]
    assert names("文心") == []
    assert catalog.search("") == catalog.models()


def test_deepseek_comes_with_its_config(load):
    assert load("deepseek-v4").about.config["bos_token"]["content"] == "<｜begin▁of▁sentence｜>"


def test_the_catalog_and_the_commands_start_with_nothing_heavy():
    code = "import sys, tokviz.cli, tokviz.sources.download; "
    code += "tokviz.sources.catalog.resolve('azure/gpt-4o-2024-08-06'); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code]).decode().split())
    assert "tokviz.sources.catalog" in loaded
    assert not loaded & {"numpy", "tiktoken", "tokenizers", "requests", "PySide6", "huggingface_hub"}
