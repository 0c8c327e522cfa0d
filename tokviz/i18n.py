"""Translation of everything that people read. Call `_` when a string is shown, never at import."""

import gettext
import locale
import os
import sys
from pathlib import Path

#: Each in its own words, for a menu.
LANGUAGES = {"en": "English", "zh_CN": "简体中文"}

_translations: gettext.NullTranslations = gettext.NullTranslations()
_language = "en"


def language() -> str:
    return _language


def set_language(code: str, folder: Path) -> None:
    """`code` is a key of `LANGUAGES`; anything else follows the system."""
    global _language, _translations
    _language = code if code in LANGUAGES else system_language()
    _translations = gettext.translation("tokviz", folder, [_language], fallback=True)


def system_language() -> str:
    """The first of the user's languages that we have."""
    for name in _system_languages():
        family = name.lower().replace("-", "_").partition(".")[0].partition("_")[0]
        if family in ("zh", "en", "c", "posix"):
            return "zh_CN" if family == "zh" else "en"
    return "en"


def _system_languages() -> list[str]:
    for variable in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        if value := os.environ.get(variable):
            return value.split(":")
    if sys.platform == "win32":
        import ctypes

        return [locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")]
    if sys.platform == "darwin":  # An app started from the Finder has no such variables.
        import subprocess

        listed = subprocess.run(["/usr/bin/defaults", "read", "-g", "AppleLanguages"], capture_output=True, check=False)
        return [name.strip('(),"') for name in listed.stdout.decode(errors="replace").split()]
    return []


def _(message: str) -> str:
    return _translations.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _translations.ngettext(singular, plural, count)


def N_(message: str) -> str:
    """Mark a string in a table for translation; `_` translates it where it is shown."""
    return message
