"""A black window, so that a room looks at the speaker. Any key or click ends it, and does nothing else."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tokviz.i18n import _


class Blackout(QWidget):
    def __init__(self, owner: QWidget) -> None:
        """`owner` gets the focus back."""
        super().__init__(window := owner.window())
        self._owner = owner
        self.setAccessibleName(_("The screen is black. Press any key to go on."))
        self.setCursor(Qt.CursorShape.BlankCursor)
        self.setGeometry(window.rect())
        window.installEventFilter(self)
        self.show()
        self.setFocus()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
        elif event.type() in (QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress):
            self._owner.setFocus()
            self.hide()
            self.deleteLater()
        else:
            return super().event(event)
        return True

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.setGeometry(self.window().rect())
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
