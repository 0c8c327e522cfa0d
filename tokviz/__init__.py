"""See how a tokenizer cuts text. The public API is in docs/api.md."""

from __future__ import annotations

import functools
import os
from pathlib import Path
from typing import TYPE_CHECKING

from tokviz.core.counter import Count, Counter
from tokviz.core.errors import TokvizError

if TYPE_CHECKING:
    from tokviz.core.tokenizer import Tokenizer

__all__ = ["Count", "TokvizError", "count", "load"]
__version__ = "0.1.0"


def load(source: str | os.PathLike[str] = "deepseek-v4") -> Tokenizer:
    """Open a tokenizer by catalog name, model name, Hub id, or the path of a file, folder or zip."""
    from tokviz.sources.loading import load_tokenizer  # Late, so that `import tokviz` loads no engine.

    return load_tokenizer(_as_source(source))


def count(
    text: str, model: str | os.PathLike[str] = "deepseek-v4", *, add_special: bool = True, parse_special: bool = True
) -> Count:
    """Count a text for whatever `load` opens, or for a model that has no published vocabulary."""
    from tokviz.sources import catalog, loading

    named = catalog.resolve(source := _as_source(model))
    counter = _named_counter(named.name) if named else loading.load_counter(source)  # A file may have changed.
    return Count(counter.count(text, add_special, parse_special), counter.exact)


@functools.lru_cache(maxsize=4)
def _named_counter(name: str) -> Counter:
    from tokviz.sources.loading import load_counter

    return load_counter(name)


def _as_source(source: str | os.PathLike[str]) -> str:
    return source if isinstance(source, str) else str(Path(source).absolute())
