"""From what a user names to a tokenizer. Each engine is imported only when it is needed."""

from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.core.tokenizer import About, Tokenizer
from tokviz.formats import catalog
from tokviz.i18n import _


def load_tokenizer(source: str, progress: Progress | None = None) -> Tokenizer:
    return _load_entry(catalog_entry(source), progress or Progress())


def catalog_entry(name: str) -> catalog.CatalogEntry:
    if entry := catalog.resolve(name):
        return entry
    if nearest := catalog.nearest(name):
        message = _('No tokenizer or model is called "{name}". The nearest names are: {names}.')
    else:
        message = _('No tokenizer or model is called "{name}". Choose one of: {names}.')
    names = nearest or [entry.name for entry in catalog.ENTRIES]
    raise TokvizError(message.format(name=name, names=", ".join(names)))


def _load_entry(entry: catalog.CatalogEntry, progress: Progress) -> Tokenizer:
    progress.report(_("Opening {name}").format(name=entry.title))
    about = About(entry.title, entry.name)
    if entry.name == catalog.DEFAULT:
        from tokviz.formats import deepseek

        return deepseek.load(about)
    from tokviz.formats import openai

    return openai.load(about, progress)
