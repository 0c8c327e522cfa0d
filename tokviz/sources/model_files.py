"""Where a catalog model's files come from."""

import importlib.util
from pathlib import Path

from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.formats.opening import Files, gather
from tokviz.i18n import _
from tokviz.sources import pinned
from tokviz.sources.catalog import Model, SharedVocabulary
from tokviz.sources.folders import DiskFolder, MemoryFolder


def is_ready(model: Model) -> bool:
    """Whether it opens with no network. Files are looked for but not read."""
    return model.vocabulary.file is None or pinned.is_here(model.vocabulary.file)


def files_of(model: Model, progress: Progress, must_keep: bool = False) -> Files:
    shared = model.vocabulary
    if shared.file is None:
        return _from_package(shared)
    folder = MemoryFolder(shared.name, {shared.file.name: pinned.content(shared.file, progress, must_keep)})
    return Files(folder, shared.file.name, {}, family=shared.name)


def _from_package(shared: SharedVocabulary) -> Files:
    """The package is never imported: that can be slow, and only its files are trusted."""
    spec = importlib.util.find_spec(shared.package.replace("-", "_"))
    for place in (spec and spec.submodule_search_locations) or []:
        if (folder := DiskFolder(Path(place))).has("tokenizer.json"):
            return gather(folder)
    message = _("The vocabulary of {name} is missing. Restore it with: pip install --force-reinstall {package}")
    raise TokvizError(message.format(name=shared.title, package=shared.package))
