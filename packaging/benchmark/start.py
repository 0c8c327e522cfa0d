"""Prints a line at a window's first paint, and one when its page is painted: start.py tokviz|empty."""

import os
import sys

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow, QPlainTextEdit, QWidget

KIND = sys.argv.pop()


class Paints(QObject):
    seen = False

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:  # The timers fire once the children are painted too.
            if not self.seen:
                self.seen = True
                QTimer.singleShot(0, lambda: print("shown", flush=True))
            if KIND == "empty" or watched.findChild(QPlainTextEdit):
                engines = sorted({"tokenizers", "tiktoken", "sentencepiece"} & sys.modules.keys())
                QTimer.singleShot(0, lambda: self.finish(engines))
        return False

    def finish(self, engines: list[str]) -> None:
        print("complete", *engines, flush=True)
        os._exit(0)


def show(window: QMainWindow) -> None:
    window.installEventFilter(Paints(window))
    QWidget.show(window)


if __name__ == "__main__":
    QMainWindow.show = show  # type: ignore[method-assign, assignment]
    if KIND == "tokviz":
        from tokviz.cli import main

        main()
    else:
        application, empty = QApplication([]), QMainWindow()
        empty.resize(1280, 820)
        empty.show()
        application.exec()
