"""A training as slides: the corpus, its most frequent pairs, and a test sentence under the merges so far."""

from bisect import bisect_right
from collections.abc import Iterator
from zlib import crc32

from tokviz.analysis.training.narration import describe_round, pair_label, piece_label
from tokviz.analysis.training.recipe import KINDS
from tokviz.analysis.training.trained import Trained
from tokviz.core.display import is_whole_text, isolated, left_to_right, shorten, visible
from tokviz.core.replay.first_merges import FirstMerges
from tokviz.core.tokenizer import Tokenizer
from tokviz.core.training import Pair
from tokviz.export.slides.chips import Chip, chips_of, fitting_size, flow, lay_out
from tokviz.export.slides.deck import Deck, Guess, Slide, heading, question, quoted_text, verdict_on
from tokviz.export.slides.shapes import Box, Line, Rect, Shape, When, arriving, in_reading_order
from tokviz.i18n import _, ngettext

_PAIRS = 5
_MOST_CHIPS = 400  # More than any slide holds.
_TITLE = 32


class TrainingDeck(Deck):
    def __init__(self, trained: Trained, tokenizer: Tokenizer, sentence: str) -> None:
        """`tokenizer` is the finished one."""
        assert trained.rounds
        self._rounds, self._vocabulary = trained.rounds, tokenizer.vocabulary
        self._name = _("Training: {kind}").format(kind=_(KINDS[trained.recipe.kind]))
        self.title = _("Learning merges from “{text}”").format(text=quoted_text(" ".join(trained.opening.split())))
        self._sentence = sentence
        self.last = len(trained.rounds.merges)
        self._first, self._words = FirstMerges(tokenizer.model), tokenizer.replay(sentence)
        result = tokenizer.tokenize(sentence, add_special=False)
        self._lost = [
            *dict.fromkeys(result.text[at] for at in result.dropped.tolist() if not result.text[at].isspace())
        ]

    def choices(self, position: int) -> int:
        return len(self._pairs(position)) if position < self.last else 0

    def legend(self) -> list[str]:
        return [
            _("The framed pairs merge next. Coloured pieces have been learned."),
            _("A rank is a merge's place in the merge list, counted from 0."),
            _("An ID is a token's number in the vocabulary."),
        ]

    def slide(self, position: int, area: Rect, guess: Guess | None = None) -> Slide:
        rounds, leaders = self._rounds, self._pairs(position)
        guess = guess if self.choices(position) > 1 else None
        is_asking = guess is not None and not guess.is_answered
        # For a guess they stand in an order that says nothing of their counts.
        pairs = (
            sorted(leaders, key=lambda pair: crc32(f"{position} {pair.left} {pair.right}".encode()))
            if guess
            else leaders
        )
        tied = [at for at, pair in enumerate(pairs) if pair.uses == leaders[0].uses]
        verdict = verdict_on(guess, pairs.index(leaders[0]), tied) if guess else ""
        entries = rounds.base + position
        counts = self.caption(position), ngettext("{count:,} entry", "{count:,} entries", entries).format(count=entries)
        sentence = question(len(pairs)) if is_asking else describe_round(rounds, position)
        top, rest = heading(area, self._name, counts, sentence, verdict)
        upper, test = rest.split_top(rest.height - 116)
        corpus, bars = upper._replace(height=upper.height - 8).split_left(upper.width * 0.66, 36)
        winner = leaders[0] if position < self.last and not is_asking else None
        test_slide = self._test(test, position)
        shapes = [*self._corpus(corpus, position, winner is not None), *self._bars(bars, pairs, winner, guess)]
        return Slide([*top.shapes, *shapes, *test_slide.shapes], f"{top.words} {test_slide.words}")

    def _pairs(self, position: int) -> list[Pair]:
        return self._rounds.leaders(position)[:_PAIRS]

    def _chip(self, token_id: int, begins_word: bool, begins_line: bool = False) -> Chip:
        """A token keeps its colour from step to step."""
        learned, is_code = token_id - self._rounds.base, not is_whole_text(self._rounds.pieces[token_id])
        fill = learned if learned >= 0 else "raised"
        return Chip(piece_label(self._rounds, token_id), fill, is_code, begins_word, begins_line)

    def _corpus_chips(self, position: int, start: int) -> list[Chip]:
        """From the symbol `start` of the sample on."""
        cut, text = self._rounds.cut(position), self._rounds.sample.text
        first = int(cut.firsts.searchsorted(start))
        chips = []
        for at in range(first, min(first + _MOST_CHIPS, len(cut.ids))):
            begins_line = at > 0 and "\n" in text[cut.starts[at - 1] : cut.starts[at]]
            chips.append(self._chip(int(cut.ids[at]), bool(cut.begins_word[at]) or begins_line, begins_line))
        return chips

    def _corpus(self, area: Rect, position: int, marks_pairs: bool) -> Iterator[Shape]:
        rounds, (title, area) = self._rounds, area.split_top(_TITLE + 8)
        tokens = rounds.tokens[position]
        label = ngettext("The corpus: {count:,} token", "The corpus: {count:,} tokens", tokens).format(count=tokens)
        yield Box(title._replace(height=_TITLE), label, 23, "muted", is_bold=True, align="left")
        area = area._replace(x=area.x + 4, width=area.width - 8)
        size, cut = fitting_size(self._corpus_chips(0, 0), area, 46, 24), rounds.cut(position)
        places = cut.places_of(rounds.merges[position]) if position < self.last else []
        first = 0
        if places and places[0] + 2 >= len(lay_out(self._corpus_chips(position, 0), area, size)):
            first = max(places[0] - 10, int(cut.begins_word[: places[0] + 1].nonzero()[0][-1]))  # Its word, or near it.
        start = int(cut.firsts[first])
        boxes = flow(self._corpus_chips(position, start), area, size)
        shapes: list[Shape] = []
        for place in (place - first for place in places if marks_pairs and 0 <= place - first < len(boxes) - 1):
            left, right = boxes[place].rect, boxes[place + 1].rect
            for rect in [left.through(right)] if left.y == right.y else [left, right]:
                shapes.append(Box(rect.grown(size / 12), fill="accent_soft", outline="accent", when=When.SETTLED))
        earlier: dict[int, list[Box]] = {}
        if position and not first:
            before = zip(
                rounds.cut(position - 1).firsts, lay_out(self._corpus_chips(position - 1, 0), area, size), strict=False
            )
            for symbol, box in before:
                earlier.setdefault(bisect_right(cut.firsts, symbol) - 1, []).append(box)
        for at, box in enumerate(boxes):
            shapes += arriving(box, earlier.get(at, []))
        yield from in_reading_order(shapes, area, rounds.sample.text)

    def _bars(self, area: Rect, pairs: list[Pair], winner: Pair | None, guess: Guess | None) -> Iterator[Shape]:
        title, area = area.split_top(_TITLE + 4)
        is_asking = guess is not None and not guess.is_answered
        if pairs:
            words = _("Pick one of these pairs") if is_asking else _("Most frequent pairs")
            yield Box(title._replace(height=_TITLE), words, 23, "muted", is_bold=True, align="left")
        height, most = min(area.height / _PAIRS, 56), max((pair.uses for pair in pairs), default=1)
        for choice, pair in enumerate(pairs):
            rect = Rect(area.x, area.y + choice * height, area.width, height - 4)
            is_picked, is_winner = guess is not None and guess.picked == choice, pair == winner
            outline = "accent" if is_winner else "text" if is_picked else "border" if is_asking else None
            fill, click = "accent_soft" if is_winner else None, choice if is_asking else None
            yield Box(rect, fill=fill, outline=outline, is_dashed=is_picked and not is_winner, choice=click)
            label, rest = rect._replace(x=rect.x + 10, width=rect.width - 20).split_left(rect.width * 0.44, 8)
            bar, figure = rest.split_left(rest.width - 104)
            size, text = min(height * 0.62, 30), left_to_right(pair_label(self._rounds, *pair[:2]))
            yield Box(label, text, size, is_bold=is_winner, align="left")
            if is_asking:
                yield Box(
                    figure, _("pair {number}").format(number=choice + 1), size * 0.85, is_bold=True, align="right"
                )
                continue
            bar = Rect(bar.x, bar.y + bar.height * 0.3, max(bar.width * pair.uses / most, 4), bar.height * 0.4)
            yield Box(bar, fill="accent" if is_winner else "muted")
            seen = ngettext("{count:,} time", "{count:,} times", pair.uses).format(count=pair.uses)
            yield Box(figure, seen, size * 0.8, is_bold=is_winner, align="right")

    def _test(self, area: Rect, position: int) -> Slide:
        def chips_after(done: int) -> list[Chip]:
            cut = chips_of([self._first.cut(word, done) for word in self._words], self._vocabulary)
            return [self._chip(token_id, chip.begins_word) for token_id, chip in cut]

        chips, rule = chips_after(position), Line([(area.x, area.y), (area.right, area.y)], "border")
        title, area = area.split_top(4)[1].split_top(_TITLE + 4)
        label = ngettext("The test sentence: {count:,} token", "The test sentence: {count:,} tokens", len(chips))
        label, lost = label.format(count=len(chips)), ""
        if self._lost:
            characters = shorten(" ".join(isolated(visible(each)) for each in self._lost), 40)
            lost = _("Lost, because the corpus lacks them: {characters}").format(characters=characters)
        left, right = title._replace(height=_TITLE).split_left(title.width * 0.34)
        area = area._replace(x=area.x + 4, width=area.width - 8)
        shapes: list[Shape] = [
            rule,
            Box(left, label, 23, "muted", is_bold=True, align="left"),
            Box(right, left_to_right(lost), 23, align="right"),
            *in_reading_order(flow(chips, area, fitting_size(chips_after(0), area, 48, 16)), area, self._sentence),
        ]
        return Slide(shapes, f"{label}. {lost}".strip())
