import copy
import gzip
import random
import struct
import zipfile
from collections import Counter

import pytest

import tokviz
from tests.formats.tokenizer_files import (
    RANKS,
    TOKENIZER_JSON,
    VOCAB,
    as_json,
    definition,
    sentencepiece_model,
    write,
    zipped,
)
from tests.support import assert_spans_are_ordered, mutations
from tokviz import TokvizError
from tokviz.formats.detection import SIZE_LIMIT

pytestmark = pytest.mark.engine

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 499723\n"
SAFETENSORS = struct.pack("<Q", 19) + b'{"__metadata__":{}}'
FILES = {
    "Git LFS pointer": POINTER,
    "web page": b"\n<!DOCTYPE html>\n<html><title>404</title>",
    "is empty": b"",
    "may be truncated": TOKENIZER_JSON[:200],
    "cut short": TOKENIZER_JSON[: TOKENIZER_JSON.index("Ġ".encode()) + 1],
    "model's config": as_json({"architectures": ["LlamaForCausalLM"], "vocab_size": 32000}),
    "tokenizer's config": as_json({"model_max_length": 1024}),
    "holds no vocabulary": as_json({"error": "Entry not found"}),
    "half of a tokenizer": as_json(VOCAB),
    "weights but no tokenizer": SAFETENSORS,
    "a model's weights": zipped({"archive/data.pkl": b"\x80\x02"}),
    "incomplete zip": zipped({"tokenizer.json": TOKENIZER_JSON})[:-40],
    "holds no tokenizer": zipped({"README": b"Hello"}),
    "several tokenizers: a, b": zipped({"a/tokenizer.json": b"", "b/tokenizer.json": b""}),
    "Unpack it": gzip.compress(TOKENIZER_JSON),
    "archive that cannot be opened": zipped({"tokenizer.json": TOKENIZER_JSON}, zipfile.ZIP_BZIP2),
    "is not a tokenizer": b"Dear reader,\nthis is a letter.\n",
    "version 3.0": as_json(definition(version="3.0")),
    "lacks 156 of the 256": b"".join(RANKS.splitlines(keepends=True)[:100]),
}


@pytest.mark.parametrize("cause", FILES)
def test_a_bad_file_names_its_cause(cause, tmp_path):
    with pytest.raises(TokvizError, match=cause):
        tokviz.load(write(tmp_path, {"tokenizer.model": FILES[cause]}) / "tokenizer.model")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "holds no tokenizer"),
        ({"model.safetensors": SAFETENSORS, "config.json": {}}, "weights but no tokenizer"),
        ({"tokenizer.json": TOKENIZER_JSON, "tokenizer_config.json": POINTER}, "tokenizer_config.json is a Git LFS"),
        ({"a.gguf": b"GGUF", "b.gguf": b"GGUF"}, "several tokenizers: a.gguf, b.gguf"),
        ({"vocab.json": VOCAB, "merges.txt": b"#version: 0.2\nh e\nx y\n"}, "Line 3 of merges.txt"),
        ({"vocab.json": VOCAB, "merges.txt": b""}, "merges.txt is empty"),
        ({"m.gguf": b"GGUF" + struct.pack("<IQQ", 3, 0, 1 << 60)}, "m.gguf"),
    ],
)
def test_a_bad_folder_names_its_cause(files, cause, tmp_path):
    with pytest.raises(TokvizError, match=cause):
        tokviz.load(write(tmp_path, files))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("model/tokenizer.json", "No file or folder"),
        ("./a/b", "No file or folder"),
        ("C:\\a", "No file or folder"),
        ("a\0/b", "No file or folder"),
        ("https://example.invalid/tokenizer.json", "not a model's address"),
        ("t.json#cl100k", "takes no pattern"),
        ("t.json#other", "no known pattern"),
        ("", "No tokenizer or model"),
    ],
)
def test_a_bad_source_names_its_cause(source, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"t.json": TOKENIZER_JSON}))
    with pytest.raises(TokvizError, match=cause):
        tokviz.load(source)


def test_sizes_are_refused_before_reading(tmp_path):
    data = bytearray(zipped({"tokenizer.json": TOKENIZER_JSON}))
    struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, SIZE_LIMIT + 1)  # Its size when unpacked.
    write(tmp_path, {"big.zip": bytes(data), "big.json": b"{"})
    with (tmp_path / "big.json").open("ab") as file:
        file.truncate(SIZE_LIMIT + 1)
    for name in ("big.zip", "big.json"):
        with pytest.raises(TokvizError, match="512 MB"):
            tokviz.load(tmp_path / name)
    (tmp_path / "big.json").unlink()


def reshaped(count, seed):
    """Valid JSON in which one part is missing or is something else."""
    generator = random.Random(seed)
    metaspace = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
    unigram = {"type": "Unigram", "unk_id": 0, "vocab": [["<unk>", 0.0], ["▁", -1.0], ["he", -2.0]]}
    pieces = {"type": "WordPiece", "vocab": {"?": 0, "hell": 1}, "unk_token": "?"}
    pieces |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    ends = {"type": "BertProcessing", "sep": ["?", 0], "cls": ["?", 0]}
    replace = {"type": "Replace", "pattern": {"Regex": "l+"}, "content": "l"}
    bases = [
        definition(),
        definition(model=unigram, pre_tokenizer=metaspace, decoder=metaspace, normalizer=replace),
        definition(model=pieces, pre_tokenizer={"type": "BertPreTokenizer"}, decoder=None, post_processor=ends),
        definition(version="2.0", pre_tokenizer=None, piece_normalizer={"type": "PrefixSpace"}),
    ]
    for _round in range(count):
        part = mutant = copy.deepcopy(generator.choice(bases))
        while True:
            key = generator.choice(list(part) if isinstance(part, dict) else range(len(part)))
            if not isinstance(part[key], dict | list) or generator.random() < 0.25:
                break
            part = part[key]
        part[key] = generator.choice([None, -1, 7, 1.5, "", "x", [], {}, [[]], True, {"type": "x"}, 10**30])
        if generator.random() < 0.2:
            del part[key]
        yield as_json(mutant)


MUTANTS = {
    "rank file#cl100k": lambda count: mutations(RANKS, count, 1),
    "tokenizer.json": lambda count: reshaped(count, 1),
    "sentencepiece": lambda count: mutations(sentencepiece_model(), count, 1),
    "zip": lambda count: mutations(zipped({"m/vocab.txt": b"[UNK]\nhell\n", "m/config.json": {}}), count, 1),
}


@pytest.mark.parametrize("source", MUTANTS)
def test_a_mutated_file_gives_a_result_or_a_message(source, tmp_path, count=300):
    outcomes = Counter()
    for mutant in MUTANTS[source](count):
        write(tmp_path, {source.partition("#")[0]: mutant})
        try:
            tokenizer = tokviz.load(tmp_path / source)
            result = tokenizer.tokenize("hello 12 你<s>")
            assert_spans_are_ordered(result)
            tokenizer.decode(result.ids)
            tokenizer.replay(result.text)
            outcomes["opened"] += 1
        except TokvizError:
            outcomes["refused"] += 1
    assert len(outcomes) == 2
