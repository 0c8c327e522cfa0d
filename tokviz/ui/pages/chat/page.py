import contextlib
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QStackedWidget

from tokviz.analysis.requests.counting import ChatCount, NoChatFormatError, count_chat
from tokviz.analysis.requests.request import Request, checked_request, model_of
from tokviz.analysis.requests.thinking import Mode, thinking_modes
from tokviz.core.counter import About
from tokviz.core.display import shorten, terminal_safe
from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.core.tokenizer import Tokenizer
from tokviz.i18n import _, ngettext
from tokviz.sources import catalog, hub
from tokviz.ui.kit.banner import Actions, Banner
from tokviz.ui.kit.basics import ElidedLabel, button, card, column, holder, label, paragraph, row, splitter
from tokviz.ui.kit.jobs import Job
from tokviz.ui.kit.progress_strip import ProgressStrip
from tokviz.ui.pages.chat.breakdown import Breakdown
from tokviz.ui.pages.chat.prompt_view import PromptView, Swatch
from tokviz.ui.pages.chat.request_editor import RequestEditor
from tokviz.ui.pages.page import Page
from tokviz.ui.state.library import Library
from tokviz.ui.state.requests import OpenFile, Pasted, UseTokenizer
from tokviz.ui.state.services import Services
from tokviz.ui.state.tab import TabState
from tokviz.ui.state.token_state import NOTHING, TokenState, only
from tokviz.ui.views.budget.bar import BudgetBar
from tokviz.ui.views.inspector import Inspector

DRAFT_VERSION = 1
_ANY_MODEL = "*"
_EXAMPLE = {
    "messages": [
        {"role": "system", "content": "Answer in one short sentence."},
        {"role": "user", "content": "你是谁?"},
    ],
    "reasoning_effort": "low",
}


class _Outcome(NamedTuple):
    tokenizer: Tokenizer | None  # None if that of the request's model could not be had.
    modes: list[Mode]
    result: ChatCount | TokvizError


def _work(request: Request, own: Tokenizer, library: Library | None, progress: Progress) -> _Outcome:
    """With a `library`, the model that the request names counts, if tokviz knows it or has its files."""
    tokenizer, modes, model = None, [], model_of(request)
    try:
        named = _named_model(model)
        is_known = not named.counts_like(own.about) if named else _is_cached_on_hub(model)
        tokenizer = library.load_tokenizer(model, progress) if library and is_known else own
        modes = thinking_modes(request, tokenizer)
        return _Outcome(tokenizer, modes, count_chat(request, tokenizer, progress))
    except TokvizError as error:
        return _Outcome(tokenizer, modes, error)


def _named_model(name: str) -> catalog.Model | None:
    """One that may be opened unasked: it has tokens, and is no Hub id, which could be half typed."""
    model = catalog.resolve(name)
    return model if model and model.has_tokens and not model.is_repository else None


def _is_cached_on_hub(model: str) -> bool:
    """A name that is being typed is never sent anywhere, and never taken for a path."""
    found = hub.parse(model)
    return found is not None and hub.cached_vocabulary(found) is not None


class ChatPage(Page):
    def __init__(self, services: Services, tab: TabState) -> None:
        super().__init__(services, tab)
        self.count: ChatCount | None = None
        self._modes: list[Mode] = []
        self._counting = Job(self)
        self._asked: tuple[Request, Tokenizer, bool] | None = None
        self._overruled: str | None = None  # The request's model, once the user has chosen the tab's instead.
        self._had_tokenizer = tab.tokenizer is not None
        self._compared: tuple[str, ...] = ()  # What `mismatch` is about.
        self.tokens = TokenState(self)
        self.total = label(_("… tokens"), "figure", selectable=True)
        self.sum, self.verdict = ElidedLabel(), ElidedLabel("muted")
        self.thinking = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.thinking.setAccessibleName(_("Thinking"))
        self._thinking = holder(row(label(_("Thinking"), "muted"), self.thinking))
        self.mismatch, self.failure = Banner(), Banner(closable=False)
        self.editor = RequestEditor(_EXAMPLE)
        self.prompt = PromptView(self.tokens)
        self.notes = paragraph(role="muted")
        self.breakdown = Breakdown()
        self.inspector = Inspector(_("Point at a token, or click one, to see what it is made of."))
        self.inspector.merges_link.hide()
        self.budget = BudgetBar(tab.budget)
        self._to_limit = button(_("Go to the limit"), self._go_to_limit, "link")
        self._lay_out()
        self.setFocusProxy(self.editor)

        self.editor.changed.connect(self.invalidate)
        self.editor.changed.connect(self.draft_changed)
        self.editor.opened.connect(self._name_tab)
        self.editor.displaced.connect(partial(tab.go_in_new_tab, "chat"))
        tab.tokenizer_changed.connect(self._on_tokenizer)
        self._counting.cancelled.connect(self._on_cancelled)
        self.thinking.activated.connect(self._choose_mode)
        self.tokens.ready.connect(self._inspect)
        self.tokens.hover_changed.connect(self._inspect)
        self.tokens.selection_changed.connect(self._on_selection)
        self.breakdown.chosen.connect(self._select_owner)
        self.budget.limit_changed.connect(self._mark_limit)
        self.inspector.entry_requested.connect(self._show_entry)
        self.invalidate()

    def _lay_out(self) -> None:
        lines = column(self.sum, self.verdict, spacing=0)
        top = row(
            self.total, lines, ProgressStrip(self._counting, _("Counting…")), self._thinking, spacing=14, grow=lines
        )
        top.setContentsMargins(4, 0, 4, 0)
        legend = holder(
            row(Swatch(True), label(_("Content"), "muted"), Swatch(False), label(_("Framing"), "muted"), spacing=6)
        )
        self.notes.setContentsMargins(8, 4, 8, 6)
        prompt = holder(column(self.failure, self.prompt, self.notes, spacing=0, grow=self.prompt))
        unknown = paragraph(_("A framing token. OpenAI says how many there are, but not which."), "muted")
        unknown.setAlignment(Qt.AlignmentFlag.AlignTop)
        unknown.setContentsMargins(10, 0, 6, 6)
        self._details = QStackedWidget()
        self._details.addWidget(self.inspector)
        self._details.addWidget(unknown)
        side = splitter(
            "chat.side",
            Qt.Orientation.Vertical,
            (card(_("Breakdown"), self.breakdown), 50),
            (card(_("Inspector"), self._details), 50),
        )
        side.setMinimumWidth(260)
        body = splitter(
            "chat.views",
            Qt.Orientation.Horizontal,
            (self.editor, 36),
            (card(_("Prompt"), prompt, self._to_limit, legend), 40),
            (side, 24),
        )
        self.setLayout(column(top, self.mismatch, body, self.budget, spacing=6, grow=body))
        for widget in (self._thinking, self._to_limit, self.notes):
            widget.hide()

    def receive(self, request: object) -> None:
        """A file or a pasted text; a lesson's example; or `UseTokenizer`."""
        if isinstance(request, OpenFile | Pasted):
            self.editor.bring_in(request)
        elif isinstance(request, dict | list):
            self.editor.show_request(checked_request(request), is_own=False)
        elif isinstance(request, UseTokenizer):
            self._overruled = _ANY_MODEL

    def draft(self) -> object:
        own, broken = self.editor.own, self.editor.unread_text
        return None if own is None and not broken else {"version": DRAFT_VERSION, "request": own, "broken": broken}

    def restore(self, draft: object) -> None:
        if isinstance(draft, dict) and draft.get("version") == DRAFT_VERSION:
            with contextlib.suppress(TokvizError):
                self.editor.show_request(checked_request(draft.get("request")))
            if isinstance(broken := draft.get("broken"), str):
                self.editor.show_json(broken)

    def refresh(self) -> None:
        request, own = self.editor.request, self.tab.tokenizer
        follows = self._overruled not in (_ANY_MODEL, model_of(request))
        if self.editor.is_broken:
            self._asked, self._compared = None, ()
            self._counting.cancel()
            self.mismatch.hide()
            self._thinking.hide()
            self._show_no_count(_("The request cannot be read, so nothing is counted."))
        elif own and not (self._asked and self._asked[0] is request and self._asked[1:] == (own, follows)):
            self._asked = request, own, follows
            self._counting.start(partial(_work, request, own, self.services.library if follows else None), self._show)

    def _name_tab(self, name: str) -> None:
        self.tab.name = name
        self.draft_changed.emit()

    def _on_tokenizer(self) -> None:
        """One that is picked while this page shows is meant to count this request."""
        picked, self._had_tokenizer = self._had_tokenizer, True
        if picked and self.isVisible():
            self._overrule()
        self.invalidate()

    def _overrule(self, overruled: bool = True) -> None:
        self._overruled = model_of(self.editor.request) if overruled else None
        self.invalidate()

    def _show_entry(self, token_id: int) -> None:
        if self.count and (counted := self.count.prompt.result.tokenizer) is not self.tab.tokenizer:
            self.tab.use_tokenizer(counted)
        self.tab.go("vocabulary", token_id)

    def _compare_models(self, counted: About) -> None:
        """Say so whenever the request's model, the picker and the count are not all one."""
        assert self.tab.tokenizer
        model, own = model_of(self.editor.request), self.tab.tokenizer.about
        if self._compared == (model, counted.source, own.source):
            return
        self._compared, entry = (model, counted.source, own.source), _named_model(model)
        self.mismatch.hide()
        names = {"model": terminal_safe(shorten(model, 60)), "tokenizer": own.name}
        if counted.source != own.source:
            message = _("Counted for {model}, which the request names.")
            self.mismatch.tell(message.format(**names), {_("Count with {tokenizer}").format(**names): self._overrule})
        elif entry and not entry.counts_like(own):
            message = _("The request is for {model}, but it is counted here with {tokenizer}.")
            back = {_("Count for {model}").format(**names): partial(self._overrule, False)}
            self.mismatch.tell(message.format(**names), back, "warning")
        elif model and not entry and catalog.resolve(own.source):
            message = _("The request is for {model}, but it is counted here with {tokenizer}. Open that model's own.")
            self.mismatch.tell(message.format(**names), level="warning")

    def _on_cancelled(self) -> None:
        self._asked = None
        self._show_no_count(_("Counting was cancelled."), {_("Count"): self.refresh})

    def _show(self, outcome: _Outcome) -> None:
        self._modes = outcome.modes
        self._show_modes()
        if outcome.tokenizer is None:
            self._tell_load_failure(str(outcome.result))
            return
        self._compare_models(outcome.tokenizer.about)
        if isinstance(outcome.result, NoChatFormatError):
            title = _("Use {tokenizer}").format(tokenizer=catalog.models()[0].title)
            self._show_no_count(str(outcome.result), {title: partial(self.tab.open_tokenizer, catalog.DEFAULT)}, "info")
        elif isinstance(outcome.result, TokvizError):
            self._show_no_count(str(outcome.result))
        else:
            count = outcome.result
            self._show_parts(count)
            self.failure.hide()
            self._show_total(count)
            self.budget.show_count(count.total, not count.is_exact, count.prompt.result)

    def _tell_load_failure(self, reason: str) -> None:
        assert self.tab.tokenizer
        self._asked, self._compared = None, ()
        self.mismatch.hide()
        instead = _("Count with {tokenizer}").format(tokenizer=self.tab.tokenizer.about.name)
        self._show_no_count(reason, {_("Try again"): self.refresh, instead: self._overrule})

    def _show_no_count(self, reason: str, actions: Actions | None = None, level: str = "error") -> None:
        self._show_parts(None)
        self.total.setText(_("No count"))
        self.sum.clear()
        self.verdict.clear()
        self.budget.show_count(None)
        self.failure.tell(reason, actions, level)

    def _show_parts(self, count: ChatCount | None) -> None:
        self.count = count
        self.prompt.show_prompt(count.prompt if count else None)
        self.breakdown.show_shares(count.shares if count else [])
        self.editor.messages.show_shares(count.shares if count else [])
        self.notes.setText(shorten("\n".join(map(terminal_safe, count.notes)), 600) if count else "")
        self.notes.setVisible(bool(self.notes.text()))

    def _show_total(self, count: ChatCount) -> None:
        if count.is_exact:
            total = ngettext("{count:,} token", "{count:,} tokens", count.total)
        else:
            total = ngettext("about {count:,} token", "about {count:,} tokens", count.total)
        self.total.setText(total.format(count=count.total))
        parts = _("{content:,} of content + {framing:,} of framing = {total:,}")
        self.sum.setText(parts.format(content=count.content, framing=count.framing, total=count.total))
        self.verdict.setText(count.verdict)

    def _show_modes(self) -> None:
        titles = [mode.title for mode in self._modes]
        if titles != [self.thinking.itemText(at) for at in range(self.thinking.count())]:
            self.thinking.clear()
            self.thinking.addItems(titles)
        self.thinking.setCurrentIndex(next((at for at, mode in enumerate(self._modes) if mode.is_current), -1))
        self._thinking.setVisible(bool(titles))

    def _choose_mode(self, index: int) -> None:
        self.editor.change_settings(self._modes[index].applied_to(self.editor.request))

    def _inspect(self) -> None:
        shown = self.tokens.hover or self.tokens.selection
        self._details.setCurrentIndex(int(bool(self.count and shown and self.count.prompt.is_undisclosed[shown.start])))
        if self.count and shown:
            self.inspector.show_token(self.count.prompt.result, shown.start)
        else:
            self.inspector.clear()

    def _on_selection(self, origin: object) -> None:
        self._inspect()
        if self.count and self.tokens.selection and origin is not self.breakdown:
            owner = int(self.count.prompt.owners[self.tokens.selection.start])
            self.breakdown.follow(owner)
            self.editor.messages.reveal(owner)

    def _select_owner(self, owner: int) -> None:
        if self.count:
            owned = np.flatnonzero(self.count.prompt.owners == owner)
            unbroken = int((owned - np.arange(len(owned)) == owned[:1]).sum())
            self.tokens.select(range(int(owned[0]), int(owned[0]) + unbroken) if unbroken else NOTHING, self.breakdown)
            self.editor.messages.reveal(owner)

    def _mark_limit(self, offset: int | None) -> None:
        self.prompt.mark_limit(offset)
        self._to_limit.setVisible(offset is not None)

    def _go_to_limit(self) -> None:
        if (index := self.prompt.first_over) is not None:
            self.tokens.select(only(index))
