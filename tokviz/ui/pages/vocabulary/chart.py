"""The matching entries by script or by length. A click on a bar sets that filter, and another clears it."""

from typing import Any

from PySide6.QtWidgets import QTabBar, QWidget

from tokviz.analysis.vocabulary.filters import CHINESE, Filters, Selection, group_name
from tokviz.i18n import _
from tokviz.ui.kit.bars import Bar, BarChart
from tokviz.ui.kit.basics import card, column, holder
from tokviz.ui.pages.vocabulary.filter_bar import FilterBar, length_name


class Chart(QWidget):
    def __init__(self, filter_bar: FilterBar) -> None:
        super().__init__()
        self._filter_bar = filter_bar
        self._shown: tuple[Selection, Filters] | None = None
        self._targets: list[tuple[str, Any]] = []  # The field and value that each bar stands for.
        self.tabs = QTabBar(expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName(_("Chart"))
        self.tabs.addTab(_("By script"))
        self.tabs.addTab(_("By length"))
        self.bars = BarChart(_("Entries by script or length. Choose a bar to filter."))
        self.setLayout(column(card(self.tabs, holder(column(self.bars, margin=4)))))
        self.tabs.currentChanged.connect(self._switch)
        self.bars.clicked.connect(self._toggle)

    def show_selection(self, selection: Selection, filters: Filters) -> None:
        self._shown = selection, filters
        groups: list[tuple[str, Any, str, int]]
        if self.tabs.currentIndex():
            groups = [("lengths", span, length_name(span), count) for span, count in selection.by_length.items()]
        else:
            # Its entries are in the bar for Han already.
            counts = {name: n for name, n in selection.by_script.items() if name != CHINESE or name == filters.script}
            groups = [("script", name, group_name(name), count) for name, count in counts.items()]
            if selection.partial:
                groups.append(("whole", False, _("Parts of characters"), selection.partial))
            groups.sort(key=lambda group: -group[3])
        self._targets = [(field, value) for field, value, _name, _count in groups]
        self.bars.set_bars(
            [Bar(name, count, f"{count:,}", getattr(filters, field) == value) for field, value, name, count in groups]
        )

    def _switch(self) -> None:
        if self._shown:
            self.show_selection(*self._shown)
            self.bars.reveal(0)

    def _toggle(self, index: int) -> None:
        field, value = self._targets[index]
        # The script chart's bars take each other's place, although one of them is another filter's.
        changes: dict[str, Any] = {"script": None} if field == "whole" else {}
        if field == "script" and self._filter_bar.filters.whole is False:
            changes["whole"] = None
        self._filter_bar.change(**changes, **{field: None if self.bars.bars[index].highlighted else value})
