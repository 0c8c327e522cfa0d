"""The command line. A command imports its engine, numpy or Qt only when it runs."""

import sys

import click

import tokviz
from tokviz.cli.audit import audit
from tokviz.cli.chat import chat
from tokviz.cli.compare import compare
from tokviz.cli.count import count
from tokviz.cli.decode import decode
from tokviz.cli.diff import diff
from tokviz.cli.download import download
from tokviz.cli.encode import encode
from tokviz.cli.extend import extend
from tokviz.cli.gui import gui
from tokviz.cli.inspect import inspect
from tokviz.cli.merges import merges
from tokviz.cli.models import models
from tokviz.cli.shared.click_words import translate_click
from tokviz.cli.shared.options import Group
from tokviz.cli.shared.streams import notice, prepare_streams
from tokviz.cli.split import split
from tokviz.cli.train import train
from tokviz.cli.vocab import vocab
from tokviz.i18n import N_, _
from tokviz.system.language import use_chosen_language


@click.group(
    cls=Group,
    commands=[
        gui,
        count,
        audit,
        diff,
        split,
        encode,
        decode,
        vocab,
        merges,
        inspect,
        compare,
        chat,
        train,
        extend,
        models,
        download,
    ],
    help=N_("See how a tokenizer cuts text. With no command, open the window."),
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(tokviz.__version__, message="tokviz %(version)s")
@click.pass_context
def commands(context: click.Context) -> None:
    if context.invoked_subcommand is None:
        context.invoke(gui)


def main() -> None:
    prepare_streams()
    run(sys.argv[1:])


def run(arguments: list[str]) -> None:
    try:
        use_chosen_language()
        translate_click()
        # On Windows click would expand ~, %NAME% and * in every argument, --text among them.
        commands.main(arguments, prog_name="tokviz", windows_expand_args=False)
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:  # An engine's panic is no Exception.
        from tokviz.system.error_log import append_entry, describe, log_entry

        message = _("Error: Something went wrong inside tokviz ({kind}).").format(kind=type(error).__name__)
        notice(f"{message} {append_entry(log_entry(describe(error), tokviz.__version__))}")
        sys.exit(1)
