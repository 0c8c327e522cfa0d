"""A sentence in plain words for each frame of a replay. It is about what that frame marks, and nothing else."""

import regex

from tokviz.analysis.replay.timeline import Timeline
from tokviz.core.display import hex_bytes, isolated, shorten, visible
from tokviz.core.replay.bpe import Bpe, Ranking
from tokviz.core.replay.model import Choice, Method, Word
from tokviz.core.vocabulary import Kind, Vocabulary
from tokviz.i18n import N_, _, ngettext

_BROKEN_BYTES = regex.compile(r"([\udc80-\udcff][\udc80-\udcff\p{M}]*)")  # A mark after them has no letter to sit on.
_LISTED = 8
#: What a rank is, for a legend.
RANK_MEANING = {
    Ranking.PAIR: N_("A rank is a merge's place in the merge list, counted from 0."),
    Ranking.RESULT: N_("In this tokenizer, a merge's rank is the ID of the entry that it makes."),
    Ranking.SCORE: N_("A rank is the place of a merge's result among the scores, from 0 for the best."),
}
_STOP = {
    Ranking.PAIR: N_("It stops here: no pair of neighbours is in the merge list."),
    Ranking.RESULT: N_("It stops here: no two neighbours join into an entry of the vocabulary."),
    Ranking.SCORE: N_("It stops here: no two neighbours join into an entry of the vocabulary."),
}


def piece_label(data: bytes) -> str:
    """Text, with bytes that are no whole character in hexadecimal: `你 E5 A5`."""
    parts = _BROKEN_BYTES.split(data.decode(errors="surrogateescape"))
    return " ".join(
        hex_bytes(part.encode(errors="surrogateescape")) if index % 2 else visible(part)
        for index, part in enumerate(parts)
        if part
    )


def stored_label(data: bytes, stored: str, vocabulary: Vocabulary) -> str:
    """With the mark, such as ##, by which a piece goes on with a word."""
    prefix = vocabulary.spelling.prefix
    return shorten((prefix if stored.startswith(prefix) else "") + piece_label(data[:200]), 60)


def quoted(data: bytes) -> str:
    return f"[{isolated(shorten(piece_label(data), 40))}]"


def _listed(items: list[str]) -> str:
    return " ".join(items[:_LISTED]) + (" …" if len(items) > _LISTED else "")


def narrate(timeline: Timeline, frame: int) -> str:
    """About the merge that comes next; where there are no merges, about the piece that was taken last."""
    if timeline.coming(frame):
        return _merge(timeline, frame)
    sentences = []
    if timeline.taken(frame):
        word, index = timeline.moment(frame - 1)
        sentences.append(_choice(word.method, word.choices[index], timeline.model.vocabulary))
    elif frame < timeline.last_frame:
        sentences.append(_opening(timeline))
    if frame == timeline.last_frame:
        sentences += _closing(timeline)
    return " ".join(sentences)


def narrate_in_full(timeline: Timeline, frame: int) -> str:
    """For a view that opens at the last step, and that draws neither the number of pieces nor the IDs."""
    is_last, ids = frame == timeline.last_frame, [str(token_id) for word in timeline.words for token_id in word.ids]
    opens = bool(timeline.coming(0)) if frame == 0 else is_last and any(word.choices for word in timeline.words)
    ending = ngettext("ID: {ids}", "IDs: {ids}", len(ids)).format(ids=_listed(ids)) if is_last else ""
    return " ".join(filter(None, (_opening(timeline) if opens else "", narrate(timeline, frame), ending)))


def _opening(timeline: Timeline) -> str:
    methods = {word.method for word in timeline.words}
    if Method.LONGEST_MATCH in methods:
        return _("WordPiece has no merges. From the left, it takes the longest entry that fits, again and again.")
    if Method.BEST_PATH in methods:
        return _("Unigram has no merges. Every entry has a score, and it picks the cut whose scores add up highest.")
    if Method.KMER in methods:
        return _("DNA is not merged. It is cut into groups of six bases, and each group is one token.")
    count = sum(len(word.initial) for word in timeline.words if word.method is Method.MERGES)
    if not count:
        return ""
    if timeline.model.vocabulary.spelling.byte_level:
        start = ngettext("It starts as {count:,} byte.", "It starts as {count:,} bytes, one piece each.", count)
    else:
        start = ngettext(
            "It starts as {count:,} character.", "It starts as {count:,} characters, one piece each.", count
        )
    return start.format(count=count)


def _merge(timeline: Timeline, frame: int) -> str:
    winner, *rivals = timeline.queue(frame)
    if not rivals:
        message = _("{left} + {right} merges next, at rank {rank}: no other pair in the word can.")
    elif rivals[0].rank == winner.rank:
        message = _("{left} + {right} merges next: rank {rank} is the lowest, and the first pair wins a tie.")
    else:
        message = _("{left} + {right} merges next, because rank {rank} is the lowest in the word.")
    return message.format(left=quoted(winner.left.data), right=quoted(winner.right.data), rank=winner.rank)


def _choice(method: Method, choice: Choice, vocabulary: Vocabulary) -> str:
    piece = quoted(choice.piece)
    if vocabulary.kind_of(choice.token_id) is Kind.UNKNOWN:
        return _("The vocabulary cannot spell {piece}, so it becomes the unknown token.").format(piece=piece)
    if method is Method.BEST_PATH:
        return _("{piece} is on the best path, with a score of {score:.2f}.").format(piece=piece, score=choice.score)
    if method is Method.KMER:
        return _("{piece} is ID {id}.").format(piece=piece, id=choice.token_id)
    if not choice.rejected:
        return _("{piece} is in the vocabulary, and is all that is left of the word.").format(piece=piece)
    tried = _listed([isolated(visible(candidate)) for candidate in choice.rejected])
    return _("{piece} is the longest entry that fits. Not in the vocabulary: {tried}").format(piece=piece, tried=tried)


def _closing(timeline: Timeline) -> list[str]:
    merges, vocabulary = timeline.model.merges, timeline.model.vocabulary
    sentences = []
    if merges and any(word.method is Method.MERGES for word in timeline.words):
        sentences.append(_stop(merges, timeline))
    notes = dict.fromkeys(filter(None, (_note(word, vocabulary) for word in timeline.words)))
    return [*sentences, *list(notes)[:2]]


def _stop(merges: Bpe, timeline: Timeline) -> str:
    words = timeline.words
    if all(len(word.initial) - len(word.steps) == 1 for word in words):
        if len(words) > 1:
            return _("It stops here: each word is one piece, and no merge joins two words.")
        return _("It stops here: the word is one piece.")
    if timeline.kept is not None:
        message = _("It stops here: no pair of neighbours is among the merges that are kept, the first {count:,}.")
        return message.format(count=timeline.kept)
    return _(_STOP[merges.ranking])


def _note(word: Word, vocabulary: Vocabulary) -> str:
    whole = quoted(b"".join(word.initial))
    other = _listed([quoted(vocabulary.pieces[i]) for i in word.alternative.ids]) if word.alternative else ""
    if word.method is Method.LITERAL:
        return _("{piece} is cut out of the text before the model runs, so it is never merged.").format(piece=whole)
    if word.method is Method.WHOLE and word.alternative:
        message = _("{piece} is in the vocabulary, so it is taken whole. Merging would have given {other}.")
        return message.format(piece=whole, other=other)
    if word.method is Method.WHOLE:
        return _("{piece} is looked up whole: this model has no merges.").format(piece=whole)
    if word.method is Method.BEST_PATH and word.alternative:
        best, second = (sum(choice.score or 0 for choice in path.choices) for path in (word, word.alternative))
        message = _("The best path for {piece} scores {best:.2f}; the next best, {other}, scores {second:.2f}.")
        return message.format(piece=whole, best=best, other=other, second=second)
    if word.method is Method.MERGES and len(word.ids) > len(word.initial) - len(word.steps):
        return _("Characters that the vocabulary lacks fall back to one token per byte.")
    return ""
