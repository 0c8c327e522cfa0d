"""Which characters a new token must hold, so that other languages are cut as before."""

from collections.abc import Iterable, Sequence
from functools import cache

import regex

from tokviz.core.errors import TokvizError
from tokviz.core.scripts import NEUTRAL, WRITING_SYSTEMS, count_by_script, script_called
from tokviz.i18n import _

_LEAST_SHARE = 0.02
_LATIN = "Latin"
_FULL_WIDTH_USERS = {"Han", "Hiragana", "Katakana", "Hangul", "Bopomofo", "Yi"}
_FULL_WIDTH_PUNCTUATION = r"[[\u3001-\u303f\ufe10-\ufe1f\ufe30-\ufe6f\uff00-\uff65]&&[\p{P}\p{S}]]"
_CHARACTER = regex.compile(rb"[^\x80-\xbf][\x80-\xbf]*|[\x80-\xbf]+")  # In UTF-8, or a part of one.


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


def could_be_english(piece: bytes) -> bool:
    r"""Whether these bytes can occur in a text of Western letters, their punctuation and emoji.

    `b" caf\xc3"` can, since é begins with that byte. `b"\xe4\xbd"`, the start of 你, cannot.
    """
    return _english_parts().issuperset(_CHARACTER.findall(piece))


@cache
def _english_parts() -> frozenset[bytes]:
    emoji = map(chr, [*range(0x2600, 0x27C0), *range(0x1F300, 0x1FB00)])
    characters = (character.encode() for character in [*bytes(range(256)).decode("cp1252", "ignore"), *emoji])
    return frozenset(data[start:end] for data in characters for end in range(1, 5) for start in range(end))
