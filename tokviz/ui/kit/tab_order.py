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
        yield from _laid_out(layout, [each for each in widget.children() if isinstance(each, QWidget)])


def _laid_out(layout: QLayout, children: list[QWidget]) -> Iterator[QWidget]:
    """Not by `itemAt`: PySide 6.12 keeps its wrapper of an item that Qt frees, as when a tab closes, and then
    crashes on the next object at that address."""
    parts: list[QWidget | QLayout] = [*children, *(each for each in layout.children() if isinstance(each, QLayout))]
    placed = {layout.indexOf(part): part for part in parts}
    for part in (placed[index] for index in sorted(placed) if index >= 0):
        if isinstance(part, QLayout):
            yield from _laid_out(part, children)
        else:
            yield part
