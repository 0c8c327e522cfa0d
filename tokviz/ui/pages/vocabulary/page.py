"""The Vocabulary page: above, the entries that pass the filters; below, one of them in depth."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from tokviz.analysis.vocabulary.conversion import notation_of
from tokviz.analysis.vocabulary.filters import EntryIndex, Filters, Selection, record
from tokviz.core.errors import TokvizError
from tokviz.core.offsets import NO_INTS, Ints
from tokviz.core.progress import Progress
from tokviz.core.tokenizer import Tokenizer
from tokviz.core.vocabulary import Kind, Vocabulary
from tokviz.export import tables
from tokviz.i18n import _, ngettext
from tokviz.ui.kit import files
from tokviz.ui.kit.basics import button, card, column, holder, label, paragraph, set_role, splitter
from tokviz.ui.kit.jobs import Job
from tokviz.ui.kit.progress_strip import ProgressStrip
from tokviz.ui.pages.page import Page
from tokviz.ui.pages.vocabulary.chart import Chart
from tokviz.ui.pages.vocabulary.converter import Converter
from tokviz.ui.pages.vocabulary.family import Family
from tokviz.ui.pages.vocabulary.filter_bar import FilterBar
from tokviz.ui.pages.vocabulary.table import Column, EntryTable, sort_ids
from tokviz.ui.state.services import Services
from tokviz.ui.state.tab import TabState
from tokviz.ui.views.no_tokens import NoTokens

_NOTHING = Selection(NO_INTS, 0, {}, 0, {})


@dataclass(frozen=True)
class _Result:
    tokenizer: Tokenizer
    index: EntryIndex
    filters: Filters
    selection: Selection
    uses: Ints | None = None  # How often the user's text has each ID.
    problem: str = ""


class VocabularyPage(Page):
    def __init__(self, services: Services, tab: TabState) -> None:
        super().__init__(services, tab)
        self._wanted: int | None = None  # The entry to bring up when the next rows come.
        self._index: EntryIndex | None = None
        self._shown: _Result | None = None
        self._history: list[tuple[Filters, int]] = []
        self._job = Job(self)
        self.converter: Converter | None = None
        convert = button(_("Converter…"), self._convert, tip=_("Turn any stored string into text, and back."))
        self.filter_bar = FilterBar(convert)
        self.search = self.filter_bar.search
        self.matches = label(role="strong")
        self.hint = paragraph(role="muted")
        self.hint.setContentsMargins(10, 0, 10, 4)
        self.export = button(_("Export"), role="link menu", tip=_("Save these rows as a file."))
        self.export.setMenu(self._export_menu())
        self.table = self._make_table()
        self.chart = Chart(self.filter_bar)
        self.family = Family()
        self.inspector = self.family.inspector
        rows = holder(column(self.hint, self.table, spacing=0, grow=self.table))
        entries = card(self.matches, rows, ProgressStrip(self._job, _("Searching…")), self.export)
        above = splitter("vocabulary.entries", Qt.Orientation.Horizontal, (entries, 68), (self.chart, 32))
        body = splitter("vocabulary.rows", Qt.Orientation.Vertical, (above, 55), (self.family, 45))
        self._browser, self.no_tokens = holder(column(self.filter_bar, body, grow=body)), NoTokens()
        self.setLayout(column(self._browser, self.no_tokens))
        self.no_tokens.hide()
        self.no_tokens.model_requested.connect(tab.open_tokenizer)
        self.setFocusProxy(self.search)
        self.hint.hide()
        self.family.back.hide()
        self.filter_bar.changed.connect(self.invalidate)
        self.search.returnPressed.connect(self.table.setFocus)
        self.table.horizontalHeader().sortIndicatorChanged.connect(self.invalidate)
        self.table.selectionModel().currentRowChanged.connect(self._inspect)
        self.family.entry_clicked.connect(self._follow)
        self.family.back.clicked.connect(self._go_back)
        self.tab.tokenizer_changed.connect(self._on_tokenizer)
        self.tab.tokens.result_changed.connect(self._on_text)
        self._job.cancelled.connect(self._on_cancelled)
        self.invalidate()

    def receive(self, request: object) -> None:
        """An ID to select, a range of IDs to show alone, or a text to search for."""
        if isinstance(request, int):
            self._wanted = request
            self.invalidate()
        elif isinstance(request, range | str):
            self._wanted = None
            self.filter_bar.set_filters(Filters(request) if isinstance(request, str) else Filters(ids=request))

    def start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def refresh(self) -> None:
        tokenizer, text = self.tab.tokenizer, self.tab.tokens.result
        only_counts = self.tab.counter if tokenizer is None else None
        self._browser.setVisible(only_counts is None)
        self.no_tokens.setVisible(only_counts is not None)
        if only_counts:
            self.no_tokens.show_counter(only_counts)
        if tokenizer is None:
            self.matches.setText(_("Waiting for a tokenizer…"))
            self.export.setEnabled(False)
            return
        if self._index is None or self._index.vocabulary is not tokenizer.vocabulary:
            self._index = EntryIndex(tokenizer.vocabulary)
        index, asked, wanted, header = self._index, self.filter_bar.filters, self._wanted, self.table.horizontalHeader()
        text_ids = text.ids if text is not None and text.tokenizer is tokenizer else NO_INTS
        section, descending = header.sortIndicatorSection(), header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder

        def work(progress: Progress) -> _Result:
            index.build()
            filters = asked if wanted is None else index.revealing(wanted, asked, text_ids, progress)
            try:
                selection = index.select(filters, text_ids, progress)
            except TokvizError as error:
                return _Result(tokenizer, index, filters, _NOTHING, problem=str(error))
            limit = index.vocabulary.id_limit
            uses = np.bincount(text_ids, minlength=limit).astype(np.int32) if filters.in_text else None
            if section >= 0:
                ids = sort_ids(index.vocabulary, selection.ids, Column(section), descending, uses)
                selection = selection._replace(ids=ids)
            return _Result(tokenizer, index, filters, selection, uses)

        self._job.start(work, self._show)

    def _make_table(self) -> EntryTable:
        table = EntryTable(_("Vocabulary"))
        header = table.horizontalHeader()
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        for optional in (Column.SCORE, Column.USES):
            table.hideColumn(optional)
        return table

    def _export_menu(self) -> QMenu:
        menu = QMenu(self)
        for kind, title in (("csv", _("CSV, for a spreadsheet…")), ("json", _("JSON, for a program…"))):
            menu.addAction(title, partial(self._export, kind))
        return menu

    def _show(self, result: _Result) -> None:
        if self._stale:  # A request came while the page was hidden, and these filters would undo it.
            return
        vocabulary, ids, before = result.index.vocabulary, result.selection.ids, self._shown
        same_search = before and before.index is result.index and before.filters.query == result.filters.query
        wanted = self.table.current_id if self._wanted is None and same_search else self._wanted
        if wanted is None and result.filters == Filters() and not (before and before.index is result.index):
            wanted = self._opening_entry(result.tokenizer)
        self._shown, self._wanted = result, None
        self.filter_bar.show_filters(result.filters, result.index)
        self.chart.show_selection(result.selection, result.filters)
        self.table.show_ids(vocabulary, ids, result.uses)
        self.table.setColumnHidden(Column.SCORE, vocabulary.scores is None)
        self.table.setColumnHidden(Column.USES, result.uses is None)
        self.matches.setText(_count(result.selection, vocabulary))
        self._hint(result.problem or ("" if len(ids) else _advice(result)), "error" if result.problem else "muted")
        self.export.setEnabled(len(ids) > 0)
        if wanted is not None or result.filters != Filters():
            self.table.select_id(wanted)
        self._inspect()

    def _opening_entry(self, tokenizer: Tokenizer) -> int:
        """One that means something to the user: from their text, at the selection, or else the first learned."""
        tokens, is_normal = self.tab.tokens, tokenizer.vocabulary.of_kind(Kind.NORMAL)
        if tokens.result and tokens.result.tokenizer is tokenizer:
            near = tokens.result.ids[tokens.selection.start :][:50]
            if len(near := near[is_normal[near]]):
                return int(near[0])
        return int(is_normal.argmax())

    def _hint(self, message: str, role: str) -> None:
        self.hint.setText(message)
        self.hint.setVisible(bool(message))
        set_role(self.hint, role)

    def _inspect(self) -> None:
        if self._shown:
            self.family.show_entry(self._shown.tokenizer, self.table.current_id)

    def _follow(self, token_id: int) -> None:
        if self._shown and (current := self.table.current_id) is not None and current != token_id:
            self._history.append((self._shown.filters, current))
            self.family.back.show()
            self.receive(token_id)

    def _go_back(self) -> None:
        filters, self._wanted = self._history.pop()
        self.family.back.setVisible(bool(self._history))
        self.filter_bar.set_filters(filters)

    def _on_tokenizer(self) -> None:
        self._history.clear()
        self.family.back.hide()
        self.invalidate()

    def _on_text(self) -> None:
        if self.filter_bar.filters.in_text:
            self.invalidate()

    def _on_cancelled(self) -> None:
        self._hint(_("The search was cancelled. These are the rows from before it."), "muted")

    def _convert(self) -> None:
        self.converter = self.converter or Converter(self)
        spelling = self.table.vocabulary.spelling if self.table.vocabulary else None
        entry = self.inspector.entry
        self.converter.start(notation_of(spelling), entry.bytes if entry else b"")

    def _export(self, kind: str) -> None:
        if shown := self._shown:
            content = partial(_table_file, kind, shown.index.vocabulary, shown.selection.ids, shown.uses)
            files.save(self, f"vocabulary.{kind}", content)


def _count(selection: Selection, vocabulary: Vocabulary) -> str:
    gaps = selection.unassigned
    message = _("{count:,} of {total:,} entries")
    if gaps:
        message = ngettext(
            "{count:,} of {total:,} entries, and {gaps:,} unassigned ID",
            "{count:,} of {total:,} entries, and {gaps:,} unassigned IDs",
            gaps,
        )
    return message.format(count=len(selection.ids) - gaps, total=len(vocabulary), gaps=gaps)


def _advice(result: _Result) -> str:
    if result.uses is not None and not result.uses.any():
        return _("Your text has no tokens. Write some on the Text page.")
    message = _("No entry matches. Try a shorter search, or fewer filters. IDs run from 0 to {last}.")
    return message.format(last=result.index.vocabulary.id_limit - 1)


def _table_file(kind: str, vocabulary: Vocabulary, ids: Ints, uses: Ints | None) -> bytes:
    absent = {Column.SCORE: vocabulary.scores is None, Column.USES: uses is None}
    columns = [tables.Column(each.name.lower(), each.name.lower()) for each in Column if not absent.get(each)]

    def cells(token_id: int) -> list[object]:
        values = record(vocabulary, token_id) | {"length": len(vocabulary.pieces[token_id])}
        if uses is not None:
            values["uses"] = int(uses[token_id])
        return [values.get(each.key) for each in columns]

    return tables.table_bytes(kind, columns, map(cells, ids.tolist()))
