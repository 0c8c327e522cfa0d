import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QComboBox, QStackedWidget

from tokviz.analysis.requests.counting import ChatCount, NoChatFormatError, count_chat
from tokviz.analysis.requests.request import Request, checked_request, model_of
from tokviz.analysis.requests.thinking import Mode, thinking_modes
from tokviz.core.display import shorten, terminal_safe
from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.core.tokenizer import Tokenizer
from tokviz.i18n import _, ngettext
from tokviz.sources import catalog
from tokviz.ui.kit.banner import Actions, Banner, ProgressStrip
from tokviz.ui.kit.basics import ElidedLabel, button, card, column, holder, label, paragraph, row, splitter
from tokviz.ui.kit.jobs import Job
from tokviz.ui.pages.chat.breakdown import Breakdown
from tokviz.ui.pages.chat.prompt_view import PromptView, Swatch
from tokviz.ui.pages.chat.request_editor import RequestEditor
from tokviz.ui.state.token_state import NOTHING, TokenState, only
from tokviz.ui.state.workspace import Page, Workspace
from tokviz.ui.views.budget.bar import BudgetBar
from tokviz.ui.views.inspector import Inspector

DRAFT_VERSION = 1
_EXAMPLE = {
    "messages": [
        {"role": "system", "content": "Answer in one short sentence."},
        {"role": "user", "content": "你是谁?"},
    ],
    "reasoning_effort": "low",
}


class _Outcome(NamedTuple):
    modes: list[Mode]
    result: ChatCount | TokvizError


def _work(request: Request, tokenizer: Tokenizer, progress: Progress) -> _Outcome:
    modes = thinking_modes(request, tokenizer)
    try:
        return _Outcome(modes, count_chat(request, tokenizer, progress))
    except TokvizError as error:
        return _Outcome(modes, error)


class ChatPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.count: ChatCount | None = None
        self._modes: list[Mode] = []
        self._counting = Job(self)
        self._asked: tuple[Request, Tokenizer] | None = None
        self._is_waiting = False
        self._compared: tuple[str, str] | None = None  # The model and tokenizer that `mismatch` is about.
        self.tokens = TokenState(self)
        self.total = label(_("… tokens"), "figure", selectable=True)
        self.sum, self.verdict = ElidedLabel(), ElidedLabel("muted")
        self.thinking = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.thinking.setAccessibleName(_("Thinking"))
        self._thinking = holder(row(label(_("Thinking"), "muted"), self.thinking))
        self.mismatch, self.failure = Banner(), Banner(closable=False)
        self.editor = RequestEditor(_EXAMPLE, workspace.banner)
        self.prompt = PromptView(self.tokens)
        self.notes = paragraph(role="muted")
        self.breakdown = Breakdown()
        self.inspector = Inspector(_("Point at a token, or click one, to see what it is made of."))
        self.inspector.merges_link.hide()
        self.budget = BudgetBar(workspace)
        self._to_limit = button(_("Go to the limit"), self._go_to_limit, "link")
        self._lay_out()
        self.setFocusProxy(self.editor)

        self.editor.changed.connect(self.invalidate)
        self.editor.changed.connect(self.draft_changed)
        self.document.tokenizer_changed.connect(self.invalidate)
        self._counting.busy_changed.connect(lambda: QTimer.singleShot(0, self, self._notice_cancel))
        self.thinking.activated.connect(self._choose_mode)
        self.tokens.ready.connect(self._inspect)
        self.tokens.hover_changed.connect(self._inspect)
        self.tokens.selection_changed.connect(self._on_selection)
        self.breakdown.chosen.connect(self._select_owner)
        self.budget.limit_changed.connect(self._mark_limit)
        self.inspector.entry_requested.connect(lambda token_id: workspace.go("vocabulary", token_id))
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
        if isinstance(request, Path):
            self.editor.open_file(request)
        elif isinstance(request, dict | list):
            self.editor.replace(checked_request(request), is_own=False)

    def set_aside(self) -> Callable[[], None]:
        return self.editor.set_aside()

    def draft(self) -> object:
        own, broken = self.editor.own, self.editor.broken_text
        return None if own is None and not broken else {"version": DRAFT_VERSION, "request": own, "broken": broken}

    def restore(self, draft: object) -> None:
        if isinstance(draft, dict) and draft.get("version") == DRAFT_VERSION:
            with contextlib.suppress(TokvizError):
                self.editor.restore(checked_request(draft.get("request")))
            if isinstance(broken := draft.get("broken"), str):
                self.editor.show_json(broken)

    def refresh(self) -> None:
        request, tokenizer = self.editor.request, self.document.tokenizer
        if tokenizer is None or (self._asked and self._asked[0] is request and self._asked[1] is tokenizer):
            return
        self._asked, self._is_waiting = (request, tokenizer), True
        self._counting.start(partial(_work, request, tokenizer), self._show)
        self._compare_models(model_of(request), tokenizer)

    def _compare_models(self, model: str, tokenizer: Tokenizer) -> None:
        about, entry = tokenizer.about, catalog.resolve(model)
        if self._compared == (model, about.source):
            return
        self._compared = model, about.source
        self.budget.suggest_model(model)
        self.mismatch.hide()
        names = {"model": terminal_safe(shorten(model, 60)), "tokenizer": about.name}
        if entry and entry.name != about.source:
            message = _("The request is for {model}, but it is counted here with {tokenizer}.")
            switch = {_("Use {tokenizer}").format(tokenizer=entry.title): partial(self.workspace.open_tokenizer, model)}
            self.mismatch.tell(message.format(**names), switch, "warning")
        elif model and not entry and catalog.resolve(about.source):
            message = _("The request is for {model}, but it is counted here with {tokenizer}. Open that model's own.")
            self.mismatch.tell(message.format(**names), level="warning")

    def _notice_cancel(self) -> None:
        if self._is_waiting and not self._counting.busy:
            self._asked = None
            self._show(_Outcome(self._modes, TokvizError(_("Counting was cancelled."))), {_("Count"): self.refresh})

    def _show(self, outcome: _Outcome, actions: Actions | None = None) -> None:
        self._is_waiting, self._modes = False, outcome.modes
        self.count = count = outcome.result if isinstance(outcome.result, ChatCount) else None
        self._show_modes()
        self.prompt.show_prompt(count.prompt if count else None)
        self.breakdown.show_shares(count.shares if count else [])
        self.editor.messages.show_shares(count.shares if count else [])
        self.notes.setText(shorten("\n".join(map(terminal_safe, count.notes)), 600) if count else "")
        self.notes.setVisible(bool(self.notes.text()))
        if count:
            self.failure.hide()
            self._show_total(count)
            self.budget.show_count(count.total, not count.is_exact, count.prompt.result)
            return
        self.total.setText(_("No count"))
        self.sum.clear()
        self.verdict.clear()
        self.budget.show_count(None)
        if isinstance(outcome.result, NoChatFormatError):
            title = _("Use {tokenizer}").format(tokenizer=catalog.ENTRIES[0].title)
            self.failure.tell(str(outcome.result), {title: partial(self.workspace.open_tokenizer, catalog.DEFAULT)})
        else:
            self.failure.tell(str(outcome.result), actions, "error")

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
