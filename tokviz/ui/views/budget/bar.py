"""One row that sets a count against a model's context window and price."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from tokviz.analysis.budget.cutting import limit_offset, verified_offset
from tokviz.analysis.budget.prices import Offer
from tokviz.analysis.budget.terms import Terms, dollars, percent_of, rate_text, terms_of
from tokviz.core.counter import About
from tokviz.core.tokenization import Tokenization
from tokviz.i18n import _
from tokviz.ui.kit import clipboard
from tokviz.ui.kit.basics import STRETCH, ElidedLabel, button, label, row, set_role, tooltip
from tokviz.ui.kit.jobs import Job
from tokviz.ui.state.budget_book import BudgetBook
from tokviz.ui.views.budget.gauge import Gauge
from tokviz.ui.views.budget.terms_popup import TermsPopup

_NO_TERMS = Terms(None, 0, None)


class BudgetBar(QWidget):
    limit_changed = Signal(object)  # The code point of `result.text` at which the limit falls, or None.

    def __init__(self, book: BudgetBook) -> None:
        super().__init__()
        self._book = book
        self.offer: Offer | None = None
        self._about: About | None = None  # Of the model that counted.
        self._tokens: int | None = None
        self._approximate = False
        self._result: Tokenization | None = None
        self._cut: tuple[Tokenization, int] | None = None  # A result that is too long, and the tokens it may have.

        self.gauge = Gauge()
        self.usage, self.price = label(), label()
        self.reserve = ElidedLabel("muted")
        tip = _("Copy the start of the text, up to the last whole character that fits.")
        self.copy = button(_("Copy what fits"), self._copy, "link", tip)
        self.adjust = button(_("Adjust…"), self._open_terms, "link", _("Set your own window, reserve or price."))
        self.terms = TermsPopup(self.adjust, self._book)
        self.setLayout(row(self.gauge, self.usage, self.reserve, self.copy, STRETCH, self.price, self.adjust))
        self.setMinimumHeight(30)

        self._cutting = Job(self)
        self._cutting.busy_changed.connect(self._caption_copy)
        self._copied = QTimer(self, singleShot=True, interval=2000)
        self._copied.timeout.connect(self._caption_copy)
        self._book.changed.connect(self._refresh)
        self._refresh()

    def show_count(
        self,
        tokens: int | None,
        approximate: bool = False,
        result: Tokenization | None = None,
        about: About | None = None,
    ) -> None:
        """With a `result`, the text can be cut to fit. Without one, `about` says whose window and price apply."""
        self._tokens, self._approximate, self._result = tokens, approximate, result
        self._about = about or (self._about if result is None else result.tokenizer.about)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self._about and self.isVisible():  # Not sooner, or the import would slow the start.
            self._book.load()
        self.offer = offer = self._book.offer_for(self._about) if self._about else None
        tokens = self._tokens
        overrides = self._book.overrides(offer) if offer else {}
        terms = terms_of(offer, tokens or 0, overrides) if offer else _NO_TERMS
        excess = 0 if tokens is None or terms.limit is None else max(0, tokens - terms.limit)
        self.adjust.setVisible(offer is not None)
        self._show_usage(terms, excess)
        self._show_price(terms, "price" in overrides)
        self.adjust.setText(_("Adjusted…") if overrides else _("Adjust…"))
        self._place_limit(excess)

    def _show_usage(self, terms: Terms, excess: int) -> None:
        tokens, window = self._tokens, terms.window
        self.gauge.setVisible(window is not None)
        self.reserve.setText(_("{count:,} kept for the reply").format(count=terms.reserve))
        self.reserve.setVisible(bool(window and terms.reserve and (tokens or 0) <= window))
        set_role(self.usage, "error" if excess else "" if window and tokens is not None else "muted")
        if window is None:
            self.usage.setText(_("Context window unknown") if self.offer else "")
            self.usage.setToolTip(tooltip(_("Set it with Adjust.")))
            return
        if tokens is None:
            text = _("Room for {limit:,} tokens")
        elif self._approximate and 1000 * tokens >= window:
            text = _("about {share} of {window:,}")
        else:
            text = _("{share} of {window:,}")
        figures = {
            "share": percent_of(tokens or 0, window),
            "window": window,
            "limit": terms.limit,
            "reserve": terms.reserve,
        }
        over = " · " + _("{count:,} too many").format(count=excess) if excess else ""
        self.usage.setText(text.format(**figures) + over)
        why = _("The context window holds {window:,} tokens: {limit:,} for the input, and {reserve:,} for the reply.")
        for widget in (self.gauge, self.usage):
            widget.setToolTip(tooltip(why.format(**figures)))
        self.gauge.setAccessibleDescription(f"{self.usage.text()}. {why.format(**figures)}")
        self.gauge.show_shares((tokens or 0) / window, terms.reserve / window, bool(excess))

    def _show_price(self, terms: Terms, is_own: bool) -> None:
        self.price.setVisible(self.offer is not None and self._tokens is not None)
        cost = terms.cost(self._tokens or 0)
        set_role(self.price, "muted" if cost is None else "")
        if cost is None or terms.rate is None:
            self.price.setText(_("Price unknown"))
            self.price.setToolTip(tooltip(self._book.problem or _("Set it with Adjust.")))
            return
        text = _("Input: about {price}") if self._approximate else _("Input: {price}")
        self.price.setText(text.format(price=dollars(cost)))
        assert self.offer
        if is_own:
            lines = [_("At your own price of {rate} per million tokens.")]
        else:
            lines = [_("At {rate} (US) per million tokens, from genai-prices {version}.")]
            if self.offer.varies_by_hour:
                lines.append(_("This price changes with the time of day."))
        lines.append(_("The reply, caching and discounts are left out. The API's own count decides the bill."))
        version = self._book.prices and self._book.prices.version
        seller = " · ".join(filter(None, (self.offer.name, self.offer.provider)))
        self.price.setToolTip(
            tooltip(seller + "\n" + "\n".join(lines).format(rate=rate_text(terms.rate), version=version))
        )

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

    def _open_terms(self) -> None:
        if self.offer:
            self.terms.open(self.offer, self._tokens or 0)
