"""Where in the text each token lies, when the tokens spell the text byte for byte."""

from typing import NamedTuple

from tokviz.core.offsets import NO_INTS, Ints, running_sum
from tokviz.core.vocabulary import Vocabulary


class Spans(NamedTuple):
    """All in code points of the original text."""

    starts: Ints
    ends: Ints
    dropped: Ints = NO_INTS  # Characters that the model lost, whole or in part, with no unknown token.
    erased: Ints = NO_INTS  # Characters that the normalizer removed.


def verbatim_spans(vocabulary: Vocabulary, ids: Ints) -> Spans:
    """A running sum of the characters that each token begins: the text itself is never read."""
    bounds = running_sum(vocabulary.characters_begun.take(ids))
    return Spans(bounds[:-1] - vocabulary.begins_midway.take(ids), bounds[1:])
