"""A text's words, each explained by our model and checked against the IDs that the engine gave."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from tokviz.core.errors import TokvizError
from tokviz.core.pipeline import Piece
from tokviz.core.replay.model import Word
from tokviz.core.tokenization import Tokenization
from tokviz.i18n import _

_REMEMBERED = 4096  # Words. The steps of one take a few kilobytes.


def checked_words(result: Tokenization, pieces: Iterable[Piece], explain: Callable[[Piece], Word]) -> Iterator[Word]:
    ids, starts, ends = result.ids.data, result.starts.data, result.ends.data
    explain = lru_cache(_REMEMBERED)(explain)
    done = end = 0
    for piece in pieces:
        word: Word | None = explain(piece)
        if word and word.ids != ids[done : done + len(word.ids)].tolist():
            word = result.tokenizer.model.settle_tie(piece.text, ids[done : done + 4 * len(piece.text)].tolist())
        if word is None:
            break
        start, end = (starts[done], ends[done + len(word.ids) - 1]) if word.ids else (end, end)
        yield replace(word, start=start, end=end)
        done += len(word.ids)
    if done != len(ids):
        message = _(
            "The steps cannot be shown from character {position} on, because they would not end in the "
            "tokenizer's own IDs. The tokens and counts are still exact; try another part of the text."
        )
        raise TokvizError(message.format(position=starts[done]))
