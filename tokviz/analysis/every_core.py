"""Counting many files at once, with a child process for each further core."""

import contextlib
import multiprocessing
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import Any, Generic, TypeVar

from tokviz import i18n
from tokviz.analysis.many_texts import Input, count_each
from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.core.segments import cores
from tokviz.i18n import _
from tokviz.system.child import start_child
from tokviz.system.language import use_language

T = TypeVar("T")
_BATCH = 512 << 10  # Bytes of files that a worker is given at once.
_FILE_COST = 4 << 10  # Opening a file takes about as long as counting this many bytes.
_BYTES_AT_ONCE = 256 << 20  # Counting takes several times a text's size in memory, however many cores there are.
_PAUSE = 0.1  # Seconds between the starts of helpers. Each loads the tokenizer, which a short job would not repay.


def count_on_every_core(
    sizes: dict[str, int], count: Callable[[str], T], reopen: Callable[[], Callable[[str], T]], progress: Progress
) -> Iterator[T | TokvizError]:
    """As `count_each`, for the files named in `sizes`. `count` takes a file's name.

    A thread begins at once, and child processes join it, each with the `count` that `reopen` gives there. Threads alone
    would be slower than one core on small files, and under the tokenizers that run in Python. A helper that fails to
    start, or dies, leaves its files to the others.
    """
    team: _Team[T] = _Team(sizes, count, reopen)
    try:
        for done, batch in enumerate(team.batches):
            progress.report(_("Counting {name}").format(name=batch[0]), done, len(team.batches))
            while done not in team.results:
                progress.check()
                team.attend()
            yield from team.results.pop(done)
    finally:
        team.stop()


class _Team(Generic[T]):
    """A worker says that it is ready, gets the list of batches, and answers each number with that batch's counts."""

    def __init__(
        self, sizes: dict[str, int], count: Callable[[str], T], reopen: Callable[[], Callable[[str], T]]
    ) -> None:
        self.batches: list[list[str]] = []
        self.results: dict[int, list[T | TokvizError]] = {}
        self._weights: list[int] = []
        for name, size in sizes.items():
            if not self.batches or self._weights[-1] + size > _BATCH:
                self.batches.append([])
                self._weights.append(0)
            self.batches[-1].append(name)
            self._weights[-1] += size + _FILE_COST
        self._waiting = deque(range(len(self.batches)))
        self._reopen, self._began, self._most_helpers = reopen, time.monotonic(), cores() - 1
        self._helpers: list[BaseProcess] = []
        self._thread, far = multiprocessing.Pipe()
        self._starting: list[Any] = [self._thread]
        self._given: dict[Any, deque[int]] = {}  # The batches of each worker that is ready, by its connection.
        Thread(target=_work, args=(far, count)).start()

    def attend(self) -> None:
        """Wait a moment for answers, and hand out more."""
        due = int((time.monotonic() - self._began) / _PAUSE)
        if len(self._helpers) < min(self._most_helpers, len(self._waiting), due):
            near, far = multiprocessing.Pipe()
            self._helpers.append(start_child(_help, far, self._reopen, i18n.language()))
            self._starting.append(near)
            far.close()
        for worker in wait([*self._starting, *self._given], 0.05):
            self._hear(worker)
        for worker, given in self._given.items():
            while self._waiting and self._has_room(given):
                given.append(self._waiting.popleft())
                with contextlib.suppress(OSError):  # `_hear` learns that it has died.
                    worker.send(given[-1])

    def _has_room(self, given: deque[int]) -> bool:
        """A worker has its next batch at hand, unless the one that it counts is long."""
        at_once = sum(self._weights[number] for numbers in self._given.values() for number in numbers)
        fits = not at_once or at_once + self._weights[self._waiting[0]] <= _BYTES_AT_ONCE
        return fits and (not given or sum(self._weights[number] for number in [*given, self._waiting[0]]) <= 3 * _BATCH)

    def _hear(self, worker: Any) -> None:
        is_new = worker in self._starting
        if is_new:
            self._starting.remove(worker)
            self._given[worker] = deque()
        try:
            answer = worker.recv()
            if is_new:
                worker.send(self.batches)
        except (EOFError, OSError):
            self._waiting.extendleft(reversed(self._given.pop(worker)))
            worker.close()
            if worker is self._thread:
                raise
            return
        if isinstance(answer, BaseException):
            raise answer
        if not is_new:
            self.results[self._given[worker].popleft()] = answer

    def stop(self) -> None:
        for worker in (*self._starting, *self._given):
            worker.close()
        for helper in self._helpers:
            helper.kill()
            helper.join()
            helper.close()


def _help(parent: Any, reopen: Callable[[], Callable[[str], T]], language: str) -> None:
    use_language(language)
    with contextlib.suppress(TokvizError):  # The tokenizer exists only in the parent.
        _work(parent, reopen())


def _work(parent: Any, count: Callable[[str], T]) -> None:
    with parent, contextlib.suppress(EOFError, OSError):  # Nobody is waiting any more.
        parent.send(None)
        batches = parent.recv()
        while True:
            inputs = [Input(name, partial(str, name)) for name in batches[parent.recv()]]
            try:
                answer: object = list(count_each(inputs, count, Progress()))
            except Exception as fault:  # It is raised again where somebody can report it.
                answer = fault
            parent.send(answer)
