"""Regular expressions that a user typed."""

import math
import re

import regex

from tokviz.core.display import shorten
from tokviz.core.errors import TokvizError
from tokviz.i18n import _

# `regex` writes counted repeats out as it compiles, which no timeout covers.
_MOST_REPEATS = 20_000


def compile_pattern(pattern: str) -> regex.Pattern[str]:
    """Matching it can still take for ever, so give each search a timeout."""
    counts = re.findall(r"\{(\d+)", "".join(pattern.split()))
    if math.prod(int(count.lstrip("0")[:12] or 1) for count in counts) > _MOST_REPEATS:
        raise TokvizError(_("This regular expression repeats too often. Use smaller numbers in its braces."))
    try:
        return regex.compile(pattern)
    # Some faulty flags and deep nesting escape `regex` as Python's own errors.
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        message = _("“{pattern}” is no regular expression: {reason}. Put \\ before a sign such as * or ( to match it.")
        raise TokvizError(message.format(pattern=shorten(pattern, 40), reason=error)) from error
