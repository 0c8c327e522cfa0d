"""Says which font to install when none covers the text."""

import numpy as np
import regex
from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QFontMetrics

from tokviz.core.offsets import code_points
from tokviz.i18n import _
from tokviz.ui.kit.jobs import Job
from tokviz.ui.kit.theme import theme
from tokviz.ui.shell.tabs import Tabs

_SAMPLE = 200_000
_EMOJI = "emoji"
_DRAWN = regex.compile(r"[\p{L}\p{Emoji_Presentation}]")
_FONTS = {_EMOJI: "Noto Color Emoji"} | {script: f"Noto Serif {script}" for script in ("Tibetan", "Tangut", "Toto")}
_FONTS |= dict.fromkeys(("Han", "Hiragana", "Katakana", "Hangul", "Bopomofo"), "Noto Sans CJK")
_FONTS |= dict.fromkeys(("Latin", "Greek", "Cyrillic"), "Noto Sans")


def commonest_by_script(text: str) -> dict[str, str]:
    """One character stands for its script, so that a rare one which few fonts have raises no alarm."""
    from tokviz.core.scripts import NEUTRAL, script_of

    points, counts = np.unique(code_points(text), return_counts=True)
    found: dict[str, str] = {}
    for character in filter(_DRAWN.match, map(chr, points[np.argsort(counts, kind="stable")].tolist())):
        if (script := script_of(character) if character.isalpha() else _EMOJI) not in NEUTRAL:
            found[script] = character
    return found


def missing_fonts(characters: dict[str, str]) -> str:
    """What to tell the user, or nothing. `characters` has one for each script."""
    metrics = QFontMetrics(theme().font())
    missing = [script for script, each in characters.items() if not metrics.inFontUcs4(ord(each))]
    fonts = dict.fromkeys(_FONTS.get(script) or f"Noto Sans {script.replace('_', ' ')}" for script in missing)
    message = _(
        "No installed font has some of these characters, so they show as boxes. The tokens are still exact. "
        "Install {fonts} (free, from Google's Noto family), and start tokviz again."
    )
    return message.format(fonts=", ".join(fonts)) if missing else ""


class FontCheck(QObject):
    def __init__(self, tabs: Tabs) -> None:
        super().__init__(tabs)
        self._tabs = tabs
        self._checked: set[str] = set()
        self._job = Job(self)
        self._pause = QTimer(self, singleShot=True, interval=400)
        self._pause.timeout.connect(self._sample)
        tabs.changed.connect(self._pause.start)
        self._pause.start()

    def _sample(self) -> None:
        text = self._tabs.current.state.buffer.snapshot
        sample = text.part(0, min(text.length, _SAMPLE))
        self._job.start(lambda _progress: commonest_by_script(sample.text()), self._check)

    def _check(self, characters: dict[str, str]) -> None:
        banner = self._tabs.current.banner
        if banner.isVisible():  # It has something more pressing to say.
            return
        new = {script: each for script, each in characters.items() if script not in self._checked}
        self._checked |= new.keys()
        if message := missing_fonts(new):
            banner.tell(message, level="warning")
