"""A tokenizer's files in a folder on disk, or in a zip."""

import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import TypeVar

from tokviz.core.errors import TokvizError
from tokviz.formats.detection import SIZE_LIMIT, Content, refusal
from tokviz.formats.files import MAIN_FILES, TOKENIZER_SUFFIXES, Folder, several, unreadable
from tokviz.i18n import _


class DiskFolder(Folder):
    def __init__(self, root: Path) -> None:
        super().__init__(str(root))
        self._root = root

    def has(self, name: str) -> bool:
        return os.path.isfile(self._root / name)  # noqa: PTH113 (Path.is_file can raise.)

    def names(self) -> list[str]:
        return [name for name in self._entries() if self.has(name)]

    def path(self, name: str) -> Path:
        return self._root / name

    def innermost(self) -> "DiskFolder":
        """This folder, or else the one in it that has the tokenizer, as when a zip was unpacked."""
        if any(name in MAIN_FILES or name.endswith(TOKENIZER_SUFFIXES) for name in self.names()):
            return self
        inner = [DiskFolder(self._root / name) for name in self._entries()]
        inner = [folder for folder in inner if any(map(folder.has, MAIN_FILES))]
        return _only(inner, self.label) or self

    def _entries(self) -> list[str]:
        try:
            return sorted(path.name for path in self._root.iterdir() if not path.name.startswith("."))
        except OSError as error:
            raise unreadable(self._root, error) from error


class ZipFolder(Folder):
    def __init__(self, label: str, archive: zipfile.ZipFile, members: dict[str, zipfile.ZipInfo]) -> None:
        super().__init__(label)
        self._archive, self._members = archive, members

    def has(self, name: str) -> bool:
        return name in self._members

    def names(self) -> list[str]:
        return sorted(self._members)

    def _read(self, name: str, size: int | None) -> bytes:
        member = self._members[name]
        # Only these two methods can be stopped at the size that the zip declares.
        if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise refusal(Content.ARCHIVE, self.label)
        with _zip_errors(self.label), self._archive.open(member) as file:
            return file.read(member.file_size + 1 if size is None else size)


@contextmanager
def open_zip(path: Path) -> Iterator[Folder]:
    """The folder in a zip that has the tokenizer. Nothing is unpacked to disk."""
    with _zip_errors(path.name):
        archive = zipfile.ZipFile(path)
    with archive:
        if any(name.endswith("/data.pkl") for name in archive.namelist()):  # As torch.save writes.
            raise refusal(Content.WEIGHTS, path.name)
        if sum(member.file_size for member in archive.infolist()) > SIZE_LIMIT:
            message = _("{name} unpacks to more than the limit of {limit} MB. Unpack it yourself and open the folder.")
            raise TokvizError(message.format(name=path.name, limit=SIZE_LIMIT >> 20))
        tree: dict[PurePosixPath, dict[str, zipfile.ZipInfo]] = {}
        for member in archive.infolist():
            inside = PurePosixPath(member.filename.replace("\\", "/"))
            if inside.name and not (member.is_dir() or inside.name.startswith(".")):
                tree.setdefault(inside.parent, {})[inside.name] = member
        likely = (
            [parent for parent, members in tree.items() if members.keys() & MAIN_FILES]
            or [
                parent for parent in tree if any(name.endswith((*TOKENIZER_SUFFIXES, ".json")) for name in tree[parent])
            ]
            or list(tree)[:1]
        )
        depth = min((len(parent.parts) for parent in likely), default=0)
        folders = [
            ZipFolder(str(path.name / parent), archive, tree[parent]) for parent in likely if len(parent.parts) == depth
        ]
        yield _only(folders, path.name) or ZipFolder(path.name, archive, {})


@contextmanager
def _zip_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError) as error:
        message = _("{name} is a damaged or incomplete zip file. Get a fresh copy of the file.")
        raise TokvizError(message.format(name=name)) from error


_F = TypeVar("_F", bound=Folder)


def _only(folders: list[_F], label: str) -> _F | None:
    if len(folders) > 1:
        raise several(label, [Path(folder.label).name for folder in folders])
    return folders[0] if folders else None
