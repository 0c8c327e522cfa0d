"""Where tokviz keeps things, and the one way in which it writes a file."""

import contextlib
import os
import uuid
from pathlib import Path

import platformdirs

from tokviz.core.errors import TokvizError
from tokviz.i18n import _


def settings_dir() -> Path:
    home = os.environ.get("TOKVIZ_HOME")
    return Path(home) / "settings" if home else platformdirs.user_config_path("tokviz", appauthor=False)


def settings_file() -> Path:
    return settings_dir() / "settings.json"


def cache_dir() -> Path:
    home = os.environ.get("TOKVIZ_HOME")
    return Path(home) / "cache" if home else platformdirs.user_cache_path("tokviz", appauthor=False)


def resource(*parts: str) -> Path:
    """A shipped file: inside the package when installed or frozen, beside it in a checkout."""
    package = Path(__file__).parent
    installed = package / "_resources"
    return (installed if installed.is_dir() else package.parent / "resources").joinpath(*parts)


def set_aside(path: Path) -> None:
    """Move a damaged file of ours out of the way, where its owner can still find it."""
    with contextlib.suppress(OSError):
        path.replace(path.with_name(f"{path.name}.damaged"))


def write_file(path: Path, data: bytes) -> None:
    """Write by rename, so that `path` holds either all of the old content or all of the new."""
    partial = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        message = _("Could not write {path}: {reason}. Free some space, or use a folder that you can write to.")
        raise TokvizError(message.format(path=path, reason=error.strerror or error)) from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()
