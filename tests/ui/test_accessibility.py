import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QAbstractButton, QAbstractScrollArea, QComboBox, QLabel, QTabBar, QWidget

from tests.ui.driver import settle
from tokviz.ui.window import Window


def states(window, name):
    """Show each tab of a page in turn, and give what is then visible."""
    window.show_page(name)
    settle()
    page, visited = window.page(name), set()
    yield [each for each in window.findChildren(QWidget) if each.isVisible()]
    while bars := [bar for bar in page.findChildren(QTabBar) if bar.isVisible() and bar not in visited]:
        visited.add(bar := bars[-1])
        for index in [*range(1, bar.count()), 0]:
            bar.setCurrentIndex(index)
            settle()
            yield [each for each in window.findChildren(QWidget) if each.isVisible()]


def name_of(widget):
    name = widget.accessibleName() or QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)
    return widget.accessibleName() if isinstance(widget, QComboBox) else name


@pytest.mark.parametrize("name", Window.page_names)
def test_every_control_has_a_name_and_a_tab_stop_and_fits_a_small_screen(launch, name):
    window = launch()
    window.resize(1024, 700)
    for widgets in states(window, name):
        stops = [each for each in widgets if each.focusPolicy() & Qt.FocusPolicy.TabFocus and not each.focusProxy()]
        assert [each for each in stops if not name_of(each)] == []
        controls = [each for each in widgets if isinstance(each, QAbstractButton | QComboBox | QAbstractScrollArea)]
        skipped = [each for each in controls if each not in stops and each.focusPolicy() != Qt.FocusPolicy.NoFocus]
        assert [each for each in skipped if not (each.focusProxy() or getattr(each, "autoExclusive", bool)())] == []
        labels = [each for each in widgets if isinstance(each, QLabel) and each.text() and not each.buddy()]
        assert [each.text() for each in labels if each.textFormat() == Qt.TextFormat.AutoText] == []
        assert (window.width(), window.height()) == (1024, 700)
