import click

from tokviz.cli.shared import options
from tokviz.cli.shared.streams import as_typed, notice, shown_progress, write_json, write_rows
from tokviz.i18n import N_, _

# Spelled out, because the enums' modules import numpy.
_WAYS = ("any", "text", "stored", "id", "bytes", "regex")
_KINDS = ("normal", "byte", "special", "added", "unknown", "unused", "unassigned")


@click.command(cls=options.Command, help=N_("List or search a vocabulary."))
@options.tokenizer_option
@click.option(
    "--search",
    type=as_typed,
    metavar="QUERY",
    help=N_("A text, a stored form, an ID, a range of IDs or hex bytes. Best match first."),
)
@click.option("--by", type=click.Choice(_WAYS), default="any", help=N_("Read the query in this way only."))
@click.option("--script", metavar="NAME", help=N_("Only entries in this script, such as Latin or Chinese."))
@click.option("--kind", type=click.Choice(_KINDS), help=N_("Only entries of this kind."))
@options.json_option
def vocab(source: str, search: str | None, by: str, script: str | None, kind: str | None, as_json: bool) -> None:
    from tokviz.analysis.vocabulary.filters import EntryIndex, Filters, find_script, record
    from tokviz.analysis.vocabulary.search import By
    from tokviz.core.vocabulary import Kind

    filters = Filters(
        search or "", By(by), None if script is None else find_script(script), Kind(kind) if kind else None
    )
    vocabulary = options.open_tokenizer(source).vocabulary
    with shown_progress() as progress:
        found = EntryIndex(vocabulary).select(filters, progress=progress).ids
    ids = found if filters.kind is Kind.UNASSIGNED else found[~vocabulary.of_kind(Kind.UNASSIGNED)[found]]
    if len(found) and not len(ids):
        notice(_("Only unassigned IDs match. To list them, add --kind unassigned."))
    elif not len(ids):
        notice(_('No entry matches "{query}".').format(query=search) if search else _("No entry matches."))
    rows = (record(vocabulary, token_id) for token_id in ids.tolist())
    if as_json:
        write_json({"entries": rows})
    else:
        write_rows(row.values() for row in rows)
