"""Running a function in a child process, which Cancel ends.

For long work in pure Python, which would starve the UI thread, and for library calls that cannot be interrupted.
"""

import contextlib
import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import Any, TypeVar

from tokviz import i18n
from tokviz.core.errors import ChildFault, TokvizError
from tokviz.core.progress import Progress, throttled
from tokviz.i18n import _
from tokviz.system.language import use_language

T = TypeVar("T")
_INTERVAL = 0.05


def run_in_child(work: Callable[[Progress], T], progress: Progress) -> T:
    """`work` and its result must pickle: use a module's function, with `functools.partial` for its arguments."""
    ours, theirs = multiprocessing.Pipe()
    process = start_child(_serve, theirs, i18n.language())
    theirs.close()
    try:
        ours.send(work)
        while True:
            progress.check()
            if ours.poll(_INTERVAL):
                kind, content = ours.recv()
                if kind == "done":
                    return content  # type: ignore[no-any-return]
                if kind == "failed":
                    raise content
                progress.report(*content)
    except (EOFError, ConnectionError) as error:
        raise TokvizError(_died()) from error
    finally:
        process.kill()
        process.join()
        process.close()
        ours.close()


def start_child(main: Callable[..., None], *args: object, name: str | None = None) -> BaseProcess:
    """It ignores Ctrl+C, which is the parent's to handle, and it never outlives the parent."""
    process = multiprocessing.get_context("spawn").Process(target=_run, args=(main, *args), name=name, daemon=True)
    with _interrupts_held():
        process.start()
    return process


def _run(main: Callable[..., None], *args: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_parent, daemon=True).start()
    main(*args)


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """A child inherits this, so Ctrl+C cannot make it print a traceback while it is still starting."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Starting it would undo the block.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _died() -> str:
    return _("The process doing this work ended early, most likely for lack of memory. Try again with less text.")


def _serve(parent: "Connection[Any, Any]", language: str) -> None:
    use_language(language)
    with contextlib.suppress(OSError):  # The parent has gone, and nobody is left to tell.
        _answer(parent)


def _answer(parent: "Connection[Any, Any]") -> None:
    def relay(activity: str, done: int, total: int) -> None:
        parent.send(("progress", (activity, done, total)))

    try:
        parent.send(("done", parent.recv()(Progress(throttled(relay)))))
    except TokvizError as error:
        parent.send(("failed", TokvizError(str(error))))
    except MemoryError:
        parent.send(("failed", TokvizError(_died())))
    except Exception as error:
        # Where it happened, but not its message, which may quote the user's text.
        where = "".join(traceback.format_tb(error.__traceback__))
        parent.send(("failed", ChildFault(f"{type(error).__name__}\n{where}")))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
