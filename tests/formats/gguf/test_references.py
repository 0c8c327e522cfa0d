"""llama.cpp's own vocabularies and cases, where they are at hand."""

import pytest

from tests.formats.gguf_files import opened

pytestmark = pytest.mark.engine

SEPARATOR = "\n__ggml_vocab_test__\n"
NAMES = """bert-bge deepseek-coder deepseek-llm falcon gpt-2 hybriddna llama-bpe llama-spm mpt phi-3 qwen2 refact
    starcoder"""


@pytest.mark.parametrize("name", NAMES.split())
def test_llama_cpp_cases(name, shared):
    folder = shared / "vocabularies" / "gguf"
    tokenizer = opened(folder / f"{name}.gguf")
    texts = (folder / f"{name}.gguf.inp").read_bytes().decode().removesuffix(SEPARATOR).split(SEPARATOR)
    lines = (folder / f"{name}.gguf.out").read_text(encoding="ascii").splitlines()
    assert texts
    assert not tokenizer.about.approximate
    for text, line in zip(texts, lines, strict=True):
        assert tokenizer.tokenize(text, False, False).ids.tolist() == list(map(int, line.split())), text
