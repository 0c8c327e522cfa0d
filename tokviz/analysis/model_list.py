"""The list of models that the picker and `tokviz models` show. Nothing is downloaded for it."""

import contextlib
from dataclasses import dataclass
from decimal import Decimal

from tokviz.analysis.budget.prices import PriceList, price_list
from tokviz.core.errors import TokvizError
from tokviz.i18n import _
from tokviz.sources import catalog
from tokviz.sources.local import local_models
from tokviz.sources.model_files import is_ready


@dataclass(frozen=True)
class ModelRow:
    name: str  # What `load_counter` takes.
    title: str
    maker: str  # For a local model, the program that downloaded it.
    vocabulary: str = ""
    size: int | None = None  # Entries in the vocabulary.
    window: int | None = None
    price: Decimal | None = None  # Dollars for a million tokens of input.
    seller: str = ""  # Whose price that is.
    exact: bool = True
    ready: bool = True  # It opens with no network.
    has_tokens: bool = True
    assumption: str = ""
    is_local: bool = False

    @property
    def status(self) -> str:
        if not self.ready and not self.has_tokens:
            return _("needs Python 3.12 and ctok")
        kind = _("exact") if self.exact else _("estimate")
        return kind if self.ready else _("{kind}, downloads once").format(kind=kind)


def list_models(query: str = "") -> list[ModelRow]:
    """Each maker's rows together, and then the local models. A model that `query` names comes before all.

    The first call takes a second, for the prices, and each one looks at the disk, so this is for a job's thread.
    """
    prices = PriceList("", [])
    with contextlib.suppress(TokvizError):  # The names are worth having without their prices.
        prices = price_list()
    models = catalog.search(query)
    if query.strip():
        models += _only_priced(query, models, prices)
    makers = list(dict.fromkeys(model.maker for model in models))
    models.sort(key=lambda model: makers.index(model.maker))
    ready: dict[str, bool] = {}  # Models that share a vocabulary are ready together.
    rows = []
    for model in models:
        shared, offer = model.vocabulary, prices.find(model.name)
        key = model.name if model.is_repository else shared.name
        if key not in ready:
            ready[key] = is_ready(model)
        facts = (shared.name, shared.size, offer.window, offer.rate(0), offer.provider, model.exact, ready[key])
        rows.append(ModelRow(model.name, model.title, model.maker, *facts, model.has_tokens, model.assumption))
    words = query.lower().split()
    found = (each for each in local_models() if all(word in f"{each.title} {each.program}".lower() for word in words))
    return rows + [ModelRow(each.source, each.title, each.program, is_local=True) for each in found]


def _only_priced(query: str, listed: list[catalog.Model], prices: PriceList) -> list[catalog.Model]:
    """What the makers sell beyond the catalog's rows. It is too much to show unless it is searched for."""
    words, shown = query.lower().split(), {prices.find(model.name).key for model in listed}
    offers = (offer for offer in prices.of_makers() if all(word in offer.name.lower() for word in words))
    models = (catalog.find(offer.name) for offer in offers if offer.key not in shown)
    by_offer = {prices.find(model.name).key: model for model in models if model and model not in listed}
    return [model for key, model in by_offer.items() if key not in shown]
