"""From a text and one or two tokenizers to their slides."""

from collections.abc import Sequence

from tokviz.analysis.compare.measures import distinct_names
from tokviz.analysis.replay.timeline import Timeline
from tokviz.core.tokenizer import Tokenizer
from tokviz.export.slides.deck import Deck, SideBySide
from tokviz.export.slides.merges import MergesDeck
from tokviz.export.slides.tokens import FirstMergesDeck, TokensDeck, vocabulary_sizes


def text_deck(
    view: str, tokenizers: Sequence[Tokenizer], text: str, parse_special: bool = True, shows_stored: bool = False
) -> Deck:
    """`view` is tokens, merges or first-merges."""
    sizes = vocabulary_sizes(tokenizers) if view == "first-merges" else []

    def deck_of(tokenizer: Tokenizer, name: str) -> Deck:
        words = tokenizer.replay(text, parse_special)
        if view == "tokens":
            return TokensDeck(tokenizer, name, words, text, shows_stored)
        if view == "first-merges":
            return FirstMergesDeck(tokenizer, name, words, text, sizes)
        return MergesDeck(Timeline(tokenizer.model, words), name, text)

    first, *others = map(deck_of, tokenizers, distinct_names(each.name.rpartition("/")[2] for each in tokenizers))
    return SideBySide(first, others[0]) if others else first
