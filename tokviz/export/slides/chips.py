"""Tokens in rows, which break between words: a break inside a word would read as the end of a token."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tokviz.analysis.replay.narration import stored_label
from tokviz.core.display import is_whole_text, visible
from tokviz.core.replay.model import Word
from tokviz.core.vocabulary import Vocabulary
from tokviz.export.slides.shapes import Box, Paint, Rect, text_width
from tokviz.i18n import _

_NOTE = 0.46  # The size of a note, beside that of its chip's text.
_LEAST_NOTE = 17
_WORTH_A_ROW = 0.7


class Chip(NamedTuple):
    text: str
    fill: Paint
    is_code: bool = False
    begins_word: bool = True
    begins_line: bool = False
    notes: tuple[str, ...] = ()  # A line each, beneath it.


def chips_of(words: Sequence[Word], vocabulary: Vocabulary) -> Iterator[tuple[int, Chip]]:
    """Each token's ID, and its chip with no colour yet."""
    after_line = False
    for word in words:
        for index, token_id in enumerate(word.ids):
            piece = vocabulary.pieces[token_id]
            label = stored_label(piece, vocabulary.stored[token_id], vocabulary)
            yield token_id, Chip(label, "raised", not is_whole_text(piece), index == 0 or after_line, after_line)
            after_line = piece.endswith(b"\n")


def token_chips(words: Sequence[Word], vocabulary: Vocabulary, shows_stored: bool = False) -> list[Chip]:
    """In colour, and with their IDs beneath."""
    chips = []
    for colour, (token_id, chip) in enumerate(chips_of(words, vocabulary)):
        stored = [_("stored as {form}").format(form=visible(vocabulary.stored[token_id]))] if shows_stored else []
        chips.append(chip._replace(fill=colour, notes=(_("ID {id}").format(id=token_id), *stored)))
    return chips


def fitting_size(chips: Sequence[Chip], area: Rect, largest: int, smallest: int) -> int:
    """The largest size at which all fit, or else `smallest`. It gives up a little for the sake of fewer rows."""
    rows: dict[int, int] = {}  # By size, the largest first.
    for size in range(largest, smallest - 1, -2):
        if rows and size < max(rows) * _WORTH_A_ROW:
            break
        if len(boxes := lay_out(chips, area, size)) == len(chips):
            rows[size] = len({box.rect.y for box in boxes})
    return min(rows, key=rows.__getitem__, default=smallest)


def lay_out(chips: Sequence[Chip], area: Rect, size: float) -> list[Box]:
    """A box for each chip, as far as they fit. Only a word that is wider than a whole row is broken."""
    height, gap, word_gap = size * 1.5, size * 0.16, size * 0.62
    pitch = height + size * 0.42 + max((len(chip.notes) for chip in chips), default=0) * _note_height(size)
    boxes: list[Box] = []
    x, y = area.x, area.y
    for word in _words(chips):
        widths = [min(_width(chip, size), area.width) for chip in word]
        if x > area.x and (word[0].begins_line or x + sum(widths) + gap * (len(word) - 1) > area.right):
            x, y = area.x, y + pitch
        for chip, width in zip(word, widths, strict=True):
            if x + width > area.right + 0.01:
                x, y = area.x, y + pitch
            if y + pitch - size * 0.42 > area.bottom:
                return boxes
            rect, text_size = Rect(x, y, width, height), _text_size(chip, size)
            boxes.append(Box(rect, chip.text, text_size, fill=chip.fill, is_code=chip.is_code))
            x += width + gap
        x += word_gap - gap
    return boxes


def flow(chips: Sequence[Chip], area: Rect, size: float) -> list[Box]:
    """The chips with their notes, and a sign if some did not fit."""
    boxes, notes = lay_out(chips, area, size), []
    if len(boxes) < len(chips):
        boxes[-1:] = [Box(last.rect, "…", size) for last in boxes[-1:]]
    for box, chip in zip(boxes[: len(boxes) - (len(boxes) < len(chips))], chips, strict=False):
        for line, note in enumerate(chip.notes):
            rect = box.rect._replace(y=box.rect.bottom + line * _note_height(size), height=_note_height(size))
            notes.append(Box(rect, note, _note_size(size)))
    return boxes + notes


def _words(chips: Sequence[Chip]) -> Iterator[Sequence[Chip]]:
    start = 0
    for index, chip in enumerate(chips):
        if chip.begins_word and index > start:
            yield chips[start:index]
            start = index
    if chips:
        yield chips[start:]


def _text_size(chip: Chip, size: float) -> float:
    return size * 0.78 if chip.is_code else size


def _note_size(size: float) -> float:
    return max(size * _NOTE, _LEAST_NOTE)


def _note_height(size: float) -> float:
    return _note_size(size) * 1.45


def _width(chip: Chip, size: float) -> float:
    own = text_width(chip.text, chip.is_code) * _text_size(chip, size) + size * 0.4
    return max([own, *(text_width(note) * _note_size(size) + 10 for note in chip.notes)])
