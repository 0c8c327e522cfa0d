"""White space that a tokenizer drops, collapses or turns into something else."""

import numpy as np

from tokviz.analysis.vocabulary.search import containing
from tokviz.core.offsets import NO_INTS, Ints, code_points, positions
from tokviz.core.tokenization import Tokenization

_WHITE_SPACE = [point for point in range(0x3001) if chr(point).isspace()]


def lost_white_space(result: Tokenization) -> Ints:
    """The places of the white-space characters that no token holds.

    BERT loses the second space and the line feed of `a  b\\nc`. One space between words is not lost where
    pieces say whether they go on a word, as with ## or </w>.
    """
    vocabulary, body = result.tokenizer.vocabulary, slice(result.body.start, result.body.stop)
    ids, starts, ends, spelling = result.ids[body], result.starts[body], result.ends[body], vocabulary.spelling
    if spelling.byte_level and vocabulary.lengths[ids].sum() == result.byte_count:
        return NO_INTS
    points = code_points(result.text)
    is_space = np.isin(points, _WHITE_SPACE, kind="table")
    places = positions(is_space)
    if not len(ids):
        return places
    holders = np.minimum(ends.searchsorted(places, "right"), len(ids) - 1)
    is_covered = (starts[holders] <= places) & (places < ends[holders])
    is_kept = np.zeros(len(places), bool)
    for point in np.unique(points[places]).tolist():
        holds = containing(vocabulary.buffer, vocabulary.bounds, chr(point).encode()) | vocabulary.is_fragment
        is_kept |= is_covered & (points[places] == point) & holds[ids[holders]]
    if spelling.prefix or spelling.suffix:
        follows_word = (places > 0) & ~is_space[places - 1]
        is_kept |= (points[places] == ord(" ")) & follows_word & (places < starts[-1])
    return np.setdiff1d(places[~is_kept], np.union1d(result.dropped, result.erased), assume_unique=True)
