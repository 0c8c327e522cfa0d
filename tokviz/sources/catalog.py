"""The tokenizers that have a name, and the models that use them. It imports no engine."""

import difflib
import os
import re
from dataclasses import dataclass

from tokviz.formats.ranks.openai_table import ENCODINGS

DEFAULT = "deepseek-v4"


@dataclass(frozen=True)
class CatalogEntry:
    name: str
    title: str
    size: int
    models: tuple[str, ...]  # The best known, the most popular first.


def _openai(name: str, *models: str) -> CatalogEntry:
    return CatalogEntry(name, name, ENCODINGS[name].size, models)


ENTRIES = (
    CatalogEntry(DEFAULT, "DeepSeek V4", 129_280, ("deepseek-v4-pro", "deepseek-v4-flash")),
    _openai("o200k_base", "gpt-5", "gpt-4o", "gpt-4.1", "gpt-4o-mini", "o3", "o4-mini", "o1"),
    _openai("o200k_harmony", "gpt-oss-120b", "gpt-oss-20b"),
    _openai("cl100k_base", "gpt-4", "gpt-3.5-turbo", "text-embedding-3-small", "text-embedding-3-large"),
    _openai("p50k_base", "text-davinci-003", "text-davinci-002", "code-davinci-002"),
    _openai("p50k_edit", "text-davinci-edit-001", "code-davinci-edit-001"),
    _openai("r50k_base", "davinci", "curie", "babbage", "ada"),
    _openai("gpt2", "gpt-2"),
)

_OTHER_MODELS = {
    "o200k_base": """gpt-5-mini gpt-5-nano gpt-5.1 gpt-5.2 gpt-4.5 gpt-4.1-mini gpt-4.1-nano chatgpt-4o
        o3-mini o1-mini""",
    "o200k_harmony": "gpt-oss",
    "cl100k_base": "gpt-4-turbo gpt-3.5 gpt-35-turbo davinci-002 babbage-002 text-embedding-ada-002",
    "p50k_base": "code-davinci-001 code-cushman-002 code-cushman-001 davinci-codex cushman-codex",
    "r50k_base": """text-davinci-001 text-curie-001 text-babbage-001 text-ada-001
        text-similarity-davinci-001 text-similarity-curie-001 text-similarity-babbage-001
        text-similarity-ada-001 text-search-davinci-doc-001 text-search-curie-doc-001
        text-search-babbage-doc-001 text-search-ada-doc-001 code-search-babbage-code-001
        code-search-ada-code-001""",
}
_BY_NAME = {
    name: entry for entry in ENTRIES for name in (entry.name, *entry.models, *_OTHER_MODELS.get(entry.name, "").split())
}

# How the names of a family's variants begin, and the model whose encoding they share.
_FAMILIES = {
    "gpt-5": "gpt-5",
    **{f"{model}-": model for model in ("o1", "o3", "o4-mini", "gpt-4.5", "gpt-4.1", "chatgpt-4o", "gpt-4o", "gpt-4")},
    **{f"{model}-": model for model in ("gpt-3.5-turbo", "gpt-35-turbo", "gpt-oss")},
}
# What routers and frameworks put before a model's name, as in openrouter/openai/gpt-4o, azure/eu/o3 or openai:o3.
_ROUTE = re.compile(
    r"(?:(?:openai|azure|azure[-_]ai|azure[-_]openai|openrouter|github[-_]copilot|litellm_proxy|deepseek)[/:]"
    r"(?:(?:eu|us|global|global-standard|responses)/)*)*"
)
_NOT_A_MODEL = re.compile(
    r"""
    gpt-4-[o15](?:-.*)?  # A slip for gpt-4o, gpt-4.1 or gpt-4.5, none of which has the encoding of gpt-4.
    | .*[/\\#].* | .*\.(?:json|txt|zip|model|spm|tiktoken|gguf)  # A path.
    """,
    re.VERBOSE,
)
_ON_THE_HUB = re.compile(r"openai/gpt-oss-[\w.-]+")


def resolve(name: str) -> CatalogEntry | None:
    """The entry that a catalog name, a title or a model name means, in any letter case.

    A listed name means the same in every folder. Any other gives way to a file or folder of that name.
    """
    key = _key(name)
    if key in _BY_NAME:
        return _BY_NAME[key]
    model = bare_model(name)
    if _ON_THE_HUB.fullmatch(key) or _NOT_A_MODEL.fullmatch(model):
        return None
    family = next((family for start, family in _FAMILIES.items() if model.startswith(start)), "")
    entry = _BY_NAME.get(model) or _BY_NAME.get(family)
    return None if entry is None or os.path.exists(name) else entry  # noqa: PTH110 (Path.exists can raise.)


def bare_model(name: str) -> str:
    """`azure/GPT-4o`, `openai/gpt-4o:extended` and the fine-tuned `ft:gpt-4o:acme::x1` all give `gpt-4o`."""
    return _ROUTE.sub("", _key(name), count=1).removeprefix("ft:").partition(":")[0]


def names_model(name: str) -> bool:
    """Whether `name` means an entry by way of a model, as gpt-4o does, and not by the entry's own name."""
    entry = resolve(name)
    return entry is not None and _key(name) not in (_key(entry.name), _key(entry.title))


def search(query: str) -> list[CatalogEntry]:
    """The entries with `query` in their name, title or models; the one that it names exactly comes first."""
    exact, key = resolve(query), _key(query)
    found = [entry for name, entry in _BY_NAME.items() if key in name]
    return list(dict.fromkeys([exact, *found] if exact else found))


def nearest(name: str) -> list[str]:
    """Up to five known names that look like `name`, the closest first."""
    key = _letters(name)
    known = {_letters(candidate): candidate for candidate in reversed(_BY_NAME)}
    begun = sorted((letters for letters in known if key and letters.startswith(key)), key=len)
    alike = difflib.get_close_matches(key, known, n=5)
    return [known[letters] for letters in dict.fromkeys(begun + alike)][:5]


def is_ready(entry: CatalogEntry) -> bool:
    """Whether it opens with no network. Files are looked for but not read."""
    if entry.name not in ENCODINGS:
        return True
    file = ENCODINGS[entry.name].file
    # Path.is_file raises for a folder that may not be entered.
    return any(map(os.path.isfile, [file.cache_path, *file.tiktoken_paths()]))


def _key(name: str) -> str:
    return "-".join(name.lower().split())


def _letters(name: str) -> str:
    return re.sub(r"[-_.\s]", "", name.lower())
