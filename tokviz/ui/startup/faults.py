"""An unexpected error: a dialog, a log that holds none of the user's text, and a window that lives on."""

import contextlib
import platform
import sys
import traceback
from datetime import UTC, datetime
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

import tokviz
from tokviz.core.errors import TokvizError
from tokviz.i18n import _
from tokviz.system.child import ChildFault
from tokviz.system.paths import cache_dir, write_file

_LOG_LIMIT = 200_000


def log_path() -> Path:
    return cache_dir() / "errors.log"


def describe(error: BaseException) -> str:
    """Where it happened and its type, but not its message, which may quote the text."""
    cause = error.__cause__ or error.__context__
    last = str(error) if isinstance(error, ChildFault) else type(error).__name__
    return (describe(cause) if cause else "") + "".join(traceback.format_tb(error.__traceback__)) + last + "\n"


class FaultReporter(QObject):
    _raised = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.dialog = QMessageBox(QMessageBox.Icon.Warning, "tokviz", "", QMessageBox.StandardButton.Close, window)
        self.dialog.setTextFormat(Qt.TextFormat.PlainText)
        self._raised.connect(self._report, Qt.ConnectionType.QueuedConnection)  # Never from inside a paint.
        self._seen: set[str] = set()

    def install(self) -> None:
        sys.excepthook = self.handle

    def handle(self, _kind: type[BaseException], error: BaseException, _trace: TracebackType | None) -> None:
        self._raised.emit(describe(error))

    def _report(self, report: str) -> None:
        if report in self._seen:  # A fault in painting would bring the dialog back for ever.
            return
        self._seen.add(report)
        when = datetime.now(UTC).isoformat(timespec="seconds")
        entry = f"{when} tokviz {tokviz.__version__}, Python {platform.python_version()}, {sys.platform}\n{report}\n"
        earlier = b""
        with contextlib.suppress(OSError):
            earlier = log_path().read_bytes()[-_LOG_LIMIT:]
        try:
            write_file(log_path(), earlier + entry.encode(errors="replace"))
            where = _("The details are in {path}. They hold none of your text.").format(path=log_path())
        except TokvizError as error:
            where = str(error)
        self.dialog.setText(_("Something went wrong inside tokviz. Your text is safe, and you can go on."))
        self.dialog.setInformativeText(where)
        self.dialog.setDetailedText(entry)
        self.dialog.show()
