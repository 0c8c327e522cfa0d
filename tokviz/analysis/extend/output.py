"""The folder that holds an extended tokenizer."""

import os
import re
import shutil
import time
import uuid
from itertools import chain, count
from pathlib import Path
from typing import Any

from tokviz.analysis.extend.base import literal_entries
from tokviz.core.errors import TokvizError
from tokviz.core.tokenizer import Tokenizer
from tokviz.core.vocabulary import Kind
from tokviz.formats.config import PLAIN_CLASS, AddedToken, added_tokens, class_name
from tokviz.i18n import _
from tokviz.paths import cache_dir, write_file

ID_MAP_VERSION = 1
_KEPT_IN_CACHE = 5
Files = dict[str, bytes]

# What a tokenizer class of transformers would supply, where a config leaves it out.
_USUAL_TOKENS = {
    "bos_token": ("<s>", "<bos>", "<|begin_of_text|>"),
    "eos_token": ("</s>", "<eos>", "<|end_of_text|>", "<|endoftext|>"),
    "unk_token": ("<unk>",),
    "pad_token": ("<pad>",),
    "mask_token": ("<mask>",),
}


def config_for(base: Tokenizer, is_sentencepiece: bool) -> dict[str, Any]:
    """The base's config, naming `PLAIN_CLASS`, and so spelling out what its own class would have assumed."""
    vocabulary = base.vocabulary
    config = {key: value for key, value in base.about.config.items() if key not in ("auto_map", "tokenizer_file")}
    literal = {e.stored: e for e in literal_entries(vocabulary)}
    for role, names in _USUAL_TOKENS.items():
        if name := next((name for name in names if name in literal and literal[name].kind is not Kind.ADDED), None):
            config.setdefault(role, name)
    if is_sentencepiece:
        if class_name(config) == "CodeLlama":
            config.setdefault("legacy", False)
        config |= {"add_bos_token": bool(base.leading_ids), "add_eos_token": bool(base.trailing_ids)}
        tokens = {text: AddedToken(e.id, text) for text, e in literal.items() if e.kind is not Kind.ADDED}
        tokens |= {token.content: token for token in added_tokens(config, vocabulary.id_of, vocabulary.id_limit)}
        config["added_tokens_decoder"] = {
            str(token.id): {key: value for key, value in token._asdict().items() if key != "id"}
            for token in sorted(tokens.values())
        }
    return config | {"tokenizer_class": PLAIN_CLASS}


def id_map(base: Tokenizer, extended: Tokenizer) -> dict[str, object]:
    old, new, rules = base.vocabulary, extended.vocabulary, base.model.merges
    assert rules
    return {
        "version": ID_MAP_VERSION,
        "base_size": old.id_limit,
        "size": new.id_limit,
        "old_to_new": {str(token_id): token_id for token_id in old.assigned.tolist()},
        "new_tokens": [
            {"id": entry.id, "stored": entry.stored, "text": entry.text, "old_ids": rules.merge(list(entry.stored)).ids}
            for entry in map(new.__getitem__, range(old.id_limit, new.id_limit))
        ],
    }


def is_free(folder: Path) -> bool:
    """Whether nothing would be lost by putting a folder there."""
    try:
        return not any(folder.iterdir()) and not folder.samefile(".")
    except FileNotFoundError:
        return True
    except (OSError, ValueError):
        return False


def folder_name(base_name: str) -> str:
    """`org/My Model.model` gives `My-Model-extended`."""
    stem = base_name.rpartition("/")[2].removesuffix(".model").removesuffix(".json").removesuffix(".tiktoken")
    return re.sub(r"[^\w.]+", "-", f"{stem[:60]} extended").lstrip(".-")


def free_place(chosen: Path, name: str) -> Path:
    """`chosen` itself if it is empty, or else a new folder in it."""
    if is_free(chosen):
        return chosen
    names = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(chosen / name for name in names if not os.path.lexists(chosen / name))


def keep_in_cache(files: Files, name: str) -> tuple[Path, list[Path]]:
    """A folder for a result that is not saved yet, and the older ones that were removed to make room. The last few
    outlive the window, which opens its last tokenizer again at the next start."""
    root = (cache_dir() / "extended").absolute()
    folder = root / f"{time.time_ns():020}" / name
    save_folder(files, folder)
    removed: list[Path] = []
    for old in sorted(root.glob("[0-9]*"))[:-_KEPT_IN_CACHE]:
        if old != folder.parent:
            removed += old.glob("*")
            shutil.rmtree(old, ignore_errors=True)
    return folder, removed


def refuse_taken(folder: Path) -> None:
    if not is_free(folder):
        message = _("{path} is in use, and nothing is ever overwritten. Name a folder that does not exist yet.")
        raise TokvizError(message.format(path=folder))


def save_folder(files: Files, folder: Path) -> None:
    """The folder appears whole, by one rename, or not at all."""
    refuse_taken(folder)
    place = Path(os.path.realpath(folder))
    partial = place.with_name(f".{uuid.uuid4().hex}.part")
    try:
        partial.mkdir(parents=True)
        for name, data in files.items():
            write_file(partial / name, data)
        if os.name == "nt" and place.is_dir():  # Elsewhere the rename itself replaces an empty folder.
            place.rmdir()
        partial.rename(place)
    except (OSError, TokvizError) as error:
        cause = error.__cause__ or error
        message = _("Could not write {path}: {reason}. Free some space, or use a folder that you can write to.")
        raise TokvizError(message.format(path=folder, reason=getattr(cause, "strerror", None) or cause)) from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
