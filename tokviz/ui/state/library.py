"""The tokenizers that the window has open, and those that it remembers."""

from threading import Lock
from typing import NamedTuple

from tokviz.core.progress import Progress
from tokviz.core.tokenizer import Tokenizer
from tokviz.sources import catalog
from tokviz.ui.state.settings import Settings

_KEPT_LOADED = 7  # The most that the Compare page shows, and one.
_REMEMBERED = 30


class Opened(NamedTuple):
    source: str
    name: str
    size: int
    problems: int = 0


class Library:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._loaded: dict[str, Tokenizer] = {}  # The most recently used last.
        self._lock = Lock()

    def load(self, source: str, progress: Progress, afresh: bool = False) -> Tokenizer:
        """For a job's thread. `afresh` reads a file again, in case it has changed."""
        from tokviz.sources.loading import load_tokenizer  # Engines load after the window shows.

        entry = catalog.resolve(source)
        tokenizer = None if afresh and not entry else self._loaded.get(entry.name if entry else source)
        return self.keep(tokenizer or load_tokenizer(source, progress))

    def find(self, source: str) -> Tokenizer | None:
        """One that is open already."""
        return self._loaded.get(source)

    def keep(self, tokenizer: Tokenizer) -> Tokenizer:
        with self._lock:
            self._loaded.pop(tokenizer.about.source, None)
            self._loaded[tokenizer.about.source] = tokenizer
            if len(self._loaded) > _KEPT_LOADED:
                del self._loaded[next(iter(self._loaded))]
        return tokenizer

    @property
    def opened(self) -> list[Opened]:
        """Tokenizers from outside the catalog, the latest first."""
        rows = self._settings.opened
        return [Opened(*row) for row in rows if isinstance(row, list) and list(map(type, row)) == [str, str, int, int]]

    def remember(self, tokenizer: Tokenizer) -> None:
        about = tokenizer.about
        if not catalog.resolve(about.source):
            others = [row for row in self.opened if row.source != about.source]
            self._store([Opened(about.source, about.name, len(tokenizer.vocabulary)), *others])

    def note_problems(self, source: str, count: int) -> None:
        self._store([row._replace(problems=count) if row.source == source else row for row in self.opened])

    def forget(self, source: str) -> None:
        self._store([row for row in self.opened if row.source != source])

    def _store(self, rows: list[Opened]) -> None:
        self._settings.opened = [list(row) for row in rows[:_REMEMBERED]]
