import sys
from pathlib import Path

import click

from tokviz.cli.shared import options
from tokviz.cli.shared.streams import shown_progress, write_rows
from tokviz.core.errors import TokvizError
from tokviz.i18n import N_, _
from tokviz.sources import catalog


@click.command(cls=options.Command, help=N_("Store vocabularies for offline use. With no NAME, all of them."))
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--from", "file", type=options.PATH, metavar="FILE", help=N_("Take the vocabulary from this file."))
def download(names: tuple[str, ...], file: Path | None) -> None:
    from tokviz.sources import pinned
    from tokviz.sources.loading import named_model

    wanted = list(map(named_model, names))
    if file is None:
        _fetch(wanted or [model for model in catalog.vocabularies() if model.vocabulary.standard])
        return
    ready = pinned.import_file(file)
    write_rows([name, _("ready")] for name in ready)
    if missing := [model.vocabulary.name for model in wanted if model.vocabulary.name not in ready]:
        message = _("{file} does not hold {names}. Give the file for that, or leave out --from.")
        raise TokvizError(message.format(file=file, names=", ".join(missing)))


def _fetch(models: list[catalog.Model]) -> None:
    from tokviz.sources.model_files import files_of

    failed = []  # Encodings share files, and a file that failed is not waited for twice.
    for model in {model.vocabulary.name: model for model in models}.values():
        if model.vocabulary.file in failed:
            continue
        try:
            with shown_progress() as progress:
                files_of(model, progress, must_keep=True)
        except TokvizError as error:
            options.report_error(error)
            failed.append(model.vocabulary.file)
        else:
            write_rows([[model.vocabulary.name, _("ready")]])
    if failed:
        sys.exit(1)
