from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from tokviz.core.counter import Counter
from tokviz.i18n import _
from tokviz.sources import catalog
from tokviz.ui.kit.basics import STRETCH, button, column, paragraph, row


class NoTokens(QWidget):
    """Stands in for a view of tokens while the model can only be counted."""

    model_requested = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._title, self._reason = paragraph(role="strong large"), paragraph(role="muted zoomed")
        for words in (self._title, self._reason):
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        other = catalog.find(catalog.DEFAULT)
        assert other
        switch = button(_("Switch to {model}").format(model=other.title), lambda: self.model_requested.emit(other.name))
        self.setLayout(column(STRETCH, self._title, self._reason, row(STRETCH, switch, STRETCH), STRETCH, margin=16))

    def show_counter(self, counter: Counter) -> None:
        self._title.setText(_("{model} has no tokens to show").format(model=counter.name))
        self._reason.setText(
            _("Its vocabulary is not published, so a text can only be counted. To see tokens, choose another model.")
        )
