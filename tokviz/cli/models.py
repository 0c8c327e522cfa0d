from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING

import click

from tokviz.cli.shared import options
from tokviz.cli.shared.streams import notice, write_aligned, write_json
from tokviz.i18n import N_, _

if TYPE_CHECKING:
    from tokviz.analysis.model_list import ModelRow


@click.command(cls=options.Command, help=N_("List the models that have a name, and those on this computer."))
@click.argument("words", nargs=-1, metavar="[QUERY]")
@options.json_option
def models(words: tuple[str, ...], as_json: bool) -> None:
    from tokviz.analysis.model_list import list_models
    from tokviz.sources.loading import unknown_name

    rows = list_models(query := " ".join(words))
    if not rows:
        notice(str(unknown_name(query)))
    if as_json:
        write_json({"models": map(_document, rows)})
    elif rows:
        table = [[_("Model"), _("Entries"), _("Context window"), _("Input, per million"), ""]]
        for maker, of_maker in groupby(rows, lambda row: row.maker):
            table += [[maker, "", "", "", ""], *map(_cells, of_maker)]
        write_aligned(table, figures=range(1, 4))
        if words and rows[0].assumption:
            notice(rows[0].assumption)


def _cells(row: ModelRow) -> list[str]:
    from tokviz.analysis.budget.terms import rate_text

    if row.is_local:  # A path is too long for the first column.
        return [f"  {row.title}", "", "", "", row.name]
    size, window = (f"{figure:,}" if figure else "–" for figure in (row.size, row.window))
    return [f"  {row.name}", size, window, "–" if row.price is None else rate_text(row.price), row.status]


def _document(row: ModelRow) -> dict[str, object]:
    price = None if row.price is None else float(row.price)
    return {
        "name": row.name,
        "title": row.title,
        "maker": row.maker,
        "vocabulary": row.vocabulary or row.title,
        "size": row.size,
        "window": row.window,
        "price": price,
        "seller": row.seller or None,
        "exact": row.exact,
        "ready": row.ready,
        "has_tokens": row.has_tokens,
        "assumption": row.assumption or None,
        "local": row.is_local,
    }
