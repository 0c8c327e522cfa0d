from __future__ import annotations

import operator
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import SupportsIndex

import numpy as np

from tokviz.core.added_tokens import AddedToken
from tokviz.core.counter import About, Counter
from tokviz.core.errors import TokvizError
from tokviz.core.offsets import NO_INTS, Ints, encode_text
from tokviz.core.pipeline import Piece, Stage
from tokviz.core.replay.model import Method, Model, Word
from tokviz.core.spans.alignment import Aligner
from tokviz.core.spans.verbatim import Spans, verbatim_spans
from tokviz.core.tokenization import Tokenization
from tokviz.core.vocabulary import Kind, Vocabulary
from tokviz.i18n import _


class Tokenizer(Counter):
    """A format supplies `_encode`, `stages` and `model`; spans, decoding and replay follow from them."""

    def __init__(self, about: About, vocabulary: Vocabulary) -> None:
        super().__init__(about)
        self.vocabulary = vocabulary
        self.leading_ids: list[int] = []  # What `add_special` puts before the text,
        self.trailing_ids: list[int] = []  # and after it.
        #: What is cut out of a text before the model runs, in the order of IDs. A format with flags puts them here.
        self.added_tokens = [
            AddedToken(entry.id, entry.stored, entry.kind is not Kind.ADDED) for entry in vocabulary.literal_entries()
        ]
        # True when tokens can lose bytes of the text but never change or add any.
        self._verbatim = False

    def __repr__(self) -> str:
        return f"<Tokenizer {self.about.name}>"

    @abstractmethod
    def _encode(self, text: str, parse_special: bool) -> Ints:
        """The engine's IDs for a non-empty text with no lone surrogate, with nothing added around them."""

    @abstractmethod
    def stages(self, text: str, parse_special: bool) -> list[Stage]:
        """The text after each stage before the model. The last stage's pieces are the model's words."""

    @abstractmethod
    def _build_model(self) -> Model: ...

    @abstractmethod
    def _build_aligner(self) -> Aligner: ...

    @cached_property
    def model(self) -> Model:
        return self._build_model()

    def tokenize(self, text: str, add_special: bool = True, parse_special: bool = True) -> Tokenization:
        text, data, _replaced = encode_text(text)
        ids = self._encode(text, parse_special) if text else NO_INTS
        starts, ends, dropped, erased = self._locate(text, data, ids)
        leading, trailing = (self.leading_ids, self.trailing_ids) if add_special else ([], [])
        body = range(len(leading), len(leading) + len(ids))
        if leading or trailing:
            ids = np.concatenate([np.array(leading, np.int32), ids, np.array(trailing, np.int32)])
            padding, edges = (len(leading), len(trailing)), (0, len(text))
            starts, ends = (np.pad(offsets, padding, constant_values=edges) for offsets in (starts, ends))
        return Tokenization(text, self, ids, starts, ends, parse_special, body, len(data), dropped, erased)

    def count(self, text: str, add_special: bool = True, parse_special: bool = True) -> int:
        """`len(tokenize(...))` without the cost of spans."""
        added = len(self.leading_ids) + len(self.trailing_ids) if add_special else 0
        return added + len(self.bare_ids(text, parse_special))

    def bare_ids(self, text: str, parse_special: bool = True) -> Ints:
        """The IDs of the text alone, without the cost of spans."""
        return self._encode(encode_text(text)[0], parse_special) if text else NO_INTS

    def decode(self, ids: Iterable[SupportsIndex]) -> str:
        """Special tokens are kept. Bytes that are no whole character become U+FFFD, as in the engines."""
        return self.decode_bytes(ids).decode(errors="replace")

    def decode_bytes(self, ids: Iterable[SupportsIndex]) -> bytes:
        numbers = ids.tolist() if isinstance(ids, np.ndarray) else [operator.index(number) for number in ids]
        for number in dict.fromkeys(numbers):
            self.vocabulary[number]  # Raises for the first ID that does not exist.
        return self._decode(numbers)

    def _decode(self, ids: list[int]) -> bytes:
        pieces = self.vocabulary.pieces
        return b"".join([pieces[token_id] for token_id in ids])

    def words(self, text: str, parse_special: bool) -> list[Piece]:
        """A format overrides this where the last stage can be had without the others."""
        return self.stages(text, parse_special)[-1].pieces

    def replay(self, text: str, parse_special: bool = True) -> list[Word]:
        """How each word became its tokens. The result is checked against the engine's IDs."""
        result = self.tokenize(text, add_special=False, parse_special=parse_special)
        ids, starts, ends = result.ids.tolist(), result.starts.tolist(), result.ends.tolist()
        explained: dict[Piece, Word] = {}
        words: list[Word] = []
        done = 0
        for piece in self.words(result.text, parse_special) if text else []:
            word: Word | None = explained.get(piece) or explained.setdefault(piece, self._explain(piece))
            if word and word.ids != ids[done : done + len(word.ids)]:
                word = self.model.settle_tie(piece.text, ids[done : done + 4 * len(piece.text)])
            if word is None:
                break
            previous_end = words[-1].end if words else 0
            start, end = (starts[done], ends[done + len(word.ids) - 1]) if word.ids else (previous_end,) * 2
            words.append(replace(word, start=start, end=end))
            done += len(word.ids)
        if done != len(ids):
            message = _(
                "The steps cannot be shown from character {position} on, because they would not end in the "
                "tokenizer's own IDs. The tokens and counts are still exact; try another part of the text."
            )
            raise TokvizError(message.format(position=starts[done]))
        return words

    def _explain(self, piece: Piece) -> Word:
        if piece.token_id is None:
            return self.model.explain(piece.text)
        entry = self.vocabulary[piece.token_id]
        return Word([entry.bytes], [], [entry.id], Method.LITERAL, [entry.stored])

    @cached_property
    def _aligner(self) -> Aligner:
        return self._build_aligner()

    def _locate(self, text: str, data: bytes, ids: Ints) -> Spans:
        vocabulary = self.vocabulary
        if vocabulary.lengths[ids].sum() == len(data) and (
            (self._verbatim and not self._has_unknown) or vocabulary.join(ids).tobytes() == data
        ):
            return verbatim_spans(vocabulary, ids)
        return self._aligner.spans(text, ids)

    @cached_property
    def _has_unknown(self) -> bool:
        return bool(self.vocabulary.of_kind(Kind.UNKNOWN).any())
