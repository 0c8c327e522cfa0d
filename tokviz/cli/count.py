import sys
from pathlib import Path

import click

from tokviz.cli.shared import options
from tokviz.cli.shared.options import Command, open_tokenizer, read_input
from tokviz.cli.shared.streams import write_rows
from tokviz.core.errors import TokvizError
from tokviz.i18n import N_, _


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
    files = options.expand_patterns(files)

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
