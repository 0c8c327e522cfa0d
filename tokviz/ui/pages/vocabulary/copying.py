"""Copying entries in the forms that a program takes."""

import json
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QPushButton, QWidgetAction

from tokviz.analysis.id_lists import format_ids
from tokviz.core.offsets import Ints
from tokviz.core.vocabulary import Kind
from tokviz.i18n import N_, _
from tokviz.ui.kit import clipboard
from tokviz.ui.kit.basics import label, set_role
from tokviz.ui.pages.vocabulary.table import EntryTable

_STYLES = {"plain": N_("Copy as IDs"), "json": N_("Copy as a Python list"), "bias": N_("Copy as a logit_bias of −100")}
_BAN = -100


class CopyButton(QPushButton):
    def __init__(self, table: EntryTable) -> None:
        super().__init__(_("Copy"))
        self._table, self._menu = table, QMenu(self)
        set_role(self, "link menu")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setMenu(self._menu)
        self._menu.aboutToShow.connect(self._fill)

    def offer(self, menu: QMenu, ids: Ints) -> None:
        for style, title in _STYLES.items():
            menu.addAction(_(title), partial(self._copy, ids, style))

    def _fill(self) -> None:
        self._menu.clear()
        selected, rows = self._table.selected_ids, self._table.ids
        if 0 < len(selected) < len(rows):
            self._add_heading(_("Selected rows: {count:,}").format(count=len(selected)))
            self.offer(self._menu, selected)
            self._menu.addSeparator()
        self._add_heading(_("All rows: {count:,}").format(count=len(rows)))
        self.offer(self._menu, rows)

    def _add_heading(self, text: str) -> None:
        """A disabled action would be too faint to read."""
        heading, action = label(text, "heading"), QWidgetAction(self._menu)
        heading.setContentsMargins(10, 4, 10, 2)
        action.setDefaultWidget(heading)
        self._menu.addAction(action)

    def _copy(self, ids: Ints, style: str) -> None:
        if style != "bias":
            clipboard.copy(format_ids(ids, style))
        elif vocabulary := self._table.vocabulary:  # An API refuses an ID that has no entry.
            assigned = ids[~vocabulary.of_kind(Kind.UNASSIGNED)[ids]]
            clipboard.copy(json.dumps(dict.fromkeys(assigned.tolist(), _BAN)))
