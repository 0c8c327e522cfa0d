"""Step 3: where the new tokens come from, and how they are merged."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QMenu, QSpinBox, QWidget

from tokviz.analysis.extend.base import Family
from tokviz.analysis.extend.target import detect_scripts
from tokviz.core.display import shorten
from tokviz.core.scripts import script_name
from tokviz.i18n import _
from tokviz.ui.kit import files
from tokviz.ui.kit.basics import STRETCH, ElidedLabel, button, column, holder, label, menu_text, row, tooltip
from tokviz.ui.kit.jobs import Job
from tokviz.ui.kit.progress_strip import ProgressStrip
from tokviz.ui.pages.train.extend.other_text import OtherTextRow
from tokviz.ui.pages.train.extend.step import step_card
from tokviz.ui.state.settings import Settings

_DEFAULT_SIZES = {Family.SENTENCEPIECE: 20_000, Family.BYTES: 10_000}


class LearnStep(QWidget):
    changed = Signal()

    def __init__(self, settings: Settings, job: Job) -> None:
        super().__init__()
        self._settings = settings
        self._family = Family.BYTES
        self._detected: list[str] = []
        self._donor = ""
        self.scripts: list[str] = []

        self.origin = QComboBox()
        self.origin.addItems([_("The corpus"), _("A SentencePiece model…")])
        self.origin.setAccessibleName(_("Learn from"))
        self._donor_name = ElidedLabel("muted")
        self.size_box = QSpinBox(minimum=1, maximum=1_000_000, singleStep=1000)
        self.size_box.setGroupSeparatorShown(True)
        self._size_label = label()
        self._size_label.setBuddy(self.size_box)
        self.script_menu = QMenu(self)
        self._script_button = button("", role="link menu", tip=_("Only tokens with a character of these are added."))
        self._script_button.setMenu(self.script_menu)
        self.hold_out = QSpinBox(minimum=1, maximum=50, suffix="%")
        self.hold_out.setValue(min(max(settings.extend_hold_out, 1), 50))
        self.hold_out.setAccessibleName(_("Hold out"))
        self.test_file = OtherTextRow()
        self._score_zero = QCheckBox(_("Use the usual score-0 recipe, to compare"))
        self._score_zero.setToolTip(
            tooltip(_("Adds every new piece with score 0. Some are then never used, and English and code can change."))
        )
        self.start = button(_("Extend"), role="primary")
        self._waiting = ElidedLabel("muted")

        self._form = form = QFormLayout(horizontalSpacing=14, verticalSpacing=6)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._origin_row = holder(row(self.origin, self._donor_name, grow=self._donor_name))
        self._size_row = holder(row(self.size_box, STRETCH))
        self._script_row = holder(row(self._script_button, STRETCH))
        form.addRow(label(_("Learn from")), self._origin_row)
        form.addRow(self._size_label, self._size_row)
        form.addRow(label(_("Target scripts")), self._script_row)
        form.addRow(
            label(_("Hold out")), row(self.hold_out, label(_("of the corpus, for the report"), "muted"), STRETCH)
        )
        form.addRow(label(_("Test file")), self.test_file)
        strip = ProgressStrip(job, _("Starting…"))
        body = column(form, self._score_zero, row(self.start, self._waiting, strip, STRETCH, spacing=10))
        self.setLayout(column(step_card(3, _("New tokens"), body)))

        self.origin.activated.connect(self._choose_origin)
        self.size_box.valueChanged.connect(self._remember)
        self.hold_out.valueChanged.connect(self._remember)
        self._score_zero.toggled.connect(self.changed)
        self.changed.connect(self._arrange)
        self.set_family(self._family)
        self.set_shares({})

    @property
    def donor(self) -> str:
        return self._donor if self._family is Family.SENTENCEPIECE else ""

    @property
    def score_zero(self) -> bool:
        return self._score_zero.isChecked() and self._family is Family.SENTENCEPIECE

    def set_family(self, family: Family) -> None:
        self._family = family
        self.size_box.setValue(min(max(self._settings.extend_sizes.get(family, _DEFAULT_SIZES[family]), 1), 10**6))
        self._arrange()

    def set_shares(self, shares: dict[str, float]) -> None:
        """The user's own choice of scripts stays for as long as the same ones are detected."""
        if (detected := detect_scripts(shares)) != self._detected:
            self._detected = self.scripts = detected
        self.scripts = [script for script in self.scripts if script in shares]
        self.script_menu.clear()
        for script, share in shares.items():
            action = self.script_menu.addAction(f"{script_name(script)}\t{share:.1%}")
            action.setData(script)
            action.setCheckable(True)
            action.setChecked(script in self.scripts)
            action.triggered.connect(self._read_menu)
        self._arrange()

    def show_waiting(self, reason: str, busy: bool) -> None:
        """`reason` says what is missing, and is empty when a run can start."""
        self._waiting.setText(reason)
        self._waiting.setVisible(not busy)
        self.start.setEnabled(not reason)  # During a run, it starts again with the options as they now are.

    def _remember(self) -> None:
        self._settings.extend_sizes[self._family.value] = self.size_box.value()
        self._settings.extend_hold_out = self.hold_out.value()

    def _read_menu(self) -> None:
        self.scripts = [action.data() for action in self.script_menu.actions() if action.isChecked()]
        self.changed.emit()

    def _choose_origin(self, index: int) -> None:
        if not index:
            self._donor = ""
        elif path := files.ask_file(self, _("Open a SentencePiece model")):
            self._donor = str(path)
        self.origin.setCurrentIndex(bool(self._donor))
        self.changed.emit()

    def _arrange(self) -> None:
        has_pieces = self._family is Family.SENTENCEPIECE
        self._size_label.setText(_("Pieces to learn") if has_pieces else _("Most tokens to add"))
        self.size_box.setAccessibleName(self._size_label.text())
        self._form.setRowVisible(self._origin_row, has_pieces)
        self._form.setRowVisible(self._size_row, not self.donor)
        self._form.setRowVisible(self._script_row, not self.score_zero)
        self._score_zero.setVisible(has_pieces)
        self._donor_name.setText(Path(self.donor).name)
        found = bool(self.script_menu.actions())
        names = ", ".join(map(script_name, self.scripts)) or (_("None") if found else _("Detected from the corpus"))
        self._script_button.setText(menu_text(shorten(names, 44)))
        self._script_button.setAccessibleName(_("Target scripts: {names}").format(names=names))
        self._script_button.setEnabled(found)
