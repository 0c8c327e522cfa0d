"""A program: the real window, with a fault in a method that Qt calls from inside another."""

import sys

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tokviz.ui.kit import clipboard
from tokviz.ui.startup import session

if __name__ == "__main__":
    session.prepare_application()
    window = session.open_window(session.Start(text="some text"))
    session.settle()
    editor = window.tab.page("text").editor
    editor.selectAll()
    clipboard.mime_of = lambda _text: [].pop()
    try:
        QTest.keyClick(editor, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    except IndexError:
        sys.stdout.write("alive")
    window.close()
