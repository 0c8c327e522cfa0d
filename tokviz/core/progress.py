from collections.abc import Callable
from threading import Event

from tokviz.core.errors import Cancelled


class Progress:
    """The link between long work and whoever waits for it: reports go out, a cancellation comes in."""

    def __init__(self, listener: Callable[[str, int, int], None] | None = None) -> None:
        self._listener = listener
        self._cancelled = Event()

    def report(self, activity: str, done: int = 0, total: int = 0) -> None:
        """Say how far the work is; a `total` of 0 means unknown. Raises `Cancelled` after `cancel`."""
        self.check()
        if self._listener:
            self._listener(activity, done, total)

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled

    def cancel(self) -> None:
        self._cancelled.set()
