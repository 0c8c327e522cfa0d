"""A scrolling, animated view of a `TreeDrawing`."""

from PySide6.QtCore import QEasingCurve, QPointF, QRectF, QSize, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from tokviz.analysis.replay.timeline import Timeline
from tokviz.i18n import _
from tokviz.ui.kit.theme import theme
from tokviz.ui.views.replay.tree_drawing import TreeDrawing

_SCALES = (1.0, 0.9, 0.8, 0.72)  # A tree shrinks to fit its pane. One that is deeper still has to scroll.


class TreeView(QAbstractScrollArea):
    entry_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.drawing: TreeDrawing | None = None
        self.frame = 0
        self._animation = QVariantAnimation(self, startValue=0.0, endValue=1.0)
        self._animation.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self._animation.valueChanged.connect(self._repaint)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName(_("Merge tree"))
        self.viewport().setMouseTracking(True)
        self.horizontalScrollBar().setSingleStep(30)
        self.verticalScrollBar().setSingleStep(20)
        theme().changed.connect(self._fit)

    @property
    def animating(self) -> bool:
        return self._animation.state() == QVariantAnimation.State.Running

    def set_timeline(self, timeline: Timeline | None) -> None:
        self.drawing, self.frame = TreeDrawing(timeline) if timeline else None, 0
        self._fit()
        self.horizontalScrollBar().setValue(0)

    def show_frame(self, frame: int, animation_ms: int = 0) -> None:
        self._animation.stop()
        if frame == self.frame + 1 and animation_ms:
            self._animation.setDuration(animation_ms)
            self._animation.start()
        self.frame = frame
        if self.drawing and frame:
            timeline = self.drawing.timeline
            rect = self.drawing.node_rect(timeline.nodes[timeline.made[frame - 1]])
            self._reveal(rect)
        else:
            self.verticalScrollBar().setValue(0)
        self._repaint()

    def reveal_token(self, token: int) -> None:
        """Scroll to one of the final pieces, by its number in the whole text."""
        if drawing := self.drawing:
            pieces = drawing.timeline.standing(drawing.timeline.last_frame, 0, drawing.timeline.columns)
            for piece in (piece for piece in pieces if piece.colour == token):
                self._reveal(drawing.node_rect(piece))

    def _reveal(self, rect: QRectF) -> None:
        across = self.horizontalScrollBar()
        if not across.value() <= rect.left() <= rect.right() <= across.value() + self.viewport().width():
            across.setValue(round(rect.center().x() - self.viewport().width() / 2))
        self.verticalScrollBar().setValue(round(rect.bottom() + 5 - self.viewport().height()))

    def sizeHint(self) -> QSize:
        return QSize(300, 120)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.drawing:
            with QPainter(self.viewport()) as painter:
                painter.translate(-self._origin())
                area = QRectF(self.viewport().rect()).translated(self._origin())
                self.drawing.paint(painter, area, self.frame, self._animation.currentValue() if self.animating else 1.0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            super().keyPressEvent(event)
        else:
            event.ignore()  # The stepper takes the rest.

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pointing = self._entry_at(event.position()) is not None
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if pointing else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (token_id := self._entry_at(event.position())) is not None:
            self.entry_clicked.emit(token_id)

    def _entry_at(self, point: QPointF) -> int | None:
        node = self.drawing.node_at(point + self._origin(), self.frame, self._origin().y()) if self.drawing else None
        return self.drawing.timeline.model.vocabulary.id_of.get(node.stored) if self.drawing and node else None

    def _origin(self) -> QPointF:
        return QPointF(self.horizontalScrollBar().value(), self.verticalScrollBar().value())

    def _repaint(self) -> None:
        self.viewport().update()

    def _fit(self) -> None:
        if self.drawing:
            # With room for a scroll bar, whose coming would otherwise change the scale again.
            room = self.height() - self.horizontalScrollBar().sizeHint().height()
            drawings = [TreeDrawing(self.drawing.timeline, scale) for scale in _SCALES]
            self.drawing = next((each for each in drawings if each.size.height() <= room), drawings[-1])
        size, view = self.drawing.size.toSize() if self.drawing else QSize(), self.viewport().size()
        for bar, whole, shown in (
            (self.horizontalScrollBar(), size.width(), view.width()),
            (self.verticalScrollBar(), size.height(), view.height()),
        ):
            bar.setRange(0, max(0, whole - shown))
            bar.setPageStep(shown)
        self._repaint()
