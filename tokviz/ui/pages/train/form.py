"""The choices of a training. Only those of the chosen kind show."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from tokviz.analysis.training.recipe import (
    BYTES,
    CLASSROOM,
    DEFAULT_COVERAGE,
    KINDS,
    LEAST_COVERAGE,
    MODEL_TYPES,
    MOST_ENTRIES,
    SENTENCEPIECE,
    SPLITS,
    Recipe,
)
from tokviz.analysis.training.trained import what_is_lost
from tokviz.i18n import _
from tokviz.ui.kit.basics import paragraph, tooltip

_DEFAULTS: dict[str, Any] = {
    "kind": CLASSROOM,
    "split": "marks",
    "merges": 100,
    "model_type": "bpe",
    "vocab_size": 8000,
    "coverage": DEFAULT_COVERAGE,
}


class RecipeForm(QWidget):
    changed = Signal()

    def __init__(self, options: Mapping[str, object]) -> None:
        super().__init__()
        self.kind = _choice(KINDS)
        self.split = _choice({name: split.title for name, split in SPLITS.items()})
        self.model_type = _choice(MODEL_TYPES)
        self.merges = QSpinBox(minimum=0, maximum=MOST_ENTRIES)
        self.vocab_size = QSpinBox(minimum=1, maximum=MOST_ENTRIES)
        self.coverage = QDoubleSpinBox(
            decimals=2, minimum=100 * LEAST_COVERAGE, maximum=100, singleStep=0.05, suffix="%"
        )
        self.coverage.setToolTip(tooltip(_("The share of the corpus whose characters get an entry of their own.")))
        self.symbols = QLineEdit(placeholderText="<sep> <mask>")
        self.symbols.setToolTip(tooltip(_("Texts that are always one token, with spaces between them.")))
        self._about = paragraph(role="muted")
        self._form = QFormLayout(self, fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setLabelAlignment(Qt.AlignmentFlag.AlignVCenter)
        self._kinds_of: dict[QWidget, tuple[str, ...]] = {}
        for title, field, kinds in (
            (_("Kind"), self.kind, tuple(KINDS)),
            (_("Split"), self.split, (BYTES,)),
            (_("Merges"), self.merges, (CLASSROOM, BYTES)),
            (_("Model"), self.model_type, (SENTENCEPIECE,)),
            (_("Entries"), self.vocab_size, (SENTENCEPIECE,)),
            (_("Coverage"), self.coverage, (SENTENCEPIECE,)),
            (_("Symbols"), self.symbols, (SENTENCEPIECE,)),
        ):
            field.setAccessibleName(title)
            self._form.addRow(title, field)
            self._kinds_of[field] = kinds
        self._form.addRow(self._about)
        self.choose(options)
        for choice in (self.kind, self.split, self.model_type):
            choice.currentIndexChanged.connect(self._on_changed)
        for number in (self.merges, self.vocab_size, self.coverage):
            number.valueChanged.connect(self._on_changed)
        self.symbols.textChanged.connect(self.changed)

    def recipe(self) -> Recipe:
        values = self.options()
        del values["merges" if values["kind"] == SENTENCEPIECE else "vocab_size"]
        return Recipe(**values, symbols=tuple(self.symbols.text().split()), may_fall_short=True)

    def choose(self, wanted: Mapping[str, object]) -> None:
        """What is missing or makes no sense takes its default."""
        values: dict[str, Any] = {
            key: wanted[key] if type(wanted.get(key)) is type(default) else default
            for key, default in _DEFAULTS.items()
        }
        for choice, name in ((self.kind, "kind"), (self.split, "split"), (self.model_type, "model_type")):
            choice.setCurrentIndex(max(0, choice.findData(values[name])))
        for number, name in ((self.merges, "merges"), (self.vocab_size, "vocab_size")):
            number.setValue(min(max(values[name], 0), MOST_ENTRIES))
        self.coverage.setValue(100 * values["coverage"])
        self._show_kind()

    def options(self) -> dict[str, Any]:
        return {
            "kind": self.kind.currentData(),
            "split": self.split.currentData(),
            "merges": self.merges.value(),
            "model_type": self.model_type.currentData(),
            "vocab_size": self.vocab_size.value(),
            "coverage": round(self.coverage.value() / 100, 4),
        }

    def _on_changed(self) -> None:
        self._show_kind()
        self.changed.emit()

    def _show_kind(self) -> None:
        kind = self.kind.currentData()
        for field, kinds in self._kinds_of.items():
            self._form.setRowVisible(field, kind in kinds)
        if kind == BYTES:
            parts = (
                _("Starts from the 256 bytes, so no text is lost."),
                _(SPLITS[self.split.currentData()].explanation),
            )
        elif kind == CLASSROOM:
            parts = (_("Starts from the corpus's characters and an end token."), what_is_lost(kind))
        else:
            parts = (_("Trained by the SentencePiece library."), what_is_lost(kind))
        self._about.setText(" ".join(parts))


def _choice(titles: Mapping[str, str]) -> QComboBox:
    box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    for name, title in titles.items():
        box.addItem(_(title), name)
    return box
