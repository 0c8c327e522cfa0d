"""One message as controls. It changes only the field that the user edits, so all else in it survives."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QMenu, QWidget

from tokviz.analysis.requests.counting import Share
from tokviz.analysis.requests.request import Json, text_key
from tokviz.core.display import shorten, terminal_safe
from tokviz.i18n import _, ngettext
from tokviz.ui.editing.exact_edit import ExactEdit
from tokviz.ui.editing.text_buffer import TextBuffer
from tokviz.ui.kit.basics import STRETCH, button, column, label, paragraph, row
from tokviz.ui.kit.theme import theme

_ROLES = ("system", "developer", "user", "assistant", "tool")
_MOST_LINES = 8


class GrowingEdit(ExactEdit):
    """As tall as its text, up to a few lines."""

    def __init__(self, parent: QWidget, text: str) -> None:
        super().__init__(TextBuffer(parent), 1.1)
        self.buffer.setDocumentMargin(4)
        self.buffer.replace_all(text)
        self.buffer.history.clear()
        self.moveCursor(self.textCursor().MoveOperation.Start)
        self.setTabChangesFocus(True)
        self.setPlaceholderText(_("Content"))
        self.textChanged.connect(self._fit)
        theme().changed.connect(self._fit)
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        most, height, block = _MOST_LINES * self.fontMetrics().lineSpacing(), 0.0, self.buffer.firstBlock()
        while block.isValid() and height < most:
            height += self.blockBoundingRect(block).height()
            block = block.next()
        self.setFixedHeight(round(min(height, most) + self.buffer.documentMargin()) + 2 * self.frameWidth() + 2)


class _RoleBox(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling past a message must not change its role.


class MessageRow(QWidget):
    edited = Signal(int, object)  # The index, and a new message; the old one is never changed.
    moved = Signal(int, int)
    removed = Signal(int)

    def __init__(self, index: int, message: Json, count: int) -> None:
        super().__init__()
        self.index, self._message, number = index, message, index + 1
        self.role = _RoleBox()
        role = _one_line(message.get("role", ""))
        self.role.addItems(list(dict.fromkeys([*_ROLES, role])))
        self.role.setCurrentText(role)
        self.role.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.role.setMinimumContentsLength(7)
        self.role.setAccessibleName(_("Role of message {number}").format(number=number))
        self.role.textActivated.connect(lambda chosen: self._set("role", chosen))
        self.name = QLineEdit(str(message.get("name") or ""), placeholderText=_("Name"))
        self.name.setMaximumWidth(110)
        self.name.setAccessibleName(_("Name of message {number}").format(number=number))
        self.name.textEdited.connect(lambda name: self._set("name", name or None))
        self.cost = label(role="muted")
        self.editors: list[GrowingEdit] = []
        self.opener = self._menu(count)
        heading = row(label(str(number), "heading"), self.role, self.name, STRETCH, self.cost, self.opener, spacing=6)
        self.setLayout(column(heading, *self._content(), spacing=4))

    def show_share(self, share: Share | None) -> None:
        total = share.total if share else 0
        self.cost.setText(ngettext("{count:,} token", "{count:,} tokens", total).format(count=total) if share else "")

    def _menu(self, count: int) -> QWidget:
        index, opener = self.index, button("", role="link menu")
        opener.setFixedWidth(18)
        opener.setAccessibleName(_("Move or remove message {number}").format(number=index + 1))
        opener.setToolTip(opener.accessibleName())
        menu = QMenu(opener)
        menu.addAction(_("Move up"), lambda: self.moved.emit(index, index - 1)).setEnabled(index > 0)
        menu.addAction(_("Move down"), lambda: self.moved.emit(index, index + 1)).setEnabled(index < count - 1)
        menu.addAction(_("Remove"), lambda: self.removed.emit(index))
        opener.setMenu(menu)
        return opener

    def _content(self) -> list[QWidget]:
        content, widgets = self._message.get("content"), list[QWidget]()
        others = [key for key in self._message if key not in ("role", "name", "content")]
        if content is None or isinstance(content, str):
            widgets.append(self._editor(content or "", None))
        elif not isinstance(content, list):
            others.append("content")
        for number, part in enumerate(content if isinstance(content, list) else ()):
            text = part[key] if (key := text_key(part)) and key in part else part
            if isinstance(text, str):
                widgets.append(self._editor(text, number))
            else:
                kind = _one_line(part.get("type") if isinstance(part, dict) else part)
                widgets.append(paragraph(_("{kind}: not counted").format(kind=kind), "warning"))
        if content == []:
            widgets.append(self._editor("", None))
        if others:
            names = shorten(", ".join(map(_one_line, others)), 120)
            widgets.append(
                paragraph(_("Also has {names}, which you can edit in the JSON.").format(names=names), "muted")
            )
        return widgets

    def _editor(self, text: str, part: int | None) -> GrowingEdit:
        editor = GrowingEdit(self, text)
        editor.setAccessibleName(_("Content of message {number}").format(number=self.index + 1))
        editor.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        editor.buffer.edited.connect(partial(self._on_text, editor.buffer, part))
        self.editors.append(editor)
        return editor

    def _on_text(self, buffer: TextBuffer, part: int | None, _edit: object) -> None:
        text = buffer.snapshot.text()
        if part is None:
            self._set("content", text)
            return
        parts = list(self._message["content"])
        parts[part] = parts[part] | {key: text} if (key := text_key(parts[part])) else text
        self._set("content", parts)

    def _set(self, key: str, value: object) -> None:
        self._message = self._message | {key: value}
        if value is None:
            del self._message[key]
        self.edited.emit(self.index, self._message)


def _one_line(value: object) -> str:
    return terminal_safe(shorten(str(value), 40))
