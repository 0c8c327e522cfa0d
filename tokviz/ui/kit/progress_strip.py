from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar

from tokviz.i18n import _
from tokviz.ui.kit.basics import ElidedLabel, button, row
from tokviz.ui.kit.jobs import Job


class ProgressStrip(QFrame):
    """A job's progress and its Cancel button. It appears only when the job takes a noticeable time."""

    def __init__(self, job: Job, activity: str = "") -> None:
        super().__init__()
        self._default = activity
        self._activity = ElidedLabel("muted")
        self._bar = QProgressBar(textVisible=False, maximum=0)
        self._bar.setMinimumSize(24, 6)
        self._bar.setMaximumSize(160, 6)
        self._bar.setAccessibleName(_("Progress"))
        self.setLayout(row(self._activity, self._bar, button(_("Cancel"), job.cancel_for_user, "link")))
        self._delay = QTimer(self, singleShot=True, interval=200)
        self._delay.timeout.connect(self.show)
        job.busy_changed.connect(self._on_busy)
        job.progressed.connect(self._on_progress)
        self.hide()
        self._on_busy(job.busy)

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
