"""A text's tokens as slides: as they are, and under a vocabulary that grows from its smallest size."""

import math
from collections.abc import Iterator, Sequence

from tokviz.core.replay.first_merges import FirstMerges
from tokviz.core.replay.model import Word
from tokviz.core.tokenizer import Tokenizer
from tokviz.export.slides.chips import chips_of, fitting_size, flow, lay_out, token_chips
from tokviz.export.slides.deck import Deck, Guess, Slide, heading, quoted_text
from tokviz.export.slides.shapes import Box, Line, Rect, Shape, in_reading_order
from tokviz.i18n import _, ngettext

_FIGURES = (10, 11, 12, 13, 14, 16, 18, 20, 22, 25, 28, 30, 35, 40, 45, 50, 55, 60, 70, 80, 90)
_ROUND_FIGURES = (10, 30)


def _tokens(count: int) -> str:
    return ngettext("{count:,} token", "{count:,} tokens", count).format(count=count)


class TokensDeck(Deck):
    last = 0

    def __init__(
        self, tokenizer: Tokenizer, name: str, words: list[Word], text: str, shows_stored: bool = False
    ) -> None:
        self._name, self._text = name, text
        self.title = _("The tokens of “{text}”").format(text=quoted_text(text))
        self._chips = token_chips(words, tokenizer.vocabulary, shows_stored)

    def legend(self) -> list[str]:
        return [_("An ID is a token's number in the vocabulary."), _("A · is a space.")]

    def slide(self, position: int, area: Rect, guess: Guess | None = None) -> Slide:
        characters = len(self._text)
        counts = ngettext("{count:,} character", "{count:,} characters", characters).format(count=characters)
        top, rest = heading(area, self._name, (counts, _tokens(len(self._chips))), f"“{quoted_text(self._text)}”")
        rest = rest.split_top(14)[1]
        shapes = in_reading_order(flow(self._chips, rest, fitting_size(self._chips, rest, 72, 16)), rest, self._text)
        return Slide([*top.shapes, *shapes], " ".join([top.words, *(f"{c.text} {c.notes[0]}" for c in self._chips)]))


def vocabulary_sizes(tokenizers: Sequence[Tokenizer]) -> list[int]:
    """Those that a slider passes, about evenly spread on a logarithmic scale."""
    orders = [FirstMerges(tokenizer.model).order for tokenizer in tokenizers]
    ends = {order.entries(kept) for order in orders for kept in (0, order.count)}
    between = {figure * 10**power // 10 for power in range(8) for figure in _FIGURES}
    return sorted(ends | {size for size in between if min(ends) < size < max(ends)})


class FirstMergesDeck(Deck):
    def __init__(self, tokenizer: Tokenizer, name: str, words: list[Word], text: str, sizes: list[int]) -> None:
        self._tokenizer, self._words, self._first = tokenizer, words, FirstMerges(tokenizer.model)
        self._name, self._text = name, text
        self._order = order = self._first.order
        self.title = _("“{text}” with fewer merges").format(text=quoted_text(text))
        self._sizes, self._least, self._most = sizes, order.entries(0), order.entries(order.count)
        self._curve = [(order.entries(kept), tokens) for kept, tokens in self._first.curve(words)]
        self.last = sizes.index(self._most)
        round_sizes = {figure * 10**power // 10 for power in range(8) for figure in _ROUND_FIGURES}
        # A size that is close to either end would be a step in which little changes.
        inner = [
            at for at, size in enumerate(sizes) if size in round_sizes and 1.5 * sizes[0] < size < self._most / 1.5
        ]
        self.stops = [0, *inner, self.last]

    def kept(self, position: int) -> int:
        return self._order.kept_for(self._sizes[position]) if self._sizes[position] > self._least else 0

    def caption(self, position: int) -> str:
        kept = self.kept(position)
        return ngettext("{count:,} merge", "{count:,} merges", kept).format(count=kept)

    def legend(self) -> list[str]:
        return [_("Special tokens are not counted in the vocabulary."), _("A · is a space.")]

    def slide(self, position: int, area: Rect, guess: Guess | None = None) -> Slide:
        kept, vocabulary = self.kept(position), self._tokenizer.vocabulary
        smallest, chips = (
            [chip for _id, chip in chips_of([self._first.cut(word, each) for word in self._words], vocabulary)]
            for each in (0, kept)
        )
        entries = self._order.entries(kept)
        if not kept:
            sentence = _("With no merges, the vocabulary has {entries:,} entries.")
        elif kept == self._order.count:
            sentence = _("With all {merges:,} merges, the vocabulary has {entries:,} entries.")
        else:
            sentence = _("With the first {merges:,} merges, the vocabulary has {entries:,} entries.")
        sentence = sentence.format(merges=kept, entries=entries)
        top, rest = heading(area, self._name, (self.caption(position), _tokens(len(chips))), sentence)
        text = rest.split_top(rest.height * 0.5)[0]
        size = fitting_size(smallest, text, 52, 16)
        needed = max((box.rect.bottom for box in lay_out(smallest, text, size)), default=text.y) - text.y
        chart = rest.split_top(needed + 22)[1]
        coloured = [chip._replace(fill=colour) for colour, chip in enumerate(chips)]
        shapes = in_reading_order(flow(coloured, text, size), text, self._text)
        return Slide([*top.shapes, *shapes, *self._chart(chart, entries, len(chips))], top.words)

    def _chart(self, area: Rect, entries: int, tokens: int) -> Iterator[Shape]:
        plot = Rect(area.x + 116, area.y + 22, area.width - 116 - 80, area.height - 22 - 58)
        highest, reach = max(self._curve[0][1], 1), math.log(self._most / max(self._least, 1)) or 1

        def point(size: int, count: int) -> tuple[float, float]:
            across = math.log(max(size, 1) / max(self._least, 1)) / reach
            return plot.x + across * plot.width, plot.bottom - count / highest * plot.height

        yield Line([(plot.x, plot.y), (plot.x, plot.bottom), (plot.right, plot.bottom)], "border")
        for count in (highest, 0):
            yield Box(Rect(area.x, point(1, count)[1] - 15, 104, 30), _tokens(count), 21, "muted", align="right")
        labelled = math.inf
        for stop in reversed(self.stops):
            kept = self.kept(stop)
            size = self._order.entries(kept)
            x = point(size, 0)[0]
            if x > labelled - 160 or (stop and x < plot.x + 160):
                continue
            labelled = x
            yield Line([(x, plot.bottom), (x, plot.bottom + 6)], "border")
            label = ngettext("{count:,} entry", "{count:,} entries", size).format(count=size)
            yield Box(Rect(x - 78, plot.bottom + 6, 156, 27), label, 21)
            yield Box(Rect(x - 78, plot.bottom + 32, 156, 24), self.caption(stop), 18, "muted")
        ends = [*(size for size, _count in self._curve[1:]), self._most]
        stairs = [(size, count) for (start, count), end in zip(self._curve, ends, strict=True) for size in (start, end)]
        past = [point(size, count) for size, count in stairs if size <= entries]
        x, y = point(entries, tokens)
        yield Line([point(*corner) for corner in stairs])
        yield Line([*past, (x, y)], "accent", 5)
        yield Box(Rect(x - 9, y - 9, 18, 18), fill="accent")
        yield Box(
            Rect(min(x + 10, area.right - 140), y - 42, 140, 34),
            _tokens(tokens),
            26,
            "accent",
            is_bold=True,
            align="left",
        )
