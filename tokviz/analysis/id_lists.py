"""Token IDs as people copy them, and back."""

import re
from collections.abc import Iterable
from typing import SupportsIndex

import numpy as np

from tokviz.core.display import shorten, visible
from tokviz.core.errors import TokvizError
from tokviz.i18n import _

#: The separator and the frame of each way to write a list.
STYLES = {"plain": (" ", "{}"), "json": (", ", "[{}]"), "python": (", ", "ids = [{}]")}

# The list in `tokviz encode --json`, or in what a transformers tokenizer prints.
_NAMED_LIST = re.compile(r"""["'](?:input_|token_)?ids["']\s*:\s*(?:\w+\()?(\[[^\]]*\]+)""")
# What stands around a list in code: `ids = `, `tensor(`, `, dtype=int32)`.
_BEFORE = re.compile(r"(?:[A-Za-z_]\w*\s*=\s*)?(?:[A-Za-z_][\w.]*\()?(?=[\[(])")
_AFTER = re.compile(r",\s*(?:dtype|device)=.*\)\Z")
_WORD = re.compile(r"[^\s,;，、\[\]()]+")
_ID = re.compile(r"""(["']?)(-?[0-9]{1,18})\1""")


def format_ids(ids: Iterable[SupportsIndex], style: str) -> str:
    """`1 2`, `[1, 2]` or `ids = [1, 2]`, for the styles in `STYLES`."""
    separator, frame = STYLES[style]
    return frame.format(separator.join(map(str, ids.tolist() if isinstance(ids, np.ndarray) else ids)))


def parse_ids(text: str) -> list[int]:
    """Whole numbers between spaces or commas, bare or as a list in JSON or Python. Nothing is skipped."""
    text = text.lstrip("\ufeff").strip()
    if text.startswith("{") and len(lists := _NAMED_LIST.findall(text)) == 1:
        text = lists[0]
    elif before := _BEFORE.match(text):
        text = _AFTER.sub("", text[before.end() :])
    ids = []
    for word in _WORD.findall(text):
        if not (match := _ID.fullmatch(word)):
            message = _('"{word}" is not a token ID. Give whole numbers, separated by spaces or commas.')
            raise TokvizError(message.format(word=visible(shorten(word, 40))))
        ids.append(int(match[2]))
    return ids
