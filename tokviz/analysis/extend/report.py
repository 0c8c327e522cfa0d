"""What an extension changed, measured on text that it did not learn from."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import regex

from tokviz.analysis.compare.difference import difference_text
from tokviz.analysis.vocabulary.reachability import unreachable_ids
from tokviz.core.progress import Progress
from tokviz.core.scripts import script_name
from tokviz.core.tokenizer import Tokenizer
from tokviz.core.vocabulary import Kind
from tokviz.i18n import _, ngettext

# Model-written. They hold the punctuation, digits and white space that a corpus in any language holds too.
ENGLISH = (
    "The primary use of a tokenizer is research on language models, isn't it? “Well,” she said — and paused… "
    "\"It's 10:45 on 3 May 2024, and the café's Wi-Fi costs $1,299.50 (about 17% more)!\" 😀\n\n"
    "Chapter IV: A naïve reader, e.g. Dr. O'Neil, asks: why? See https://example.com/a?b=1; or don't.\n"
    "ALL CAPS, MixedCase and hyphen-ated words... all stay as they were in June 1969 (page 6), 2017, and 1896."
)
CODE = (
    'def total(items: list[int], rate=0.05) -> float:\n    """Add tax."""\n    if not items:\n        return 0\n'
    "    return sum(x * (1 + rate) for x in items)  # TODO: round?\n\n"
    "for (let i = 0; i < 10; i++) {\n\tconsole.log(`${i}:`, a[i] === b?.c ?? {}, '--');\n}\r\n"
    'SELECT id, name FROM users WHERE age >= 21; <a href="/x">{"k": [1, 2]}</a>'
)
_SAMPLE_LENGTH = 2000
_MARK_AFTER_LETTER = regex.compile(r"\p{L}\p{M}")


class RoundTrip(StrEnum):
    EXACT = "exact"
    AS_BASE = "as-base"  # The base changes the text too, as a normalizer does, and loses no less.
    CHANGED = "changed"


class Change(NamedTuple):
    before: int
    after: int

    def __str__(self) -> str:
        return f"{self.before:,} → {self.after:,}"

    def difference(self) -> str:
        return difference_text(self.after, self.before)


class Check(NamedTuple):
    passed: bool
    text: str

    @property
    def mark(self) -> str:
        return "✓" if self.passed else "!"


@dataclass(frozen=True)
class Report:
    scripts: list[str]
    size: Change  # The highest ID and one: the rows that an embedding needs.
    tokens: Change  # In the held-out text, as are the fragments.
    fragments: Change
    unknown: Change
    held_out_characters: int
    unreachable: list[int]
    english_unchanged: bool
    code_unchanged: bool
    round_trip: RoundTrip
    splits_at_marks: bool
    sample: str  # The start of the held-out text.
    ran_out: bool = False  # The corpus gave fewer merges than were asked for.

    @property
    def new_ids(self) -> range:
        return range(*self.size)

    def figures(self) -> list[tuple[str, Change, str]]:
        """Each with its title, and its difference in words."""
        return [
            (_("Held-out tokens"), self.tokens, self.tokens.difference()),
            (_("Byte fragments"), self.fragments, self.fragments.difference()),
            (_("Vocabulary size"), self.size, _("{count:,} new").format(count=len(self.new_ids))),
        ]

    def basis(self) -> str:
        message = _("Extended for {scripts}. Measured on {count:,} characters that were held out.")
        if self.ran_out:
            message += " " + _("The corpus has no more tokens to teach.")
        return message.format(scripts=", ".join(map(script_name, self.scripts)), count=self.held_out_characters)

    def checks(self) -> list[Check]:
        lost = len(self.unreachable)
        unreachable = ngettext(
            "{count:,} new entry is unreachable: no text gives it.",
            "{count:,} new entries are unreachable: no text gives them.",
            lost,
        )
        round_trips = {
            RoundTrip.EXACT: _("The held-out text decodes back exactly."),
            RoundTrip.AS_BASE: _("The held-out text decodes back with only the changes that the base makes too."),
            RoundTrip.CHANGED: _("The held-out text does not decode back to itself."),
        }
        english, code = self.english_unchanged, self.code_unchanged
        checks = [
            Check(True, _("Every old ID is where it was.")),
            Check(not lost, unreachable.format(count=lost) if lost else _("Every new entry can be reached.")),
            Check(
                english,
                _("The English sample is cut as before.") if english else _("The English sample is cut differently."),
            ),
            Check(code, _("The code sample is cut as before.") if code else _("The code sample is cut differently.")),
            Check(self.round_trip is not RoundTrip.CHANGED, round_trips[self.round_trip]),
        ]
        if self.unknown.before:
            message = _(
                "Unknown tokens: {change}. Each hides text that is lost, so the base's count is too low to compare."
            )
            checks.append(Check(False, message.format(change=self.unknown)))
        if self.splits_at_marks:
            message = _(
                "The base splits words at each vowel sign or accent. No token can span one, which caps the gain."
            )
            checks.append(Check(False, message))
        return checks


def measure(base: Tokenizer, extended: Tokenizer, held_out: str, scripts: list[str], progress: Progress) -> Report:
    size = Change(base.vocabulary.id_limit, extended.vocabulary.id_limit)
    assert extended.model.merges
    unreachable = unreachable_ids(extended.model.merges, progress, range(*size))
    progress.report(_("Measuring"))
    before, after = (tokenizer.tokenize(held_out, add_special=False).ids for tokenizer in (base, extended))
    decoded = extended.decode(after)
    if decoded == held_out:
        round_trip = RoundTrip.EXACT
    else:
        # Where the base has an unknown token, a new entry may now give the character back.
        unknown = base.vocabulary.unknown_ids
        gaps = (regex.escape(base.vocabulary.stored[token_id]) for token_id in unknown)
        parts = regex.split("|".join(gaps), base.decode(before)) if unknown else [base.decode(before)]
        round_trip = RoundTrip.AS_BASE if _holds_in_order(decoded, parts) else RoundTrip.CHANGED
    sample = held_out[:_SAMPLE_LENGTH]
    return Report(
        scripts=scripts,
        size=size,
        tokens=Change(len(before), len(after)),
        fragments=Change(
            int(base.vocabulary.is_fragment[before].sum()), int(extended.vocabulary.is_fragment[after].sum())
        ),
        unknown=Change(
            int(base.vocabulary.of_kind(Kind.UNKNOWN)[before].sum()),
            int(extended.vocabulary.of_kind(Kind.UNKNOWN)[after].sum()),
        ),
        held_out_characters=len(held_out),
        unreachable=unreachable,
        english_unchanged=cut_alike(base, extended, ENGLISH),
        code_unchanged=cut_alike(base, extended, CODE),
        round_trip=round_trip,
        splits_at_marks=_splits_at_marks(base, sample),
        sample=sample,
    )


def cut_alike(first: Tokenizer, second: Tokenizer, text: str) -> bool:
    return np.array_equal(first.tokenize(text, add_special=False).ids, second.tokenize(text, add_special=False).ids)


def _holds_in_order(text: str, parts: list[str]) -> bool:
    """Whether `text` is the parts, with anything between them."""
    at = 0
    for part in parts:
        if (at := text.find(part, at)) < 0:
            return False
        at += len(part)
    return len(parts) > 1 or text == parts[0]


def _splits_at_marks(base: Tokenizer, sample: str) -> bool:
    pairs = _MARK_AFTER_LETTER.findall(sample)
    return (
        len(pairs) * 20 > len(sample) and base.vocabulary.spelling.byte_level and len(base.words(pairs[0], False)) > 1
    )
