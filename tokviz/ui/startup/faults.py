"""An unexpected error: a dialog, a log that holds none of the user's text, and a window that lives on."""

import sys
from functools import cached_property
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

import tokviz
from tokviz.i18n import _
from tokviz.system.error_log import append_entry, describe, log_entry


class FaultReporter(QObject):
    _raised = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._raised.connect(self._report, Qt.ConnectionType.QueuedConnection)  # Never from inside a paint.
        self._seen: set[str] = set()

    @cached_property
    def dialog(self) -> QMessageBox:
        dialog = QMessageBox(QMessageBox.Icon.Warning, "tokviz", "", QMessageBox.StandardButton.Close, self._window)
        dialog.setTextFormat(Qt.TextFormat.PlainText)
        return dialog

    def install(self) -> None:
        sys.excepthook = self.handle

    def handle(self, _kind: type[BaseException], error: BaseException, _trace: TracebackType | None) -> None:
        self._raised.emit(describe(error))

    def _report(self, report: str) -> None:
        if report in self._seen:  # A fault in painting would bring the dialog back for ever.
            return
        self._seen.add(report)
        entry = log_entry(report, tokviz.__version__)
        self.dialog.setText(_("Something went wrong inside tokviz. Your text is safe, and you can go on."))
        self.dialog.setInformativeText(append_entry(entry))
        self.dialog.setDetailedText(entry)
        self.dialog.show()
