from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QStackedWidget, QTabBar, QWidget

from tokviz.analysis.id_lists import Decoded, decode_pasted
from tokviz.i18n import _
from tokviz.ui.kit import clipboard
from tokviz.ui.kit.banner import banner_of
from tokviz.ui.kit.basics import button, card, column, holder, row, splitter, tooltip
from tokviz.ui.kit.jobs import Job
from tokviz.ui.kit.theme import theme
from tokviz.ui.pages.page import Page
from tokviz.ui.pages.text.counts import Counts
from tokviz.ui.pages.text.find import FindBar
from tokviz.ui.pages.text.line_ends import LineEnds
from tokviz.ui.pages.text.merges import MergesPanel
from tokviz.ui.pages.text.notices import Notices
from tokviz.ui.pages.text.stages import StagesPanel
from tokviz.ui.state.requests import Find, Look, MoveByToken, Pasted
from tokviz.ui.state.services import Services
from tokviz.ui.state.tab import TabState
from tokviz.ui.state.token_state import only
from tokviz.ui.views.budget.bar import BudgetBar
from tokviz.ui.views.chips import Chips
from tokviz.ui.views.editor import Editor
from tokviz.ui.views.id_grid import IdGrid
from tokviz.ui.views.inspector import Inspector

_ROOMY = 640  # The least height, before zoom, at which an explanation fits under the usual panels.


class TextPage(Page):
    def __init__(self, services: Services, tab: TabState) -> None:
        super().__init__(services, tab)
        tokens, settings = tab.tokens, services.settings
        self.counts = Counts()
        self.editor = Editor(tab)
        self.chips = Chips(tokens, _("Tokens appear here as you type."))
        self.ids = IdGrid(tokens)
        self.inspector = Inspector(_("Point at a token, or click one, to see what it is made of."))
        self.merges = MergesPanel(tokens, settings)
        self.stages = StagesPanel(tokens)
        self.notices = Notices(tokens, lambda: self.editor.selected_points()[1])
        self.find_bar = FindBar(tokens, self.editor.selected_points)
        self.line_ends = LineEnds(tab)
        self.budget = BudgetBar(tab.budget)
        self._limit: int | None = None
        self._to_limit = button(_("Go to the limit"), self._go_to_limit, "link")
        self._look: Look | None = None
        self.add_special = QCheckBox(_("Add special tokens"))
        self.add_special.setToolTip(
            tooltip(_("Add what the model puts around a text by itself, such as BOS or [CLS]."))
        )
        self.parse_special = QCheckBox(_("Parse special tokens"))
        self.parse_special.setToolTip(tooltip(_("Read <|endoftext|> and the like as one token, not as ordinary text.")))
        self.white_space = QCheckBox(_("Show white space"))
        self._decoding = Job(self)
        self._lay_out()
        self.setFocusProxy(self.editor)

        self.add_special.clicked.connect(self._set_options)
        self.parse_special.clicked.connect(self._set_options)
        self.white_space.toggled.connect(self.editor.show_white_space)
        self.white_space.setChecked(settings.white_space)
        self.white_space.toggled.connect(self._remember_white_space)
        tab.options_changed.connect(self._show_options)
        tokens.ready.connect(self._show_result)
        tokens.hover_changed.connect(self._inspect)
        tokens.selection_changed.connect(self._show_selection)
        self.ids.pasted.connect(self._decode)
        for asked in (self.inspector.entry_requested, self.merges.view.tree.entry_clicked):
            asked.connect(partial(tab.go, "vocabulary"))
        self.budget.tokenizer_requested.connect(tab.open_tokenizer)
        self.inspector.merges_requested.connect(self._play_merges)
        self.notices.place_requested.connect(self._show_place)
        self.find_bar.found.connect(self.editor.select_points)
        self.find_bar.closed.connect(self.editor.setFocus)
        self.budget.limit_changed.connect(self._mark_limit)
        self._to_limit.hide()
        self._show_options()
        self._show_result()

    def receive(self, request: object) -> None:
        if isinstance(request, Look):
            self._look = request
            if self.tab.tokens.result is not None and not self.tab.job.busy:
                self._show_result()
        elif isinstance(request, Pasted):
            self.tab.set_text(request.text)
        elif isinstance(request, Find):
            self.find_bar.open()
            self.find_bar.step(request.direction)
        elif isinstance(request, MoveByToken) and (result := self.tab.tokens.result):
            selection = self.tab.tokens.selection
            index = (selection[-1] + 1 if request.direction > 0 else selection.start - 1) if selection else 0
            self.tab.tokens.select(only(min(max(index, 0), len(result) - 1)))

    def _make_room(self) -> None:
        """For an explanation. On a projector, the text, its tokens and their IDs shrink to one low row."""
        is_tight = self.height() < _ROOMY * theme().zoom and self.tab.is_scratch
        self._inspector_card.setVisible(not is_tight)
        self._lists.setOrientation(Qt.Orientation.Horizontal if is_tight else Qt.Orientation.Vertical)
        self._lists.setSizes([6_000, 4_000])
        self._views.setSizes([3_000, 7_000, 0] if is_tight else [4_100, 3_700, 2_200])
        self._views.refresh()
        self._body.setSizes([2_400, 7_600] if is_tight else [4_200, 5_800])

    def _lay_out(self) -> None:
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        copy = button(_("Copy"), role="link menu")
        copy.setMenu(self.ids.copy_menu)
        paste = button(_("Paste IDs"), lambda: self._decode(clipboard.pasted()), "link", _("Turn copied IDs into text"))
        self._inspector_card = card(_("Inspector"), self.inspector)
        self._lists = lists = splitter(
            "text.lists",
            down,
            (card(_("Tokens"), self.chips), 13),
            (card(_("IDs"), self.ids, paste, copy), 7),
        )
        self._views = views = splitter(
            "text.views",
            across,
            (
                card(
                    _("Text"),
                    holder(column(self.editor, self.notices, self.find_bar, spacing=0, grow=self.editor)),
                    self._to_limit,
                    self.line_ends,
                    self.white_space,
                ),
                41,
            ),
            (lists, 37),
            (self._inspector_card, 22),
        )
        self._body = body = splitter("text.body", down, (views, 57), (self._explanations(), 43))
        top = row(self.counts, self.add_special, self.parse_special, spacing=14, grow=self.counts)
        top.setContentsMargins(4, 0, 4, 0)
        self.setLayout(column(top, body, self.budget, spacing=6, grow=body))

    def _explanations(self) -> QWidget:
        self.tabs, panels = QTabBar(expanding=False), QStackedWidget()
        self.tabs.setAccessibleName(_("Explanations"))
        for title, panel in ((_("Merges"), self.merges), (_("From text to IDs"), self.stages)):
            self.tabs.addTab(title)
            panels.addWidget(panel)
        tools = (self.merges.view.stepper, self.merges.view.export)
        tools[0].setMinimumWidth(560)
        self.tabs.currentChanged.connect(panels.setCurrentIndex)
        for tool in tools:
            self.tabs.currentChanged.connect(lambda index, tool=tool: tool.setVisible(index == 0))
        return card(self.tabs, panels, *tools)

    def _remember_white_space(self, shown: bool) -> None:
        self.services.settings.white_space = shown

    def _set_options(self) -> None:
        self.tab.set_options(self.add_special.isChecked(), self.parse_special.isChecked())

    def _show_options(self) -> None:
        self.add_special.setChecked(self.tab.add_special)
        self.parse_special.setChecked(self.tab.parse_special)

    def _show_result(self) -> None:
        result = self.tab.tokens.result
        self.counts.show_result(result)
        if result is None:
            self.budget.show_count(None)
        else:
            self.budget.show_count(len(result), bool(result.tokenizer.about.approximate), result)
        if result is not None and (look := self._look):
            self._look = None
            self._make_room()
            self.stages.show_end()
            self.tabs.setCurrentIndex(("merges", "stages").index(look.panel))
            self.editor.select_points(look.start, look.end)
        self._show_selection()

    def _mark_limit(self, point: int | None) -> None:
        self._limit = point
        self.editor.mark_limit(point)
        self._to_limit.setVisible(point is not None)

    def _go_to_limit(self) -> None:
        if self._limit is not None:
            self.editor.select_points(self._limit, self._limit)
            self.editor.centerCursor()
            self.editor.setFocus()

    def _show_place(self, point: int) -> None:
        self.editor.select_points(point, point + 1)
        self.editor.setFocus()

    def _show_selection(self) -> None:
        if (result := self.tab.tokens.result) is not None:
            self.counts.show_selection(result, self.tab.tokens.selection, *self.editor.selected_points())
        self._inspect()

    def _inspect(self) -> None:
        tokens = self.tab.tokens
        if tokens.result and (shown := tokens.hover or tokens.selection):
            self.inspector.show_token(tokens.result, shown.start)
        else:
            self.inspector.clear()

    def _play_merges(self) -> None:
        self.tabs.setCurrentIndex(0)
        self.merges.view.stepper.go(0)
        self.merges.view.tree.setFocus()

    def _decode(self, pasted: str) -> None:
        if tokenizer := self.tab.tokenizer:
            self._decoding.start(
                lambda _progress: decode_pasted(pasted, tokenizer, show_bytes=True), self._show_decoded
            )

    def _show_decoded(self, decoded: Decoded) -> None:
        banner_of(self).hide()
        if decoded.text:
            self.tab.go_in_new_tab("text", Pasted(decoded.text))
        notices = decoded.notices or ([] if decoded.text else [_("Copy a list of token IDs first.")])
        if notices:
            banner_of(self.window()).tell(" ".join(notices), level="warning")
