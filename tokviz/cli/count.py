import sys
from functools import partial
from pathlib import Path

import click

from tokviz.cli.shared import options
from tokviz.cli.shared.options import Command, open_tokenizer, read_input
from tokviz.cli.shared.streams import write_rows
from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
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
    from tokviz.analysis.many_texts import Input, count_each

    tokenizer, named = open_tokenizer(source), options.expand_patterns(files) or [None]
    inputs = [Input(str(file), partial(read_input, file, text, encoding)) for file in named]
    count_text = partial(tokenizer.count, add_special=add_special, parse_special=parse_special)
    total, failed = 0, False
    for each, tokens in zip(inputs, count_each(inputs, count_text, Progress()), strict=True):
        if isinstance(tokens, TokvizError):
            options.report_error(tokens)
            failed = True
        else:
            total += tokens
            write_rows([[tokens, each.name] if len(inputs) > 1 else [tokens]])
    if len(inputs) > 1:
        write_rows([[total, _("total")]])
    if failed:
        sys.exit(1)
