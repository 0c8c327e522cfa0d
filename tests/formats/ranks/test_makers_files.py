import base64
import json
import shutil

import pytest

import tokviz
from tests.formats.tokenizer_files import as_json, ids, write
from tests.support import mutations
from tokviz.analysis.diagnose import quick_findings
from tokviz.formats.patterns import GPT2_PATTERN
from tokviz.sources.loading import looks_like_tokenizer


def tekken(**config):
    """Of its three merges, the model uses the first two."""
    pieces = [*(bytes([byte]) for byte in range(256)), b"he", b"hel", b"hell"]
    settings = {"pattern": GPT2_PATTERN, "default_vocab_size": 288, "default_num_special_tokens": 30, "version": "v3"}
    vocab = [{"rank": rank, "token_bytes": base64.b64encode(piece).decode()} for rank, piece in enumerate(pieces)]
    return {"config": settings | config, "vocab": vocab}


def test_a_tekken_file_puts_its_special_tokens_first(tmp_path):
    tokenizer = tokviz.load(write(tmp_path, {"tekken.json": tekken(), "params.json": {}}))
    assert ids(tokenizer, "[INST]hell<SPECIAL_29>") == [3, 287, 30 + ord("l"), 29]
    assert [step.rank for step in tokenizer.replay("hell")[0].steps] == [286, 287]
    assert (len(tokenizer.vocabulary), tokenizer.exact) == (288, True)
    assert looks_like_tokenizer(tmp_path / "tekken.json")


def test_a_newer_tekken_file_lists_them(tmp_path):
    listed = [{"rank": rank, "token_str": text, "is_control": True} for rank, text in enumerate(["<s>", "[THINK]"])]
    tokenizer = tokviz.load(write(tmp_path, {"x.json": tekken() | {"special_tokens": listed}}) / "x.json")
    assert ids(tokenizer, "[THINK]<SPECIAL_3>") == [1, 3]


@pytest.mark.parametrize(
    "config",
    [
        {"pattern": "("},
        {"pattern": "a*"},
        {"pattern": 1},
        {"default_vocab_size": 10**9},
        {"default_vocab_size": 400},
        {"default_num_special_tokens": 5},
    ],
)
def test_a_damaged_tekken_file_is_refused(tmp_path, config):
    with pytest.raises(tokviz.TokvizError, match="damaged"):
        tokviz.load(write(tmp_path, {"tekken.json": tekken(**config)}))


def test_a_mutated_tekken_file_opens_or_gets_a_message(tmp_path):
    refused = 0
    for data in mutations(as_json(tekken()), 150, seed=1):
        try:
            tokviz.load(write(tmp_path, {"tekken.json": data})).tokenize("hell 你")
        except tokviz.TokvizError:
            refused += 1
    assert 0 < refused < 150


def test_llama_4_keeps_its_own_rules_beside_a_config(shared, load, tmp_path):
    shutil.copy(shared / "vocabularies" / "llama4" / "tokenizer.model", tmp_path)
    tokenizer = tokviz.load(write(tmp_path, {"tokenizer_config.json": {"tokenizer_class": "PreTrainedTokenizer"}}))
    published = json.loads((shared / "published" / "llama4-special-tokens.json").read_bytes())
    assert ids(tokenizer, "".join(published)) == list(range(200_000, 202_048))
    assert ids(tokenizer, "don't camelCase") == ids(
        load(shared / "vocabularies/llama4/tokenizer.model"), "don't camelCase"
    )


@pytest.mark.parametrize(
    ("path", "size"), [("kimi", 163_840), ("llama4/tokenizer.model", 202_048), ("mistral/tekken_240718.json", 131_072)]
)
def test_a_makers_file_is_exact_and_has_no_faults(shared, load, path, size):
    tokenizer = load(shared / "vocabularies" / path)
    assert (len(tokenizer.vocabulary), tokenizer.exact) == (size, True)
    assert [finding for finding in quick_findings(tokenizer) if finding.is_fault] == []
