"""The window's settings: one JSON object, written by rename."""

import json
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from tokviz.core.errors import TokvizError
from tokviz.system.paths import set_aside, settings_file, write_file

T = TypeVar("T")
FORMAT_VERSION = 1


class Settings(QObject):
    """Keys that this release does not know are kept. Only changed keys are written over the file's own,
    so that two windows do not undo each other's settings."""

    failed = Signal(object)  # A TokvizError.

    def __init__(self, persistent: bool = True) -> None:
        super().__init__()
        self.persistent = persistent
        self._path = settings_file()
        self._values = self._read() if persistent else {}
        self._changed: dict[str, Any] = {}
        self._timer = QTimer(self, singleShot=True, interval=500)
        self._timer.timeout.connect(self.save)

    def get(self, key: str, default: T) -> T:
        value = self._values.get(key)
        return value if isinstance(value, type(default)) else default

    def strings(self, key: str) -> list[str]:
        values: list[object] = self.get(key, [])
        return [value for value in values if isinstance(value, str)]

    def set(self, key: str, value: object) -> None:
        if self._values.get(key) != value:
            self._values[key] = self._changed[key] = value
            self._timer.start()

    def save(self) -> None:
        if not (self.persistent and self._changed):
            return
        values = {"version": FORMAT_VERSION} | self._read() | self._changed
        try:
            write_file(self._path, json.dumps(values, indent=1).encode())
        except TokvizError as error:
            self.failed.emit(error)
        else:
            self._changed = {}

    def _read(self) -> dict[str, Any]:
        try:
            values = json.loads(self._path.read_bytes())
        except OSError:
            return {}
        except (ValueError, RecursionError):
            values = None
        if isinstance(values, dict):
            return values
        set_aside(self._path)
        return {}
