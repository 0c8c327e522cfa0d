"""The tokenizers that the user has trained. Each is a file, with its name in a second file beside it.

A new name therefore leaves the path as it is, and the tabs that refer to it still open.
"""

from pathlib import Path

from tokviz.core.errors import TokvizError
from tokviz.i18n import _
from tokviz.system import paths

LONGEST_NAME = 60


def store(file_name: str, content: bytes, name: str) -> Path:
    """One that is stored again keeps the name that the user gave it."""
    path = _folder() / file_name
    paths.write_file(path, content)
    if not name_of(path):
        rename(path, name)
    return path


def holds(path: Path) -> bool:
    return path.parent == _folder()


def name_of(path: Path) -> str:
    """Empty if it has none."""
    try:
        return _name_file(path).read_text(encoding="utf-8", errors="replace").strip() if holds(path) else ""
    except OSError:
        return ""


def rename(path: Path, name: str) -> str:
    """Gives the name as it is stored: one short line."""
    name = " ".join(name.split())[:LONGEST_NAME].strip()
    if not name:
        raise TokvizError(_("A name cannot be empty. Type at least one character."))
    paths.write_file(_name_file(path), name.encode(errors="replace"))
    return name


def delete(path: Path) -> None:
    assert holds(path)
    try:
        for file in (path, _name_file(path)):
            file.unlink(missing_ok=True)
    except OSError as error:
        message = _("Could not delete {path}: {reason}. Close any program that has it open, and try again.")
        raise TokvizError(message.format(path=path, reason=error.strerror or error)) from error


def _folder() -> Path:
    return (paths.settings_dir() / "trained").absolute()


def _name_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.name")
