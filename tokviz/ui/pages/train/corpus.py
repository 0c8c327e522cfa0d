"""Where the corpus comes from: a box to type in, or a file, which never goes into the box."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QComboBox, QStackedWidget, QWidget

from tokviz.core.display import shorten, visible
from tokviz.core.errors import TokvizError
from tokviz.core.offsets import encode_text, surrogate_notice
from tokviz.core.progress import Progress
from tokviz.i18n import _, ngettext
from tokviz.system.text_file import ENCODINGS, TextFile, read_text
from tokviz.ui.editing.exact_edit import ExactEdit
from tokviz.ui.editing.text_buffer import TextBuffer
from tokviz.ui.kit import files
from tokviz.ui.kit.banner import Banner
from tokviz.ui.kit.basics import STRETCH, ElidedLabel, button, card, column, holder, paragraph, row, scrolling
from tokviz.ui.kit.clipboard import has_files
from tokviz.ui.kit.jobs import Job

FIRST_CORPUS = "the cat sat on the mat\nthe rat sat on the hat\nthat cat ate that rat"
_PREVIEW = 300
_LIMIT = 64 << 20  # Bytes. No editor has to hold a corpus, but training takes many times its size in memory.


class CorpusCard(QWidget):
    changed = Signal()

    def __init__(self, banner: Banner) -> None:
        super().__init__()
        self._banner = banner
        self._path: Path | None = None
        self._file: TextFile | None = None
        self.buffer = TextBuffer(self)
        self.editor = ExactEdit(self.buffer, 1.1)
        self.editor.setAccessibleName(_("Corpus"))
        self.editor.setPlaceholderText(_("Type or paste a text to learn from, or open a file."))
        self.editor.setTabChangesFocus(True)
        self._name, self._length, self._preview = ElidedLabel("strong"), paragraph(role="muted"), paragraph()
        self.encoding = QComboBox()
        self.encoding.setAccessibleName(_("Encoding"))
        self.encoding.addItems(ENCODINGS)
        about = column(
            self._name, self._length, row(self.encoding, STRETCH), self._preview, STRETCH, spacing=6, margin=8
        )
        self._views = QStackedWidget()
        self._views.addWidget(self.editor)
        self._views.addWidget(scrolling(holder(about)))
        self._close = button(_("Close file"), self.close_file, "link", _("Go back to the typed corpus"))
        self.setLayout(column(card(_("Corpus"), self._views, self._close, button(_("Open…"), self._ask, "link"))))
        self._close.hide()
        self.setAcceptDrops(True)
        self._reading = Job(self)
        self._reread: files.Reread | None = None
        self.restore(FIRST_CORPUS)
        self._example = self.buffer.draft  # While this is the buffer's, the text is not the user's own.
        self._replaced: str | None = None  # The user's own, which an example replaced.
        self._returning: str | None = None  # The user's own, which the end of a lesson will bring back.
        self._reading.failed.connect(self._on_failed)
        self.buffer.edited.connect(self.changed)
        self.buffer.surrogates_replaced.connect(self._tell_surrogates)
        self.editor.refused.connect(banner.fail)
        self.encoding.textActivated.connect(lambda name: self.open_file(self._path, name) if self._path else None)

    @property
    def length(self) -> int:
        return len(self._file.text) if self._file else self.buffer.length

    @property
    def file_name(self) -> str:
        return self._path.stem if self._path else ""

    def snapshot(self) -> Callable[[], str]:
        """The corpus as it is now, for any thread to ask for."""
        file = self._file
        return (lambda: file.text) if file else self.buffer.draft.text

    def own_text(self) -> str | None:
        return self._replaced if self.buffer.draft is self._example else self.buffer.draft.text()

    def restore(self, text: str) -> None:
        self.buffer.replace_all(text)
        self.buffer.history.clear()

    def replace(self, text: str) -> None:
        """Put an example in the box. Undo brings the user's text back."""
        self.close_file()
        if text == self.buffer.draft.text():
            return
        self._replaced = own = self.own_text()
        self.buffer.replace_all(text)
        self._example = self.buffer.draft
        if own and own != self._returning:
            self._offer(own)

    def set_aside(self) -> Callable[[], None]:
        text, own, path, file = self.buffer.draft.text(), self.own_text(), self._path, self._file
        self._returning = own

        def bring_back() -> None:
            """A corpus that the user wrote during the lesson is theirs too, and stays."""
            self._returning = None
            if self.own_text() != own:
                if own:
                    self._offer(own)
                return
            self.buffer.replace_all(text)
            if text != own:
                self._example = self.buffer.draft
            if path and file and not self._file:
                self._show_file(path, file)

        return bring_back

    def _offer(self, own: str) -> None:
        self._banner.tell(_("Your corpus was replaced."), {_("Undo"): lambda: self.buffer.replace_all(own)})

    def open_file(self, path: Path, encoding: str | None = None) -> None:
        def read(_progress: Progress) -> tuple[TextFile, int]:
            file = read_text(path, encoding, _LIMIT)
            text, _data, replaced = encode_text(file.text)
            return replace(file, text=text), replaced

        self._reread = partial(self.open_file, path)
        self._reading.start(read, lambda outcome: self._show_file(path, *outcome))

    def close_file(self) -> None:
        self._reading.cancel()
        if self._file:
            self._path = self._file = None
            self._close.hide()
            self._views.setCurrentIndex(0)
            self.changed.emit()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(has_files(event.mimeData()))

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.open_file(next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()))

    def _ask(self) -> None:
        if path := files.ask_file(self, _("Open a corpus")):
            self.open_file(path)

    def _show_file(self, path: Path, file: TextFile, surrogates: int = 0) -> None:
        self._path, self._file = path, file
        self._tell_surrogates(surrogates)
        self._name.setText(path.name)
        length = ngettext("{count:,} character", "{count:,} characters", len(file.text)).format(count=len(file.text))
        guess = _("The encoding is a guess. If the text looks wrong, choose another.")
        self._length.setText(f"{length}\n{guess}" if file.guessed else length)
        lines = filter(str.strip, shorten(file.text, _PREVIEW).split("\n"))
        self._preview.setText("\n".join(" ".join(map(visible, line.split())) for line in lines))
        self.encoding.setCurrentText(file.encoding)
        self._close.show()
        self._views.setCurrentIndex(1)
        self.changed.emit()

    def _tell_surrogates(self, count: int) -> None:
        if count:
            self._banner.tell(surrogate_notice(count), level="warning")

    def _on_failed(self, error: TokvizError) -> None:
        files.tell_unread(self._banner, error, self._reread)
        if self._file:
            self.encoding.setCurrentText(self._file.encoding)
