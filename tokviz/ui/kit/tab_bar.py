"""A bar of tabs that can be moved and closed, and that shows which have unsaved changes."""

from PySide6.QtCore import QPointF, QRect, QSize, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QTabBar

from tokviz.core.display import left_to_right
from tokviz.i18n import _
from tokviz.ui.kit.basics import menu_text, set_role, tooltip
from tokviz.ui.kit.theme import theme

_SIDE = QTabBar.ButtonPosition.RightSide


class _CloseButton(QAbstractButton):
    """While its tab has unsaved changes it is a dot, until the pointer is over it. So the tab keeps its width."""

    def __init__(self) -> None:
        super().__init__()
        self.is_unsaved = False
        self.setFixedSize(22, 18)  # The square at its left is drawn; the rest keeps it from the tab's edge.
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setAccessibleName(_("Close the tab"))
        self.setToolTip(tooltip(_("Close the tab (Ctrl+W)")))

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, square = theme().colours, QRect(0, 0, 18, 18)
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.setPen(Qt.PenStyle.NoPen)
            if self.underMouse():
                painter.setBrush(QColor(colours.border))
                painter.drawRoundedRect(square, 4, 4)
            if self.is_unsaved and not self.underMouse():
                painter.setBrush(QColor(colours.muted))
                painter.drawEllipse(QPointF(9, 9), 3, 3)
            else:
                theme().icon("close").paint(painter, square.adjusted(1, 1, -1, -1))


class TabBar(QTabBar):
    def __init__(self, name: str) -> None:
        super().__init__(expanding=False, movable=True, elideMode=Qt.TextElideMode.ElideNone)
        self.setAccessibleName(name)
        set_role(self, "texts")

    def show_tab(self, index: int, title: str, tip: str, is_unsaved: bool) -> None:
        if (text := menu_text(left_to_right(title))) != self.tabText(index):
            self.setTabText(index, text)
        self.setTabToolTip(index, tooltip(tip + "\n" + _("Not saved to a file.") if is_unsaved else tip))
        self.setAccessibleTabName(index, _("{title}, not saved").format(title=title) if is_unsaved else title)
        close = self.tabButton(index, _SIDE)
        if isinstance(close, _CloseButton) and close.is_unsaved != is_unsaved:
            close.is_unsaved = is_unsaved
            close.update()

    def minimumSizeHint(self) -> QSize:
        """Qt would keep room for its scroll buttons even beside one short tab, and so push away what follows."""
        return super().minimumSizeHint().boundedTo(self.sizeHint())

    def tabInserted(self, index: int) -> None:
        close = _CloseButton()
        close.clicked.connect(self._request_closing)
        self.setTabButton(index, _SIDE, close)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.MiddleButton and (index := self.tabAt(event.position().toPoint())) >= 0:
            self.tabCloseRequested.emit(index)
        else:
            super().mouseReleaseEvent(event)

    def _request_closing(self) -> None:
        places = range(self.count())
        self.tabCloseRequested.emit(next(at for at in places if self.tabButton(at, _SIDE) is self.sender()))
