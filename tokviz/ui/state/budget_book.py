"""What one tab's budget rows share: the price list, and the user's own choices and figures."""

import contextlib

from PySide6.QtCore import QObject, Signal

from tokviz.analysis.budget.prices import Offer, PriceList, own_offer, price_list
from tokviz.analysis.budget.terms import FIELDS, parse
from tokviz.core.counter import About
from tokviz.core.errors import TokvizError
from tokviz.ui.kit.jobs import Job
from tokviz.ui.state.settings import Settings


class BudgetBook(QObject):
    changed = Signal()
    chosen = Signal(object)  # The Offer that the user picked, on any page.

    def __init__(self, parent: QObject, settings: Settings) -> None:
        super().__init__(parent)
        self._settings = settings
        self._named = ""  # A model that waits for the prices.
        self.prices: PriceList | None = None
        self.problem = ""
        self._job = Job(self)
        self._job.failed.connect(self._do_without)

    def choose_by_name(self, name: str) -> None:
        """For a tokenizer that was asked for by a model's name, such as gpt-4o."""
        self._named = name
        self._take_named_model()

    def load(self) -> None:
        if self.prices is None and not self._job.busy:
            self._job.start(lambda _progress: price_list(), self._accept)

    def offer_for(self, about: About) -> Offer | None:
        """The model last chosen for this tokenizer, or else the best known."""
        if self.prices is None:
            return None
        key, own = self._settings.budget_models.get(about.source), own_offer(about)
        return own if key == own.key else self.prices.by_key.get(str(key)) or self.prices.default_for(about)

    def remember(self, source: str, offer: Offer) -> None:
        if source:
            self._settings.budget_models[source] = offer.key

    def overrides(self, offer: Offer) -> dict[str, str]:
        stored, valid = self._settings.budget_overrides.get(offer.key), {}
        for name in FIELDS:
            if isinstance(stored, dict) and isinstance(text := stored.get(name), str):
                with contextlib.suppress(TokvizError):
                    parse(name, text)
                    valid[name] = text
        return valid

    def override(self, offer: Offer, figures: dict[str, str]) -> None:
        table = self._settings.budget_overrides | {offer.key: figures}
        self._settings.budget_overrides = {key: value for key, value in table.items() if value}
        self.changed.emit()

    def _accept(self, prices: PriceList) -> None:
        self.prices = prices
        self._take_named_model()
        self.changed.emit()

    def _take_named_model(self) -> None:
        if self.prices and (name := self._named):
            self._named = ""
            if (offer := self.prices.find(name)).key in self.prices.by_key:
                self.remember(offer.tokenizer, offer)
                self.chosen.emit(offer)

    def _do_without(self, error: TokvizError) -> None:
        self.problem = str(error)
        self._accept(PriceList("", []))
