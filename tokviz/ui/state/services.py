from copy import deepcopy
from typing import NamedTuple

from tokviz.ui.state.budget_book import BudgetBook
from tokviz.ui.state.library import Library
from tokviz.ui.state.settings import Settings


class Services(NamedTuple):
    """What all tabs share, and what outlives each."""

    settings: Settings
    library: Library
    budget: BudgetBook

    def for_scratch_tab(self) -> "Services":
        """What is chosen in a scratch tab ends with it."""
        return self._replace(settings=deepcopy(self.settings))
