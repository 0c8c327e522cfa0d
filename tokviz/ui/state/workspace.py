"""What a page may know of the rest of the window."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from tokviz.core.offsets import surrogate_notice
from tokviz.core.progress import Progress
from tokviz.core.tokenizer import Tokenizer
from tokviz.sources import catalog
from tokviz.ui.kit.banner import Banner
from tokviz.ui.kit.jobs import Job
from tokviz.ui.state.document import Document
from tokviz.ui.state.library import Library
from tokviz.ui.state.requests import Find
from tokviz.ui.state.settings import Settings

if TYPE_CHECKING:
    from tokviz.analysis.diagnose import Finding


class Workspace(QObject):
    page_requested = Signal(str, object)
    problems_changed = Signal()
    model_named = Signal()

    def __init__(self, parent: QObject, settings: Settings) -> None:
        super().__init__(parent)
        self.settings = settings
        self.document = Document(self)
        self.library = Library(settings)
        self.banner = Banner()
        self.loading = Job(self, overlap=True)
        self.requested_source = ""
        self.named_model = ""  # Such as gpt-4o, if the tokenizer was asked for by that; until the budget takes it.
        self.problems = 0  # The current tokenizer's errors and warnings.
        self.in_lesson = False
        self._diagnosing = Job(self)
        self.document.buffer.surrogates_replaced.connect(self._tell_surrogates)

    def remember(self, key: str, value: object) -> None:
        """Keep a setting that a lesson may also change. What is chosen during a lesson ends with it."""
        if not self.in_lesson:
            self.settings.set(key, value)

    def go(self, page: str, request: object = None) -> None:
        """Show a page, and hand `request` to its `receive`."""
        self.page_requested.emit(page, request)

    def open_tokenizer(self, source: str, afresh: bool = False) -> None:
        """The current tokenizer stays until the new one is ready."""
        self.requested_source, library = source, self.library
        self.loading.start(lambda progress: library.load(source, progress, afresh), partial(self._use_as, source))

    def _use_as(self, name: str, tokenizer: Tokenizer) -> None:
        self.use_tokenizer(tokenizer)
        if catalog.names_model(name):
            self.named_model = name
            self.model_named.emit()

    def use_tokenizer(self, tokenizer: Tokenizer) -> None:
        self.loading.cancel()
        self.library.remember(self.library.keep(tokenizer))
        self.remember("tokenizer", tokenizer.about.source)
        self.problems, self.named_model = 0, ""
        self.document.set_tokenizer(tokenizer)
        if not catalog.resolve(tokenizer.about.source):  # The catalog's have no faults, as a test shows.
            self._diagnosing.start(partial(_diagnose, tokenizer), partial(self.note_findings, tokenizer))

    def note_findings(self, tokenizer: Tokenizer, findings: list[Finding]) -> None:
        if tokenizer is self.document.tokenizer:
            self.problems = sum(finding.is_fault for finding in findings)
            self.library.note_problems(tokenizer.about.source, self.problems)
            self.problems_changed.emit()

    def _tell_surrogates(self, count: int) -> None:
        self.banner.tell(surrogate_notice(count), level="warning")


def _diagnose(tokenizer: Tokenizer, _progress: Progress) -> list[Finding]:
    from tokviz.analysis.diagnose import quick_findings

    return quick_findings(tokenizer)


class Lazy(QWidget):
    """A view that computes only while it can be seen."""

    _stale = False

    def refresh(self) -> None:
        """Bring the view up to date."""

    def invalidate(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self._stale = False
            self.refresh()


class Page(Lazy):
    draft_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.document = workspace.document

    def receive(self, request: object) -> None:
        """Act on what another page asked for through `Workspace.go`."""

    def set_aside(self) -> Callable[[], None]:
        """A lesson is about to use this page. Returns what brings the user's own work back."""
        return lambda: None

    def start_search(self) -> None:
        """What Find does on this page."""
        self.workspace.go("text", Find())

    def draft(self) -> object:
        """What the user wrote on this page, as JSON values, to be kept over a restart."""
        return None

    def restore(self, draft: object) -> None:
        """Take back an earlier `draft`, which may be damaged."""
