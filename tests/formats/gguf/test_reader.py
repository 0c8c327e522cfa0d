import random
import struct

import gguf
import numpy as np
import pytest

from tests.formats.gguf_files import KINDS, fields_of, opened, write_gguf
from tokviz import TokvizError
from tokviz.core.errors import Cancelled
from tokviz.core.progress import Progress
from tokviz.formats.gguf.reader import read_metadata

pytestmark = pytest.mark.engine


@pytest.fixture
def path(tmp_path):
    return tmp_path / "模型.gguf"


def count_at(data, key):
    """Where an array's length stands: after its key, the value's type and the items' type."""
    return data.index(key) + len(key) + 8


@pytest.mark.parametrize("endianness", gguf.GGUFEndian)
def test_it_reads_what_the_library_writes(path, endianness):
    others = {"a.float": 0.5, "a.bool": True, "a.nested": [["x"], ["y", "你"]], "a.long": "z" * 1_500_000}
    metadata = read_metadata(write_gguf(path, "llama", others, endianness), Progress())
    for key, value in (others | {f"tokenizer.ggml.{key}": v for key, v in fields_of("llama").items()}).items():
        assert (metadata[key].tolist() if isinstance(metadata[key], np.ndarray) else metadata[key]) == value


def test_the_weights_are_never_read(path):
    with write_gguf(path, "gpt2").open("r+b") as file:
        file.truncate(64 << 20)
    chunks = []
    read_metadata(path, Progress(lambda *report: chunks.append(report)))
    assert len(chunks) == 1


def test_reading_can_be_cancelled(path):
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        opened(write_gguf(path, "gpt2"), progress)


@pytest.mark.parametrize("count", [10**6, 2**40, 2**64 - 1])
@pytest.mark.parametrize("where", [8, 16, 24, b"ggml.tokens", b"ggml.token_type"])
def test_a_count_that_exceeds_the_size(path, where, count):
    data = bytearray(write_gguf(path, "gpt2").read_bytes())
    struct.pack_into("<Q", data, where if isinstance(where, int) else count_at(data, where), count)
    path.write_bytes(data)
    with pytest.raises(TokvizError, match=r"模型\.gguf .* exceeds the file's size"):
        opened(path)


def test_a_file_cut_anywhere_in_its_metadata(path):
    data = write_gguf(path, "gpt2").read_bytes().rstrip(b"\0")
    for length in [*range(4, 120), *range(120, len(data), 37)]:
        path.write_bytes(data[:length])
        with pytest.raises(TokvizError, match="cut short"):
            opened(path)


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "not a GGUF"), (b"<html>", "not a GGUF"), (b"GGUF\1\0\0\0", "version 1")]
)
def test_other_files(path, content, message):
    path.write_bytes(content)
    with pytest.raises(TokvizError, match=message):
        opened(path)


@pytest.mark.parametrize(
    ("kind", "changes", "message"),
    [
        ("gpt2", {"tokens": None}, "weights but no tokenizer"),
        ("gpt2", {"tokens": None, "others": {"split.no": 1}}, "Open the first part"),
        ("gpt2", {"merges": None}, "ggml.merges is missing"),
        ("gpt2", {"tokens": [1, 2]}, "ggml.tokens is"),
        ("gpt2", {"add_bos_token": "yes"}, "ggml.add_bos_token is"),
        ("llama", {"scores": [0.0]}, "ggml.scores is"),
        ("bert", {"seperator_token_id": 9999}, "ggml.seperator_token_id is"),
        ("t5", {"precompiled_charsmap": b"\xff" * 9}, "cannot be run"),
    ],
)
def test_the_message_names_what_is_wrong(path, kind, changes, message):
    with pytest.raises(TokvizError, match=message):
        opened(write_gguf(path, kind, **changes))


def mutated(data, chance):
    data = bytearray(data)
    keys = [at for at in range(len(data)) if data.startswith(b"tokenizer.", at)] if len(data) < 20_000 else [24]
    for _change in range(chance.randint(1, 4)):
        # Half fall near a key, where the types and counts are.
        at = chance.randrange(len(data)) if chance.random() < 0.5 else chance.choice(keys) + chance.randrange(60)
        size = chance.choice([1, 1, 1, 4, 8])
        patch = chance.choice([chance.randbytes(size), b"\0" * size, b"\xff" * size, b" " * size, b"\4"])
        data[at : at + (len(patch) if chance.random() < 0.9 else size + 1)] = patch
    return data


@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_file_gives_a_result_or_a_message(path, kind, rounds=60):
    data, chance, outcomes = write_gguf(path, kind).read_bytes(), random.Random(kind), set()
    for _round in range(rounds):
        path.write_bytes(mutated(data, chance))
        try:
            tokenizer = opened(path)
            text = "<s> hello  world\n你好 é\0<dna>acgtacg</dna><think>"
            tokenizer.decode(tokenizer.tokenize(text).ids)
            tokenizer.replay(text)
            outcomes.add("result")
        except TokvizError:
            outcomes.add("message")
    assert outcomes == {"result", "message"}
