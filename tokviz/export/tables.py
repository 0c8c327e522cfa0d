"""Tables as files: CSV for spreadsheets, JSON for programs, Markdown for documents."""

import codecs
import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

KINDS = ("csv", "json", "md")
Row = Sequence[object]

_BATCH = 2048
# A spreadsheet skips leading white space as it looks for a formula, and Chinese Excel takes full-width signs too.
_FORMULA = re.compile("[\t\r\n]|\\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
# An underscore between letters is no emphasis. Spaces at a cell's edge would be trimmed, and runs of them joined.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|[^\S ]|[\x00-\x1f\x7f-\x9f]|\A | \Z|(?<= ) ")


class Column(NamedTuple):
    key: str  # For JSON: the same in every language.
    title: str  # For CSV and Markdown.


def table_bytes(kind: str, columns: Sequence[Column], rows: Iterable[Row]) -> bytes:
    """A file of one of `KINDS`. A row has a cell for each column: text, a number, a bool, or None for no value.

    Rows are taken a batch at a time, so a generator of millions costs little more memory than the file.
    """
    write = {"csv": _csv, "json": _json, "md": _markdown}[kind]
    file = io.BytesIO()
    for part in write(columns, _batches(rows)):
        file.write(part.encode(errors="backslashreplace"))
    return file.getvalue()


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    rest = iter(rows)
    while batch := list(islice(rest, _BATCH)):
        yield batch


def _csv(columns: Sequence[Column], batches: Iterable[list[Row]]) -> Iterator[str]:
    def lines(rows: Iterable[Row]) -> str:
        text = io.StringIO()
        csv.writer(text).writerows(
            [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in rows
        )
        return text.getvalue()

    yield codecs.BOM_UTF8.decode()  # Without it, Excel reads the file in the system's code page.
    yield lines([[column.title for column in columns]])
    yield from map(lines, batches)


def _json(columns: Sequence[Column], batches: Iterable[list[Row]]) -> Iterator[str]:
    keys = [column.key for column in columns]
    encode = json.JSONEncoder(ensure_ascii=False, default=lambda number: number.item()).encode  # numpy's numbers.

    def line(row: Row) -> str:
        cells = [None if isinstance(cell, float) and not math.isfinite(cell) else cell for cell in row]
        return encode(dict(zip(keys, cells, strict=True)))

    yield "["
    for index, batch in enumerate(batches):
        yield (",\n" if index else "\n") + ",\n".join(map(line, batch))
    yield "\n]\n"


def _markdown(columns: Sequence[Column], batches: Iterable[list[Row]]) -> Iterator[str]:
    def line(row: Row) -> str:
        return f"| {' | '.join(map(_markdown_cell, row))} |\n"

    yield line([column.title for column in columns]) + "|" + " --- |" * len(columns) + "\n"
    for batch in batches:
        yield "".join(map(line, batch))


def _markdown_cell(cell: object) -> str:
    if isinstance(cell, str):
        return _MARKUP.sub(_markdown_escape, cell)
    return "" if cell is None else str(cell)


def _markdown_escape(match: re.Match[str]) -> str:
    character = match[0]
    return f"\\{character}" if "!" <= character <= "~" else f"&#{ord(character)};"
