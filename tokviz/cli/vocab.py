import click

from tokviz.cli import options
from tokviz.cli.streams import as_typed, notice, write_json, write_rows
from tokviz.i18n import N_, _


@click.command(cls=options.Command, help=N_("List or search a vocabulary."))
@options.tokenizer_option
@click.option("--search", type=as_typed, metavar="QUERY", help=N_("A text, a stored form or an ID. Best match first."))
@options.json_option
def vocab(source: str, search: str | None, as_json: bool) -> None:
    from tokviz.analysis.search import find_entries
    from tokviz.core.display import hex_bytes

    vocabulary = options.open_tokenizer(source).vocabulary
    ids = find_entries(vocabulary, search) if search else vocabulary.assigned
    entries = (vocabulary[token_id] for token_id in ids.tolist())
    rows = (
        {
            "id": entry.id,
            "stored": entry.stored,
            "text": entry.text,
            "bytes": hex_bytes(entry.bytes),
            "kind": entry.kind.value,
        }
        for entry in entries
    )
    if not len(ids):
        notice(_('No entry matches "{query}".').format(query=search))
    if as_json:
        write_json({"entries": rows})
    else:
        write_rows(row.values() for row in rows)
