"""The one home for the three offset units: UTF-8 bytes, code points and UTF-16 units."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int32]
Bytes = NDArray[np.uint8]
Mask = NDArray[np.bool_]

NO_INTS: Ints = np.zeros(0, np.int32)
_SLICE = 1 << 16  # For calls that hold the GIL, or that need several times their input in memory.


def code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4")


def positions(mask: Mask) -> Ints:
    if len(mask) <= _SLICE:
        return np.flatnonzero(mask).astype(np.int32)
    found, done = np.empty(np.count_nonzero(mask), np.int32), 0
    for at in range(0, len(mask), _SLICE):
        part = np.flatnonzero(mask[at : at + _SLICE])
        found[done : done + len(part)] = part + at
        done += len(part)
    return found


def running_sum(lengths: Ints) -> Ints:
    """The n + 1 boundaries of n consecutive runs."""
    bounds = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def gather(buffer: Bytes, starts: Ints, lengths: Ints) -> Bytes:
    """The runs `buffer[start:start + length]`, joined."""
    parts = [buffer[:0]]
    for at in range(0, len(lengths), _SLICE):
        bounds = running_sum(some := lengths[at : at + _SLICE])
        shifts = np.repeat(starts[at : at + _SLICE] - bounds[:-1], some)
        parts.append(buffer[shifts + np.arange(bounds[-1], dtype=np.int32)])
    return np.concatenate(parts)


def starts_character(data: Bytes) -> Mask:
    mask: Mask = (data & 0xC0) != 0x80
    return mask


def count_before(ordered: Ints, value: int, inclusive: bool = False) -> int:
    """How many items are below `value`. A scalar of another type would make numpy copy the array."""
    return int(ordered.searchsorted(np.int32(value), "right" if inclusive else "left"))


class OffsetMap:
    """Converts between code points and a longer unit, given where the extra units are.

    `extras` holds, in order, a code point's offset once for each unit that it takes beyond the first.
    """

    def __init__(self, extras: Ints) -> None:
        self._extras = extras
        self._extra_units = (extras + np.arange(1, len(extras) + 1)).astype(np.int32)

    def to_units(self, point: int) -> int:
        return point + count_before(self._extras, point)

    def all_to_units(self, points: Ints) -> Ints:
        return (points + self._extras.searchsorted(points)).astype(np.int32)

    def to_point(self, unit: int) -> int:
        """The code point that holds `unit`."""
        return unit - count_before(self._extra_units, unit, inclusive=True)
