"""Choosing the language of the window and the commands: the user's setting, or else the system's."""

import contextlib
import json

from tokviz import i18n
from tokviz.system.paths import resource, settings_file


def use_language(code: str) -> None:
    i18n.set_language(code, resource("translations"))


def use_chosen_language() -> None:
    """The commands have no Qt, so the one setting that they share with the window is read here."""
    code = ""
    with contextlib.suppress(OSError, ValueError, RecursionError, LookupError, TypeError):
        code = str(json.loads(settings_file().read_bytes())["language"])
    use_language(code)
