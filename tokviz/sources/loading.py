"""From what a user names to a tokenizer. Each engine is imported only when it is needed."""

import os
import re
from dataclasses import replace
from pathlib import Path

from tokviz.core.counter import About, Counter
from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.core.tokenizer import Tokenizer
from tokviz.formats.detection import Content, detect
from tokviz.formats.files import MAIN_FILES, TOKENIZER_SUFFIXES, Folder
from tokviz.formats.opening import is_vocabulary, open_file, open_folder, owns_config, partner, read_config
from tokviz.formats.ranks.families import PATTERNS, PatternNeeded
from tokviz.i18n import _
from tokviz.sources import catalog, hub
from tokviz.sources.folders import DiskFolder, open_zip

__all__ = ["PatternNeeded", "catalog_entry", "load_counter", "load_tokenizer", "looks_like_tokenizer", "needs_download"]

_PATH_LIKE = re.compile(r"[/\\]|\.(?:json|txt|zip|model|spm|tiktoken|gguf)(?:#|$)")
_USUAL_NAMES = {
    *MAIN_FILES,
    *("config.json", "special_tokens_map.json", "added_tokens.json", "chat_template.json", "chat_template.jinja"),
}


def load_tokenizer(source: str, progress: Progress | None = None) -> Tokenizer:
    """A catalog name means the same in every folder, so it wins over a path; `./gpt2` names the path."""
    progress = progress or Progress()
    if entry := catalog.resolve(source):
        return _load_entry(entry, progress)
    place, pattern = _split_pattern(source)
    suffix = f"#{pattern}" if pattern else ""
    if path := _existing(place):
        return _load_path(path, About(_name_of(path), f"{path}{suffix}"), pattern, progress)
    if found := hub.parse(place.strip()):
        return _load_from_hub(found, About(found.repository, found.source + suffix), pattern, progress)
    if "://" in source:
        message = _("{name} is not a model's address on the Hub. Download the file, and open that.")
    elif "#" in source and _existing(source.rpartition("#")[0]):
        message = _("{name} names no known pattern after the #. Choose one of: {patterns}.")
    elif _PATH_LIKE.search(source):
        message = _("No file or folder is called {name}. Check the path.")
    else:
        raise _unknown_name(source)
    raise TokvizError(message.format(name=source, patterns=", ".join(PATTERNS)))


def load_counter(source: str, progress: Progress | None = None) -> Counter:
    return load_tokenizer(source, progress)


def needs_download(source: str) -> bool:
    """Whether `load_tokenizer` would have to fetch something."""
    if entry := catalog.resolve(source):
        return not catalog.is_ready(entry)
    place, _pattern = _split_pattern(source)
    found = None if _existing(place) else hub.parse(place.strip())
    return found is not None and hub.cached_vocabulary(found) is None


def is_part_of(source: str, file: Path) -> bool:
    """Whether `file`, under any name, is one of the files that make up the tokenizer `source`."""
    if catalog.resolve(source):
        return False
    place, _pattern = _split_pattern(source)
    path = _existing(place) or (hub.cached_vocabulary(found) if (found := hub.parse(place.strip())) else None)
    if path is None:
        return False
    folder = DiskFolder(path).innermost() if os.path.isdir(path) else DiskFolder(path.parent)  # noqa: PTH112
    same = (each for each in map(folder.path, folder.names()) if each.samefile(file))
    return path.samefile(file) or any(each.name in _USUAL_NAMES or looks_like_tokenizer(each) for each in same)


def looks_like_tokenizer(path: Path) -> bool:
    """Whether a dropped file is meant as a tokenizer, even a broken one, and not as a text. It reads 64 KB."""
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise.)
        return True
    folder, name = DiskFolder(path.parent), path.name
    if not folder.has(name):
        return False
    try:
        head = folder.head(name)
    except TokvizError:
        return False
    content = detect(head)
    if content is Content.ZIP:
        return path.suffix.lower() not in (".docx", ".xlsx", ".pptx", ".odt", ".epub")
    return (
        is_vocabulary(head)
        or content in (Content.MERGES, Content.WEIGHTS, Content.LFS_POINTER)
        or name.endswith((*TOKENIZER_SUFFIXES, "tokenizer.json", "tokenizer_config.json"))
        or (name == "config.json" and b'"model_type"' in head)
        or bool(partner(name) and folder.has(partner(name)))
    )


def _split_pattern(source: str) -> tuple[str, str]:
    """`ranks.model#llama3` is a place and a split pattern, unless a file has that whole name."""
    place, _mark, pattern = source.rpartition("#")
    return (source, "") if _existing(source) or not place or pattern not in PATTERNS else (place, pattern)


def _existing(source: str) -> Path | None:
    """Links stay as they are: in the Hub's cache they lead to files with no name and no neighbours."""
    if not source or "\0" in source:
        return None
    path = os.path.expanduser(source)  # noqa: PTH111 (Path.expanduser can raise.)
    return Path(os.path.abspath(path)) if os.path.exists(path) else None  # noqa: PTH100, PTH110


def _name_of(path: Path) -> str:
    """The nearest part of the path that says which tokenizer this is."""
    for place in (path, *path.parents):
        if place.name.startswith("models--"):  # The Hub's cache.
            return place.name.removeprefix("models--").replace("--", "/")
        generic = owns_config(place.name) and place.name != "qwen.tiktoken"
        if not (generic or place.name in ("tokenizer", "original", "snapshots") or place.parent.name == "snapshots"):
            return place.name or path.name
    return path.name


def _load_path(path: Path, about: About, pattern: str, progress: Progress) -> Tokenizer:
    if os.path.isdir(path):  # noqa: PTH112
        return open_folder(DiskFolder(path).innermost(), about, pattern, progress)
    folder = DiskFolder(path.parent)
    if folder.has(path.name) and detect(folder.head(path.name)) is Content.ZIP:
        with open_zip(path) as inside:
            return open_folder(inside, about, pattern, progress)
    return _load_file(folder, path.name, about, pattern, progress)


def _load_from_hub(found: hub.HubSource, about: About, pattern: str, progress: Progress) -> Tokenizer:
    def load(folder: Folder) -> Tokenizer:
        if found.file:
            return _load_file(folder, found.file, about, pattern, progress)
        return open_folder(folder, about, pattern, progress)

    return hub.open_latest(found, load, progress)


def _load_file(folder: Folder, name: str, about: About, pattern: str, progress: Progress) -> Tokenizer:
    if owns_config(name):
        about = replace(about, config=read_config(folder))
    if not folder.has(name):
        raise TokvizError(
            _("{folder} has no ordinary file called {name}. Check the path.").format(folder=folder.label, name=name)
        )
    return open_file(folder, name, about, pattern, progress)


def catalog_entry(name: str) -> catalog.CatalogEntry:
    if entry := catalog.resolve(name):
        return entry
    raise _unknown_name(name)


def _unknown_name(name: str) -> TokvizError:
    if nearest := catalog.nearest(name):
        message = _('No tokenizer or model is called "{name}". The nearest names are: {names}.')
    else:
        message = _('No tokenizer or model is called "{name}". Choose one of: {names}.')
    names = nearest or [entry.name for entry in catalog.ENTRIES]
    return TokvizError(message.format(name=name, names=", ".join(names)))


def _load_entry(entry: catalog.CatalogEntry, progress: Progress) -> Tokenizer:
    progress.report(_("Opening {name}").format(name=entry.title))
    about = About(entry.title, entry.name)
    if entry.name == catalog.DEFAULT:
        from tokviz.sources import deepseek

        return deepseek.load(about)
    from tokviz.sources import openai

    return openai.load(about, progress)
