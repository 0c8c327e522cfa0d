"""A strip that says what happened or what went wrong, without blocking the window."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFrame

from tokviz.core.display import shorten
from tokviz.i18n import _
from tokviz.ui.kit.basics import STRETCH, button, clear, column, label, menu_text, row, set_role

Actions = Mapping[str, Callable[[], object]]


class Banner(QFrame):
    failed = Signal(object)  # The error that it now shows.

    def __init__(self, closable: bool = True) -> None:
        """One that cannot be closed stands in a narrow card, and so has its buttons below its message."""
        super().__init__()
        self.message = label(wrap=True, selectable=True)
        self._actions = row()
        layout = (
            row(self.message, self._actions, button(_("Dismiss"), self.hide, "link"), grow=self.message)
            if closable
            else column(self.message, row(self._actions, STRETCH), spacing=6)
        )
        layout.setContentsMargins(12, 6, 8, 6)
        self.setLayout(layout)
        self.hide()

    def tell(self, message: str, actions: Actions | None = None, level: str = "info") -> None:
        """`level` is info, warning or error. Each action becomes a button that also dismisses the banner."""
        clear(self._actions)
        for text, action in (actions or {}).items():
            pressed = button(menu_text(text), self.hide)
            pressed.clicked.connect(lambda _checked=False, action=action: action())
            self._actions.addWidget(pressed)
        self.message.setText(shorten(message, 900))
        self.setAccessibleName(self.message.text())
        set_role(self, f"banner {level}")
        self.show()

    def fail(self, error: Exception, actions: Actions | None = None) -> None:
        self.tell(str(error), actions, "error")
        self.failed.emit(error)


def banner_of(owner: QObject) -> Banner:
    """Where `owner` speaks to the user: the `banner` of its nearest ancestor that has one."""
    ancestor: QObject | None = owner
    while ancestor is not None:
        if isinstance(banner := getattr(ancestor, "banner", None), Banner):
            return banner
        ancestor = ancestor.parent()
    raise LookupError(f"{type(owner).__name__} has no banner above it")
