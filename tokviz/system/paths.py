"""Where tokviz keeps things, and the one way in which it writes a file or a folder."""

import contextlib
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import platformdirs

from tokviz.core.errors import TokvizError
from tokviz.i18n import _

_unfinished: set[object] = set()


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
    package = Path(__file__).parent.parent
    installed = package / "_resources"
    return (installed if installed.is_dir() else package.parent / "resources").joinpath(*parts)


def rename_damaged(path: Path) -> None:
    """Move a damaged file of ours out of the way, where its owner can still find it."""
    with contextlib.suppress(OSError):
        path.replace(path.with_name(f"{path.name}.damaged"))


def write_file(path: Path, data: bytes) -> None:
    """Write by rename, so that `path` holds either all of the old content or all of the new."""
    with saving(), _explained(path):
        if _is_stream(path):
            path.write_bytes(data)
            return
        place = Path(os.path.realpath(path))  # A link stays a link.
        if not os.path.lexists(place.parent):
            place.parent.mkdir(parents=True, exist_ok=True)
        with _partial_in(place.parent) as partial:
            with partial.open("wb") as file:
                with contextlib.suppress(OSError):  # A private file stays private.
                    shutil.copymode(place, partial)
                _write_through(file, data)
            partial.replace(place)


def write_folder(path: Path, files: dict[str, bytes]) -> None:
    """The folder appears whole, by one rename, or not at all. It can take the place of an empty one only."""
    place = Path(os.path.realpath(path))
    partial = _partial_name(place.parent)
    with saving(), _explained(path):
        try:
            partial.mkdir(parents=True)
            for name, data in files.items():
                (partial / name).parent.mkdir(exist_ok=True)
                with (partial / name).open("wb") as file:
                    _write_through(file, data)
            if os.name == "nt" and place.is_dir():  # Elsewhere the rename itself replaces an empty folder.
                place.rmdir()
            partial.rename(place)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def check_writable(path: Path) -> None:
    """Fail now, rather than after long work, if nothing can be made beside `path`."""
    with _explained(path):
        if not _is_stream(path):
            place = Path(os.path.realpath(path))
            with _partial_in(next(filter(os.path.lexists, place.parents), place)) as partial:
                partial.open("wb").close()


@contextlib.contextmanager
def saving() -> Iterator[None]:
    """Marks work that `finish_saving` waits for."""
    _unfinished.add(mark := object())
    try:
        yield
    finally:
        _unfinished.remove(mark)


def finish_saving(seconds: float = 30) -> None:
    """Before an exit, which would leave what other threads are saving half written."""
    end = time.monotonic() + seconds
    while _unfinished and time.monotonic() < end:
        time.sleep(0.01)


def _is_stream(path: Path) -> bool:
    """A rename would put a plain file in the place of a pipe or a device."""
    return path.is_fifo() or path.is_char_device()


def _write_through(file: BinaryIO, data: bytes) -> None:
    file.write(data)
    file.flush()
    os.fsync(file.fileno())


def _partial_name(folder: Path) -> Path:
    return folder / f".{uuid.uuid4().hex}.part"


@contextlib.contextmanager
def _partial_in(folder: Path) -> Iterator[Path]:
    partial = _partial_name(folder)
    try:
        yield partial
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = _("Could not write {path}: {reason}. Free some space, or use a folder that you can write to.")
        raise TokvizError(message.format(path=path, reason=error.strerror or error)) from error
