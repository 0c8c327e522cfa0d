import sys
from pathlib import Path

import click

from tokviz.cli.shared import options
from tokviz.cli.shared.streams import notice, shown_progress, write_rows
from tokviz.core.errors import TokvizError
from tokviz.i18n import N_, _
from tokviz.sources import catalog


@click.command(cls=options.Command, help=N_("Store vocabularies for offline use. With no NAME, OpenAI's."))
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option(
    "--from", "file", type=options.PATH, metavar="PATH", help=N_("Take the vocabulary from this file or folder.")
)
def download(names: tuple[str, ...], file: Path | None) -> None:
    from tokviz.sources.copies import store_copy
    from tokviz.sources.loading import named_model

    wanted = list(map(named_model, names))
    if file is None:
        _fetch(wanted or [model for model in catalog.vocabularies() if model.vocabulary.standard])
        return
    with shown_progress() as progress:
        ready = store_copy(file, wanted[0] if wanted else None, progress)
    write_rows([name, _("ready")] for name in ready)
    if missing := [model.vocabulary.name for model in wanted if model.vocabulary.name not in ready]:
        message = _("{file} does not hold {names}. Give the file for that, or leave out --from.")
        raise TokvizError(message.format(file=file, names=", ".join(missing)))


def _fetch(models: list[catalog.Model]) -> None:
    failed: list[object] = []  # Encodings share files, and a file that failed is not waited for twice.
    for model in dict.fromkeys(models):
        if (model.vocabulary.file or model) in failed:
            continue
        try:
            caveat = _store(model)
        except TokvizError as error:
            options.report_error(error)
            failed.append(model.vocabulary.file or model)
            continue
        write_rows([[model.vocabulary.name, _("ready")]])
        if caveat:
            notice(caveat)
    if failed:
        sys.exit(1)


def _store(model: catalog.Model) -> str:
    """Returns what is amiss with its chat template."""
    from tokviz.sources.loading import load_counter
    from tokviz.sources.model_files import files_of

    with shown_progress() as progress:
        about = files_of(model, progress, must_keep=True)[1] if model.has_tokens else load_counter(model.name).about
    return about.request.caveat
