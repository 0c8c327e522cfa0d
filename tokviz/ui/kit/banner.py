"""Strips that say what went wrong or what is going on, without blocking the window."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar

from tokviz.core.display import shorten
from tokviz.i18n import _
from tokviz.ui.kit.basics import ElidedLabel, button, clear, label, row, set_role
from tokviz.ui.kit.jobs import Job

Actions = Mapping[str, Callable[[], object]]


class Banner(QFrame):
    def __init__(self, closable: bool = True) -> None:
        super().__init__()
        self.message = label(wrap=True, selectable=True)
        self._actions = row()
        close = button(_("Dismiss"), self.hide, "link")
        layout = row(self.message, self._actions, close, grow=self.message)
        layout.setContentsMargins(12, 6, 8, 6)
        self.setLayout(layout)
        close.setVisible(closable)
        self.hide()

    def tell(self, message: str, actions: Actions | None = None, level: str = "info") -> None:
        """`level` is info, warning or error. Each action becomes a button that also dismisses the banner."""
        clear(self._actions)
        for text, action in (actions or {}).items():
            pressed = button(text, self.hide)
            pressed.clicked.connect(lambda _checked=False, action=action: action())
            self._actions.addWidget(pressed)
        self.message.setText(shorten(message, 900))
        self.setAccessibleName(self.message.text())
        set_role(self, f"banner {level}")
        self.show()

    def fail(self, error: Exception, actions: Actions | None = None) -> None:
        self.tell(str(error), actions, "error")


class ProgressStrip(QFrame):
    """A job's progress and its Cancel button. It appears only when the job takes a noticeable time."""

    def __init__(self, job: Job, activity: str = "") -> None:
        super().__init__()
        self._job, self._default = job, activity
        self._activity = ElidedLabel("muted")
        self._bar = QProgressBar(textVisible=False, maximum=0)
        self._bar.setMinimumSize(24, 6)
        self._bar.setMaximumSize(160, 6)
        self._bar.setAccessibleName(_("Progress"))
        self.setLayout(row(self._activity, self._bar, button(_("Cancel"), job.cancel, "link")))
        self._delay = QTimer(self, singleShot=True, interval=200)
        self._delay.timeout.connect(self.show)
        job.busy_changed.connect(self._on_busy)
        job.progressed.connect(self._on_progress)
        self.hide()

    def _on_busy(self, busy: bool) -> None:
        self._on_progress(self._default, -1)
        if busy:
            self._delay.start()
        else:
            self._delay.stop()
            self.hide()

    def _on_progress(self, activity: str, share: float) -> None:
        self._activity.setText(activity)
        self._bar.setMaximum(1000 if share >= 0 else 0)
        self._bar.setValue(round(max(share, 0) * 1000))
