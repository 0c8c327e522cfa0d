from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from tokviz.i18n import _
from tokviz.ui.kit.basics import STRETCH, button, column, holder, paragraph, row
from tokviz.ui.kit.jobs import Job
from tokviz.ui.kit.progress_strip import ProgressStrip


class Placeholder(QWidget):
    """Shows `content`, or else why there is none and what to do next. The jobs' progress is at its foot."""

    def __init__(self, content: QWidget, again: Callable[[], object], *jobs: Job) -> None:
        super().__init__()
        self._content = content
        self.message = paragraph(role="muted zoomed")
        self._again = button(_("Try again"), again)
        self._note = holder(column(self.message, row(self._again, STRETCH), STRETCH, margin=10))
        strips = [ProgressStrip(job, _("Working…")) for job in jobs]
        for strip in strips:
            strip.setContentsMargins(10, 2, 6, 2)
        layout = column(content, self._note, *strips, spacing=0, grow=content)
        layout.setStretchFactor(self._note, 1)
        self.setLayout(layout)
        self.say("")

    def say(self, message: object, can_retry: bool = False) -> None:
        self.message.setText(str(message))
        self._again.setVisible(can_retry)
        self._content.hide()
        self._note.show()

    def reveal(self) -> None:
        self._note.hide()
        self._content.show()

    def tell_failures(self, job: Job) -> None:
        job.failed.connect(lambda error: self.say(error, can_retry=True))
        job.cancelled.connect(lambda: self.say(_("You stopped this before it was done."), can_retry=True))
