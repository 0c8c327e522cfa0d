"""Running a stranger's template. Jinja2's sandbox limits neither time nor memory, so a child process does."""

import contextlib
import ctypes
import sys
import time
from functools import partial

from tokviz.analysis.requests.conversation import Conversation, Json
from tokviz.analysis.requests.renderers.template.inputs import Rendering
from tokviz.core.display import shorten
from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.i18n import _
from tokviz.system.child import run_in_child

SECONDS = 20
MEMORY = 1 << 30


class _Deadline(Progress):
    def __init__(self, outer: Progress) -> None:
        super().__init__()
        self._outer, self._end = outer, time.monotonic() + SECONDS

    def check(self) -> None:
        self._outer.check()
        if time.monotonic() > self._end:
            raise TimeoutError

    def report(self, activity: str, done: int = 0, total: int = 0) -> None:
        """The child has begun another request."""
        self._end = time.monotonic() + SECONDS


def run_templates(
    jobs: list[tuple[str, Conversation]], special_tokens: Json, progress: Progress, for_totals: bool
) -> list[Rendering | str]:
    """Each job is a template and its conversation, and one child serves them all. A failure is given as its message."""
    try:
        return run_in_child(partial(_render_all, jobs, special_tokens, for_totals), _Deadline(progress))
    except TimeoutError:
        message = _("The chat template was stopped, because it went on too long. Get a fresh copy of the tokenizer.")
        raise TokvizError(message) from None
    except TokvizError:  # The child died.
        raise TokvizError(_out_of_memory()) from None


def _out_of_memory() -> str:
    return _("The chat template was stopped, because it took too much memory. Get a fresh copy of the tokenizer.")


def _render_all(
    jobs: list[tuple[str, Conversation]], special_tokens: Json, for_totals: bool, progress: Progress
) -> list[Rendering | str]:
    """In the child."""
    _limit_this_process()
    outcomes = []
    for source, conversation in jobs:
        progress.report("")
        outcomes.append(_render(source, special_tokens, conversation, for_totals))
    return outcomes


def _render(source: str, special_tokens: Json, conversation: Conversation, for_total: bool) -> Rendering | str:
    from tokviz.analysis.requests.renderers.template.jinja import Refusal
    from tokviz.analysis.requests.renderers.template.trials import Trials

    try:
        trials = Trials(source, special_tokens, conversation)
        return trials.run_for_total() if for_total else trials.run()
    except MemoryError:
        return _out_of_memory()
    except TokvizError as error:
        return str(error)
    except Refusal as error:
        message = _("The chat template refuses these messages: “{reason}” Change them to suit it.")
        return message.format(reason=shorten(str(error), 300))
    except Exception as error:
        reason = shorten(str(error), 300).removesuffix(".")
        if line := getattr(error, "lineno", None):
            reason = _("{reason} (line {line})").format(reason=reason, line=line)
        message = _("The chat template failed: {reason}. Try simpler messages, or get a fresh copy of the tokenizer.")
        return message.format(reason=reason)


def _limit_this_process() -> None:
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
