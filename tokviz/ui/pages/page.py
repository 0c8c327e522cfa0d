from pathlib import Path

from PySide6.QtCore import Signal

from tokviz.ui.kit.basics import Lazy
from tokviz.ui.state.requests import Find, OnStage
from tokviz.ui.state.services import Services
from tokviz.ui.state.tab import TabState


class Page(Lazy):
    """Each tab has its own pages, and builds each when it is first shown."""

    draft_changed = Signal()

    def __init__(self, services: Services, tab: TabState) -> None:
        super().__init__()
        self.services, self.tab = services, tab

    def receive(self, request: object) -> None:
        """Act on what was asked for through `TabState.go`."""

    def take_files(self, paths: list[Path]) -> bool:
        """True if the view that is showing takes several texts at once. Otherwise each gets a tab."""
        return False

    def start_search(self) -> None:
        """What Find does on this page."""
        self.tab.go("text", Find())

    def subject(self) -> object:
        """What this page counts, for another page to count too."""
        return None

    def present(self) -> None:
        """Put what this page shows on the stage."""
        self.tab.present(OnStage())

    def draft(self) -> object:
        """What the user wrote or opened on this page, as JSON values, or None. It is kept over a restart."""
        return None

    def restore(self, draft: object) -> None:
        """Take back an earlier `draft`, which may be damaged."""
