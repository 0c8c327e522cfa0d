"""Anything that is shown a step at a time, and what all its slides share: the heading, the sentence and the page."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from tokviz.core.display import isolated, left_to_right, shorten, terminal_safe, visible
from tokviz.core.errors import TokvizError
from tokviz.export.slides.shapes import Box, Line, Rect, Shape, When, text_width
from tokviz.i18n import _

PAGE = Rect(0, 0, 1280, 720)
MOST_STEPS, MOST_CHARACTERS = 500, 2_000  # Of an export.
_NARROW = 800  # A slide that is less wide, as half of a pair is, gets a line more for its words.


class Guess(NamedTuple):
    """The class picks the next pair. Until it is answered, the slide does not give the winner away."""

    picked: int | None = None
    is_answered: bool = False


class Slide(NamedTuple):
    shapes: list[Shape]
    words: str  # All that it says, for a screen reader.


class Deck(ABC):
    """Its slides are numbered from 0 to `last`. It never changes, so any thread may draw it."""

    title: str
    last: int
    stops: Sequence[int] = ()  # Where a key goes, if that is not to every slide.

    @abstractmethod
    def slide(self, position: int, area: Rect, guess: Guess | None = None) -> Slide: ...

    @abstractmethod
    def legend(self) -> list[str]: ...

    @property
    def pages(self) -> Sequence[int]:
        """The slides that an export holds."""
        return self.stops or range(self.last + 1)

    def choices(self, position: int) -> int:
        """From how many pairs the class can pick."""
        return 0

    def caption(self, position: int) -> str:
        return step_caption(position, self.last)


class SideBySide(Deck):
    """Each takes its own steps. The one that has fewer waits at its last."""

    def __init__(self, first: Deck, second: Deck) -> None:
        self._decks = first, second
        self._longer = max(self._decks, key=lambda deck: deck.last)
        self.title, self.last, self.stops = first.title, self._longer.last, self._longer.stops

    def slide(self, position: int, area: Rect, guess: Guess | None = None) -> Slide:
        halves = area.split_left(area.width / 2 - 20, 40)
        first, second = (
            _at_rest(deck.slide(deck.last, half)) if position > deck.last else deck.slide(position, half, guess)
            for deck, half in zip(self._decks, halves, strict=True)
        )
        rule = Line([(area.middle, area.y), (area.middle, area.bottom)], "border")
        return Slide([*first.shapes, rule, *second.shapes], f"{first.words} {second.words}")

    def legend(self) -> list[str]:
        return list(dict.fromkeys(line for deck in self._decks for line in deck.legend()))

    def choices(self, position: int) -> int:
        return max(deck.choices(position) for deck in self._decks if position <= deck.last)

    def caption(self, position: int) -> str:
        return self._longer.caption(position)


def _at_rest(slide: Slide) -> Slide:
    still = (replace(shape, when=When.ALWAYS) for shape in slide.shapes if shape.when is not When.MOVING)
    return slide._replace(shapes=[replace(each, origin=(0, 0)) if isinstance(each, Box) else each for each in still])


def step_caption(position: int, last: int) -> str:
    return _("Step {step:,} of {steps:,}").format(step=position, steps=last) if last else ""


def quoted_text(text: str) -> str:
    """A user's text for a title. Only spaces at its ends are marked, so that a sentence reads as one."""
    text = shorten(text, 60)
    shown = " ".join(map(visible, text.split(" "))) if text == text.strip(" ") else visible(text)
    return isolated(shown)


def heading(area: Rect, name: str, counts: Iterable[str], sentence: str, verdict: str = "") -> tuple[Slide, Rect]:
    """The top of a slide, and the room that it leaves. A `verdict` on a guess goes before the sentence."""
    is_narrow, counted = area.width < _NARROW, " · ".join(filter(None, counts))
    top, rest = area.split_top(40)
    name_rect, counts_rect = top.split_left(min(top.width * 0.42, 28 * text_width(name) + 30), 10)
    said, rest = rest.split_top(96 if is_narrow else 76)
    rest = rest.split_top(6)[1]
    shapes: list[Shape] = [
        Box(name_rect, left_to_right(shorten(terminal_safe(name), 60)), 28, is_bold=True, align="left"),
        Box(counts_rect, counted, 28, "muted", align="right"),
    ]
    if verdict:
        badge, said = said.split_left(26 * text_width(verdict) + 34, 14)
        badge = badge._replace(y=badge.y + badge.height / 2 - 23, height=46)
        shapes.append(Box(badge, verdict, 26, "surface", "text", is_bold=True))
    shapes.append(Box(said, left_to_right(sentence), 25 if is_narrow else 28, align="left", wraps=True))
    return Slide(shapes, " ".join(filter(None, (f"{name}: {counted}.", verdict, sentence)))), rest


def verdict_on(guess: Guess | None, winner: int, tied: Sequence[int]) -> str:
    if guess is None or guess.picked is None or not guess.is_answered:
        return ""
    return _("Right!") if guess.picked == winner else _("A tie!") if guess.picked in tied else _("Not quite.")


def question(choices: int) -> str:
    keys = _("Press its number, or click it.") if choices < 10 else _("Click it, or choose it with Up and Down.")
    return _("Which pair merges next?") + " " + keys


def page(deck: Deck, position: int) -> Slide:
    """A slide that stands alone, under a title and over a legend."""
    title, rest = Rect(40, 16, PAGE.width - 80, PAGE.height - 28).split_top(58)
    body, legend = rest.split_top(rest.height - 64)
    slide = deck.slide(position, body._replace(height=body.height - 10))
    frame: list[Shape] = [
        Box(title, left_to_right(deck.title), 38, is_bold=True, align="left"),
        Line([(legend.x, legend.y), (legend.right, legend.y)], "border", 1),
        Box(legend, " ".join(deck.legend()), 17, "muted", align="left", wraps=True),
    ]
    return slide._replace(shapes=[*frame, *slide.shapes])


def check_exportable(steps: int = 0, characters: int = 0) -> None:
    if steps > MOST_STEPS or characters > MOST_CHARACTERS:
        message = _(
            "An export has a page for each step, and holds up to {steps:,} steps and {characters:,} characters. Use a "
            "shorter text, or fewer merges."
        )
        raise TokvizError(message.format(steps=MOST_STEPS, characters=MOST_CHARACTERS))
