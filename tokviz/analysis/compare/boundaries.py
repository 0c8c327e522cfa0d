"""Where two tokenizers cut one text differently."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tokviz.core.offsets import Ints, Mask, starts_character
from tokviz.core.tokenization import Tokenization
from tokviz.core.vocabulary import Vocabulary

_Stretches = NDArray[np.int64]


def differing_tokens(baseline: Tokenization, others: Sequence[Tokenization]) -> tuple[Mask, list[Mask]]:
    """Which of the baseline's tokens some other lacks, and which of each other's tokens the baseline lacks.

    A token is the stretch from the cut before it to the cut after it, so " world" equals the "world" of a
    tokenizer that skips spaces. Tokens that a model adds around the text never differ.
    """
    base = _stretches(baseline)
    lacked, masks = np.zeros(len(base), bool), []
    for other in others:
        stretches = _stretches(other)
        lacked |= _absent(base, stretches)
        masks.append(_padded(_absent(stretches, base), other))
    return _padded(lacked, baseline), masks


def _stretches(result: Tokenization) -> _Stretches:
    """Each token's two cuts in one number, in ascending order. Cuts count quarters of a character, so that
    one inside a character is exact to the byte."""
    body = slice(result.body.start, result.body.stop)
    cuts = np.maximum.accumulate(4 * result.ends[body] - _bytes_due(result.tokenizer.vocabulary, result.ids[body]))
    stretches = cuts.astype(np.int64)
    stretches[1:] += stretches[:-1] << 32
    return stretches


def _bytes_due(vocabulary: Vocabulary, ids: Ints) -> NDArray[np.int8]:
    """How many bytes of each token's last character come after it."""
    continues = np.append(~starts_character(vocabulary.buffer), [False] * 3)
    leading = np.zeros(vocabulary.id_limit, np.int8)  # The bytes with which an entry continues a character.
    for offset in range(3):
        leading += (leading == offset) & (vocabulary.lengths > offset) & continues[vocabulary.bounds[:-1] + offset]
    taken, passes_on = leading[ids[1:]], (leading == vocabulary.lengths)[ids[1:]]
    due = np.zeros(len(ids), np.int8)
    for _byte in range(3):
        due[:-1] = taken + passes_on * due[1:]
    return due


def _absent(wanted: _Stretches, ordered: _Stretches) -> Mask:
    if not len(ordered):
        return np.ones(len(wanted), bool)
    mask: Mask = ordered.take(ordered.searchsorted(wanted), mode="clip") != wanted
    return mask


def _padded(mask: Mask, result: Tokenization) -> Mask:
    return np.pad(mask, (result.body.start, len(result) - result.body.stop))


def next_run(mask: Mask, current: range, backwards: bool = False) -> range:
    """The run of marked tokens after (or before) `current`, going round at the end; empty if none is marked."""
    if backwards:
        size = len(mask)
        found = next_run(mask[::-1], range(size - current.stop, size - current.start) if current else current)
        return range(size - found.stop, size - found.start)
    if not mask.any():
        return range(0)
    after = current.stop if mask[current.stop :].any() else 0
    start = after + int(mask[after:].argmax())
    return range(start, start + (int(mask[start:].argmin()) or len(mask) - start))
