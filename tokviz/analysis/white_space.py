"""White space that a tokenizer drops, collapses or turns into something else."""

from functools import cache

import numpy as np

from tokviz.analysis.vocabulary.search import containing
from tokviz.core.offsets import NO_INTS, Ints, Mask, code_points, positions
from tokviz.core.tokenization import Tokenization

_IS_SPACE = np.array([chr(point).isspace() for point in range(0x3002)])  # The last stands for all above it.
_SLICE = 1 << 17  # Characters at a time, so that no call holds the GIL or much memory.


def lost_white_space(result: Tokenization) -> Ints:
    """The places of the white-space characters that no token holds.

    BERT loses the second space and the line feed of `a  b\\nc`. One space between words is not lost where
    pieces say whether they go on a word, as with ## or </w>.
    """
    vocabulary, body = result.tokenizer.vocabulary, slice(result.body.start, result.body.stop)
    ids, starts, ends, spelling = result.ids[body], result.starts[body], result.ends[body], vocabulary.spelling
    if spelling.byte_level and vocabulary.lengths[ids].sum() == result.byte_count:
        return NO_INTS

    @cache
    def holding(point: int) -> Mask:
        return containing(vocabulary.buffer, vocabulary.bounds, chr(point).encode()) | vocabulary.is_fragment

    def lost_from(first: int) -> Ints:
        points = code_points(result.text[first : first + _SLICE])
        is_space = _IS_SPACE.take(points, mode="clip")
        found = positions(is_space)
        places, spaces = found + first, points[found]
        if not len(ids):
            return places
        holders = np.minimum(ends.searchsorted(places, "right"), len(ids) - 1)
        is_covered = (starts[holders] <= places) & (places < ends[holders])
        is_kept = np.zeros(len(places), bool)
        for point in np.unique(spaces).tolist():
            is_kept |= is_covered & (spaces == point) & holding(point)[ids[holders]]
        if spelling.prefix or spelling.suffix:
            follows_word = np.append(first > 0 and not result.text[first - 1].isspace(), ~is_space)[found]
            is_kept |= (spaces == ord(" ")) & follows_word & (places < starts[-1])
        for counted in (result.dropped, result.erased):  # These have notices of their own.
            low, high = counted.searchsorted(np.array([first, first + _SLICE], counted.dtype))
            is_kept |= np.isin(places, counted[low:high])
        return places[~is_kept]

    return np.concatenate([NO_INTS, *map(lost_from, range(0, len(result.text), _SLICE))])
