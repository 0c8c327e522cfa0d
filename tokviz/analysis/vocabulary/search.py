"""Finding vocabulary entries by what the user types."""

import re
import time
from enum import StrEnum
from functools import cached_property

import numpy as np
import regex

from tokviz.analysis.user_patterns import compile_pattern
from tokviz.core.errors import TokvizError
from tokviz.core.offsets import Bytes, Ints, Mask, encode_text, positions, running_sum
from tokviz.core.progress import Progress
from tokviz.core.vocabulary import Vocabulary
from tokviz.i18n import _

#: Seconds of processor time that a regular expression may take over the vocabulary, and over one entry.
TIME_LIMIT, _ENTRY_TIME_LIMIT = 10.0, 0.5
_ID_RANGE = re.compile(r"#?([0-9]{1,10})(?:\s*(?:-|–|~|\.\.)\s*#?([0-9]{1,10}))?")
_BYTE_MARKS = re.compile(r"\\x|0x|[<>%,\s]", re.IGNORECASE)
# Without being told, only bytes that are marked or spaced are taken for hex: "face" is a word.
_PLAINLY_HEX = re.compile(r"(?:(?:\\x|0x|%)[0-9a-f]{2}\s*)+|[0-9a-f]{2}(?: [0-9a-f]{2})+", re.IGNORECASE)


class By(StrEnum):
    """How a query is read."""

    ANY = "any"  # In every way below that it can be, except as a regular expression.
    TEXT = "text"
    STORED = "stored"
    ID = "id"
    BYTES = "bytes"
    REGEX = "regex"


def containing(buffer: Bytes, bounds: Ints, needle: bytes) -> Mask:
    """Which of the runs `buffer[bounds[i]:bounds[i + 1]]` hold the non-empty `needle`."""
    hits = positions(buffer[: max(0, len(buffer) - len(needle) + 1)] == needle[0])
    for offset, byte in enumerate(needle[1:], 1):
        if not len(hits):
            break
        hits = hits[buffer[hits + offset] == byte]
    runs = bounds.searchsorted(hits, "right") - 1
    found = np.zeros(len(bounds) - 1, bool)
    found[runs[hits + len(needle) <= bounds[runs + 1]]] = True
    return found


def parse_hex(typed: str) -> bytes:
    r"""Reads `E4 BD`, `e4bd`, `\xe4\xbd`, `0xE4, 0xBD`, `<0xE4><0xBD>` and `%E4%BD`."""
    try:
        return bytes.fromhex(_BYTE_MARKS.sub(" ", typed))
    except ValueError:
        raise TokvizError(_("Write each byte as two hex digits, as in E4 BD A0.")) from None


def _id_range(typed: str) -> range | None:
    """One ID, or a range with both ends included."""
    if not (match := _ID_RANGE.fullmatch(typed.strip())):
        return None
    low, high = sorted((int(match[1]), int(match[2] or match[1])))
    return range(low, high + 1)


class Search:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary

    def find(self, query: str, by: By = By.ANY, progress: Progress | None = None) -> Ints:
        """The matching IDs, exact matches first. Only a number finds an unassigned ID."""
        vocabulary = self.vocabulary
        query, typed, _replaced = encode_text(query)
        if not (query.strip() if by in (By.ID, By.BYTES) else query):
            return np.arange(vocabulary.id_limit, dtype=np.int32)
        if by is By.REGEX:
            return self._match(compile_pattern(query), progress or Progress())
        closeness = np.zeros(vocabulary.id_limit, np.int8)

        def look(buffer: Bytes, bounds: Ints, needle: bytes, exact: int) -> None:
            found = positions(containing(buffer, bounds, needle))
            is_exact = bounds[found + 1] - bounds[found] == len(needle)
            closeness[found] = np.maximum(closeness[found], np.where(is_exact, exact, 1))

        if by in (By.ANY, By.TEXT):
            look(vocabulary.buffer, vocabulary.bounds, typed, exact=4)
        if by in (By.ANY, By.STORED):
            look(*self._stored, typed, exact=3)
            if (token_id := vocabulary.id_of.get(query)) is not None and closeness[token_id] == 4:
                closeness[token_id] = 5  # Both its text and its stored form: `ing` comes before `##ing`.
        if (by is By.BYTES or (by is By.ANY and _PLAINLY_HEX.fullmatch(query.strip()))) and (data := parse_hex(query)):
            look(vocabulary.buffer, vocabulary.bounds, data, exact=2)
        if by in (By.ANY, By.ID) and (numbers := _id_range(query)):
            closeness[numbers.start : numbers.stop] = 6
        elif by is By.ID:
            raise TokvizError(_("Write an ID or a range of IDs, as in 30594 or 100-200."))
        ids = positions(closeness > 0)
        return ids[np.argsort(-closeness[ids], kind="stable")]

    @cached_property
    def _stored(self) -> tuple[Bytes, Ints]:
        forms = [form.encode(errors="replace") for form in self.vocabulary.stored]
        lengths = np.fromiter(map(len, forms), np.int32, len(forms))
        return np.frombuffer(b"".join(forms), np.uint8), running_sum(lengths)

    def _match(self, pattern: regex.Pattern[str], progress: Progress) -> Ints:
        pieces, ids = self.vocabulary.pieces, self.vocabulary.assigned.tolist()
        deadline, found = time.thread_time() + TIME_LIMIT, []
        try:
            for done, token_id in enumerate(ids):
                if done % 4096 == 0:
                    progress.report(_("Searching…"), done, len(ids))
                progress.check()
                if time.thread_time() > deadline:
                    raise TimeoutError
                # A stray byte becomes a surrogate, which no class of letters or digits matches.
                if pattern.search(pieces[token_id].decode(errors="surrogateescape"), timeout=_ENTRY_TIME_LIMIT):
                    found.append(token_id)
        except (TimeoutError, MemoryError):
            message = _("This regular expression took too long and was stopped. Try one without nested repeats.")
            raise TokvizError(message) from None
        return np.array(found, np.int32)
