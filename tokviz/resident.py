"""An object that lives in a child process, for an engine whose calls would hold the window's GIL for long."""

import contextlib
import multiprocessing
import os
import pickle
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from multiprocessing.connection import Connection
from queue import LifoQueue
from threading import Lock, Thread
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from tokviz.child import start_child

T = TypeVar("T")
R = TypeVar("R")
P = ParamSpec("P")
NAME = "tokviz-resident"
_LANES = 4  # Calls that can run at once, so that a word does not wait behind 10 MB.
_apart = ContextVar("apart", default=False)


@contextlib.contextmanager
def residents_apart() -> Iterator[None]:
    """Outside this, a resident lives in the caller's process: a program that imports tokviz gets no children."""
    token = _apart.set(True)
    try:
        yield
    finally:
        _apart.reset(token)


class Resident(Generic[T]):
    """If the child cannot start, dies or meets an error, the object is built here and the call is made again.

    The child ends when this is collected, since that closes its pipes.
    """

    def __init__(self, build: Callable[[], T]) -> None:
        """`build`, and all that is passed and returned, must pickle."""
        self._lanes: LifoQueue[Connection[Any, Any]] = LifoQueue()
        self._moving = Lock()
        self._recipe = pickle.dumps(build)
        self._local = None if _apart.get() else build()
        if self._local is None:
            Thread(target=self._start, daemon=True).start()

    def __reduce__(self) -> tuple[object, ...]:
        return Resident, (pickle.loads(self._recipe),)

    def call(self, method: Callable[Concatenate[T, P], R], *args: P.args, **kwargs: P.kwargs) -> R:
        if self._local is None:
            lane = self._lanes.get()
            try:
                lane.send((method, args, kwargs))
                return lane.recv()  # type: ignore[no-any-return]
            except (EOFError, OSError):
                with self._moving:
                    self._local = self._local or pickle.loads(self._recipe)()
            except BaseException:
                lane.close()  # Half an answer may be left in it.
                raise
            finally:
                self._lanes.put(lane)
        return method(self._local, *args, **kwargs)

    def _start(self) -> None:
        ours, theirs = zip(*(multiprocessing.Pipe() for _lane in range(_LANES)), strict=True)
        with contextlib.suppress(OSError):  # The first call will find its pipe closed.
            try:
                start_child(_serve, *theirs, name=NAME)
            finally:
                for lane in theirs:
                    lane.close()
            ours[0].send_bytes(self._recipe)
        for lane in ours:
            self._lanes.put(lane)


def _serve(first: "Connection[Any, Any]", *others: "Connection[Any, Any]") -> None:
    try:
        resident = first.recv()()
        for lane in others:
            Thread(target=_answer, args=(lane, resident), daemon=True).start()
        _answer(first, resident)
    finally:
        os._exit(0)


def _answer(lane: "Connection[Any, Any]", resident: object) -> None:
    try:
        while True:
            method, args, kwargs = lane.recv()
            lane.send(method(resident, *args, **kwargs))
            del args, kwargs
    finally:
        os._exit(0)  # With no traceback, which might quote the user's text.
