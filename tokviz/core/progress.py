import time
from collections.abc import Callable
from threading import Event

from tokviz.core.errors import Cancelled

Listener = Callable[[str, int, int], None]
_INTERVAL = 0.05


class Progress:
    """The link between long work and whoever waits for it: reports go out, a cancellation comes in."""

    def __init__(self, listener: Listener | None = None) -> None:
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


def throttled(listener: Listener) -> Listener:
    """Pass on each new activity, and otherwise a few reports a second."""
    last = ("", 0.0)

    def listen(activity: str, done: int, total: int) -> None:
        nonlocal last
        if activity != last[0] or time.monotonic() - last[1] > _INTERVAL:
            last = activity, time.monotonic()
            listener(activity, done, total)

    return listen
