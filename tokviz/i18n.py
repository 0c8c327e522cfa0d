"""Translation of everything that people read. Call `_` when a string is shown, never at import."""

import gettext

_translations: gettext.NullTranslations = gettext.NullTranslations()
_language = "en"


def language() -> str:
    return _language


def set_language(code: str) -> None:
    global _language
    _language = code


def _(message: str) -> str:
    return _translations.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _translations.ngettext(singular, plural, count)


def N_(message: str) -> str:
    """Mark a string in a table for translation; `_` translates it where it is shown."""
    return message
