"""One row that sets a count against a model's context window and price."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from tokviz.analysis.budget.cutting import limit_offset, verified_offset
from tokviz.analysis.budget.prices import Offer
from tokviz.analysis.budget.terms import Terms, dollars, rate_text, terms_of
from tokviz.core.counter import About
from tokviz.core.display import shorten, terminal_safe
from tokviz.core.tokenization import Tokenization
from tokviz.i18n import _
from tokviz.sources import catalog
from tokviz.ui.kit import clipboard
from tokviz.ui.kit.basics import STRETCH, ElidedLabel, button, label, menu_text, row, set_role, tooltip
from tokviz.ui.kit.jobs import Job
from tokviz.ui.kit.theme import theme
from tokviz.ui.state.budget_book import BudgetBook
from tokviz.ui.views.budget.gauge import Gauge
from tokviz.ui.views.budget.popups import ModelPopup, TermsPopup

_NO_TERMS = Terms(None, 0, None)


class BudgetBar(QWidget):
    limit_changed = Signal(object)  # The code point of `result.text` at which the limit falls, or None.
    tokenizer_requested = Signal(str)

    def __init__(self, book: BudgetBook) -> None:
        super().__init__()
        self._book = book
        self.offer: Offer | None = None
        self._about: About | None = None  # The tokenizer that counted.
        self._suggested = ""
        self._suggestion_waits = False
        self._tokens: int | None = None
        self._approximate = False
        self._result: Tokenization | None = None
        self._cut: tuple[Tokenization, int] | None = None  # A result that is too long, and the tokens it may have.

        self.chooser = button("", self._open_models, "link")
        self.chooser.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # Puts the arrow after the text.
        self.chooser.setIcon(theme().icon("down"))
        self.gauge = Gauge()
        self.usage, self.price = label(), label()
        self.reserve, self.warning = ElidedLabel("muted"), ElidedLabel("warning")
        tip = _("Copy the start of the text, up to the last whole character that fits.")
        self.copy = button(_("Copy what fits"), self._copy, "link", tip)
        self.switch = button("", self._switch, "link")
        self.adjust = button(_("Adjust…"), self._open_terms, "link", _("Set your own window, reserve or price."))
        self.models, self.terms = ModelPopup(self.chooser, self._book), TermsPopup(self.adjust, self._book)
        left, right = (self.chooser, self.gauge, self.usage, self.reserve, self.copy), (self.price, self.adjust)
        self.setLayout(row(*left, STRETCH, self.warning, self.switch, *right))
        self.setMinimumHeight(30)

        self._cutting = Job(self)
        self._cutting.busy_changed.connect(self._caption_copy)
        self._copied = QTimer(self, singleShot=True, interval=2000)
        self._copied.timeout.connect(self._caption_copy)
        self.models.chosen.connect(self._choose)
        self._book.chosen.connect(self._follow)
        self._book.changed.connect(self._refresh)
        self._refresh()

    def show_count(self, tokens: int | None, approximate: bool = False, result: Tokenization | None = None) -> None:
        """With a `result`, the text can be cut to fit."""
        self._tokens, self._approximate, self._result = tokens, approximate, result
        self._refresh()

    def suggest_model(self, name: str) -> None:
        """Choose the model that a request names. The same name again does not undo the user's choice."""
        if name != self._suggested:
            self._suggested, self._suggestion_waits = name, True
            self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        self._settle_offer()
        offer, tokens = self.offer, self._tokens
        overrides = self._book.overrides(offer) if offer else {}
        terms = terms_of(offer, tokens or 0, overrides) if offer else _NO_TERMS
        is_foreign = bool(offer and self._about and not offer.uses(self._about))
        is_estimate = self._approximate or is_foreign
        excess = 0 if tokens is None or terms.limit is None else max(0, tokens - terms.limit)
        self._show_model(is_foreign and tokens is not None)
        self._show_usage(terms, excess, is_estimate)
        self._show_price(terms, "price" in overrides, is_estimate)
        self.adjust.setText(_("Adjusted…") if overrides else _("Adjust…"))
        self._place_limit(excess)

    def _settle_offer(self) -> None:
        """A change of tokenizer changes the model, unless the model is that tokenizer's or a request names it."""
        about, prices = self._about if self._result is None else self._result.tokenizer.about, self._book.prices
        is_new = about is not None and (self._about is None or about.source != self._about.source)
        self._about = about
        if prices is None:
            if about and self.isVisible():  # Not sooner, or the import would slow the start.
                self._book.load()
        elif self._suggestion_waits:
            self._suggestion_waits = False
            self.offer = prices.find(self._suggested) if self._suggested.strip() else None
        elif about and is_new and self.offer and not self._suggested and not self.offer.uses(about):
            self.offer = None
        if about and self.offer is None:
            self.offer = self._book.offer_for(about)

    def _show_model(self, is_foreign: bool) -> None:
        offer = self.offer
        name = terminal_safe(shorten(offer.name, 200)) if offer else _("Loading models…")
        self.chooser.setText(f"\u200e{menu_text(shorten(name, 24))} \u200e")
        self.chooser.setAccessibleName(_("Model: {name}").format(name=name))
        seller = f"{name} · {offer.provider}\n" if offer and offer.provider else ""
        self.chooser.setToolTip(tooltip(seller + _("Choose the model whose context window and price apply.")))
        self.chooser.setEnabled(offer is not None)
        self.adjust.setVisible(offer is not None)
        entry = catalog.resolve(offer.tokenizer) if offer and is_foreign else None
        self.switch.setVisible(entry is not None)
        self.warning.setVisible(is_foreign)
        if entry:
            self.switch.setText(_("Use {tokenizer}").format(tokenizer=entry.vocabulary.title))
            self.warning.setText(_("Wrong tokenizer."))
            why = _("{model} uses {tokenizer}, but {other} made this count, so it is an estimate.")
        else:
            self.warning.setText(_("Tokenizer may differ."))
            why = _("tokviz does not know which tokenizer {model} uses. {other} made this count, so it is an estimate.")
        tip = tooltip(why.format(model=name, tokenizer=entry and entry.title, other=self._about and self._about.name))
        self.warning.setToolTip(tip)
        self.switch.setToolTip(tip)

    def _show_usage(self, terms: Terms, excess: int, is_estimate: bool) -> None:
        tokens, window = self._tokens, terms.window
        self.gauge.setVisible(window is not None)
        self.reserve.setText(_("{count:,} kept for the reply").format(count=terms.reserve))
        # A warning needs the room more.
        self.reserve.setVisible(bool(window and terms.reserve and (tokens or 0) <= window) and self.warning.isHidden())
        set_role(self.usage, "error" if excess else "" if window and tokens is not None else "muted")
        if window is None:
            self.usage.setText(_("Context window unknown") if self.offer else "")
            self.usage.setToolTip(tooltip(_("Set it with Adjust, or choose another model.")))
            return
        if tokens is None:
            text = _("Room for {limit:,} tokens")
        elif is_estimate:
            text = _("about {tokens:,} of {window:,}")
        else:
            text = _("{tokens:,} of {window:,}")
        figures = {"tokens": tokens, "window": window, "limit": terms.limit, "reserve": terms.reserve}
        over = " · " + _("{count:,} too many").format(count=excess) if excess else ""
        self.usage.setText(text.format(**figures) + over)
        why = _("The context window holds {window:,} tokens: {limit:,} for the input, and {reserve:,} for the reply.")
        for widget in (self.gauge, self.usage):
            widget.setToolTip(tooltip(why.format(**figures)))
        self.gauge.setAccessibleDescription(f"{self.usage.text()}. {why.format(**figures)}")
        self.gauge.show_shares((tokens or 0) / window, terms.reserve / window, bool(excess))

    def _show_price(self, terms: Terms, is_own: bool, is_estimate: bool) -> None:
        self.price.setVisible(self.offer is not None and self._tokens is not None)
        cost = terms.cost(self._tokens or 0)
        set_role(self.price, "muted" if cost is None else "")
        if cost is None or terms.rate is None:
            self.price.setText(_("Price unknown"))
            self.price.setToolTip(tooltip(self._book.problem or _("Set it with Adjust, or choose another model.")))
            return
        text = _("Input: about {price}") if is_estimate else _("Input: {price}")
        self.price.setText(text.format(price=dollars(cost)))
        if is_own:
            lines = [_("At your own price of {rate} per million tokens.")]
        else:
            lines = [_("At {rate} (US) per million tokens, from genai-prices {version}.")]
            if self.offer and self.offer.varies_by_hour:
                lines.append(_("This price changes with the time of day."))
        lines.append(_("The reply, caching and discounts are left out. The API's own count decides the bill."))
        version = self._book.prices and self._book.prices.version
        self.price.setToolTip(tooltip("\n".join(lines).format(rate=rate_text(terms.rate), version=version)))

    def _place_limit(self, excess: int) -> None:
        """The count may hold tokens that the result lacks, such as a chat's framing. They cannot be cut."""
        cut = (self._result, len(self._result) - excess) if self._result is not None and excess else None
        if cut != self._cut:
            self._cut = cut
            self._cutting.cancel()
            self._copied.stop()
            self._caption_copy()
            offset = limit_offset(*cut) if cut else None
            self.copy.setEnabled(bool(offset))
            self.limit_changed.emit(offset)
        self.copy.setVisible(cut is not None)

    def _copy(self) -> None:
        if self._cut:
            result, limit = self._cut
            self._cutting.start(
                lambda progress: verified_offset(result, limit, progress), lambda end: self._copy_start(result, end)
            )

    def _copy_start(self, result: Tokenization, end: int) -> None:
        self.limit_changed.emit(end)
        self.copy.setEnabled(end > 0)
        if end:
            clipboard.copy(result.text[:end])
            self._copied.start()
            self._caption_copy()

    def _caption_copy(self) -> None:
        idle = _("Copied") if self._copied.isActive() else _("Copy what fits")
        self.copy.setText(_("Checking…") if self._cutting.busy else idle)

    def _open_models(self) -> None:
        self.models.open(self._about, self.offer)

    def _open_terms(self) -> None:
        if self.offer:
            self.terms.open(self.offer, self._tokens or 0)

    def _choose(self, offer: Offer) -> None:
        self.offer = offer
        self._book.remember(offer.tokenizer or (self._about.source if self._about else ""), offer)
        if not self._suggested:  # Or else the choice is about this request alone.
            self._book.chosen.emit(offer)
        self._refresh()

    def _follow(self, offer: Offer) -> None:
        """Every row takes the chosen model, except one whose request names another."""
        if not self._suggested:
            self.offer = offer
            self._refresh()

    def _switch(self) -> None:
        if self.offer:
            self.tokenizer_requested.emit(self.offer.tokenizer)
