import sys
from pathlib import Path

import click

from tokviz.cli import options
from tokviz.core.errors import TokvizError
from tokviz.i18n import N_, _

PAGES = ("text", "vocabulary")


@click.command(cls=options.Command, help=N_("Open the window."))
@options.file_argument
@click.option("-t", "--tokenizer", "source", metavar="NAME", help=options.TOKENIZER_HELP)
@options.text_option
@options.encoding_option
@click.option("--page", type=click.Choice(PAGES), help=N_("The page to show first."))
@click.option(
    "--screenshot", type=options.PATH, metavar="PNG", help=N_("Save the window and exit. Needs no display.")
)
def gui(
    file: Path | None,
    source: str | None,
    text: str | None,
    encoding: str | None,
    page: str | None,
    screenshot: Path | None,
) -> None:
    options.refuse_both(file, text)
    if file == options.STANDARD_INPUT:
        file, text = None, options.read_file(file, encoding)
    try:
        from tokviz.ui.app import run
    except ImportError as error:
        message = _(
            "The window cannot start: {reason}. Install what is missing; the README lists Qt's system "
            "libraries. The other commands work without it: see tokviz --help."
        )
        raise TokvizError(message.format(reason=error)) from error
    sys.exit(run(file, text, source, page, screenshot, encoding))
