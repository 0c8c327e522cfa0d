"""The entries of a tokenizer.json, as a `Vocabulary`."""

from collections.abc import Sequence

from tokviz.core.added_tokens import AddedToken
from tokviz.core.alphabet import Spelling, byte_of_piece
from tokviz.core.vocabulary import Kind, Vocabulary
from tokviz.formats.hf.definition import table
from tokviz.formats.json_file import Json


def read_vocabulary(model: Json, added: Sequence[AddedToken], spelling: Spelling) -> Vocabulary:
    vocab, scores = table(model, "vocab"), None
    if isinstance(vocab, dict):
        pieces, ids, unknown_id = list(vocab), list(vocab.values()), vocab.get(model.get("unk_token"))
    else:
        pieces, ids, unknown_id = [piece for piece, _score in vocab], list(range(len(vocab))), model.get("unk_id")
        scores = [score for _piece, score in vocab]
    size = max([max(ids, default=-1), *(token.id for token in added)]) + 1
    stored, kinds, normal = [""] * size, [Kind.UNASSIGNED] * size, Kind.NORMAL
    has_bytes = bool(model.get("byte_fallback"))
    for piece, token_id in zip(pieces, ids, strict=True):
        is_byte = has_bytes and "<0x" in piece and byte_of_piece(piece) is not None
        stored[token_id], kinds[token_id] = piece, Kind.BYTE if is_byte else normal
    for token in added:
        # After a repeated entry, the library gives a new token an ID that is taken. The entry keeps its place.
        if stored[token.id] in ("", token.content):
            stored[token.id], kinds[token.id] = token.content, Kind.SPECIAL if token.special else Kind.ADDED
    # Some byte-level files name their end token as the unknown one, which they can never need.
    if unknown_id is not None and not (spelling.byte_level and kinds[unknown_id] is Kind.SPECIAL):
        kinds[unknown_id] = Kind.UNKNOWN
    return Vocabulary.from_stored(stored, kinds, spelling, scores and scores + [0.0] * (size - len(scores)))
