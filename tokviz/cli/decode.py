from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from tokviz.cli.shared import options
from tokviz.cli.shared.options import Command, open_tokenizer
from tokviz.cli.shared.streams import as_typed, notice, write_bytes
from tokviz.i18n import N_, _

if TYPE_CHECKING:
    pass


@click.command(cls=Command, help=N_("Print the text of token IDs, given here or on standard input."))
@click.argument("ids", nargs=-1, metavar="[ID]...")
@options.tokenizer_option
@options.encoding_option
def decode(ids: tuple[str, ...], source: str, encoding: str | None) -> None:
    from tokviz.analysis.id_lists import parse_ids
    from tokviz.core.display import is_whole_text

    tokenizer = open_tokenizer(source)
    listed = options.read_file(None, encoding) if ids in ((), ("-",)) else as_typed(" ".join(ids))
    data = tokenizer.decode_bytes(parse_ids(listed))
    if not is_whole_text(data):
        notice(_("These IDs hold only a part of some character, which is shown as U+FFFD. Some may be missing."))
        data = data.decode(errors="replace").encode()
    # A pipe or a file gets exactly the text; on a terminal the prompt gets a line of its own.
    write_bytes(data + b"\n" if sys.stdout and sys.stdout.isatty() and not data.endswith(b"\n") else data)
