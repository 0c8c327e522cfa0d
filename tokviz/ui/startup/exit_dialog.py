"""A dialog for what tokviz printed before it ended, when there is no console to read it in."""

import ctypes
import os
import sys

from tokviz.core.errors import TokvizError
from tokviz.ui.startup.display_check import require_display

_LONGEST = 2000  # A taller dialog would push its button off the screen.


def show_exit_message(message: str, failed: bool) -> None:
    message = message.strip()[-_LONGEST:]
    if os.environ.get("QT_QPA_PLATFORM") == "offscreen":  # As under --screenshot. Nobody could close the dialog.
        return
    try:
        require_display()
        _show_with_qt(message, failed)
    except (TokvizError, ImportError):
        if sys.platform == "win32":  # The message may well be that Qt does not load.
            ctypes.windll.user32.MessageBoxW(None, message, "tokviz", 0)


def _show_with_qt(message: str, failed: bool) -> None:
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QApplication, QMessageBox

    _application = QApplication.instance() or QApplication(["tokviz"])
    dialog = QMessageBox(QMessageBox.Icon.Critical if failed else QMessageBox.Icon.Information, "tokviz", message)
    dialog.setTextFormat(Qt.TextFormat.PlainText)
    dialog.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    dialog.exec()
