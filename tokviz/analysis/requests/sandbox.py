"""Running a stranger's template. Fuel counts steps but not their size, so it runs in a process with limits too."""

import contextlib
import ctypes
import os
import sys
import time
from functools import partial
from typing import Any

from tokviz.core.display import shorten
from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.i18n import _
from tokviz.system.child import run_in_child

FUEL = 20_000_000
SECONDS = 20
MEMORY = 1 << 30
_SPARE_OUTPUT = 1 << 20  # Characters, beyond ten times the request's.


class _Deadline(Progress):
    def __init__(self, outer: Progress) -> None:
        super().__init__()
        self._outer, self._end = outer, time.monotonic() + SECONDS

    def check(self) -> None:
        self._outer.check()
        if time.monotonic() > self._end:
            raise TimeoutError


def run_template(template: str, contexts: list[dict[str, Any]], progress: Progress) -> list[str | None]:
    """A text for each context. Only the first must succeed; one of the others that fails gives None."""
    try:
        outcome = run_in_child(partial(_render_all, template, contexts), _Deadline(progress))
    except TimeoutError:
        outcome = _endless()
    except TokvizError:  # The child died: Rust aborts when memory is refused.
        outcome = _hungry()
    if isinstance(outcome, str):
        raise TokvizError(outcome)
    return outcome


def _endless() -> str:
    return _("The chat template was stopped, because it went on too long. Get a fresh copy of the tokenizer.")


def _hungry() -> str:
    return _("The chat template was stopped, because it took too much memory. Get a fresh copy of the tokenizer.")


def _render_all(template: str, contexts: list[dict[str, Any]], _progress: Progress) -> list[str | None] | str:
    """In the child. A failure is returned as its message."""
    from tokviz.analysis.requests import jinja

    _limit_this_process()
    environment, source = jinja.environment(FUEL), jinja.adapted(template)
    most = 10 * len(repr(contexts[0])) + _SPARE_OUTPUT
    texts: list[str | None] = []
    for context in contexts:
        try:
            data = {key: jinja.with_exact_numbers(context.get(key)) for key in ("messages", "tools")}
            text = environment.render_str(source, **(context | data))
            if len(text) > most:
                raise MemoryError
            texts.append(text)
        except Exception as error:  # The Python methods that a template calls may raise anything.
            if not texts:
                return _explain(error, isinstance(error, jinja.Refusal))
            texts.append(None)
    return texts


def _explain(error: Exception, is_refusal: bool) -> str:
    reason = shorten(str(getattr(error, "message", error)), 300)
    if is_refusal:
        return _("The chat template refuses these messages: “{reason}” Change them to suit it.").format(reason=reason)
    if isinstance(error, MemoryError):
        return _hungry()
    if getattr(error, "kind", "") == "OutOfFuel" or "recursion limit" in reason:
        return _endless()
    message = _("The chat template failed: {reason}. Try simpler messages, or get a fresh copy of the tokenizer.")
    return message.format(reason=reason.replace("in <string>:", "line "))


def _limit_this_process() -> None:
    with contextlib.suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # Rust prints a backtrace as it aborts.
    if sys.platform == "win32":
        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION of 64-bit Windows, as words: LimitFlags and ProcessMemoryLimit.
        limits = (ctypes.c_uint64 * 18)()
        limits[2], limits[14] = 0x100, MEMORY
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))
    else:
        import resource

        for limit, value in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, MEMORY)):
            with contextlib.suppress(OSError, ValueError):  # A lower limit is in force, or the system has none.
                resource.setrlimit(limit, (value, value))
