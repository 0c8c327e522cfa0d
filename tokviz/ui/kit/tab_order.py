"""Tab goes through controls in the order of their layouts.

Qt's own order is that in which widgets were made, which pages and rows that are built late would upset.
"""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QSplitter, QWidget


def tab_stops(widget: QWidget) -> Iterator[QWidget]:
    if not (widget.isVisible() and widget.isEnabled()):
        return
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy():
        yield widget
    for part in _parts(widget):
        yield from tab_stops(part)


def move_focus(root: QWidget, forward: bool) -> bool:
    """False if the focus is on nothing that `root` lays out."""
    stops, current = list(tab_stops(root)), root.window().focusWidget()
    if current not in stops:
        return False
    reason = Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason
    stops[(stops.index(current) + (1 if forward else -1)) % len(stops)].setFocus(reason)
    root.window().setAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
    return True


def _parts(widget: QWidget) -> Iterator[QWidget]:
    if isinstance(widget, QSplitter):
        yield from (part for at, size in enumerate(widget.sizes()) if size and (part := widget.widget(at)))
    elif isinstance(widget, QScrollArea) and (content := widget.widget()):
        yield content
    elif layout := widget.layout():
        yield from _laid_out(layout)


def _laid_out(layout: QLayout) -> Iterator[QWidget]:
    for item in filter(None, map(layout.itemAt, range(layout.count()))):
        if widget := item.widget():
            yield widget
        elif inner := item.layout():
            yield from _laid_out(inner)
