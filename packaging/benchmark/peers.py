"""The whole corpus under each engine, once, so that no cache has seen it."""

import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from engines import tokenizer_json

import tokviz
from tests.support import rank_file_content


def _quickest_call(engine: str, source: str, ranks: Path) -> tuple[Callable[[str], Any], Callable[[Any], Any]]:
    """The call that is timed, and how the IDs are got from its result."""
    file = tokenizer_json(source) if source == "deepseek-v4" else None
    if engine == "tokviz":
        return tokviz.load(source).tokenize, lambda result: result.ids
    if engine == "fastokens":
        from fastokens import Tokenizer

        fast = Tokenizer.from_file(file) if file else Tokenizer.from_tiktoken(str(ranks), encoding=source)
        return fast.encode, lambda result: result.ids
    if engine == "gigatoken":
        import gigatoken

        giga = gigatoken.Tokenizer(file) if file else gigatoken.Tokenizer.from_tiktoken(ranks)
        return lambda text: giga.encode_batch([text]), lambda result: result[0].to_numpy()  # A batch uses every core.
    import tokenizers

    return tokenizers.Tokenizer.from_file(file).compile().encode, lambda result: result.ids


def whole_corpus(corpus: str, source: str, engine: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        ranks = Path(folder, "o200k_base.tiktoken")
        ranks.write_bytes(rank_file_content("o200k_base"))
        encode, ids_of = _quickest_call(engine, source, ranks)
    text = Path(corpus).read_bytes().decode(errors="ignore")
    encode("Ready.")
    began = time.perf_counter()
    result = encode(text)
    taken = 1000 * (time.perf_counter() - began)
    return {"time": taken, "checksum": zlib.crc32(np.asarray(ids_of(result), np.int32).tobytes())}
