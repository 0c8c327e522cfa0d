from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tokviz.cli.shared import options
from tokviz.cli.shared.options import Command, open_tokenizer, read_input
from tokviz.cli.shared.streams import write_json, write_rows
from tokviz.i18n import N_, _

if TYPE_CHECKING:
    from tokviz.core.replay.model import Word


@click.command(cls=Command, help=N_("Replay how each word merges into tokens."))
@options.file_argument
@options.tokenizer_option
@options.text_option
@options.encoding_option
@options.parse_special_option
@options.json_option
def merges(
    file: Path | None, source: str, text: str | None, encoding: str | None, parse_special: bool, as_json: bool
) -> None:
    tokenizer = open_tokenizer(source)
    text = read_input(file, text, encoding)
    words = tokenizer.replay(text, parse_special)
    if as_json:
        write_json({"words": map(_word_json, words)})
    else:
        write_rows([line] for word in words for line in _word_lines(word, text))


def _word_json(word: Word) -> dict[str, object]:
    from tokviz.core.display import readable

    steps = [
        {"position": position, "left": readable(left), "right": readable(right), "rank": rank}
        for position, left, right, rank in word.steps
    ]
    return {
        "start": word.start,
        "end": word.end,
        "method": word.method.value,
        "initial": [readable(piece) for piece in word.initial],
        "steps": steps,
        "ids": word.ids,
    }


def _word_lines(word: Word, text: str) -> Iterator[str]:
    from tokviz.core.display import readable, visible
    from tokviz.core.replay.model import Method

    def show(*pieces: bytes) -> str:
        return " ".join(f"[{visible(readable(piece))}]" for piece in pieces)

    yield f"{visible(text[word.start : word.end])}  {show(*word.initial)}"
    for number, (_position, left, right, rank) in enumerate(word.steps, 1):
        merge = f"{show(left)} + {show(right)} → {show(left + right)}"
        yield f"  {number}. {merge}  " + _("rank {rank}").format(rank=rank)
    for choice in word.choices:
        yield f"  {show(choice.piece)} → {choice.token_id}"
    if word.method is Method.WHOLE and word.alternative:
        message = _("Taken whole from the vocabulary; merging would give {ids}.")
        yield "  " + message.format(ids=" ".join(map(str, word.alternative.ids)))
    yield "  = " + " ".join(map(str, word.ids))
