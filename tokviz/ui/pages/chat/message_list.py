"""The messages as rows. Only one screenful or so has widgets, however long the conversation is."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from tokviz.analysis.requests.counting import Share
from tokviz.analysis.requests.request import Json
from tokviz.i18n import _
from tokviz.ui.kit.basics import STRETCH, Lazy, button, clear, column, holder, label, row, scrolling
from tokviz.ui.kit.theme import theme
from tokviz.ui.pages.chat.message_row import MessageRow

PAGE_SIZE = 20


class MessageList(Lazy):
    edited = Signal(object)  # A new list of messages.
    removed = Signal(int, object)  # An index, and the messages as they were. It follows `edited`.

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[MessageRow] = []
        self._messages: list[Json] = []
        self._shares: dict[int, Share] = {}
        self._first = self._wanted = 0
        self._settling = QTimer(self, singleShot=True, interval=1000)
        self._rows = column(spacing=12)
        content = holder(column(self._rows, STRETCH))
        content.setContentsMargins(8, 6, 8, 6)
        self._area = scrolling(content)
        self._area.verticalScrollBar().rangeChanged.connect(self._scroll, Qt.ConnectionType.QueuedConnection)
        self._earlier = button(_("Earlier"), lambda: self.reveal(self._first - PAGE_SIZE), "link")
        self._later = button(_("Later"), lambda: self.reveal(self._first + PAGE_SIZE), "link")
        self._place = label(role="muted")
        self._pager = holder(row(self._earlier, self._place, self._later, spacing=4))
        self._adder = button(_("Add a message"), self._add, "link")
        self.setLayout(column(self._area, row(self._adder, STRETCH, self._pager, margin=4), spacing=0, grow=self._area))
        self.setFocusProxy(self._adder)
        theme().changed.connect(self._restyle)
        self._restyle()

    def _restyle(self) -> None:
        colours = theme().colours
        self.setStyleSheet(
            f"GrowingEdit {{ border: 1px solid {colours.border}; border-radius: 6px; padding: 1px 2px; }}"
            f"GrowingEdit:focus {{ border-color: {colours.accent}; }}"
        )

    def show_messages(self, messages: list[Json]) -> None:
        self._messages = messages
        self.invalidate()

    def show_shares(self, shares: list[Share]) -> None:
        self._shares = {share.owner: share for share in shares}
        for each in self.rows:
            each.show_share(self._shares.get(each.index))

    def reveal(self, index: int, focus: bool = False) -> None:
        if not self.isVisible() or not 0 <= index < len(self._messages):
            return
        if index - index % PAGE_SIZE != self._first:
            self._first = index - index % PAGE_SIZE
            self.refresh()
        shown = self.rows[index - self._first]
        if focus:
            (shown.editors[0] if shown.editors else shown.role).setFocus()
        self._wanted = index
        self._settling.start()
        QTimer.singleShot(0, self, self._scroll)

    def _scroll(self) -> None:
        """New rows take several rounds of layout to find their heights, and each round moves the wanted one."""
        if self._settling.isActive() and 0 <= (at := self._wanted - self._first) < len(self.rows):
            self._area.ensureWidgetVisible(self.rows[at], 0, 6)

    def refresh(self) -> None:
        self._stale, count = False, len(self._messages)
        self._first = min(self._first, max(count - 1, 0) // PAGE_SIZE * PAGE_SIZE)
        end = min(self._first + PAGE_SIZE, count)
        clear(self._rows)
        self.rows = [MessageRow(index, self._messages[index], count) for index in range(self._first, end)]
        for each in self.rows:
            self._rows.addWidget(each)
            each.show_share(self._shares.get(each.index))
            each.edited.connect(self._on_edit)
            each.moved.connect(self._move)
            each.removed.connect(self._remove)
        self._chain_tabs()
        self._pager.setVisible(count > PAGE_SIZE)
        self._earlier.setEnabled(self._first > 0)
        self._later.setEnabled(end < count)
        self._place.setText(_("{first}–{last} of {count:,}").format(first=self._first + 1, last=end, count=count))

    def _chain_tabs(self) -> None:
        """New widgets would come last in the window's order."""
        previous: QWidget = self._area
        for each in self.rows:
            for control in (each.role, each.name, each.opener, *each.editors):
                self.setTabOrder(previous, control)
                previous = control
        self.setTabOrder(previous, self._adder)
        self.setFocusProxy(next((editor for each in reversed(self.rows) for editor in each.editors), self._adder))

    def _on_edit(self, index: int, message: Json) -> None:
        self._messages = [*self._messages[:index], message, *self._messages[index + 1 :]]
        self.edited.emit(self._messages)

    def _rearrange(self, messages: list[Json], shown: int) -> None:
        self.show_messages(messages)
        self.edited.emit(messages)
        self.reveal(min(shown, len(messages) - 1), focus=True)

    def _add(self) -> None:
        role = "assistant" if self._messages and self._messages[-1].get("role") == "user" else "user"
        self._rearrange([*self._messages, {"role": role, "content": ""}], len(self._messages))

    def _move(self, index: int, target: int) -> None:
        messages = list(self._messages)
        messages.insert(target, messages.pop(index))
        self._rearrange(messages, target)

    def _remove(self, index: int) -> None:
        before = self._messages
        self._rearrange([*before[:index], *before[index + 1 :]], index)
        self.removed.emit(index, before)
