"""The list of keyboard shortcuts. Those of the menus are read from the menus, so that it cannot go stale."""

import regex
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QMainWindow, QTreeWidget, QTreeWidgetItem

from tokviz.i18n import N_, _
from tokviz.ui.kit.basics import STRETCH, button, column, row

_MNEMONIC = regex.compile(r"\(&\w\)|&|…")
_OTHERS = {
    N_("Move among tokens or IDs; with Shift, select"): "Left; Right; Up; Down",
    N_("Step through a replay or a training"): "Left; Right; Home; End",
    N_("Play or pause the steps"): "P",
    N_("On the stage: go forward or back"): "PgDown; PgUp",
    N_("On the stage: type a word"): "Return",
    N_("On the stage: make the screen black"): "B; .",
    N_("Leave the stage"): "Esc",
}


class Shortcuts(QDialog):
    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self.setWindowTitle(_("Keyboard shortcuts"))
        self.finished.connect(self.deleteLater)
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setAccessibleName(self.windowTitle())
        self.list.setHeaderLabels([_("Action"), _("Keys")])
        actions = [action for action in window.menuBar().findChildren(QAction) if not action.shortcut().isEmpty()]
        rows = [(_MNEMONIC.sub("", action.text()), [action.shortcut()]) for action in actions]
        rows += [(_(text), QKeySequence.listFromString(keys)) for text, keys in _OTHERS.items()]
        for text, keys in rows:
            QTreeWidgetItem(self.list, [text, QKeySequence.listToString(keys, QKeySequence.SequenceFormat.NativeText)])
        self.list.resizeColumnToContents(0)
        self.list.setColumnWidth(0, self.list.columnWidth(0) + 24)
        self.setLayout(column(self.list, row(STRETCH, button(_("Close"), self.reject)), margin=10, grow=self.list))
        self.resize(560, 640)
