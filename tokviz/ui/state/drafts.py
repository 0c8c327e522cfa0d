"""Keeps what the user wrote over a restart or a kill.

A draft file is one line of JSON, {"version": 1, "pages": {…}}, and then the text in UTF-8. Each running window
holds the lock on a file of its own, so two never write over each other.
"""

import contextlib
import json
from collections.abc import Callable
from itertools import count
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from tokviz.core.errors import TokvizError
from tokviz.core.offsets import encode_text
from tokviz.core.progress import Progress
from tokviz.system.paths import finish_saving, set_aside, settings_dir, write_file
from tokviz.ui.editing.text_runs import Draft
from tokviz.ui.kit.jobs import Job
from tokviz.ui.state.settings import Settings

FORMAT_VERSION = 1
_DELAY = 1_000  # Milliseconds: the most typing that a kill can lose.


class Kept(NamedTuple):
    text: str
    pages: dict[str, object]


class Drafts(QObject):
    failed = Signal(object)  # A TokvizError.

    def __init__(
        self, parent: QObject, settings: Settings, gather: Callable[[], tuple[Draft, dict[str, object]]]
    ) -> None:
        super().__init__(parent)
        self._settings, self._gather = settings, gather
        self._lock: QLockFile | None = None
        self._path = self._claim() if settings.persistent else None
        self._restored = False  # Until then, saving would write over the draft.
        self._complained = False
        self._turns, self._written, self._writing = count(1), 0, Lock()
        self._job = Job(self)
        self._job.failed.connect(self._complain)
        self._timer = QTimer(self, singleShot=True, interval=_DELAY)
        self._timer.timeout.connect(lambda: self._job.start(self._saver(), lambda _nothing: None))

    @property
    def enabled(self) -> bool:
        return self._settings.get("keep_text", True)

    def set_enabled(self, enabled: bool) -> None:
        self._settings.set("keep_text", enabled)
        self.changed()

    def restore(self, done: Callable[[Kept | None], object]) -> None:
        def finish(kept: Kept | None) -> None:
            done(kept)
            self._restored = True
            self.changed()

        path = self._path if self.enabled else None
        self._job.start(lambda _progress: _read(path) if path else None, finish)

    def changed(self) -> None:
        if self._path and self._restored and not self._timer.isActive():
            self._timer.start()

    def close(self) -> None:
        """No save, of the draft or of any other file, can be left to a thread that the exit would cut short."""
        self._timer.stop()
        if self._path and self._restored:
            with contextlib.suppress(TokvizError):
                self._saver()(Progress())
        finish_saving()
        self._path = None
        if self._lock:
            self._lock.unlock()

    def _claim(self) -> Path:
        folder = settings_dir() / "drafts"
        with contextlib.suppress(OSError):  # Saving will say what is wrong with the folder.
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for slot in count(1):
            self._lock = QLockFile(str(folder / f"{slot}.lock"))
            self._lock.setStaleLockTime(0)  # A lock is stale only when its process has ended.
            if self._lock.tryLock(0) or self._lock.error() != QLockFile.LockError.LockFailedError:
                break
        return folder / f"{slot}.draft"

    def _saver(self) -> Callable[[Progress], None]:
        path, turn, content = self._path, next(self._turns), self._gather() if self.enabled else None
        assert path

        def save(_progress: Progress) -> None:
            with self._writing:
                if turn < self._written:
                    return
                self._written = turn
                if content:
                    header = json.dumps({"version": FORMAT_VERSION, "pages": content[1]})
                    write_file(path, header.encode() + b"\n" + encode_text(content[0].text())[1])
                else:
                    for each in [*path.parent.glob("*.draft*"), *path.parent.glob("*.part")]:  # A kill leaves parts.
                        with contextlib.suppress(OSError):
                            each.unlink()

        return save

    def _complain(self, error: TokvizError) -> None:
        if not self._complained:  # It would come back at every key.
            self._complained = True
            self.failed.emit(error)


def _read(path: Path) -> Kept | None:
    try:
        line, _newline, text = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    with contextlib.suppress(ValueError, RecursionError):
        header = json.loads(line)
        if (
            isinstance(header, dict)
            and header.get("version") == FORMAT_VERSION
            and isinstance(header.get("pages"), dict)
        ):
            return Kept(text.decode(), header["pages"])
    set_aside(path)
    return None
