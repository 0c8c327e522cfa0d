"""The models that have a name, read from resources/catalog.json. It imports no engine and names no model."""

import difflib
import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from tokviz.core.counter import RequestRules
from tokviz.system.paths import resource

DEFAULT = "deepseek-v4"
TABLE = resource("catalog.json")
_PATH = re.compile(r".*[/\\#].*|.*\.(?:json|txt|zip|model|spm|tiktoken|gguf)")
_NOT_INHERITED = ("title", "names", "priced_as")


@dataclass(frozen=True)
class PinnedFile:
    """A vocabulary that its maker publishes at an open address."""

    path: str  # In our cache.
    address: str
    sha256: str
    ranks: int = 0  # Of a rank file that can be rebuilt from a JSON vocabulary: how many of its entries it takes,
    space_runs: int = 0  # and how many runs of spaces follow them.
    hub_copy: str = ""  # Such a vocabulary, as owner/repository/file.
    tiktoken_keys: Sequence[str] = ()  # What tiktoken's cache calls the file, or such a vocabulary.

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


@dataclass(frozen=True)
class SharedVocabulary:
    """Where the vocabulary of one or more models is to be had."""

    name: str
    title: str
    size: int | None = None
    standard: bool = False  # `tokviz download` fetches it unasked, and its models' names win over a path.
    package: str = ""  # An installed package that holds it.
    file: PinnedFile | None = None


@dataclass(frozen=True)
class Model:
    name: str  # Canonical: it resolves to this same model, so it is what to store.
    title: str
    maker: str
    vocabulary: SharedVocabulary = field(hash=False)
    request: RequestRules = field(hash=False)
    names: str = ""  # A pattern for how the names of its kin begin.
    priced_as: str = ""  # For a row that is a vocabulary: its best-known model.


def models() -> list[Model]:
    """Each maker's together, the newest first."""
    return list(_rows().values())


def vocabularies() -> list[Model]:
    """For each vocabulary, the row that says where it is."""
    return [_rows()[row["name"]] for row in _table()["rows"] if "vocabulary" in row]


def resolve(name: str) -> Model | None:
    """The model that a name means. Only the listed models of a standard vocabulary win over a path that exists."""
    model = find(name)
    if model and not (model.vocabulary.standard and _key(name) in _rows()) and os.path.exists(name):  # noqa: PTH110
        return None
    return model


def find(name: str) -> Model | None:
    """`resolve`, whatever files exist. The row whose pattern matches the longest start of the name wins.

    `azure/GPT-4o-mini-2024-07-18` is `gpt-4o-mini-2024-07-18`, which begins as `gpt-4o` and as `gpt-4o-mini` do.
    """
    if listed := _rows().get(_key(name)):
        return listed
    bare = bare_model(name)
    if _PATH.fullmatch(bare) or re.fullmatch(_table()["slips"], bare):
        return None
    matches = [(found.end(), row, is_own) for pattern, row, is_own in _patterns() if (found := pattern.match(bare))]
    if not matches:
        return None
    end, row, is_own = max(matches, key=lambda match: match[0])
    spelled = row.name + bare[end:] if is_own else bare
    return row if spelled == row.name else replace(row, name=spelled, title=spelled, priced_as="")


def bare_model(name: str) -> str:
    """`azure/GPT-4o`, `openai/gpt-4o:extended` and the fine-tuned `ft:gpt-4o:acme::x1` all give `gpt-4o`."""
    unrouted = re.sub(_table()["routes"], "", _key(name), count=1).removeprefix("ft:")
    return re.sub(_table()["plans"], "", unrouted)


def search(query: str) -> list[Model]:
    """The models with every word of `query` in their name, title, maker or vocabulary. One that it names is first."""
    named, words = find(query), query.lower().split()

    def holds_all(model: Model) -> bool:
        known = f"{model.name} {_letters(model.name)} {model.title} {model.maker} {model.vocabulary.name}".lower()
        return all(word in known for word in words)

    return [*([named] if named else []), *(model for model in models() if holds_all(model) and model != named)]


def nearest(name: str) -> list[str]:
    """Up to five listed names that look like `name`, the closest first."""
    key = _letters(name)
    known = {_letters(candidate): candidate for candidate in _rows()}
    begun = sorted((letters for letters in known if key and letters.startswith(key)), key=len)
    alike = difflib.get_close_matches(key, known, n=5)
    return [known[letters] for letters in dict.fromkeys(begun + alike)][:5]


@cache
def _table() -> dict[str, Any]:
    table: dict[str, Any] = json.loads(TABLE.read_bytes())
    return table


@cache
def _rows() -> dict[str, Model]:
    rows = {row["name"]: row for row in _table()["rows"]}
    vocabularies = {row["vocabulary"]["name"]: row["vocabulary"] for row in rows.values() if "vocabulary" in row}

    def model_of(name: str) -> Model:
        fields = _inherited(rows, name)
        shared = _inherited(vocabularies, fields["vocabulary"]["name"])
        if "file" in shared:
            shared["file"] = PinnedFile(**shared["file"])
        fields.update(vocabulary=SharedVocabulary(**shared), request=RequestRules(**fields.get("request", {})))
        return Model(**fields)

    return {name: model_of(name) for name in rows}


def _inherited(rows: dict[str, dict[str, Any]], name: str) -> dict[str, Any]:
    """A row, with the fields that it takes from the one that it is `like`."""
    own = dict(rows[name])
    base = _inherited(rows, own.pop("like")) if "like" in own else {}
    return {key: value for key, value in base.items() if key not in _NOT_INHERITED} | {"title": name} | own


@cache
def _patterns() -> list[tuple[re.Pattern[str], Model, bool]]:
    """Each with its row, and whether it spells that row's own name. Only a name that is not listed needs them."""

    def of_rows() -> Iterator[tuple[str, Model, bool]]:
        yield from ((_any_spelling(row.name), row, True) for row in models())
        yield from ((row.names, row, False) for row in models() if row.names)

    return [(re.compile(f"(?:{pattern})(?=-|$)"), row, is_own) for pattern, row, is_own in of_rows()]


def _any_spelling(name: str) -> str:
    """The pattern for `llama-3.1-8b` also matches `llama3.1-8b`, `llama-v3p1-8b` and `llama-3_1-8b`."""
    versioned = re.sub(r"(?<=\d)[-.](?=\d+(?:[-.]|$))", "[-._p]", name.replace("_", "[-_]"))
    versioned = re.sub(r"(?<=\d)\.(?=\d)", "[-._]", versioned)
    return re.sub(r"^([a-z]{3,})-?v?(?=\d)", r"\1[-_]?v?", versioned)


def _key(name: str) -> str:
    return "-".join(name.lower().split())


def _letters(name: str) -> str:
    return re.sub(r"[-_.:\s]", "", name.lower())
