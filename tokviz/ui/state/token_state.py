from PySide6.QtCore import QObject, Signal

from tokviz.core.tokenization import Tokenization

NOTHING = range(0)


class TokenState(QObject):
    """A result, and which of its tokens are hovered and selected. Views that share one are linked."""

    result_changed = Signal()
    ready = Signal()  # Every view has taken in the new result, so it is safe to select in it.
    hover_changed = Signal()
    selection_changed = Signal(object)  # The view in which it was made.

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.result: Tokenization | None = None  # Like a list, a result with no tokens is false.
        self.hover = NOTHING
        self.selection = NOTHING

    def set_result(self, result: Tokenization | None) -> None:
        self.result, self.hover, self.selection = result, NOTHING, NOTHING
        self.result_changed.emit()
        self.ready.emit()

    def set_hover(self, tokens: range) -> None:
        if tokens != self.hover:
            self.hover = tokens
            self.hover_changed.emit()

    def select(self, tokens: range, origin: object = None) -> None:
        self.selection = tokens
        self.selection_changed.emit(origin)


def only(index: int | None) -> range:
    return NOTHING if index is None else range(index, index + 1)
