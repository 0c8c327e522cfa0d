"""What one part of the window may ask of a page, through `Workspace.go`."""

from typing import NamedTuple


class Look(NamedTuple):
    """For the Text page: select the characters `start:end`, and explain them in a panel."""

    panel: str  # stages or merges.
    start: int
    end: int
