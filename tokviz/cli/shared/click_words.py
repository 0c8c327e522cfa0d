"""click's own words, such as "Usage:", in our language.

click asks the `gettext` module, which follows environment variables and knows nothing of our setting. So its modules
are given our functions instead. A message that is not listed here, or that click rewords, stays in English.
"""

import click

from tokviz.i18n import N_, _, ngettext


def _for_the_catalog() -> None:
    """Never called: the extractor reads it."""
    N_("Usage:")
    N_("Options")
    N_("Commands")
    N_("required")
    N_("default: {default}")
    N_("Show this message and exit.")
    N_("Show the version and exit.")
    N_("Aborted!")
    N_("Try '{command} {option}' for help.")
    N_("Invalid value: {message}")
    N_("Invalid value for {param_hint}: {message}")
    N_("Missing argument")
    N_("Missing option")
    N_("No such option {name!r}.")
    N_("No such command {name!r}.")
    N_("Option {name!r} does not take a value.")
    N_("Choose from:\n\t{choices}")
    N_("{value!r} is not a valid {number_type}.")
    N_("{value} is not in the range {range}.")
    ngettext("Did you mean {possibility}?", "(Did you mean one of: {possibilities}?)", 1)
    ngettext("Got unexpected extra argument ({args})", "Got unexpected extra arguments ({args})", 1)
    ngettext("Option {name!r} requires an argument.", "Option {name!r} requires {nargs} arguments.", 1)
    ngettext("{value!r} is not {choice}.", "{value!r} is not one of {choices}.", 1)


def translate_click() -> None:
    for module in (click.core, click.decorators, click.exceptions, click.formatting, click.parser, click.types):
        vars(module).update(_=_, ngettext=ngettext)
