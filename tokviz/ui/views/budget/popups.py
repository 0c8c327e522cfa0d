"""What opens from a budget row: the list of models, and the form for the user's own figures."""

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QApplication,
    QFormLayout,
    QFrame,
    QHeaderView,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from tokviz.analysis.budget.prices import Offer
from tokviz.analysis.budget.terms import FIELDS, parse, rate_text, terms_of
from tokviz.core.counter import About
from tokviz.core.display import shorten
from tokviz.core.errors import TokvizError
from tokviz.i18n import _
from tokviz.ui.kit.basics import STRETCH, button, column, label, row, set_role, tooltip
from tokviz.ui.state.budget_book import BudgetBook

_MOST_ROWS = 200
_PAGING = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class _Popup(QFrame):
    def __init__(self, anchor: QWidget, book: BudgetBook) -> None:
        super().__init__(anchor, Qt.WindowType.Popup)
        self._anchor, self._book = anchor, book
        self.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        self.setProperty("role", ["popup"])

    def _rise(self, focus: QWidget) -> None:
        """The row is at the foot of the window, so this opens above it."""
        corner = self._anchor.mapToGlobal(QPoint(0, -self.height() - 2))
        room = self._anchor.screen().availableGeometry()
        right = min(room.right(), self._anchor.window().geometry().right() - 8)
        self.move(max(room.left(), min(corner.x(), right - self.width())), max(room.top(), corner.y()))
        self.show()
        focus.setFocus()

    def _source(self) -> str:
        version = self._book.prices.version if self._book.prices else ""
        return self._book.problem or _("Data: genai-prices {version}").format(version=version)


class ModelPopup(_Popup):
    chosen = Signal(object)  # An Offer.

    def __init__(self, anchor: QWidget, book: BudgetBook) -> None:
        super().__init__(anchor, book)
        self._about: About | None = None
        self.offers: list[Offer] = []
        self.search = QLineEdit(placeholderText=_("A model or a provider, such as gpt-4o or anthropic"))
        self.search.setAccessibleName(_("Search models"))
        self.search.installEventFilter(self)
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setAccessibleName(_("Models"))
        self.list.setHeaderLabels([_("Model"), _("Provider"), _("Context window"), _("Price")])
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for section, width in enumerate((150, 130, 90), 1):
            header.resizeSection(section, width)
        _align_figures(self.list.headerItem())
        self.hint, self._data = label(role="muted"), label(role="muted")
        self.setLayout(column(self.search, self.list, row(self.hint, STRETCH, self._data), margin=8, grow=self.list))
        self.resize(680, 420)
        self.search.textChanged.connect(self._fill)
        self.search.returnPressed.connect(self._choose)
        self.list.itemClicked.connect(self._choose)
        self.list.itemActivated.connect(self._choose)

    def open(self, about: About | None, current: Offer | None) -> None:
        self._about = about
        self._data.setText(self._book.problem or _("Prices per million input tokens") + " · " + self._source())
        self.search.clear()
        self._fill()
        self._rise(self.search)
        if current in self.offers:
            self._select(self.offers.index(current))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return isinstance(event, QKeyEvent) and event.key() in _PAGING and QApplication.sendEvent(self.list, event)

    def _fill(self) -> None:
        found = self._book.prices.search(self.search.text(), self._about) if self._book.prices else []
        self.offers = found[:_MOST_ROWS]
        self.list.clear()
        self.list.addTopLevelItems(list(map(self._item, self.offers)))
        self._select(0)
        more = _("Type to search all {total:,} models.")
        hint = more.format(total=len(found)) if len(found) > _MOST_ROWS else ""
        self.hint.setText(hint if found else _("No model has that name. Try fewer letters."))

    def _item(self, offer: Offer) -> QTreeWidgetItem:
        terms = terms_of(offer, 1, self._book.overrides(offer))
        window = f"{terms.window:,}" if terms.window else _("unknown")
        price = _("unknown") if terms.rate is None else rate_text(terms.rate)
        item = QTreeWidgetItem([offer.name, offer.provider, window, price])
        item.setSizeHint(0, QSize(0, self.fontMetrics().height() + 6))
        item.setToolTip(0, tooltip(offer.name))
        _align_figures(item)
        return item

    def _select(self, index: int) -> None:
        if item := self.list.topLevelItem(index):
            self.list.setCurrentItem(item)

    def _choose(self) -> None:
        if self.isVisible() and (index := self.list.currentIndex().row()) >= 0:
            self.hide()
            self.chosen.emit(self.offers[index])


class TermsPopup(_Popup):
    def __init__(self, anchor: QWidget, book: BudgetBook) -> None:
        super().__init__(anchor, book)
        self._offer, self._tokens = Offer("", ""), 0
        self._title = label(role="strong")
        self._message, self._data = label(wrap=True), label(role="muted", wrap=True)
        self.fields = {name: QLineEdit(maxLength=20) for name in FIELDS}
        captions = (_("Context window"), _("Kept for the reply"), _("Price per million input tokens"))
        form = QFormLayout()
        for caption, field in zip(captions, self.fields.values(), strict=True):
            form.addRow(caption, field)
            field.setAccessibleName(caption)
            field.textEdited.connect(self._apply)
            field.returnPressed.connect(self._finish)
        footer = row(self._data, button(_("Reset"), self._reset, "link"), grow=self._data)
        self.setLayout(column(self._title, form, self._message, footer, margin=12))
        self.setFixedWidth(400)

    def open(self, offer: Offer, tokens: int) -> None:
        self._offer, self._tokens = offer, tokens
        self._title.setText(shorten(offer.name, 44))
        self._data.setText(self._source())
        overrides = self._book.overrides(offer)
        for name, field in self.fields.items():
            field.setText(overrides.get(name, ""))
        self._apply()
        self.adjustSize()
        self._rise(self.fields["window"])

    def _apply(self) -> bool:
        """A field that cannot be read keeps its last good figure."""
        figures, problem = self._book.overrides(self._offer), ""
        for name, field in self.fields.items():
            try:
                if text := field.text().strip():
                    parse(name, text)
                    figures[name] = text
                else:
                    figures.pop(name, None)
            except TokvizError as error:
                problem = str(error)
        self._book.override(self._offer, figures)
        self._show_defaults(figures)
        self._message.setText(problem or _("What you type here is kept for this model."))
        set_role(self._message, "error" if problem else "muted")
        return not problem

    def _show_defaults(self, figures: dict[str, str]) -> None:
        terms = terms_of(self._offer, self._tokens, figures)
        self.fields["window"].setPlaceholderText(f"{terms.window:,}" if terms.window else _("unknown"))
        self.fields["reserve"].setPlaceholderText(f"{terms.reserve:,}")
        self.fields["price"].setPlaceholderText(_("unknown") if terms.rate is None else rate_text(terms.rate))

    def _finish(self) -> None:
        if self._apply():
            self.hide()

    def _reset(self) -> None:
        for field in self.fields.values():
            field.clear()
        self._apply()


def _align_figures(item: QTreeWidgetItem) -> None:
    for section in (2, 3):
        item.setTextAlignment(section, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
