"""Steps through how some words became their tokens."""

from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu, QWidget

from tokviz.analysis.replay.narration import narrate_in_full, quoted
from tokviz.analysis.replay.timeline import Timeline
from tokviz.core.errors import TokvizError
from tokviz.i18n import _
from tokviz.ui.kit import files, pictures
from tokviz.ui.kit.banner import banner_of
from tokviz.ui.kit.basics import STRETCH, button, column, holder, label, row, scrolling
from tokviz.ui.state.settings import Settings
from tokviz.ui.views.replay.stepper import Stepper
from tokviz.ui.views.replay.tree_view import TreeView

_QUEUE_SHOWN = 8


class ReplayView(QWidget):
    """Its owner places `stepper`, which may stand in a title bar."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.timeline: Timeline | None = None
        self._remark = ""
        self.stepper = Stepper(settings)
        self.tree = TreeView()
        self.sentence = label(role="large", wrap=True, selectable=True)
        self._queue_heading = label(_("Pairs that can merge next, by rank"), "heading zoomed", wrap=True)
        self.queue = label(role="zoomed")
        self._legend = label(_("The numbers in the tree are ranks."), "muted zoomed", wrap=True)
        self.export = button(_("Export"), role="link menu")
        menu = QMenu(self)
        menu.addAction(_("Tree as SVG…"), lambda: self._export("svg"))
        menu.addAction(_("Tree as PNG…"), lambda: self._export("png"))
        self.export.setMenu(menu)
        story = holder(column(self.sentence, self._queue_heading, self.queue, STRETCH, self._legend, spacing=4))
        story.setContentsMargins(10, 4, 6, 4)
        layout = row(scrolling(story), self.tree, spacing=4)
        layout.setStretch(0, 2)
        layout.setStretch(1, 3)
        self.setLayout(layout)
        self.stepper.moved.connect(self._show_frame)

    def show_timeline(self, timeline: Timeline, remark: str = "") -> None:
        """Start at the last step, so that the whole tree can be seen at a glance."""
        self.timeline, self._remark = timeline, remark
        self.tree.set_timeline(timeline)
        self.tree.frame = timeline.last_frame
        self.stepper.reset(timeline.last_frame, timeline.last_frame)
        self.export.setEnabled(True)
        self._legend.setVisible(timeline.depth > 0)

    def show_message(self, message: str) -> None:
        self.timeline = None
        self.tree.set_timeline(None)
        self.stepper.reset(0)
        self.sentence.setText(message)
        self._show_queue([])
        self.export.setEnabled(False)
        self._legend.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self.stepper.handle_key(event))

    def _show_frame(self, frame: int) -> None:
        if self.timeline is None:
            return
        self.tree.show_frame(frame, self.stepper.animation_ms)
        self.sentence.setText(f"{narrate_in_full(self.timeline, frame)} {self._remark}".strip())
        self.tree.setAccessibleDescription(self.sentence.text())
        queue = self.timeline.queue(frame)
        lines = [
            f"{quoted(pair.left.data)} + {quoted(pair.right.data)}   " + _("rank {rank}").format(rank=pair.rank)
            for pair in queue[:_QUEUE_SHOWN]
        ]
        if lines:
            lines[0] += "   " + _("← wins")
        self._show_queue([*lines, "…"] if len(queue) > _QUEUE_SHOWN else lines)

    def _show_queue(self, lines: list[str]) -> None:
        self.queue.setText("\n".join(lines))
        self._queue_heading.setVisible(bool(lines))

    def _export(self, kind: str) -> None:
        if drawing := self.tree.drawing:
            frame = self.tree.frame
            try:
                picture = pictures.render(kind, drawing.size, lambda painter, area: drawing.paint(painter, area, frame))
            except TokvizError as error:
                banner_of(self).fail(error)
            else:
                files.save(self, f"merges.{kind}", lambda: picture)
