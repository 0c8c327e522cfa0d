"""Prints, as JSON, the words of each page and tab in Chinese. Its own process keeps the language from other tests."""

import json

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLabel, QTabBar, QTableView, QTreeView

from tests.ui.driver import settle
from tokviz.system.language import use_language
from tokviz.ui.startup.session import Start, open_window, prepare_application


def words_of(widget):
    yield from (widget.toolTip(), widget.accessibleName(), widget.windowTitle(), widget.property("placeholderText"))
    for action in widget.actions():
        yield action.text()
    if isinstance(widget, QLabel | QAbstractButton):
        yield widget.text()
    elif isinstance(widget, QComboBox):
        yield from map(widget.itemText, range(widget.count()))
    elif isinstance(widget, QTabBar):
        yield from map(widget.tabText, range(widget.count()))
    elif isinstance(widget, QTableView | QTreeView) and (model := widget.model()):
        yield from (model.headerData(column, Qt.Orientation.Horizontal) for column in range(model.columnCount()))


def views(window):
    """Show each in turn, and give its name."""
    for name in window.page_names:
        window.tab.show_page(name)
        settle()
        yield name
        for tabs in window.tab.page(name).findChildren(QTabBar):
            for index in range(1, tabs.count()):
                tabs.setCurrentIndex(index)
                settle()
                yield f"{name}-{index}"
    window.tab.show_details()
    settle()
    yield "details"


def main():
    use_language("zh_CN")
    prepare_application()
    window = open_window(Start(text="你好，世界"), is_kept=False)
    found = set()
    for _view in views(window):
        for widget in QApplication.allWidgets():
            found.update(filter(None, words_of(widget)))
    plain = {
        QTextDocumentFragment.fromHtml(text).toPlainText() if text.startswith("<") else text for text in map(str, found)
    }
    print(json.dumps(sorted(plain)))
    window.close()


if __name__ == "__main__":
    main()
