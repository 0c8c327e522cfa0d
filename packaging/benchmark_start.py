"""From a new process to the first paint of a window: benchmark_start.py tokviz|empty."""

import os
import sys

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget


class FirstPaint(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            watched.removeEventFilter(self)
            engines = sorted({"tokenizers", "tiktoken", "sentencepiece"} & sys.modules.keys())
            QTimer.singleShot(0, lambda: self.report(engines))  # Once the children are painted too.
        return False

    def report(self, engines: list[str]) -> None:
        print("shown", *engines, flush=True)
        os._exit(0)


def show(window: QMainWindow) -> None:
    window.installEventFilter(FirstPaint(window))
    QWidget.show(window)


if __name__ == "__main__":
    QMainWindow.show = show  # type: ignore[method-assign, assignment]
    if sys.argv.pop() == "tokviz":
        from tokviz.cli import main

        main()
    else:
        application, empty = QApplication([]), QMainWindow()
        empty.resize(1280, 820)
        empty.show()
        application.exec()
