"""A request, as rows and as JSON. Each view follows the other, and broken JSON changes nothing."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from tokviz.analysis.requests.request import BrokenJsonError, Json, Request, body_of, parse_request, request_text
from tokviz.core.errors import TokvizError
from tokviz.i18n import _
from tokviz.system.text_file import WINDOW_LIMIT, TextFile
from tokviz.ui.editing.exact_edit import ExactEdit
from tokviz.ui.editing.text_buffer import TextBuffer
from tokviz.ui.kit import clipboard, files
from tokviz.ui.kit.banner import Banner, banner_of
from tokviz.ui.kit.basics import button, card, column, holder
from tokviz.ui.kit.jobs import Job
from tokviz.ui.kit.text_reader import TextReader
from tokviz.ui.pages.chat.message_list import MessageList
from tokviz.ui.state.requests import OpenFile, Pasted

_JSON = 1  # The second tab.


class RequestEditor(QWidget):
    changed = Signal()
    opened = Signal(str)  # A file's name.
    displaced = Signal(object)  # An OpenFile or a Pasted that would take the place of the user's own request.

    def __init__(self, example: Request) -> None:
        super().__init__()
        self.request = example  # Replaced at each edit and never changed, so a job may read it.
        self.own: Request | None = None  # The latest that the user wrote or opened.
        self._as_in_file: object = None  # The request, or the broken text, that a file gave.
        self._json_is_stale, self._writing_json = True, False
        self._json_is_unread = False  # It is broken, or still being parsed.
        self.is_broken = False
        self.messages = MessageList()
        self.json = ExactEdit(TextBuffer(self), 1.0, monospace=True)
        self.json.setAccessibleName(_("The request as JSON"))
        self.json.setPlaceholderText(_("Paste a Chat Completions body, or a list of messages."))
        self.problem, self.removed = Banner(closable=False), Banner()
        self.tabs, self._views = QTabBar(expanding=False), QStackedWidget()
        self.tabs.setAccessibleName(_("Views of the request"))
        for title, view in ((_("Messages"), self.messages), (_("JSON"), self.json)):
            self.tabs.addTab(title)
            self._views.addWidget(view)
        paste = button(_("Paste"), self._paste, "link", _("Count the request that you have copied."))
        body = holder(column(self._views, self.problem, self.removed, spacing=4, grow=self._views))
        self.setLayout(column(card(self.tabs, body, paste, button(_("Open…"), self._ask_file, "link"))))
        self.setFocusProxy(self.messages)

        self._parsing = Job(self)
        self.reader = TextReader(self, lambda file: _parsed_or_text(file.text), self._on_read)
        self._parsing.failed.connect(self._show_problem)
        self.tabs.currentChanged.connect(self._show_view)
        self.json.buffer.edited.connect(self._on_json)
        self.messages.edited.connect(self._on_rows)
        self.messages.removed.connect(self._on_removed)
        self.messages.show_messages(body_of(example)["messages"])
        self.messages.refresh()  # So that there is a row to take the focus.

    @property
    def unread_text(self) -> str | None:
        """The JSON, while `request` does not hold what it says."""
        return self.json.buffer.snapshot.text() if self._json_is_unread else None

    def change_settings(self, request: Request) -> None:
        """Take a request with the same messages. An example or a lesson's does not become the user's by that."""
        self.own = request if self.own is self.request else self.own
        self._take(request)

    def show_request(self, request: Request, is_own: bool = True) -> None:
        self.own = request if is_own else None
        self.messages.show_messages(body_of(request)["messages"])
        self._take(request)

    def bring_in(self, given: OpenFile | Pasted) -> None:
        if self._holds_work:
            self.displaced.emit(given)
        elif isinstance(given, OpenFile):
            self.reader.open(*given)
        else:
            self._parsing.start(lambda _progress: _parsed_or_text(given.text), self._show_parsed)

    @property
    def _holds_work(self) -> bool:
        if self._json_is_unread:
            return self.json.buffer.length > 0 and self.json.buffer.snapshot is not self._as_in_file
        return self.own is not None and self.own is not self._as_in_file

    def _show_parsed(self, request: Request | str) -> None:
        if isinstance(request, str):  # It is shown, so that it can be mended.
            self.show_json(request)
        else:
            self.show_request(request)

    def show_json(self, text: str) -> None:
        self._json_is_stale = False
        self.tabs.setCurrentIndex(_JSON)
        self.json.buffer.replace_all(text)
        self._on_json()  # An empty text in place of another is no edit.

    def _ask_file(self) -> None:
        if path := files.ask_file(self, _("Open a chat request")):
            self.bring_in(OpenFile(path))

    def _on_read(self, path: Path, file: TextFile, request: Request | str) -> None:
        if self._holds_work:  # Edited, and then read again in another encoding.
            self.displaced.emit(OpenFile(path, file.encoding))
            return
        self._show_parsed(request)
        self._as_in_file = self.json.buffer.snapshot if isinstance(request, str) else request
        self.opened.emit(path.name)

    def _paste(self) -> None:
        text = clipboard.pasted()
        if not text.strip() or len(text) > WINDOW_LIMIT:
            message = _("Copy a request of up to {limit} MB first.").format(limit=WINDOW_LIMIT >> 20)
            banner_of(self).tell(message, level="warning")
        else:
            self.bring_in(Pasted(text))

    def _take(self, request: Request) -> None:
        self._parsing.cancel()
        self.request, self._json_is_stale = request, True
        self._show_view()
        self._finish_change(is_broken=False)

    def _finish_change(self, is_broken: bool) -> None:
        self.is_broken = self._json_is_unread = is_broken
        self.messages.setDisabled(is_broken)  # An edit there would write over the JSON.
        self.problem.setVisible(is_broken)
        self.removed.hide()  # Its Undo would lose this change.
        self.changed.emit()

    def _with(self, messages: list[Json]) -> Request:
        return self.request | {"messages": messages} if isinstance(self.request, dict) else messages

    def _on_rows(self, messages: list[Json]) -> None:
        self.own = self._with(messages)
        self._take(self.own)

    def _on_removed(self, index: int, before: list[Json]) -> None:
        text = _("Message {number} was removed.").format(number=index + 1)
        self.removed.tell(text, {_("Undo"): partial(self.show_request, self._with(before))})

    def _on_json(self) -> None:
        if not self._writing_json:
            draft, self._json_is_unread = self.json.buffer.snapshot, True
            self._parsing.start(lambda _progress: parse_request(draft.text()), self._on_parsed)

    def _on_parsed(self, request: Request) -> None:
        self.request = self.own = request
        self.messages.show_messages(body_of(request)["messages"])
        self._finish_change(is_broken=False)

    def _show_problem(self, error: TokvizError) -> None:
        actions = {_("Go there"): partial(self._go_to, error)} if isinstance(error, BrokenJsonError) else {}
        self.problem.fail(error, {**actions, _("Discard it"): lambda: self._take(self.request)})
        self._finish_change(is_broken=True)

    def _go_to(self, error: BrokenJsonError) -> None:
        self.tabs.setCurrentIndex(_JSON)
        self.json.buffer.catch_up()
        cursor = self.json.textCursor()
        position = self.json.buffer.snapshot.offsets().to_units(error.offset)
        cursor.setPosition(min(position, self.json.buffer.length))
        self.json.setTextCursor(cursor)
        self.json.setFocus()
        self.problem.show()

    def _show_view(self) -> None:
        if self.tabs.currentIndex() == _JSON and self._json_is_stale:
            self._json_is_stale, self._writing_json = False, True
            self.json.buffer.replace_all(request_text(self.request))
            self.json.moveCursor(self.json.textCursor().MoveOperation.Start)
            self._writing_json = False
        self._views.setCurrentIndex(self.tabs.currentIndex())
        self.setFocusProxy(self.json if self.tabs.currentIndex() == _JSON else self.messages)


def _parsed_or_text(text: str) -> Request | str:
    try:
        return parse_request(text)
    except TokvizError:
        return text
