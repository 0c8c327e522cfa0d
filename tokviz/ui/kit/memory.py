"""When garbage is collected, and when freed memory goes back to the system."""

import ctypes
import gc
import sys
from threading import Event

from PySide6.QtCore import QObject, QTimer

from tokviz.ui.kit import jobs

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.
_wanted = Event()


def manage_memory(application: QObject) -> None:
    # glibc would keep freed blocks of up to 32 MB, in a heap for each thread: 150 MB when typing in 10 MB.
    _call_glibc("mallopt", _M_MMAP_THRESHOLD, 4 << 20)
    _call_glibc("mallopt", _M_TRIM_THRESHOLD, 8 << 20)
    gc.disable()  # A collection on a job's thread could destroy a widget there.
    collector = QTimer(application, interval=1000)
    collector.timeout.connect(_collect)
    collector.start()


def collect_soon() -> None:
    """For when something large may have become garbage. Python goes by the number of objects, not by their size."""
    _wanted.set()


def _collect() -> None:
    counts, thresholds = gc.get_count(), gc.get_threshold()
    due = [generation for generation in range(3) if counts[generation] > thresholds[generation] or _wanted.is_set()]
    if due and not jobs.any_running():
        _wanted.clear()
        gc.collect(due[-1])
        _call_glibc("malloc_trim", 0)  # Loading a tokenizer leaves some 20 MB free in the middle of a heap.


def _call_glibc(name: str, *args: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*args)
