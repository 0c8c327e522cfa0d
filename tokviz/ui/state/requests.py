"""What one part of the window may ask of a page, through `TabState.go`."""

from pathlib import Path
from typing import NamedTuple


class Look(NamedTuple):
    """For the Text page: select the characters `start:end`, and explain them in a panel."""

    panel: str  # stages or merges.
    start: int
    end: int


class Find(NamedTuple):
    """For the Text page: open the find bar, or go to the next (1) or previous (-1) match."""

    direction: int = 0


class OpenTool(NamedTuple):
    """For the Text page."""

    name: str  # replace, line, compare, split, panel, tokens, outline, findings or merges.


class OpenFolder(NamedTuple):
    """For the Text page, which then shows the folder's files in place of a text."""

    path: Path


class MoveByToken(NamedTuple):
    """For the Text page."""

    direction: int


class OpenFile(NamedTuple):
    """For the Chat page, a request; for the Train page, a corpus. For the Text page, it gets a tab of its own."""

    path: Path
    encoding: str | None = None


class Pasted(NamedTuple):
    """For the Text page, its text; for the Chat page, a request; for the Train page, a corpus."""

    text: str


class UseTokenizer:
    """For the Chat page: count with the tab's tokenizer, whichever model a request names."""
