"""A window with nothing in it."""

from commands import megabytes
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMainWindow


def idle_megabytes() -> float:
    application, window = QApplication([]), QMainWindow()
    window.resize(1280, 820)
    window.show()
    QTimer.singleShot(1000, application.exit)
    application.exec()
    return megabytes("VmRSS")
