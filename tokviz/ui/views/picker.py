"""The button that names the model, and drops the list of models."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QPushButton

from tokviz.core.display import shorten
from tokviz.i18n import _
from tokviz.ui.kit.basics import menu_text, set_role, tooltip
from tokviz.ui.kit.theme import theme
from tokviz.ui.state.library import Library

if TYPE_CHECKING:
    from tokviz.ui.views.model_list import ModelList

_NAME_WIDTH = 220  # Pixels.


class Picker(QPushButton):
    chosen = Signal(str)  # What `load` takes.

    def __init__(self, library: Library, text: str) -> None:
        super().__init__()
        self._library = library
        self.popup: ModelList | None = None
        self.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # Puts the arrow after the text.
        self.setIcon(theme().icon("down"))
        self.show_name(text)
        self.clicked.connect(self.drop_down)

    def show_name(self, name: str, problems: int = 0) -> None:
        badge = ""
        if problems:
            from tokviz.ui.views.model_list import problems_text

            badge = f"  {problems_text(problems)}"
        short = self.fontMetrics().elidedText(shorten(name, 200), Qt.TextElideMode.ElideMiddle, _NAME_WIDTH)
        self.setToolTip(tooltip(name) if short != name else "")
        self.setText(f"\u200e{menu_text(short)}{badge} \u200e")
        self.setAccessibleName(_("Model: {name}").format(name=name + badge))
        set_role(self, "picker warning" if problems else "picker")

    def drop_down(self) -> None:
        from tokviz.ui.views.model_list import ModelList  # The first page is painted without it.

        if self.popup is None:
            self.popup = ModelList(self, self._library)
            self.popup.chosen.connect(self.chosen)
        self.popup.search.clear()
        self.popup.fill()
        self.popup.resize(self.popup.sizeHint().boundedTo(self.window().size()))
        corner, room = self.mapToGlobal(QPoint(0, self.height() + 2)), self.screen().availableGeometry()
        self.popup.move(
            max(room.left(), min(corner.x(), room.right() - self.popup.width())),
            max(room.top(), min(corner.y(), room.bottom() - self.popup.height())),
        )
        self.popup.show()
        self.popup.search.setFocus()
