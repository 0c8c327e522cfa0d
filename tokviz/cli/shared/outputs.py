"""What a command checks before it writes a file: that it can, and that no input would be lost.

The functions of os.path are used because they never raise, unlike Path's.
"""

import contextlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from tokviz.cli.shared.options import STANDARD_INPUT
from tokviz.core.errors import TokvizError
from tokviz.i18n import _

_PNG = b"\x89PNG\r\n\x1a\n"


def check_output(output: Path, files: Iterable[Path], tokenizers: Iterable[str] = ()) -> None:
    """Before the work, which may be long."""
    from tokviz.system.paths import check_writable

    if os.path.isdir(output):  # noqa: PTH112
        raise TokvizError(_("{path} is a folder. Name a file to write.").format(path=output))
    if os.path.isfile(output):  # noqa: PTH113
        from tokviz.sources.loading import is_part_of

        if any(_is_same(output, file) for file in files) or any(is_part_of(source, output) for source in tokenizers):
            raise _is_an_input(output)
    check_writable(output)


def check_not_piped_from(output: Path, file: Path | None, text: str, encoding: str | None) -> None:
    """A pipe and --text do not tell where a text came from, as in `cat a.md | tokviz compare -o a.md`. Its content
    does, though the shell may have changed the line ends."""
    from tokviz.system.text_file import read_text

    is_named = file is not None and file != STANDARD_INPUT and os.path.isfile(file)  # noqa: PTH113
    if is_named or not os.path.isfile(output):  # noqa: PTH113
        return
    try:
        existing = read_text(output, encoding).text
    except TokvizError:
        return
    if existing and existing.replace("\r", "").strip() == text.replace("\r", "").strip():
        raise _is_an_input(output)


def check_screenshot(output: Path, files: Iterable[Path]) -> None:
    """The window also opens the files that it remembers, so only a picture is surely none of its inputs."""
    check_output(output, files)
    if os.path.isfile(output):  # noqa: PTH113
        head = None
        with contextlib.suppress(OSError), output.open("rb") as file:
            head = file.read(len(_PNG))
        if head not in (b"", _PNG):
            message = _("{path} is not a PNG picture, so a screenshot does not replace it. Choose another name.")
            raise TokvizError(message.format(path=output))


def _is_same(output: Path, file: Path) -> bool:
    try:
        if file == STANDARD_INPUT:
            return sys.stdin is not None and os.path.samestat(output.stat(), os.fstat(sys.stdin.fileno()))
        return output.samefile(file)
    except (OSError, ValueError):
        return False


def _is_an_input(output: Path) -> TokvizError:
    return TokvizError(_("{path} is one of the inputs. Choose another name for the output.").format(path=output))
