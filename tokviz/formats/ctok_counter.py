"""Counts for a vocabulary that is not published, as the ctok package reconstructs them. There are no tokens."""

import importlib.util
import multiprocessing
import sys
import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import regex

from tokviz.core.counter import About, Counter
from tokviz.core.errors import TokvizError
from tokviz.core.offsets import code_points
from tokviz.core.progress import Progress
from tokviz.core.utf8 import encode_text
from tokviz.i18n import _
from tokviz.system.child import run_in_child

# None of ctok's tokens reaches across the end of a word, a number, a Chinese character or a run of line feeds.
_TOKEN_END = regex.compile(
    r"\p{L}(?=[\p{P} \n0-9=+])|\p{L}\p{M}{1,2}(?= \p{L})|[0-9](?=[,. \t\n])"
    r"|[\u4e00-\u9fff]|\n(?=[\p{L}\p{N}\p{P}\p{S}])"
)
_CONTEXT = 4  # Characters. How ctok writes the text on one side of such an end depends on fewer on the other.
_SHORTEST, _LONGEST = 256, 1280  # Characters in a piece, which takes some 3 ms.
_REMEMBERED = 400_000  # Pieces.
_IN_THIS_PROCESS = 64  # Pieces. More would slow the window for longer than it takes to start a child process.
_BATCH = 1500  # Pieces. Cancel loses only the batch in hand.
# A piece, and its end, which the next piece begins with.
_Piece = tuple[str, str]


def is_installed() -> bool:
    return importlib.util.find_spec("ctok") is not None


class CtokCounter(Counter):
    """ctok counts 0.3 MB a second, so a text is counted in pieces, and each piece's count is remembered."""

    def __init__(self, about: About, version: str) -> None:
        if not is_installed():
            raise _not_installed(about.name)
        from ctok import tokenize

        reason = _("Its vocabulary is not published, so it is counted by ctok, an unofficial reconstruction.")
        super().__init__(replace(about, format="ctok", approximate=f"{about.approximate} {reason}".lstrip()))
        self._version = version
        self._frame: int = tokenize("", version).count("⟨pad⟩")  # ctok counts a text as a whole message.
        self._known: dict[int, int] = {}  # By the piece's hash, so that no text is kept.

    def count(self, text: str, add_special: bool = True, parse_special: bool = True) -> int:
        return self._count(text, Progress(), in_child=False)

    def count_with_progress(
        self, text: str, progress: Progress, add_special: bool = True, parse_special: bool = True
    ) -> int:
        """ctok is pure Python. On a second thread, long work would starve the first, so it goes to a child."""
        is_beside_main = threading.current_thread() is not threading.main_thread()
        return self._count(text, progress, in_child=is_beside_main and not multiprocessing.current_process().daemon)

    def _count(self, text: str, progress: Progress, in_child: bool) -> int:
        if not text:
            return 0
        if len(self._known) > _REMEMBERED:
            self._known = {}
        known, keys, missing = self._known, list[int](), dict[int, _Piece]()
        for piece in _pieces(encode_text(text)[0]):
            progress.check()
            keys.append(key := _key(piece))
            if key not in known:
                missing[key] = piece
        waiting = list(missing.values())
        size = _BATCH if in_child and len(waiting) > _IN_THIS_PROCESS else 1
        for done in range(0, len(waiting), size):
            batch = waiting[done : done + size]
            work = partial(_count_pieces, batch, self._version, done, len(waiting))
            counts = run_in_child(work, progress) if size > 1 else work(progress)
            known.update(zip(map(_key, batch), counts, strict=True))
        return sum(map(known.__getitem__, keys)) - self._frame


def _key(piece: _Piece) -> int:
    """Python hashes a string's bytes in memory, so without the length `( ` would be taken for U+2028."""
    return hash((*piece, len(piece[0])))


def _count_pieces(pieces: list[_Piece], version: str, first: int, total: int, progress: Progress) -> list[int]:
    from ctok import token_count

    counts = []
    for done, (piece, overlap) in enumerate(pieces, first):
        progress.report(_("Counting"), done, total)
        counts.append(token_count(piece, version) - (token_count(overlap, version) if overlap else 0))
    return counts


def _pieces(text: str) -> Iterator[_Piece]:
    """Neighbours overlap around the end of a token. Taking the overlap's count away also takes away whatever ctok
    does at a text's edges, and one frame, so the sum is the count of the whole.

    Cut after `two`, `one two three` is `one two thr` less ` two thr`, and then ` two three`.
    """
    for start, end in pairwise([0, *_cuts(text), None]):
        piece = text[max((start or 0) - _CONTEXT, 0) : end and end + _CONTEXT]
        yield piece, text[end - _CONTEXT : end + _CONTEXT] if end else ""


def _cuts(text: str) -> Iterator[int]:
    """Each is near the highest hash of four characters within reach. It depends on the text around it and hardly on
    the offset, so after an edit the cuts soon fall where they fell before."""
    cut = 0
    while cut + _LONGEST < len(text):
        points = code_points(text[cut + _SHORTEST : cut + _LONGEST]).astype(np.uint32)
        hashes = (
            points[3:] * 0x9E3779B1 + points[2:-1] * 0x85EBCA77 + points[1:-2] * 0xC2B2AE3D + points[:-3] * 0x27D4EB2F
        )
        if not (found := _TOKEN_END.search(text, cut + _SHORTEST + int(hashes.argmax()))):
            return
        yield (cut := found.end())


def _not_installed(name: str) -> TokvizError:
    if sys.version_info < (3, 12):
        message = _(
            "Counting for {name} needs Python 3.12 or later, and this is {version}. Install a newer Python from "
            "python.org, and install tokviz again with it. In a checkout, run: python packaging/dev.py upgrade"
        )
    else:
        message = _("Counting for {name} needs the ctok package. Install it with: pip install ctok")
    return TokvizError(message.format(name=name, version=sys.version.split()[0]))
