"""The ways in which people name a model on the Hugging Face Hub."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from tokviz.formats.files import TOKENIZER_SUFFIXES, WEIGHT_SUFFIXES
from tokviz.sources import catalog

_NAME = r"\w[\w.-]{0,95}"
_ID = rf"{_NAME}/{_NAME}"
# Only the Hub's first models answer to a name with no owner. Any other lone word is a slip, and is sent nowhere.
_BARE_ID = (
    r"(?:(?:albert|(?:distil)?bert|camembert|(?:distil|xlm-)?roberta|xlnet)-(?:base|x*large)|xlm-[cm]lm)(?:-\w+){0,9}"
    r"|t5-(?:small|base|large|3b|11b)|gpt2(?:-medium|-large|-xl)?|distilgpt2|openai-gpt|ctrl|transfo-xl-wt103"
)
_REVISION = r"(?P<revision>refs/pr/\d+|[^/?#]+)"
_PATH = r"(?:/(?P<path>[^?#]*))?"
_SITE = r"(?:https?://)?(?:www\.)?(?:huggingface\.co|hf\.co|hf-mirror\.com)/"
_NO_MODEL = r"(?!(?:datasets|spaces|buckets|collections|docs|papers|blog)/)"
_REPOSITORY = rf"{_NO_MODEL}(?P<repository>{_ID}|{_BARE_ID})"
_END = r"/?(?:[?#].*)?"
_FORMS = (
    rf"{_REPOSITORY}(?:@{_REVISION})?",
    rf"(?:{_SITE}|hf://){_REPOSITORY}/(?P<view>tree|blob|resolve|raw|commit)/{_REVISION}{_PATH}{_END}",
    rf"{_SITE}{_REPOSITORY}(?:/discussions/(?P<request>\d+)(?:/files)?)?{_END}",
    rf"hf://(?:models/)?{_REPOSITORY}(?:@{_REVISION})?{_PATH}",
)
_FILE_SUFFIXES = (".json", ".txt", ".zip", *TOKENIZER_SUFFIXES, *WEIGHT_SUFFIXES)


class HubSource(NamedTuple):
    repository: str
    revision: str = "main"
    folder: str = ""
    file: str = ""

    @property
    def address(self) -> str:
        if self == HubSource(self.repository):
            return f"https://huggingface.co/{self.repository}"
        inside = "/".join(filter(None, [quote(self.revision, safe=""), quote(self.folder), quote(self.file)]))
        return f"https://huggingface.co/{self.repository}/{'blob' if self.file else 'tree'}/{inside}"

    @property
    def source(self) -> str:
        """What opens it again. An id that the catalog would take for its own goes by its address."""
        is_plain = self == HubSource(self.repository) and not catalog.find(self.repository)
        return self.repository if is_plain else self.address

    def inside(self, name: str) -> str:
        """A file's path in the repository."""
        return f"{self.folder}/{name}".lstrip("/")


def parse(source: str) -> HubSource | None:
    """A Hub id or address. What looks like a mistyped path is neither, and is never sent anywhere.

    `hf://org/model@refs/pr/7/text/vocab.txt` is `HubSource("org/model", "refs/pr/7", "text", "vocab.txt")`.
    """
    for form in _FORMS[1:] if re.match(_SITE, source) else _FORMS:
        if match := re.fullmatch(form, source, re.ASCII):
            break
    else:
        return None
    parts = {name: unquote(part) for name, part in match.groupdict().items() if part}
    if parts["repository"] == source and source.endswith(_FILE_SUFFIXES):
        return None
    revision = f"refs/pr/{parts['request']}" if "request" in parts else parts.get("revision", "main")
    folder, file = parts.get("path", "").strip("/"), ""
    if ".." in f"{revision}/{folder}".replace("\\", "/").split("/") or revision.startswith("/"):
        return None  # Both become paths in the cache.
    if parts.get("view") in ("blob", "resolve", "raw") or folder.endswith(_FILE_SUFFIXES):
        folder, _slash, file = folder.rpartition("/")
    return HubSource(parts["repository"], revision, folder, file)
