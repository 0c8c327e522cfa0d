"""A request, as rows and as JSON. Each view follows the other, and broken JSON changes nothing."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from tokviz.analysis.requests.request import BrokenJsonError, Json, Request, body_of, parse_request, request_text
from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.i18n import _
from tokviz.system.text_file import WINDOW_LIMIT, TextFile, read_text
from tokviz.ui.editing.exact_edit import ExactEdit
from tokviz.ui.editing.text_buffer import TextBuffer
from tokviz.ui.kit import clipboard, files
from tokviz.ui.kit.banner import Banner
from tokviz.ui.kit.basics import button, card, column, holder
from tokviz.ui.kit.jobs import Job
from tokviz.ui.pages.chat.message_list import MessageList

_JSON = 1  # The second tab.


class _Aside(NamedTuple):
    request: Request
    own: Request | None
    broken_text: str | None


class RequestEditor(QWidget):
    changed = Signal()

    def __init__(self, example: Request, banner: Banner) -> None:
        super().__init__()
        self.request = example  # Replaced at each edit and never changed, so a job may read it.
        self.own: Request | None = None  # The latest that the user wrote or opened.
        self._aside: _Aside | None = None  # What was here before a lesson.
        self._banner = banner
        self._json_is_stale, self._json_is_broken, self._writing_json = True, False, False
        self.messages = MessageList()
        self.json = ExactEdit(TextBuffer(self), 1.0, monospace=True)
        self.json.setAccessibleName(_("The request as JSON"))
        self.json.setPlaceholderText(_("Paste a Chat Completions body, or a list of messages."))
        self.problem, self.replaced, self.removed = Banner(closable=False), Banner(), Banner()
        self.tabs, self._views = QTabBar(expanding=False), QStackedWidget()
        self.tabs.setAccessibleName(_("Views of the request"))
        for title, view in ((_("Messages"), self.messages), (_("JSON"), self.json)):
            self.tabs.addTab(title)
            self._views.addWidget(view)
        paste = button(_("Paste"), self._paste, "link", _("Replace the messages with a copied request."))
        body = holder(column(self._views, self.problem, self.replaced, self.removed, spacing=4, grow=self._views))
        self.setLayout(column(card(self.tabs, body, paste, button(_("Open…"), self._ask_file, "link"))))
        self.setFocusProxy(self.messages)

        self._parsing, self._reading = Job(self), Job(self)
        self._parsing.failed.connect(self._show_problem)
        self._reread: files.Reread | None = None
        self._reading.failed.connect(lambda error: files.tell_unread(banner, error, self._reread))
        self.tabs.currentChanged.connect(self._show_view)
        self.json.buffer.edited.connect(self._on_json)
        self.messages.edited.connect(self._on_rows)
        self.messages.removed.connect(self._on_removed)
        for view in (self.json, self.messages):
            view.refused.connect(banner.fail)
        self.messages.show_messages(body_of(example)["messages"])
        self.messages.refresh()  # So that there is a row to take the focus.

    @property
    def broken_text(self) -> str | None:
        if self._json_is_broken:
            return self.json.buffer.draft.text()
        return self._aside.broken_text if self._aside else None

    def set_aside(self) -> Callable[[], None]:
        self._aside = _Aside(self.request, self.own, self.broken_text)
        return partial(self._bring_back, self._aside)

    def _bring_back(self, aside: _Aside) -> None:
        """Messages that the user wrote during the lesson are theirs too, and stay."""
        self._aside = None
        if self.own is aside.own:
            self._put(aside.request, is_own=False)
            if aside.broken_text:
                self.show_json(aside.broken_text)
        elif aside.own is not None:
            self.replaced.tell(_("Your messages were replaced."), {_("Undo"): partial(self.replace, aside.own)})

    def change_settings(self, request: Request) -> None:
        """Take a request with the same messages. An example or a lesson's does not become the user's by that."""
        self.own = request if self.own is self.request else self.own
        self._take(request)

    def replace(self, request: Request, is_own: bool = True) -> None:
        """Show another request, with a way back to the user's own."""
        will_return = not is_own and self._aside is not None and self.own is self._aside.own
        if self.own is not None and self.own != request and not will_return:
            self.replaced.tell(_("Your messages were replaced."), {_("Undo"): partial(self._undo, self.own, request)})
        self._put(request, is_own)

    def _undo(self, own: Request, replacement: Request) -> None:
        """If the replacement has been edited since, there is a way back to that too."""
        (self.restore if self.request is replacement else self.replace)(own)

    def restore(self, request: Request) -> None:
        self._put(request, is_own=True)

    def _put(self, request: Request, is_own: bool) -> None:
        self.own = request if is_own else self.own
        self.messages.show_messages(body_of(request)["messages"])
        self._take(request)

    def show_json(self, text: str) -> None:
        self._json_is_stale = False
        self.tabs.setCurrentIndex(_JSON)
        self.json.buffer.replace_all(text)

    def open_file(self, path: Path, encoding: str | None = None) -> None:
        def work(_progress: Progress) -> tuple[TextFile, Request | str]:
            file = read_text(path, encoding, WINDOW_LIMIT)
            return file, _parsed_or_text(file.text)

        self._reread = partial(self.open_file, path)
        self._reading.start(work, lambda read: self._on_read(path, *read))

    def _ask_file(self) -> None:
        if path := files.ask_file(self, _("Open a chat request")):
            self.open_file(path)

    def _on_read(self, path: Path, file: TextFile, request: Request | str) -> None:
        self._bring_in(request)
        files.tell_if_guessed(self._banner, path, file, partial(self.open_file, path))

    def _paste(self) -> None:
        text = clipboard.pasted()
        if not text.strip() or len(text) > WINDOW_LIMIT:
            message = _("Copy a request of up to {limit} MB first.").format(limit=WINDOW_LIMIT >> 20)
            self._banner.tell(message, level="warning")
        else:
            self._reading.start(lambda _progress: _parsed_or_text(text), self._bring_in)

    def _bring_in(self, request: Request | str) -> None:
        if isinstance(request, str):  # It is shown, so that it can be mended.
            self.show_json(request)
        else:
            self.replace(request)

    def _take(self, request: Request) -> None:
        self._parsing.cancel()
        self.request, self._json_is_stale, self._json_is_broken = request, True, False
        self.problem.hide()
        self.removed.hide()  # Its Undo would lose this change.
        self._show_view()
        self.changed.emit()

    def _with(self, messages: list[Json]) -> Request:
        return self.request | {"messages": messages} if isinstance(self.request, dict) else messages

    def _on_rows(self, messages: list[Json]) -> None:
        self.own = self._with(messages)
        self._take(self.own)

    def _on_removed(self, index: int, before: list[Json]) -> None:
        text = _("Message {number} was removed.").format(number=index + 1)
        self.removed.tell(text, {_("Undo"): partial(self.restore, self._with(before))})

    def _on_json(self) -> None:
        if not self._writing_json:
            draft = self.json.buffer.draft
            self._parsing.start(lambda _progress: parse_request(draft.text()), self._on_parsed)

    def _on_parsed(self, request: Request) -> None:
        self.request = self.own = request
        self._json_is_broken = False
        self.problem.hide()
        self.removed.hide()
        self.messages.show_messages(body_of(request)["messages"])
        self.changed.emit()

    def _show_problem(self, error: TokvizError) -> None:
        self._json_is_broken = True
        actions = {_("Go there"): partial(self._go_to, error)} if isinstance(error, BrokenJsonError) else None
        message = _("{problem} The count is still that of the earlier messages.")
        self.problem.tell(message.format(problem=error), actions, "error")
        self.changed.emit()

    def _go_to(self, error: BrokenJsonError) -> None:
        self.tabs.setCurrentIndex(_JSON)
        self.json.buffer.catch_up()
        cursor = self.json.textCursor()
        position = self.json.buffer.draft.offsets().to_units(error.offset)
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
