"""See how a tokenizer cuts text. The public API is `load` and `TokvizError`; see docs/api.md."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from tokviz.core.errors import TokvizError

if TYPE_CHECKING:
    from tokviz.core.tokenizer import Tokenizer

__all__ = ["TokvizError", "load"]
__version__ = "0.1.0"


def load(source: str | os.PathLike[str] = "deepseek-v4") -> Tokenizer:
    """Open a tokenizer by catalog name, model name, Hub id, or the path of a file, folder or zip."""
    from tokviz.sources.loading import load_tokenizer  # Late, so that `import tokviz` loads no engine.

    return load_tokenizer(source if isinstance(source, str) else str(Path(source).absolute()))
