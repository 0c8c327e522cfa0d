"""Entries that no text produces, whichever stage is the reason.

Merging an entry's own characters settles only part of it: Qwen's normalizer removes hundreds of entries' text before
any merge. So the tokenizer itself is asked for each entry, alone and between other characters.
"""

import contextlib
import string
from itertools import product

import numpy as np

from tokviz.analysis.vocabulary.completion import completed
from tokviz.analysis.vocabulary.questions import HINT, Answer, Question
from tokviz.core.errors import TokvizError
from tokviz.core.offsets import Mask, positions
from tokviz.core.progress import Progress
from tokviz.core.tokenizer import Tokenizer
from tokviz.core.vocabulary import Kind, Vocabulary
from tokviz.i18n import _
from tokviz.sources.loading import load_tokenizer

_BATCH = 500
_NEIGHBOURS = ("", "\n", " ", "1", ".", "§", "q", "中")


def never_produced_by(source: str, progress: Progress) -> Answer:
    """For a child process, which has to open the tokenizer again."""
    return never_produced(load_tokenizer(source, progress), progress)


def never_produced(tokenizer: Tokenizer, progress: Progress) -> Answer:
    vocabulary, activity = tokenizer.vocabulary, _("Trying to produce each entry")
    tokenizer.words(" ", False)  # One that can only be browsed says so.
    texts = list(map(completed, vocabulary.pieces))
    seen = vocabulary.of_kind(Kind.UNASSIGNED, Kind.UNKNOWN)
    for start in range(0, len(texts), _BATCH):  # This finds nearly all of them.
        progress.report(activity, start, 2 * len(texts))
        _note(tokenizer, "\n".join(filter(None, texts[start : start + _BATCH])), seen)
    surroundings, rest = _surroundings(vocabulary), positions(~seen).tolist()
    not_text, not_merged, not_found = [], [], []
    for done, token_id in enumerate(rest):
        progress.report(activity, len(rest) + done, 2 * len(rest))
        if (text := texts[token_id]) is None:
            not_text.append(token_id)
        elif _merging_misses(tokenizer, token_id):
            not_merged.append(token_id)
        # The part of a character has too many possible neighbours to try, and gets the benefit of the doubt.
        elif not vocabulary.is_fragment[token_id]:
            tries = (text, "\n".join(before + text + after for before, after in surroundings))
            if not any(_note(tokenizer, each, seen)[token_id] for each in tries):
                not_found.append(token_id)
    reasons = {
        _("Bytes that UTF-8 never has: {count:,}."): not_text,
        _("No merges lead to them: {count:,}."): not_merged,
        _("Changed, split or passed over in every text tried: {count:,}."): not_found,
    }
    found = {reason: kept for reason, ids in reasons.items() if (kept := [each for each in ids if not seen[each]])}
    summary = [*(reason.format(count=len(ids)) for reason, ids in found.items()), _(HINT)]
    ids = np.array([each for ids in found.values() for each in ids], np.int32)
    return Answer(Question.NEVER_PRODUCED, ids, " ".join(summary) if found else _("No such entry was found."))


def _note(tokenizer: Tokenizer, text: str, seen: Mask) -> Mask:
    with contextlib.suppress(TokvizError):  # A model with no unknown token may refuse what it does not know.
        seen[tokenizer.bare_ids(text)] = True
    return seen


def _merging_misses(tokenizer: Tokenizer, token_id: int) -> bool:
    vocabulary, merges = tokenizer.vocabulary, tokenizer.model.merges
    if merges is None or vocabulary.kind_of(token_id) is not Kind.NORMAL:
        return False
    can_be_a_word = merges.takes_whole_words and not vocabulary.is_fragment[token_id]
    return not can_be_a_word and merges.explain_entry(token_id).ids != [token_id]


def _surroundings(vocabulary: Vocabulary) -> list[tuple[str, str]]:
    """`##ing` needs a letter before it that is known but hardly joins others. GPT-4o's ` I'` needs an `M` after it."""
    single = vocabulary.of_kind(Kind.NORMAL) & (vocabulary.characters_begun == 1) & (vocabulary.lengths == 2)
    texts = [vocabulary.pieces[each].decode(errors="replace") for each in positions(single).tolist()]
    neighbours = [*_NEIGHBOURS, *[text for text in texts if text.islower()][-2:]]
    return [*product(neighbours, neighbours), *product([""], string.ascii_letters)]
