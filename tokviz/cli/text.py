"""From text to tokens and back: count, encode, decode and merges."""

from __future__ import annotations

import glob
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tokviz.cli import options
from tokviz.cli.options import Command, open_tokenizer, read_input
from tokviz.cli.streams import as_typed, notice, write_bytes, write_json, write_parts, write_rows
from tokviz.core.errors import TokvizError
from tokviz.i18n import N_, _

if TYPE_CHECKING:
    from tokviz.core.model import Word
    from tokviz.core.offsets import Ints

_BATCH = 256


@click.command(cls=Command, help=N_("Count the tokens of files, standard input or --text."))
@click.argument("files", type=options.PATH, nargs=-1, metavar="[FILE]...")
@options.tokenizer_option
@options.text_option
@options.encoding_option
@options.add_special_option
@options.parse_special_option
def count(
    files: tuple[Path, ...],
    source: str,
    text: str | None,
    encoding: str | None,
    add_special: bool,
    parse_special: bool,
) -> None:
    tokenizer = open_tokenizer(source)
    files = expand_patterns(files) if os.name == "nt" else files

    def count_one(file: Path | None) -> int:
        return tokenizer.count(read_input(file, text, encoding), add_special, parse_special)

    if len(files) < 2:
        write_rows([[count_one(files[0] if files else None)]])
        return
    counts = []
    for file in files:
        try:
            counts.append(count_one(file))
        except TokvizError as error:  # One picture among the files should not cost the other counts.
            options.report_error(error)
        else:
            write_rows([[counts[-1], file]])
    write_rows([[sum(counts), _("total")]])
    if len(counts) < len(files):
        sys.exit(1)


def expand_patterns(files: tuple[Path, ...]) -> tuple[Path, ...]:
    """Windows's shells leave `*.txt` to the program."""
    matches = ([] if os.path.exists(file) else glob.glob(str(file)) for file in files)  # noqa: PTH110, PTH207
    return tuple(
        Path(name) for file, found in zip(files, matches, strict=True) for name in sorted(found) or [str(file)]
    )


@click.command(cls=Command, help=N_("Print a text's token IDs."))
@options.file_argument
@options.tokenizer_option
@options.text_option
@options.encoding_option
@options.add_special_option
@options.parse_special_option
@options.json_option
def encode(
    file: Path | None,
    source: str,
    text: str | None,
    encoding: str | None,
    add_special: bool,
    parse_special: bool,
    as_json: bool,
) -> None:
    from tokviz.analysis.id_lists import format_ids

    tokenizer = open_tokenizer(source)
    result = tokenizer.tokenize(read_input(file, text, encoding), add_special, parse_special)
    if not as_json:
        write_parts(
            (" " if at else "") + format_ids(result.ids[at : at + _BATCH], "plain")
            for at in range(0, len(result), _BATCH)
        )
        write_bytes(b"\n")
        return

    @cache
    def describe(token_id: int) -> dict[str, object]:
        entry = tokenizer.vocabulary[token_id]
        return {"id": token_id, "text": entry.text, "stored": entry.stored}

    spans = zip(_numbers(result.ids), _numbers(result.starts), _numbers(result.ends), strict=True)
    tokens = (describe(token_id) | {"start": start, "end": end} for token_id, start, end in spans)
    write_json({"ids": _numbers(result.ids), "tokens": tokens})


def _numbers(array: Ints) -> Iterator[int]:
    for at in range(0, len(array), _BATCH):
        yield from array[at : at + _BATCH].tolist()


@click.command(cls=Command, help=N_("Print the text of token IDs, given here or on standard input."))
@click.argument("ids", nargs=-1, metavar="[ID]...")
@options.tokenizer_option
@options.encoding_option
def decode(ids: tuple[str, ...], source: str, encoding: str | None) -> None:
    from tokviz.analysis.id_lists import parse_ids
    from tokviz.core.display import is_whole_text

    tokenizer = open_tokenizer(source)
    listed = options.read_file(None, encoding) if ids in ((), ("-",)) else as_typed(" ".join(ids))
    data = tokenizer.decode_bytes(parse_ids(listed))
    if not is_whole_text(data):
        notice(_("These IDs hold only a part of some character, which is shown as U+FFFD. Some may be missing."))
        data = data.decode(errors="replace").encode()
    # A pipe or a file gets exactly the text; on a terminal the prompt gets a line of its own.
    write_bytes(data + b"\n" if sys.stdout and sys.stdout.isatty() and not data.endswith(b"\n") else data)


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
    from tokviz.core.model import Method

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
