"""`tokviz-gui`: `tokviz gui` for a menu or a shortcut, where no console shows what it prints.

On Windows such a program has no streams at all: `sys.stdout` and `sys.stderr` are None.
"""

import contextlib
import io
import sys
from typing import TextIO

from tokviz.cli import run
from tokviz.cli.shared.streams import prepare_streams
from tokviz.ui.startup.exit_dialog import show_exit_message


class _Transcript(io.StringIO):
    """Keeps what is written, and passes it on if there is a stream."""

    def __init__(self, stream: TextIO | None) -> None:
        super().__init__()
        self._stream = stream

    def write(self, text: str) -> int:
        written = super().write(text)
        if self._stream:
            with contextlib.suppress(OSError):
                print(text, end="", file=self._stream, flush=True)
        return written


def main() -> None:
    prepare_streams()
    has_terminal = bool(sys.stderr and sys.stderr.isatty())
    has_output = sys.stdout is not None
    output, errors = _Transcript(sys.stdout), _Transcript(sys.stderr)
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
        status = _run_gui()
    if status and errors.getvalue() and not has_terminal:
        show_exit_message(errors.getvalue(), failed=True)
    elif output.getvalue() and not has_output:
        show_exit_message(output.getvalue(), failed=False)
    sys.exit(status)


def _run_gui() -> int | str | None:
    try:
        run(["gui", *sys.argv[1:]])
    except SystemExit as end:
        return end.code
    return 0
