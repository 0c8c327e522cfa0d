"""Counting text after text, for every command and view that has several."""

from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple, TypeVar

from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.i18n import _

T = TypeVar("T")


class Reason(StrEnum):
    """Why a file was not counted."""

    BINARY = "binary"
    LINK = "link"
    SPECIAL = "special"
    UNREADABLE = "unreadable"  # Only this one leaves the total too low.


class Input(NamedTuple):
    name: str
    read: Callable[[], str]


def count_each(inputs: Sequence[Input], count: Callable[[str], T], progress: Progress) -> Iterator[T | TokvizError]:
    """A result for each input, in order. One text is held at a time, and one that fails costs the others nothing."""
    for done, each in enumerate(inputs):
        progress.report(_("Counting {name}").format(name=each.name), done, len(inputs))
        try:
            yield count(each.read())
        except TokvizError as error:
            yield error
