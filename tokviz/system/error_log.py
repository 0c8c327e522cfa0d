"""The log of unexpected errors. It holds none of the user's text."""

import contextlib
import platform
import sys
import traceback
from datetime import UTC, datetime
from pathlib import Path

from tokviz.core.errors import ChildFault, TokvizError
from tokviz.i18n import _
from tokviz.system.paths import cache_dir, write_file

_LOG_LIMIT = 200_000


def log_path() -> Path:
    return cache_dir() / "errors.log"


def describe(error: BaseException) -> str:
    """Where it happened and its type, but not its message, which may quote the text."""
    cause = error.__cause__ or error.__context__
    last = str(error) if isinstance(error, ChildFault) else type(error).__name__
    return (describe(cause) if cause else "") + "".join(traceback.format_tb(error.__traceback__)) + last + "\n"


def log_entry(description: str, version: str) -> str:
    when = datetime.now(UTC).isoformat(timespec="seconds")
    return f"{when} tokviz {version}, Python {platform.python_version()}, {sys.platform}\n{description}\n"


def append_entry(entry: str) -> str:
    """Returns a sentence that says where the entry is, or why it could not be written."""
    earlier = b""
    with contextlib.suppress(OSError):
        earlier = log_path().read_bytes()[-_LOG_LIMIT:]
    try:
        write_file(log_path(), earlier + entry.encode(errors="replace"))
    except TokvizError as error:
        return str(error)
    return _("The details are in {path}. They hold none of your text.").format(path=log_path())
