"""The searchable list of models that drops from the picker: recent ones first, and then each maker's."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from tokviz.analysis.budget.terms import rate_text
from tokviz.core.progress import Progress
from tokviz.i18n import _, ngettext
from tokviz.sources import catalog, hub_address, trained_store
from tokviz.ui.kit import files
from tokviz.ui.kit.basics import STRETCH, button, column, label, row
from tokviz.ui.kit.jobs import Job
from tokviz.ui.kit.table import WARNING_SIGN, Cell, Heading, Table
from tokviz.ui.kit.theme import theme
from tokviz.ui.state.library import Library, Opened
from tokviz.ui.views.trained import ask_deletion, ask_name

if TYPE_CHECKING:
    from tokviz.analysis.model_list import ModelRow

_NEWEST = 3
_STEPS: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_PageUp: -10, Qt.Key.Key_PageDown: 10}


class Option(NamedTuple):
    source: str  # Empty for a group's title.
    title: str
    size: str = ""
    window: str = ""
    price: str = ""
    status: str = ""
    tip: str = ""
    needs_care: bool = False


class _Listing(NamedTuple):
    options: list[Option]
    hint: str = ""  # With one, the options are only guesses.


def problems_text(count: int) -> str:
    return f"{WARNING_SIGN} " + ngettext("{count} problem", "{count} problems", count).format(count=count)


class ModelList(QFrame):
    chosen = Signal(str)  # What `load` takes.

    def __init__(self, anchor: QWidget, library: Library) -> None:
        super().__init__(anchor, Qt.WindowType.Popup)
        self._anchor, self._library = anchor, library
        self.options: list[Option] = []
        self._job = Job(self)
        self._chooses_when_listed = False
        self.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        self.setProperty("role", ["popup"])
        self.search = QLineEdit(placeholderText=_("A model such as gpt-4o, claude or qwen3; a Hub id; or a path"))
        self.search.setAccessibleName(_("Search models"))
        self.search.installEventFilter(self)
        self.hint = label(role="muted", wrap=True)
        headings = [
            Heading(_("Model"), stretches=True),
            Heading(_("Vocabulary"), _("How many entries its vocabulary has."), figures=True, width=96),
            Heading(_("Context"), _("How many tokens its context window holds."), figures=True, width=96),
            Heading(_("Price"), _("US dollars per million tokens of input."), figures=True, width=80),
            Heading(_("Count"), _("Whether its counts are exact, and whether it needs a download."), width=200),
        ]
        self.list = Table(_("Models"), headings, row_padding=7)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        footer = row(
            button(_("Open a file…"), lambda: self._browse(folder=False), "link"),
            button(_("Open a folder…"), lambda: self._browse(folder=True), "link"),
            STRETCH,
            label(_("Prices are per million input tokens."), "muted"),
        )
        self.setLayout(column(self.search, self.hint, self.list, footer, margin=8, grow=self.list))
        self.hint.hide()

        self.search.textChanged.connect(self.fill)
        self.search.returnPressed.connect(self._choose)
        self.list.clicked.connect(lambda index: self._click(self.options[index.row()]))
        self.list.customContextMenuRequested.connect(self._offer_removal)

    def sizeHint(self) -> QSize:
        return QSize(760, 560) * theme().zoom

    def fill(self) -> None:
        self._chooses_when_listed = False
        work = partial(_listing, self.search.text().strip(), list(self._library.recent), self._library.opened)
        self._job.start(work, self._show)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        is_at_end = self.search.cursorPosition() == len(self.search.text()) and not self.search.selectedText()
        if event.key() == Qt.Key.Key_F2 or (event.key() == Qt.Key.Key_Delete and is_at_end):
            self._change_current(ask_name if event.key() == Qt.Key.Key_F2 else ask_deletion)
        if event.key() not in _STEPS:
            return False
        if rows := [at for at, option in enumerate(self.options) if option.source]:
            place = rows.index(self.list.current_row) + _STEPS[event.key()] if self.list.current_row in rows else 0
            self.list.selectRow(rows[min(max(place, 0), len(rows) - 1)])
            if place <= 0:
                self.list.scrollToTop()
        return True

    def _show(self, listing: _Listing) -> None:
        self.options = options = listing.options
        self.hint.setText(listing.hint)
        self.hint.setVisible(bool(listing.hint))
        self.list.show_cells(len(options), lambda at, column: _cell(options[at], column))
        if not listing.hint:  # Enter must not take a guess.
            self.list.selectRow(next(at for at, option in enumerate(options) if option.source))
        self.list.scrollToTop()
        if self._chooses_when_listed:
            self._choose()

    def _choose(self) -> None:
        self._chooses_when_listed = self._job.busy  # Enter came before the rows for what was typed.
        if not self._job.busy and (at := self.list.current_row) is not None:
            self._click(self.options[at])

    def _click(self, option: Option) -> None:
        if option.source:
            self._emit(option.source)
        elif option.status:
            self.search.setText(option.title)

    def _emit(self, source: str) -> None:
        if self.isVisible():
            self.hide()
            self.chosen.emit(source)

    def _browse(self, folder: bool) -> None:
        self.hide()
        if path := (files.ask_folder if folder else files.ask_file)(self._anchor.window(), _("Open a tokenizer")):
            self.chosen.emit(str(path))

    def _offer_removal(self, point: QPoint) -> None:
        index = self.list.indexAt(point)
        source = self.options[index.row()].source if index.isValid() else ""
        if trained_store.holds(Path(source)):
            self.list.selectRow(index.row())
            changes = {_("Rename…") + "\tF2": ask_name, _("Delete…") + "\tDel": ask_deletion}
            files.offer(self, {title: partial(self._change_current, act) for title, act in changes.items()})
        elif source in (*self._library.recent, *(opened.source for opened in self._library.opened)):
            files.offer(self, {_("Remove from this list"): partial(self._forget, source)})

    def _change_current(self, act: Callable[[QWidget, Library, Path, str], None]) -> None:
        """Only a trained tokenizer is ours to rename or delete."""
        if (at := self.list.current_row) is not None and trained_store.holds(path := Path(self.options[at].source)):
            self.hide()
            act(self._anchor, self._library, path, self.options[at].title)

    def _forget(self, source: str) -> None:
        self._library.forget(source)
        self.fill()


def _listing(query: str, recent: list[str], opened: list[Opened], _progress: Progress) -> _Listing:
    """For a job's thread."""
    from tokviz.analysis.model_list import list_models

    models = list_models(query)
    own = [_from_library(each) for each in opened if query.casefold() in f"{each.name}\n{each.source}".casefold()]
    groups: dict[str, list[Option]] = {}
    if not query:
        known = {option.source: option for option in (*map(_from_model, models), *own)}
        others = (row for source in recent if source not in known for row in list_models(source)[:1])
        known |= {row.name: _from_model(row) for row in others}
        groups[_("Recent")] = [known[source] for source in recent if source in known]
    elif not catalog.resolve(query) and ("/" in query or "\\" in query or hub_address.parse(query)):
        typed = Option(query, _("Open {name}").format(name=query))
        groups[_("A Hub id, an address or a path")] = [] if query in (each.source for each in own) else [typed]
    for model in models:
        groups.setdefault(model.maker, []).append(_from_model(model))
    groups[_("Opened before")] = own
    shortened = set() if query else {model.maker for model in models}
    if options := [each for title, group in groups.items() for each in _titled(title, group, title in shortened)]:
        return _Listing(options)
    if maker := catalog.withholding_maker(query):
        return _Listing([], _("{maker} has not published this model's vocabulary.").format(maker=maker))
    nearest = [_from_model(row) for name in catalog.nearest(query) for row in list_models(name)[:1]]
    hint = _("No model has that name. These are the nearest:") if nearest else _("No model has that name.")
    return _Listing(nearest, hint)


def _titled(title: str, group: list[Option], is_shortened: bool) -> list[Option]:
    """Before a search, each maker shows its newest models alone, so that the other makers come into view."""
    if is_shortened and len(group) > _NEWEST:
        return [Option("", title, status=_("Show all {count}").format(count=len(group))), *group[:_NEWEST]]
    return [Option("", title), *group] if group else []


def _from_model(model: ModelRow) -> Option:
    size, window = (f"{count:,}" if count else "" for count in (model.size, model.window))
    price = "" if model.price is None else rate_text(model.price)
    seller = _("The price is that of {seller}.").format(seller=model.seller) if price else ""
    tip = "\n".join(filter(None, (model.name, model.assumption, seller)))
    return Option(model.name, model.title, size, window, price, model.status, tip, not model.exact)


def _from_library(opened: Opened) -> Option:
    status, tip = _("on this computer"), opened.source
    if trained_store.holds(Path(opened.source)):
        status, tip = _("trained here"), f"{tip}\n" + _("Right-click it to rename or delete it.")
    status = problems_text(opened.problems) if opened.problems else status
    return Option(opened.source, opened.name, f"{opened.size:,}", "", "", status, tip, opened.problems > 0)


def _cell(option: Option, column: int) -> Cell:
    if not option.source:
        return Cell(
            {0: option.title, 4: option.status}.get(column, ""), ink="accent" if column else "text", strong=not column
        )
    if column == 0:
        return Cell(f"    {option.title}", tip=option.tip)
    text = (option.size, option.window, option.price, option.status)[column - 1]
    return Cell(text or "–", tip=option.tip, ink="warning" if option.needs_care and column == 4 else "muted")
