import sys
from pathlib import Path

import click

from tokviz.cli.shared import options
from tokviz.cli.shared.streams import shown_progress, write_rows
from tokviz.core.errors import TokvizError
from tokviz.formats.ranks.openai_table import ENCODINGS
from tokviz.i18n import N_, _
from tokviz.sources import catalog


@click.command(cls=options.Command, help=N_("Store vocabularies for offline use. With no NAME, all of them."))
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--from", "file", type=options.PATH, metavar="FILE", help=N_("Take the vocabulary from this file."))
def download(names: tuple[str, ...], file: Path | None) -> None:
    from tokviz.sources import openai
    from tokviz.sources.loading import catalog_entry

    wanted = list(dict.fromkeys(catalog_entry(name).name for name in names))
    if file is None:
        _fetch(wanted or [entry.name for entry in catalog.ENTRIES])
        return
    ready = openai.import_file(file)
    write_rows([name, _("ready")] for name in ready)
    if missing := [name for name in wanted if name not in ready]:
        message = _("{file} does not hold {names}. Give the file for that, or leave out --from.")
        raise TokvizError(message.format(file=file, names=", ".join(missing)))


def _fetch(names: list[str]) -> None:
    from tokviz.sources import openai

    failed = set()  # Encodings share files, and a file that failed is not waited for twice.
    for name in names:
        if name in ENCODINGS:
            if ENCODINGS[name].file in failed:
                continue
            try:
                with shown_progress() as progress:
                    openai.store(name, progress)
            except TokvizError as error:
                options.report_error(error)
                failed.add(ENCODINGS[name].file)
                continue
        write_rows([[name, _("ready")]])
    if failed:
        sys.exit(1)
