"""Part of step 3: a file from another source than the corpus, on which the report also measures."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tokviz.analysis.extend.report import OtherText
from tokviz.core.utf8 import encode_text
from tokviz.i18n import _
from tokviz.system.text_file import TextFile
from tokviz.ui.kit import files
from tokviz.ui.kit.basics import STRETCH, ElidedLabel, button, row
from tokviz.ui.kit.text_reader import TextReader


class OtherTextRow(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.text: OtherText | None = None
        self.draft: dict[str, str] = {}
        self.reader = TextReader(self, lambda file: encode_text(file.text)[0], self._take)
        self._name = ElidedLabel()
        tip = _("A text like those that the model will get. It is measured, and nothing is learned from it.")
        self._choose = button(_("Choose a file…"), self._ask, "link", tip)
        self._remove = button(_("Remove"), lambda: self._show(None, {}), "link")
        self.setLayout(row(self._name, self._choose, self._remove, STRETCH))
        self._show(None, {})

    def restore(self, draft: object) -> None:
        match draft:
            case {"file": str(path), "encoding": str(encoding)}:
                self.reader.open(Path(path), encoding)

    def _ask(self) -> None:
        if path := files.ask_file(self, _("Choose a test file")):
            self.reader.open(path)

    def _take(self, path: Path, file: TextFile, text: str) -> None:
        self._show(OtherText(path.name, text), {"file": str(path.absolute()), "encoding": file.encoding})

    def _show(self, text: OtherText | None, draft: dict[str, str]) -> None:
        self.text, self.draft = text, draft
        self._name.setText(text.name if text else "")
        self._name.setHidden(text is None)
        self._remove.setHidden(text is None)
        self._choose.setHidden(text is not None)
        self.changed.emit()
