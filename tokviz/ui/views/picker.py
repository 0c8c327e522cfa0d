"""Choosing a tokenizer: a button, and the searchable list that drops from it."""

from typing import NamedTuple

from PySide6.QtCore import QEvent, QModelIndex, QObject, QPersistentModelIndex, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from tokviz.core.display import shorten
from tokviz.i18n import _, ngettext
from tokviz.sources import catalog
from tokviz.ui.kit import files
from tokviz.ui.kit.basics import STRETCH, button, column, label, menu_text, row, set_role, tooltip
from tokviz.ui.kit.theme import theme
from tokviz.ui.state.library import Library, Opened

Index = QModelIndex | QPersistentModelIndex
_NAME_WIDTH = 220  # Pixels.


class Option(NamedTuple):
    source: str
    title: str
    detail: str
    size: str = ""
    status: str = ""


class Picker(QPushButton):
    chosen = Signal(str)  # What `load` takes.

    def __init__(self, library: Library, text: str) -> None:
        super().__init__()
        self._library = library
        self.popup: _Popup | None = None
        self.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # Puts the arrow after the text.
        self.setIcon(theme().icon("down"))
        self.show_name(text)
        self.clicked.connect(self.drop_down)

    def show_name(self, name: str, problems: int = 0) -> None:
        badge = f"  {_problems(problems)}" if problems else ""
        short = self.fontMetrics().elidedText(shorten(name, 200), Qt.TextElideMode.ElideMiddle, _NAME_WIDTH)
        self.setToolTip(tooltip(name) if short != name else "")
        self.setText(f"\u200e{menu_text(short)}{badge} \u200e")
        self.setAccessibleName(_("Tokenizer: {name}").format(name=name + badge))
        set_role(self, "picker warning" if problems else "picker")

    def drop_down(self) -> None:
        if self.popup is None:
            self.popup = _Popup(self, self._library)
        self.popup.search.clear()
        self.popup.fill()
        corner, room = self.mapToGlobal(QPoint(0, self.height() + 2)), self.screen().availableGeometry()
        self.popup.move(
            max(room.left(), min(corner.x(), room.right() - self.popup.width())),
            max(room.top(), min(corner.y(), room.bottom() - self.popup.height())),
        )
        self.popup.show()
        self.popup.search.setFocus()


class _Popup(QFrame):
    def __init__(self, picker: Picker, library: Library) -> None:
        super().__init__(picker, Qt.WindowType.Popup)
        self._picker, self._library = picker, library
        self.options: list[Option] = []
        self.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        self.setProperty("role", ["popup"])
        self.search = QLineEdit(placeholderText=_("A tokenizer, a model such as gpt-4o, or a Hub id such as org/model"))
        self.search.setAccessibleName(_("Search tokenizers"))
        self.search.installEventFilter(self)
        self.hint = label(role="muted", wrap=True)
        self.list = QListWidget()
        self.list.setAccessibleName(_("Tokenizers"))
        self.list.setItemDelegate(_OptionDelegate(self))
        self.list.setMouseTracking(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        footer = row(
            button(_("Open a file…"), lambda: self._browse(folder=False), "link"),
            button(_("Open a folder…"), lambda: self._browse(folder=True), "link"),
            STRETCH,
        )
        self.setLayout(column(self.search, self.hint, self.list, footer, margin=8, grow=self.list))
        self.resize(540, 530)
        self.search.textChanged.connect(self.fill)
        self.search.returnPressed.connect(self._choose)
        self.list.itemClicked.connect(self._choose)
        self.list.itemActivated.connect(self._choose)
        self.list.customContextMenuRequested.connect(self._offer_removal)

    def fill(self) -> None:
        query = self.search.text().strip()
        self.options = [_from_catalog(entry) for entry in catalog.search(query)] + [
            _from_library(opened)
            for opened in self._library.opened
            if query.casefold() in f"{opened.name}\n{opened.source}".casefold()
        ]
        if ("/" in query or "\\" in query) and query not in (option.source for option in self.options):
            self.options.insert(
                0, Option(query, _("Open {name}").format(name=query), _("A Hub id, an address or a path"))
            )
        guessing = not self.options
        if guessing:
            nearest = filter(None, map(catalog.resolve, catalog.nearest(query)))
            self.options = [_from_catalog(entry) for entry in dict.fromkeys(nearest)]
            hint = _("No tokenizer or model has that name. These are the nearest:")
            self.hint.setText(hint if self.options else _("No tokenizer or model has that name."))
        self.hint.setVisible(guessing)
        self.list.clear()
        for option in self.options:
            self.list.addItem(QListWidgetItem(", ".join(filter(None, option[1:]))))
        self.list.setCurrentRow(-1 if guessing else 0)  # Enter must not take a guess.

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            return QApplication.sendEvent(self.list, event)
        return False

    def _choose(self) -> None:
        if self.isVisible() and self.list.currentRow() >= 0:
            self.hide()
            self._picker.chosen.emit(self.options[self.list.currentRow()].source)

    def _browse(self, folder: bool) -> None:
        self.hide()
        path = (files.ask_folder if folder else files.ask_file)(self._picker.window(), _("Open a tokenizer"))
        if path:
            self._picker.chosen.emit(str(path))

    def _offer_removal(self, point: QPoint) -> None:
        index = self.list.indexAt(point)
        if index.isValid() and not catalog.resolve(source := self.options[index.row()].source):
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            action = menu.addAction(_("Remove from this list"))
            action.triggered.connect(lambda: self._library.forget(source))
            action.triggered.connect(self.fill)
            menu.popup(self.list.mapToGlobal(point))


def _entries(size: int) -> str:
    return _("{count:,} entries").format(count=size)


def _problems(count: int) -> str:
    return "⚠\ufe0e " + ngettext("{count} problem", "{count} problems", count).format(count=count)


def _from_library(opened: Opened) -> Option:
    status = _problems(opened.problems) if opened.problems else _("ready offline")
    return Option(opened.source, opened.name, opened.source, _entries(opened.size), status)


def _from_catalog(model: catalog.Model) -> Option:
    from tokviz.sources.model_files import is_ready

    status, size = _("ready offline") if is_ready(model) else _("downloads once"), model.vocabulary.size
    return Option(model.name, model.title, model.maker, _entries(size) if size else "", status)


class _OptionDelegate(QStyledItemDelegate):
    def __init__(self, popup: _Popup) -> None:
        super().__init__(popup)
        self._popup = popup

    def sizeHint(self, style: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, 2 * style.fontMetrics.height() + 12)

    def paint(self, painter: QPainter, style: QStyleOptionViewItem, index: Index) -> None:
        option, colours, align = self._popup.options[index.row()], theme().colours, Qt.AlignmentFlag
        if style.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(style.rect, QColor(colours.accent_soft))
        elif style.state & QStyle.StateFlag.State_MouseOver:
            painter.fillRect(style.rect, QColor(colours.window))
        area, bold = style.rect.adjusted(8, 6, -8, -6), QFont(style.font)
        bold.setWeight(QFont.Weight.DemiBold)
        for left, right, edge, font, ink in (
            (option.title, option.size, align.AlignTop, bold, colours.text),
            (option.detail, option.status, align.AlignBottom, style.font, colours.muted),
        ):
            painter.setPen(QColor(ink))
            painter.setFont(style.font)
            painter.drawText(area, align.AlignRight | edge, right)
            room = area.width() - style.fontMetrics.horizontalAdvance(right) - 24
            painter.setFont(font)
            painter.drawText(area, edge, painter.fontMetrics().elidedText(left, Qt.TextElideMode.ElideRight, room))
