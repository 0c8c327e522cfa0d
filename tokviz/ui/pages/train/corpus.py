"""Where the corpus comes from: a box to type in, or a file, which never goes into the box."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QStackedWidget, QWidget

from tokviz.core.display import isolated, shorten, visible
from tokviz.core.utf8 import encode_text, surrogate_notice
from tokviz.i18n import _, ngettext
from tokviz.system.text_file import ENCODINGS, TextFile
from tokviz.ui.editing.exact_edit import ExactEdit
from tokviz.ui.editing.text_buffer import TextBuffer
from tokviz.ui.editing.text_runs import Snapshot
from tokviz.ui.kit import files
from tokviz.ui.kit.banner import banner_of
from tokviz.ui.kit.basics import STRETCH, ElidedLabel, button, card, column, holder, paragraph, row, scrolling
from tokviz.ui.kit.text_reader import TextReader

FIRST_CORPUS = "the cat sat on the mat\nthe rat sat on the hat\nthat cat ate that rat"
FIRST_TEST = "the rats chat"  # Two of its words are not in that corpus.
_PREVIEW = 300
_LIMIT = 64 << 20  # Bytes. No editor has to hold a corpus, but training takes many times its size in memory.


class CorpusCard(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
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
        self.reader = TextReader(self, lambda file: encode_text(file.text), self._show_file, _LIMIT)
        self._example: Snapshot | None = None  # While this is the buffer's, the text is not the user's own.
        self._file_draft: dict[str, str] = {}  # It outlasts a failed reading, as of a disk that is not plugged in.
        self.show_text(FIRST_CORPUS, is_own=False)
        self.reader.failed.connect(lambda: self.encoding.setCurrentText(self._file.encoding if self._file else ""))
        self.buffer.edited.connect(self.changed)
        self.encoding.textActivated.connect(lambda name: self.reader.open(self._path, name) if self._path else None)

    @property
    def length(self) -> int:
        return len(self._file.text) if self._file else self.buffer.length

    @property
    def file_name(self) -> str:
        return self._path.stem if self._path else ""

    def snapshot(self) -> Callable[[], str]:
        """The corpus as it is now, for any thread to ask for."""
        file = self._file
        return (lambda: file.text) if file else self.buffer.snapshot.text

    @property
    def own_text(self) -> str:
        return "" if self.buffer.snapshot is self._example else self.buffer.snapshot.text()

    @property
    def is_example(self) -> bool:
        return self._file is None and self.buffer.snapshot is self._example

    def draft(self) -> dict[str, str]:
        return self._file_draft | ({"corpus": own} if (own := self.own_text) else {})

    def restore(self, draft: dict[str, object]) -> None:
        if isinstance(corpus := draft.get("corpus"), str):
            self.show_text(corpus)
        match draft:
            case {"file": str(path), "encoding": str(encoding)}:
                self._file_draft = {"file": path, "encoding": encoding}
                self.reader.open(Path(path), encoding)

    def show_text(self, text: str, is_own: bool = True) -> None:
        self.close_file()
        self.buffer.replace_all(text)
        self.buffer.history.clear()
        self._example = None if is_own else self.buffer.snapshot

    def close_file(self) -> None:
        self.reader.cancel()
        self._file_draft = {}
        if self._file:
            self._path = self._file = None
            self._close.hide()
            self._views.setCurrentIndex(0)
            self.changed.emit()

    def _ask(self) -> None:
        if path := files.ask_file(self, _("Open a corpus")):
            self.reader.open(path)

    def _show_file(self, path: Path, file: TextFile, encoded: tuple[str, bytes, int]) -> None:
        text, _data, surrogates = encoded
        self._path, self._file = path, replace(file, text=text)
        self._file_draft = {"file": str(path.absolute()), "encoding": file.encoding}
        if surrogates:
            banner_of(self).tell(surrogate_notice(surrogates), level="warning")
        self._name.setText(path.name)
        length = ngettext("{count:,} character", "{count:,} characters", len(file.text)).format(count=len(file.text))
        self._length.setText(length)
        lines = filter(str.strip, shorten(file.text, _PREVIEW).split("\n"))
        self._preview.setText("\n".join(isolated(" ".join(map(visible, line.split()))) for line in lines))
        self.encoding.setCurrentText(file.encoding)
        self._close.show()
        self._views.setCurrentIndex(1)
        self.changed.emit()
