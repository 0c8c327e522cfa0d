"""JSON in, IDs out: the only module that calls `tokenizers`, whose 0.23 and 1.0 have different APIs."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import tokenizers

from tokviz.core.errors import TokvizError
from tokviz.core.tokenizer import FEW, Ids
from tokviz.formats.hf.definition import definition_text
from tokviz.formats.json_file import Json
from tokviz.i18n import _

if TYPE_CHECKING:
    from tokviz.core.offsets import Ints

VERSION: str = tokenizers.__version__
COMPILES = hasattr(tokenizers.Tokenizer, "compile")


class EngineError(Exception):
    """The library refused a definition or a text."""

    def refused_text(self, name: str) -> TokvizError:
        message = _("{name} cannot tokenize this text: {reason}. Try another tokenizer, or less of the text.")
        return TokvizError(message.format(name=name, reason=self))


class JsonEngine:
    """Truncation and padding are off, whatever the definition says."""

    def __init__(self, definition: Json, file: Path | None = None) -> None:
        """From a `file` that holds the very same definition, it is spared two copies of the text."""
        self._lock = Lock()
        with _Guard():
            if file and COMPILES:  # 0.23 cannot take every path.
                engine = tokenizers.Tokenizer.from_file(file)
            else:
                engine = tokenizers.Tokenizer.from_str(definition_text(definition))
            if COMPILES:
                engine = engine.compile()
                added = engine.added_tokens
            else:
                engine.no_truncation()
                engine.no_padding()
                added = engine.get_added_tokens_decoder()
        self._engine = engine
        #: The library numbers added tokens itself, so these can differ from the IDs in the file.
        self.added_ids: dict[str, int] = {token.content: token_id for token_id, token in added.items()}

    def encode(self, text: str, parse_special: bool = True) -> Ints:
        import numpy as np

        return np.asarray(self.ids(text, parse_special), np.int32)

    def ids(self, text: str, parse_special: bool) -> Ids:
        return self._run(text, parse_special)

    def token_of(self, token_id: int) -> str | None:
        token: str | None = self._engine.id_to_token(token_id)
        return token

    def added_around(self, samples: Iterable[str]) -> tuple[list[int], list[int]]:
        """A post-processor puts fixed IDs around a text; a sample shows which go on which side."""
        around = list(self._run("", add_special=True))
        for sample in samples if around else []:
            with contextlib.suppress(EngineError):
                body = list(self._run(sample))
                if body and not set(body) & set(around):
                    split = list(self._run(sample, add_special=True)).index(body[0])
                    return around[:split], around[split:]
        return around, []

    def _run(self, text: str, parse_special: bool = True, add_special: bool = False) -> Ids:
        with _Guard():
            if COMPILES:
                encoding = self._engine.encode(
                    text,
                    add_special_tokens=add_special,
                    encode_special_tokens=not parse_special,
                    padding=None,
                    truncation=None,
                )
            else:
                with self._lock:  # In 0.23 the switch is state, and only batch calls release the GIL.
                    self._engine.encode_special_tokens = not parse_special
                    (encoding,) = self._engine.encode_batch_fast([text], add_special_tokens=add_special)
            if len(encoding) <= FEW:
                return list(encoding.ids)
            import numpy as np

            return np.array(np.from_dlpack(encoding.ids_dlpack) if COMPILES else encoding.ids, np.int32)

    def decode(self, ids: list[int]) -> str:
        with _Guard():
            return str(self._engine.decode(ids, skip_special_tokens=False))


class _Guard:
    """The library raises bare `Exception`s, and Rust panics, which are not even that."""

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error and not isinstance(error, KeyboardInterrupt | SystemExit | MemoryError):
            raise EngineError(str(error)) from error
