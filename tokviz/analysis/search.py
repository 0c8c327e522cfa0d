"""Finding and ordering vocabulary entries, on arrays of IDs."""

import numpy as np

from tokviz.core.offsets import Bytes, Ints, Mask, encode_text, positions
from tokviz.core.vocabulary import Vocabulary


def containing(buffer: Bytes, bounds: Ints, needle: bytes) -> Mask:
    """Which of the runs `buffer[bounds[i]:bounds[i + 1]]` hold the non-empty `needle`."""
    hits = positions(buffer[: max(0, len(buffer) - len(needle) + 1)] == needle[0])
    for offset, byte in enumerate(needle[1:], 1):
        hits = hits[buffer[hits + offset] == byte]
    runs = bounds.searchsorted(hits, "right") - 1
    found = np.zeros(len(bounds) - 1, bool)
    found[runs[hits + len(needle) <= bounds[runs + 1]]] = True
    return found


def find_entries(vocabulary: Vocabulary, query: str) -> Ints:
    """The IDs whose number is `query`, or whose text or stored form holds it; exact matches first."""
    if not query:
        return vocabulary.assigned
    query, typed, _replaced = encode_text(query)
    found = np.zeros(vocabulary.id_limit, bool)
    closeness = np.zeros(vocabulary.id_limit, np.int8)
    for needle in {typed, vocabulary.spelling.read(query)} - {b""}:
        holds = containing(vocabulary.buffer, vocabulary.bounds, needle)
        found |= holds
        closeness[holds & (vocabulary.lengths == len(needle))] = 1 + (needle == typed)
    number = query.strip().removeprefix("#")
    for token_id, weight in (
        (vocabulary.id_of.get(query), 2),
        (int(number) if number.isascii() and number.isdigit() and len(number) < 10 else None, 3),
    ):
        if token_id is not None and token_id in vocabulary:
            found[token_id], closeness[token_id] = True, weight
    ids = positions(found)
    return ids[np.argsort(-closeness[ids], kind="stable")]
