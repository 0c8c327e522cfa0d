import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTableView

from tokviz.analysis.search import find_entries
from tokviz.core.offsets import Ints
from tokviz.core.progress import Progress
from tokviz.core.vocabulary import Vocabulary
from tokviz.i18n import _
from tokviz.ui.jobs import Job
from tokviz.ui.pages.vocabulary.table import Column, EntryTable, sort_ids
from tokviz.ui.theme import theme
from tokviz.ui.widgets.basics import card, column, label, row, splitter
from tokviz.ui.widgets.inspector import Inspector
from tokviz.ui.workspace import Page, Workspace


class VocabularyPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._wanted: int | None = None  # The entry to select when the next rows come.
        self._job = Job(self)
        self.search = QLineEdit(clearButtonEnabled=True)
        self.search.setPlaceholderText(_("Search by text, stored form or ID: 你好, ä½łå¥½ or 30594"))
        self.search.setAccessibleName(_("Search the vocabulary"))
        self.matches = label(role="heading")
        self.model = EntryTable(self)
        self.table = self._make_table()
        self.inspector = Inspector(_("Click an entry to see what it is made of."), links=False)
        body = splitter(
            "vocabulary.body",
            Qt.Orientation.Horizontal,
            (card(self.matches, self.table), 70),
            (card(_("Inspector"), self.inspector), 30),
        )
        self.setLayout(column(row(self.search), body, grow=body))
        self.setFocusProxy(self.search)
        self.search.textChanged.connect(self.invalidate)
        self.table.horizontalHeader().sortIndicatorChanged.connect(self.invalidate)
        self.table.selectionModel().currentRowChanged.connect(self._inspect)
        self.document.tokenizer_changed.connect(self.invalidate)
        theme().changed.connect(self._restyle)
        self._restyle()
        self.invalidate()

    def receive(self, request: object) -> None:
        """An ID to show among its neighbours."""
        if isinstance(request, int):
            self._wanted = request
            self.search.clear()
            self.invalidate()

    def refresh(self) -> None:
        if self.document.tokenizer is None:
            self.matches.setText(_("Waiting for a tokenizer…"))
            return
        vocabulary, query, header = (
            self.document.tokenizer.vocabulary,
            self.search.text(),
            self.table.horizontalHeader(),
        )
        section, descending = (
            header.sortIndicatorSection(),
            header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder,
        )

        def work(_progress: Progress) -> Ints:
            ids = find_entries(vocabulary, query)
            return sort_ids(vocabulary, ids, Column(section), descending) if section >= 0 else ids

        self._job.start(work, lambda ids: self._show(vocabulary, ids))

    def _make_table(self) -> QTableView:
        table = QTableView(showGrid=False, wordWrap=False)
        table.setTabKeyNavigation(False)
        table.setAccessibleName(_("Vocabulary"))
        table.setProperty("role", ["zoomed"])
        table.setModel(self.model)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        table.verticalHeader().hide()
        header = table.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        for stretched in (Column.STORED, Column.TEXT, Column.BYTES):
            header.setSectionResizeMode(stretched, QHeaderView.ResizeMode.Stretch)
        return table

    def _restyle(self) -> None:
        zoom = theme().zoom
        self.table.verticalHeader().setDefaultSectionSize(round(27 * zoom))
        for section, width in ((Column.ID, 72), (Column.LENGTH, 76), (Column.KIND, 96), (Column.SCORE, 84)):
            self.table.setColumnWidth(section, round(width * zoom))

    def _show(self, vocabulary: Vocabulary, ids: Ints) -> None:
        self.model.show_ids(vocabulary, ids)
        self.table.setColumnHidden(Column.SCORE, vocabulary.scores is None)
        if len(ids):
            self.matches.setText(_("{count:,} of {total:,} entries").format(count=len(ids), total=len(vocabulary)))
        else:
            self.matches.setText(_("0 of {total:,} entries. Try a shorter search.").format(total=len(vocabulary)))
        rows = np.flatnonzero(ids == self._wanted)
        current = self.model.index(int(rows[0]) if len(rows) else 0, 0)
        self._wanted = None
        self.table.setCurrentIndex(current)
        self.table.scrollTo(current, QTableView.ScrollHint.PositionAtCenter)
        self._inspect()

    def _inspect(self) -> None:
        current, vocabulary = self.table.currentIndex(), self.model.vocabulary
        if vocabulary and current.isValid():
            self.inspector.show_entry(vocabulary[self.model.ids[current.row()]], vocabulary)
        else:
            self.inspector.clear()
