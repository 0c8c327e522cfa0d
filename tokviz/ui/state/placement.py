from dataclasses import dataclass

import numpy as np

from tokviz.core.offsets import Ints, OffsetMap
from tokviz.core.tokenization import Tokenization
from tokviz.ui.editing.text_runs import Edit


@dataclass(frozen=True)
class Placement:
    """Where a result's text lies in the buffer, which may have been edited since."""

    result: Tokenization
    offsets: OffsetMap
    edit: Edit | None = None

    def after(self, edit: Edit) -> "Placement":
        return Placement(self.result, self.offsets, self.edit.then(edit) if self.edit else edit)

    def to_point(self, position: int) -> int:
        if self.edit and position > self.edit.start:
            position = max(position - self.edit.new_end + self.edit.old_end, self.edit.start)
        return min(max(self.offsets.to_point(position), 0), len(self.result.text))

    def to_position(self, point: int) -> int:
        return int(self.to_positions(np.array([point], np.int32))[0])

    def to_positions(self, points: Ints) -> Ints:
        positions = self.offsets.all_to_units(points)
        if self.edit is None:
            return positions
        start, old_end, new_end = self.edit
        return np.where(positions <= start, positions, np.maximum(positions + (new_end - old_end), start))
