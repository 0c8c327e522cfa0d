"""Which characters a new token must hold, so that other languages are cut as before."""

from collections.abc import Iterable, Sequence

import regex

from tokviz.core.errors import TokvizError
from tokviz.core.scripts import NEUTRAL, WRITING_SYSTEMS, count_by_script, script_called
from tokviz.i18n import _

_LEAST_SHARE = 0.02
_LATIN = "Latin"
_FULL_WIDTH_USERS = {"Han", "Hiragana", "Katakana", "Hangul", "Bopomofo", "Yi"}
_FULL_WIDTH_PUNCTUATION = r"[[\u3001-\u303f\ufe10-\ufe1f\ufe30-\ufe6f\uff00-\uff65]&&[\p{P}\p{S}]]"


def script_shares(text: str) -> dict[str, float]:
    """Each script's share of the characters that have one, the largest first."""
    counts = {script: count for script, count in count_by_script(text).items() if script not in NEUTRAL}
    total = sum(counts.values())
    return {script: count / total for script, count in counts.items()}


def detect_scripts(shares: dict[str, float]) -> list[str]:
    """Latin counts only where it leads: most corpora hold some English, which is to stay as it is."""
    return [
        script
        for place, (script, share) in enumerate(shares.items())
        if place == 0 or (share >= _LEAST_SHARE and script != _LATIN)
    ]


def scripts_called(names: Iterable[str]) -> list[str]:
    scripts = []
    for name in names:
        if (script := script_called(name, WRITING_SYSTEMS)) is None:
            message = _('No script is called "{name}". Use a name from Unicode, such as Han, Bengali or Cyrillic.')
            raise TokvizError(message.format(name=name))
        scripts.append(script)
    return list(dict.fromkeys(scripts))


def target_pattern(scripts: Sequence[str]) -> regex.Pattern[str]:
    """Matches one character of the scripts or of their punctuation. What English shares, such as “, is neither."""
    own = "".join(rf"\p{{sc={script}}}" for script in scripts)
    shared = "".join(rf"\p{{scx={script}}}" for script in scripts)
    full_width = _FULL_WIDTH_PUNCTUATION if _FULL_WIDTH_USERS & set(scripts) else ""
    return regex.compile(rf"[{own}[[{shared}]--\p{{scx=Latin}}]{full_width}]", regex.V1)
