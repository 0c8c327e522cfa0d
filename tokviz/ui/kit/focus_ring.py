"""Shows where the keys go, for the views that fill a card and have no border of their own."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QTabBar, QWidget

from tokviz.ui.kit.basics import set_role


class FocusRing(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._move)

    def _move(self, old: QWidget | None, new: QWidget | None) -> None:
        if card := _card_of(old):
            _mark(card, False)
        if not isinstance(new, QAbstractButton | QComboBox | QTabBar) and (card := _card_of(new)):
            _mark(card, True)


def _card_of(widget: QWidget | None) -> QWidget | None:
    while widget and "card" not in (widget.property("role") or ()):
        widget = None if widget.isWindow() else widget.parentWidget()
    return widget


def _mark(card: QWidget, is_focused: bool) -> None:
    roles = [role for role in card.property("role") if role != "focused"]
    set_role(card, " ".join([*roles, "focused"] if is_focused else roles))
    card.update()
