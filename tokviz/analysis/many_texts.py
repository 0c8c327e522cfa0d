"""Counting text after text, for every command and view that has several."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple, TypeVar

from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.i18n import _

T = TypeVar("T")
_BYTES_AHEAD = 128 << 20  # Counting takes several times a text's size in memory, however many cores there are.
_TEXTS_AHEAD = 256  # Enough to keep the other cores busy while one counts a long text.


class Input(NamedTuple):
    name: str
    read: Callable[[], str]
    size: int = 0  # In bytes, if known.


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def count_each(
    inputs: Sequence[Input], count: Callable[[str], T], progress: Progress, *, workers: int = 1
) -> Iterator[T | TokvizError]:
    """A result for each input, in order. One that fails costs the others nothing.

    The workers are threads that share one tokenizer, whose engine releases the GIL. Each holds one text at a time.
    """

    def outcome(each: Input) -> T | TokvizError:
        try:
            return count(each.read())
        except TokvizError as error:
            return error.with_traceback(None)

    ahead: deque[Future[T | TokvizError]] = deque()
    pool, size = ThreadPoolExecutor(workers), 0
    try:
        for done, each in enumerate(inputs):
            progress.report(_("Counting {name}").format(name=each.name), done, len(inputs))
            if workers == 1:
                yield outcome(each)
                continue
            while len(ahead) < _TEXTS_AHEAD and done + len(ahead) < len(inputs):
                following = inputs[done + len(ahead)]
                if ahead and size + following.size > _BYTES_AHEAD:
                    break
                ahead.append(pool.submit(outcome, following))
                size += following.size
            while not wait([ahead[0]], timeout=0.05).done:
                progress.check()
            size -= each.size
            yield ahead.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
