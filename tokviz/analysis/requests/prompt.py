"""A prompt's tokens, each with the part of the request that it is counted under."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np

from tokviz.analysis.requests.conversation import Place
from tokviz.core.offsets import NO_INTS, Ints, Mask, encode_text, running_sum
from tokviz.core.spans.verbatim import verbatim_spans
from tokviz.core.tokenization import Tokenization
from tokviz.core.tokenizer import Tokenizer


class Owner(IntEnum):
    """What owns tokens besides the messages, which go by their indexes."""

    START = -3  # The opening token, and instructions that the format adds.
    TOOLS = -2
    REPLY = -1  # The opening of the model's turn.


@dataclass(frozen=True, eq=False)
class Prompt:
    """The arrays have one item a token."""

    result: Tokenization
    owners: Ints
    is_content: Mask  # The rest is framing.
    # Tokens that are known to be there, but not which they are. In `result`, a line break stands for each.
    is_undisclosed: Mask


@dataclass
class Remarks:
    """What a format has to say beside the tokens."""

    doubts: list[str] = field(default_factory=list)  # Each makes the total an estimate.
    notes: list[str] = field(default_factory=list)
    # A renderer must vouch for each of the conversation's items in one of these two, or it counts as left out.
    reached: set[Place] = field(default_factory=set)
    dropped: set[Place] = field(default_factory=set)  # On purpose.
    # What is not in the prompt: its message, if any, and its name. Only the first list makes the total an estimate.
    left_out: list[tuple[int | None, str]] = field(default_factory=list)
    unused: list[tuple[int | None, str]] = field(default_factory=list)


class PromptWriter:
    """For formats that insert their own special tokens, over a vocabulary that keeps every byte.

    Text is tokenized in runs, so a token may join framing to content; it then counts as content.
    """

    def __init__(self, tokenizer: Tokenizer, remarks: Remarks, encode: Callable[[str], Ints] | None = None) -> None:
        self.owner: int = Owner.START
        self._tokenizer, self._reached = tokenizer, remarks.reached
        self._encode = encode or (lambda text: tokenizer.tokenize(text, False, False).ids)
        self._texts: list[str] = []
        self._labels: list[tuple[int, bool]] = []  # The owner of each text, and whether it is content.
        self._run_start = 0
        self._runs: list[Ints] = [NO_INTS]
        self._count = 0
        self._undisclosed: list[int] = []

    def framing(self, text: str, place: Place = ()) -> None:
        self._reached.add(place)
        self._add(text, False)

    def content(self, text: str, place: Place = ()) -> None:
        """`place` is that of the item which the text brings into the prompt."""
        self._reached.add(place)
        self._add(text, True)

    def special(self, stored: str, is_content: bool = False) -> None:
        self.cut()
        self._add(stored, is_content)
        self._end_run(np.array([self._tokenizer.vocabulary.id_of[stored]], np.int32))

    def undisclosed(self, count: int) -> None:
        self.cut()
        self._undisclosed += range(self._count, self._count + count)
        self.framing("\n" * count)
        self._end_run(np.repeat(self._line_break, count))

    @cached_property
    def _line_break(self) -> Ints:
        return self._encode("\n")

    def cut(self) -> None:
        """No token reaches across this point."""
        if text := "".join(self._texts[self._run_start :]):
            self._end_run(self._encode(text))

    def finish(self) -> Prompt:
        self.cut()
        text, ids = "".join(self._texts), np.concatenate(self._runs)
        starts, ends, *_nothing_lost = verbatim_spans(self._tokenizer.vocabulary, ids)
        lengths = np.array([len(piece) for piece in self._texts], np.int32)
        labels = np.array(self._labels, np.int32).reshape(-1, 2)
        owners, is_content = _label_tokens(starts, ends, running_sum(lengths), labels[:, 0], labels[:, 1] > 0)
        is_undisclosed = np.zeros(len(ids), bool)
        is_undisclosed[self._undisclosed] = True
        size = len(text.encode())
        result = Tokenization(text, self._tokenizer, ids, starts, ends, True, range(len(ids)), size, NO_INTS, NO_INTS)
        return Prompt(result, owners, is_content, is_undisclosed)

    def _add(self, text: str, is_content: bool) -> None:
        if text:
            self._texts.append(encode_text(text)[0])
            self._labels.append((self.owner, is_content))

    def _end_run(self, ids: Ints) -> None:
        self._runs.append(ids)
        self._count += len(ids)
        self._run_start = len(self._texts)


def _label_tokens(starts: Ints, ends: Ints, bounds: Ints, owners: Ints, is_content: Mask) -> tuple[Ints, Mask]:
    """Pass the labels of the stretches `bounds[i]:bounds[i + 1]` to the tokens. Content wins a shared token."""
    last = len(owners) - 1
    first_stretch = np.minimum(bounds.searchsorted(starts, "right") - 1, last)
    content = np.append(np.flatnonzero(is_content), last + 1)
    next_content = content[content.searchsorted(first_stretch)]
    touches: Mask = bounds[next_content] < ends
    return owners[np.where(touches, next_content, first_stretch)], touches
