"""Copies of a catalog model's files that the user has handed over, kept in our cache."""

import os
import shutil
import time
from pathlib import Path
from urllib.parse import quote

from tokviz.core.counter import About
from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.core.tokenizer import Tokenizer
from tokviz.formats.detection import Content, detect
from tokviz.formats.files import Folder
from tokviz.formats.opening import Files, gather, open_files, owns_config, partner
from tokviz.formats.patterns import UnknownRanks
from tokviz.i18n import _
from tokviz.sources import pinned
from tokviz.sources.catalog import Model, SharedVocabulary
from tokviz.sources.folders import files_at
from tokviz.system.paths import cache_dir, write_folder

_SIZE_TOLERANCE = 0.01  # Makers pad the size that they state, and models differ in a few special tokens.


def copies_of(shared: SharedVocabulary) -> list[Path]:
    """The newest first. A copy's folder is called MODEL@TIME."""
    found = (cache_dir() / "copies" / shared.name).glob("*@*")
    return sorted(found, key=lambda path: path.name.rpartition("@")[2], reverse=True)


def own_copies(model: Model) -> list[Path]:
    return [path for path in copies_of(model.vocabulary) if path.name.rpartition("@")[0] == _owner(model)]


def store_copy(path: Path, model: Model | None, progress: Progress) -> list[str]:
    """Returns the vocabularies that it made ready. With no `model`, it must be a file that is pinned by its hash."""
    if model and not model.has_tokens:
        message = _("{name} has no published vocabulary to store. It is counted without one.")
        raise TokvizError(message.format(name=model.title))
    if model is None or (model.vocabulary.file and model.vocabulary.file.ranks):
        if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise.)
            return pinned.import_file(path)
        files = files_at(path)
        return pinned.import_content(files.folder.read(files.main), files.main)
    if not os.path.exists(path):  # noqa: PTH110
        raise TokvizError(_("No file or folder is called {name}. Check the path.").format(name=path))
    shared = model.vocabulary
    try:
        tokenizer, contents = _read(files_at(path), About(path.name, str(path)), progress)
    except UnknownRanks as error:
        raise _another_vocabulary(path, model, _("It is a rank file of some other model.")) from error
    if difference := _difference(tokenizer, shared):
        raise _another_vocabulary(path, model, difference)
    if not shared.package:  # That one is installed.
        replaced = own_copies(model)
        write_folder(cache_dir() / "copies" / shared.name / f"{_owner(model)}@{time.time_ns()}", contents)
        for older in replaced:
            shutil.rmtree(older, ignore_errors=True)
    return [shared.name]


def _owner(model: Model) -> str:
    """Names that take their chat template from one repository share a copy too."""
    return quote((model.name if model.is_variant or not model.hub else model.hub).lower(), safe="")[:150]


def _read(files: Files, about: About, progress: Progress) -> tuple[Tokenizer, dict[str, bytes]]:
    """The tokenizer, and just the files that make it, under names by which a folder is searched."""
    recorder = _Recorder(files.folder)
    tokenizer = open_files(
        gather(recorder, files.main if owns_config(files.main) or not files.config else ""), about, progress
    )
    if detect(files.folder.head(files.main)) is Content.GGUF and (path := files.folder.path(files.main)):
        from tokviz.formats.gguf.reader import without_weights

        return tokenizer, {"tokenizer.gguf": without_weights(path, progress)}
    if not (owns_config(files.main) or partner(files.main)):
        recorder.contents["tokenizer.model"] = recorder.contents.pop(files.main)
    return tokenizer, recorder.contents


class _Recorder(Folder):
    def __init__(self, folder: Folder) -> None:
        super().__init__(folder.label)
        self._folder = folder
        self.contents: dict[str, bytes] = {}

    def has(self, name: str) -> bool:
        return self._folder.has(name)

    def names(self) -> list[str]:
        return self._folder.names()

    def names_in(self, subfolder: str) -> list[str]:
        return self._folder.names_in(subfolder)

    def path(self, name: str) -> Path | None:
        return self._folder.path(name)

    def head(self, name: str) -> bytes:
        return self._folder.head(name)

    def read(self, name: str) -> bytes:
        self.contents[name] = self._folder.read(name)
        return self.contents[name]


def _difference(tokenizer: Tokenizer, shared: SharedVocabulary) -> str:
    vocabulary = tokenizer.vocabulary
    if shared.size and abs(len(vocabulary) - shared.size) > _SIZE_TOLERANCE * shared.size:
        message = _("It has {count:,} entries, where about {size:,} are expected.")
        return message.format(count=len(vocabulary), size=shared.size)
    for text, token_id in shared.has.items():
        if token_id is None and text not in vocabulary.id_of:
            return _("It lacks the token {token}.").format(token=text)
        if token_id is not None and (token_id not in vocabulary or vocabulary[token_id].text != text):
            return _("Its ID {id} is not “{token}”.").format(id=token_id, token=text)
    return ""


def _another_vocabulary(path: Path, model: Model, difference: str) -> TokvizError:
    message = _("{path} is not the vocabulary of {name}. {difference} Give that model's own files.")
    return TokvizError(message.format(path=path, name=model.title, difference=difference))
