"""The command line. A command imports its engine, numpy or Qt only when it runs."""

import gc
import os
import sys
from collections import UserDict
from importlib import import_module
from typing import Any

import click

import tokviz
from tokviz.cli.shared.click_words import translate_click
from tokviz.cli.shared.options import Group
from tokviz.cli.shared.streams import notice, prepare_streams
from tokviz.i18n import N_, _
from tokviz.system.language import use_chosen_language

_NAMES = "gui count audit diff split encode decode vocab merges inspect compare chat train extend models download"


class _LazyCommands(UserDict[str, Any]):
    """Each has a module of its own name, which is imported when the command is asked for."""

    def __getitem__(self, name: str) -> click.Command:
        super().__getitem__(name)
        command: click.Command = getattr(import_module(f"{__name__}.{name}"), name)
        return command


@click.group(
    cls=Group,
    commands=_LazyCommands(dict.fromkeys(_NAMES.split())),
    help=N_("See how a tokenizer cuts text. With no command, open the window."),
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(tokviz.__version__, message="tokviz %(version)s")
@click.pass_context
def commands(context: click.Context) -> None:
    if context.invoked_subcommand is None:
        context.invoke(commands.commands["gui"])


def main() -> None:
    prepare_streams()
    gc.set_threshold(100_000)  # Imports and vocabularies make many objects, and no garbage.
    try:
        run(sys.argv[1:])
    finally:
        gc.freeze()  # Or Python would search them all once more on its way out.


def run(arguments: list[str]) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy would start a thread a core, for work that never comes.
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
