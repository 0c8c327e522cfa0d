"""A replay as slides: the characters, the pieces under them, each pair's rank, and the tree beneath each piece."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from tokviz.analysis.replay.narration import RANK_MEANING, narrate, piece_label, stored_label
from tokviz.analysis.replay.timeline import Node, Timeline
from tokviz.core.display import is_whole_text, visible
from tokviz.core.replay.model import Method
from tokviz.export.slides.chips import fitting_size, flow, token_chips
from tokviz.export.slides.deck import Deck, Guess, Slide, heading, question, quoted_text, verdict_on
from tokviz.export.slides.shapes import Box, Line, Rect, Shape, When, arriving, in_reading_order, text_width
from tokviz.i18n import _, ngettext

_NARROWEST, _WIDEST = 48, 150  # Of a column, which holds one character or one byte.
_CHARACTER, _PIECE, _LABEL = 60, 96, 72  # The heights of the rows, where there is room.
_LEAST_SCALE = 0.6
_LEAST_LEVEL, _LEVEL = 24, 56  # The height of one level of a tree. Among several rows, a lower tree is left out.


class _Row(NamedTuple):
    """Some of the columns, and their place on the slide."""

    columns: range
    area: Rect  # From the top of the pieces down.
    column: float
    scale: float
    is_alone: bool

    def span(self, low: int, high: int) -> tuple[float, float]:
        """The middle of some columns, and their width."""
        return self.area.x + ((low + high) / 2 - self.columns.start) * self.column, (high - low) * self.column


class MergesDeck(Deck):
    def __init__(self, timeline: Timeline, name: str, text: str) -> None:
        self.timeline, self._name, self._text, self.last = timeline, name, text, timeline.last_frame
        if timeline.kept is not None:
            cut = ngettext("{name}, first {count:,} merge", "{name}, first {count:,} merges", timeline.kept)
            self._name = cut.format(name=name, count=timeline.kept)
        self.title = _("How “{text}” becomes tokens").format(text=quoted_text(text))
        self._finals = timeline.standing(self.last, 0, timeline.columns)
        self._ids = dict(zip((node.low for node in self._finals), self._final_ids(), strict=True))

    def choices(self, position: int) -> int:
        return max(0, len(self._turn(position)) - 1)

    def legend(self) -> list[str]:
        vocabulary, merges = self.timeline.model.vocabulary, self.timeline.model.merges
        lines = [_("An ID is a token's number in the vocabulary."), _("A · is a space.")]
        if merges:
            own = _("The framed pair merges next. Beneath each piece are those that it was made of.")
            lines = [own, _(RANK_MEANING[merges.ranking]), *lines]
        if vocabulary.spelling.byte_level and self.timeline.characters:
            lines.append(_("A piece such as E4 is one byte of the character above it, in hexadecimal."))
        return lines

    def slide(self, position: int, area: Rect, guess: Guess | None = None) -> Slide:
        timeline, turn = self.timeline, self._turn(position)
        ranks = {pair.left.low: pair.rank for pair in timeline.queue(position)}
        guess = guess if len(turn) > 2 else None
        is_asking = guess is not None and not guess.is_answered
        tied = [at for at, node in enumerate(turn) if ranks and ranks.get(node.low) == min(ranks.values())]
        sentence = question(len(turn) - 1) if is_asking else narrate(timeline, position)
        counts = [self.caption(position), self._count(position)]
        verdict = verdict_on(guess, tied[0], tied) if tied else ""
        top, rest = heading(area, self._name, counts, sentence, verdict)
        rows = self._rows(rest, position)
        shapes: list[Shape] = []
        if rows and (rows[0].columns.start or rows[-1].columns.stop < self._finals[-1].high):
            if position == self.last:  # With no room for every row, the result matters more than the trees.
                chips, rows = token_chips(timeline.words, timeline.model.vocabulary), []
                shapes += flow(chips, rest, fitting_size(chips, rest, 52, 16))
            else:
                counts.insert(0, _("Part of the text"))
                top = heading(area, self._name, counts, sentence, verdict)[0]
        for row in rows:
            standing = timeline.standing(position, row.columns.start, row.columns.stop)
            shapes += self._characters(row)
            shapes += (shape for node in standing for shape in self._tree(row, node, position))
            shapes += self._pairs(row, turn, ranks, position, guess)
            shapes += (shape for node in standing for shape in self._piece_in_motion(row, node, position))
            shapes += self._ids_and_rest(row, standing, position)
        return Slide([*top.shapes, *in_reading_order(shapes, rest, self._text)], top.words)

    def _turn(self, position: int) -> list[Node]:
        """The pieces of the word in which the next merge happens."""
        if (coming := self.timeline.coming(position)) is None:
            return []
        return [node for node in self.timeline.standing(position, 0, self.timeline.columns) if node.word == coming.word]

    def _count(self, position: int) -> str:
        if position == self.last:
            tokens = sum(len(word.ids) for word in self.timeline.words)
            return ngettext("{count:,} token", "{count:,} tokens", tokens).format(count=tokens)
        pieces = len(self.timeline.standing(position, 0, self.timeline.columns))
        return ngettext("{count:,} piece", "{count:,} pieces", pieces).format(count=pieces)

    def _final_ids(self) -> Iterator[list[int]]:
        """A piece that the vocabulary lacks has an ID for each byte, or none."""
        merges, id_of = self.timeline.model.merges, self.timeline.model.vocabulary.id_of
        first = 0
        for at, node in enumerate(self._finals):
            word = self.timeline.words[node.word]
            first = first if self._finals[first].word == node.word else at
            if merges and word.method is Method.MERGES:
                yield merges.fallback.spell([node.stored], id_of)
            else:
                yield [word.ids[at - first]]

    def _rows(self, area: Rect, position: int) -> list[_Row]:
        """As many rows as fit, with the one where this step happens. They break between tokens, so no tree is cut."""
        timeline, lines = self.timeline, self._lines(int(area.width // _NARROWEST))
        if not lines:
            return []
        above = _CHARACTER if timeline.characters else 0
        needed = above + _PIECE + _LABEL + 16
        count = min(len(lines), max(1, int(area.height // (needed * _LEAST_SCALE))))
        node = timeline.coming(position) or timeline.taken(position)
        current = bisect_right([line.start for line in lines], node.low) - 1 if node else 0
        first = min(current - current % count, len(lines) - count)
        shown, height = lines[first : first + count], area.height / count
        column = min(_WIDEST, area.width / max(map(len, shown)))
        room_for_tree = min(timeline.depth * _LEVEL * 0.75, height * 0.45) if count == 1 else 0
        scale = min(1, max((height - room_for_tree) / needed, _LEAST_SCALE))
        left = area.middle - column * max(map(len, shown)) / 2
        top = (above + 12) * scale
        return [
            _Row(
                line,
                Rect(left, area.y + at * height + top, len(line) * column, height - top),
                column,
                scale,
                count == 1,
            )
            for at, line in enumerate(shown)
        ]

    def _lines(self, most: int) -> list[range]:
        """The columns of each row. A word stays together if it fits in one."""
        word_ends = {node.word: node.high for node in self._finals}
        lines: list[range] = []
        for node in self._finals:
            begins_word = not lines or lines[-1].stop < node.low
            if lines and (word_ends[node.word] if begins_word else node.high) - lines[-1].start <= most:
                lines[-1] = range(lines[-1].start, node.high)
            else:
                lines.append(range(node.low, node.high))
        return lines

    def _characters(self, row: _Row) -> Iterator[Shape]:
        for low, high, character in self.timeline.characters_within(row.columns.start, row.columns.stop):
            if high <= row.columns.start:
                continue
            middle, width = row.span(max(low, row.columns.start), min(high, row.columns.stop))
            height, label = _CHARACTER * row.scale, visible(character)
            size = height * (0.72 if label == character else 0.4)
            rect = Rect(middle - width / 2 + 5, row.area.y - height - 10 * row.scale, width - 10, height)
            y, gap = rect.y + height * 0.55, min(text_width(label) * size / 2 + 12, rect.width / 2)
            for outer, inner in ((rect.x, middle - gap), (rect.right, middle + gap)):
                yield Line([(outer, rect.bottom - 2), (outer, y), (inner, y)])
            yield Box(rect, label, size)

    def _box(self, row: _Row, node: Node, top: float, height: float) -> Box:
        """It is as wide as its text needs, in the middle of its columns."""
        label, is_code = (
            stored_label(node.data, node.stored, self.timeline.model.vocabulary),
            not is_whole_text(node.data),
        )
        middle, room = row.span(node.low, node.high)
        gap = min(max(row.column * 0.2, 8), 30)
        size = min(height * 0.64, (row.column - gap) * 0.95) * (0.72 if is_code else 1)
        width = min(max(text_width(label, is_code) * size + height * 0.3, min(row.column - gap, height)), room - gap)
        return Box(Rect(middle - width / 2, top, width, height), label, size, fill="raised", is_code=is_code)

    def _piece(self, row: _Row, node: Node, position: int) -> Box:
        box = self._box(row, node, row.area.y, min(_PIECE * row.scale, max(row.column * 1.3, 64)))
        if self._is_token(node, position):
            return replace(box, fill=node.colour)
        # Tints by outcome would tell the class which pieces end up together.
        return replace(box, fill="warning_soft" if node.parents else "surface", outline="muted")

    def _piece_in_motion(self, row: _Row, node: Node, position: int) -> list[Box]:
        box, nodes = self._piece(row, node, position), self.timeline.nodes
        if node is self.timeline.taken(position):
            return [Box(box.rect.grown(7), outline="accent"), box]
        halves = [nodes[parent] for parent in node.parents] if node.born == position else []
        return arriving(box, [self._piece(row, half, position - 1) for half in halves])

    def _is_token(self, node: Node, position: int) -> bool:
        """Whether its word has no more merges to come."""
        coming = self.timeline.coming(position)
        return node.died > self.last and (coming is None or node.word < coming.word)

    def _label_rect(self, row: _Row, piece: Rect, middle: float, width: float) -> Rect:
        return Rect(middle - width / 2, piece.bottom + 15 * row.scale, width, (_LABEL - 14) * row.scale)

    def _pairs(
        self, row: _Row, turn: list[Node], ranks: dict[int, int], position: int, guess: Guess | None
    ) -> Iterator[Shape]:
        coming, is_asking = self.timeline.coming(position), guess is not None and not guess.is_answered
        for choice, (left, right) in enumerate(pairwise(turn)):
            if left.low not in row.columns:
                continue
            piece, is_picked = self._piece(row, left, position).rect, guess is not None and guess.picked == choice
            is_winner = coming is not None and left.low == coming.low and not is_asking
            if right.low in row.columns and (is_winner or (is_picked and is_asking)):
                frame = piece.through(self._piece(row, right, position).rect).grown(min(7, row.column / 14))
                yield Box(frame, fill="accent_soft", outline="accent", is_dashed=is_asking, when=When.SETTLED)
            end = min(row.span(right.low, right.high)[0], row.area.right + row.column / 2)
            rect = self._label_rect(row, piece, (piece.middle + end) / 2, min(end - piece.middle - 8, 116))
            if is_asking:
                lines = _("pair"), str(choice + 1)
            else:
                lines = (_("rank"), str(ranks[left.low])) if left.low in ranks else (_("no rank"), "–")
            ink = "on_accent" if is_winner else "text" if is_asking or left.low in ranks else "muted"
            fill, outline = "accent" if is_winner else "surface", "text" if is_picked else "border"
            pill = Box(rect, fill=fill, outline=outline, is_dashed=is_picked, choice=choice if is_asking else None)
            yield from (replace(box, when=When.SETTLED) for box in (pill, *_named_number(rect, *lines, ink)))

    def _ids_and_rest(self, row: _Row, standing: list[Node], position: int) -> Iterator[Shape]:
        """The IDs of finished tokens, and what a model with no merges has not reached yet."""
        for node in (node for node in standing if self._is_token(node, position)):
            piece, ids = self._piece(row, node, position).rect, self._ids[node.low]
            width = min(row.span(node.low, node.high)[1] - 6, max(130, 70 * len(ids)))
            rect = self._label_rect(row, piece, piece.middle, width)
            lines = (_("ID") if len(ids) == 1 else _("IDs"), " ".join(map(str, ids))) if ids else (_("no ID"), "–")
            boxes = Box(rect, fill="surface"), *_named_number(rect, *lines, "text")
            yield from (replace(box, when=When.SETTLED) for box in boxes)
        rests: dict[int, list[Node]] = {}
        for node in self._finals:
            if node.low in row.columns and node.born > position and not node.parents:
                rests.setdefault(node.word, []).append(node)
        for nodes in rests.values():
            first, last = (self._piece(row, node, position) for node in (nodes[0], nodes[-1]))
            text = piece_label(b"".join(node.data for node in nodes))
            yield Box(first.rect.through(last.rect), text, first.size, outline="muted", is_dashed=True)

    def _tree(self, row: _Row, root: Node, position: int) -> Iterator[Shape]:
        """It hangs from its piece, so each merge moves the two trees that it joins down by one level."""
        piece, nodes = self._piece(row, root, position).rect, self.timeline.nodes
        top = piece.bottom + (_LABEL + 2) * row.scale
        level = min(_LEVEL, (row.area.bottom - top - 2) / max(self.timeline.depth, 1))
        if level < _LEAST_LEVEL and not row.is_alone:
            return
        is_new, height = root.born == position, level * 0.76
        waiting = [(root, piece, top)]
        while waiting:
            node, above, y = waiting.pop()
            for half in (nodes[parent] for parent in node.parents):
                box = self._box(row, half, y + level - height, height)
                box = replace(box, size=height * (0.64 if box.is_code else 0.72))
                bend = y + (level - height) / 2
                points = [(above.middle, above.bottom), (above.middle, bend), (box.rect.middle, bend)]
                when = When.SETTLED if is_new else When.ALWAYS
                yield Line([*points, (box.rect.middle, box.rect.y)], width=1.5, when=when)
                yield replace(box, when=when) if node is root else replace(box, origin=(0, -level if is_new else 0))
                waiting.append((half, box.rect, y + level))


def _named_number(rect: Rect, name: str, number: str, ink: str) -> list[Box]:
    upper, lower = rect.split_top(rect.height * 0.4)
    return [
        Box(upper._replace(y=upper.y + 2), name, rect.height * 0.32, ink),
        Box(lower._replace(y=lower.y - 2), number, rect.height * 0.52, ink, is_bold=True),
    ]
