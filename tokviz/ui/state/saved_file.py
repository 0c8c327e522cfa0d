"""The file that a tab's text came from, or was saved to."""

from dataclasses import dataclass, replace
from pathlib import Path

from tokviz.core.errors import TokvizError
from tokviz.i18n import _
from tokviz.system.paths import saving, write_file
from tokviz.system.text_file import stamp_of, text_bytes


class ChangedOnDisk(TokvizError):
    pass


@dataclass(frozen=True)
class SavedFile:
    path: Path
    encoding: str = "UTF-8"
    marked: bool = False  # Whether it begins with a byte-order mark.
    stamp: str | None = None  # As it was when last read or written. With None, it may be overwritten in any state.
    chosen: bool = False  # Whether the user named the encoding. If not, it is detected again when the file changes.

    def write(self, text: str) -> "SavedFile":
        """For a job's thread. Line ends are part of the text, so they stay as they were."""
        with saving():
            if self.stamp is not None and stamp_of(self.path) not in ("", self.stamp):
                message = _("{name} has been changed by another program since it was opened here.")
                raise ChangedOnDisk(message.format(name=self.path.name))
            write_file(self.path, text_bytes(text, self.encoding, self.marked))
        return replace(self, stamp=stamp_of(self.path))
