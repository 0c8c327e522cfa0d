"""JSON in, IDs out: the only module that calls `tokenizers`, whose 0.23 and 1.0 have different APIs."""

import contextlib
import json
from collections.abc import Iterable
from threading import Lock

import numpy as np
import tokenizers

from tokviz.core.errors import TokvizError
from tokviz.core.offsets import NO_INTS, Ints
from tokviz.formats.json_file import Json
from tokviz.i18n import _

VERSION: str = tokenizers.__version__
COMPILES = hasattr(tokenizers.Tokenizer, "compile")


class EngineError(Exception):
    """The library refused a definition or a text."""

    def refused_text(self, name: str) -> TokvizError:
        message = _("{name} cannot tokenize this text: {reason}. Try another tokenizer, or less of the text.")
        return TokvizError(message.format(name=name, reason=self))


class JsonEngine:
    """Truncation and padding are off, whatever the definition says."""

    def __init__(self, definition: str | Json) -> None:
        self._lock = Lock()
        with _Guard():
            engine = tokenizers.Tokenizer.from_str(
                definition if isinstance(definition, str) else json.dumps(definition)
            )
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

    def encode(self, text: str, parse_special: bool = True, add_special: bool = False) -> Ints:
        return self._run(text, parse_special, add_special)

    def added_around(self, samples: Iterable[str]) -> tuple[list[int], list[int]]:
        """A post-processor puts fixed IDs around a text; a sample shows which go on which side."""
        around = self._run("", add_special=True).tolist()
        for sample in samples if around else []:
            with contextlib.suppress(EngineError):
                body = self._run(sample).tolist()
                if body and not set(body) & set(around):
                    split = self._run(sample, add_special=True).tolist().index(body[0])
                    return around[:split], around[split:]
        return around, []

    def _run(self, text: str, parse_special: bool = True, add_special: bool = False) -> Ints:
        with _Guard():
            if COMPILES:
                encoding = self._engine.encode(
                    text,
                    add_special_tokens=add_special,
                    encode_special_tokens=not parse_special,
                    padding=None,
                    truncation=None,
                )
                return np.from_dlpack(encoding.ids_dlpack).astype(np.int32) if len(encoding) else NO_INTS
            with self._lock:  # In 0.23 the switch is state, and only batch calls release the GIL.
                self._engine.encode_special_tokens = not parse_special
                (encoding,) = self._engine.encode_batch_fast([text], add_special_tokens=add_special)
            return np.array(encoding.ids, np.int32)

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
