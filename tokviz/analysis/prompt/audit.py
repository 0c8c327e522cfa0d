"""Findings, each with what its fix saves under one model."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import NamedTuple

from tokviz.analysis.prompt.edits import Fix
from tokviz.analysis.prompt.hidden import find_hidden, special_token_pattern
from tokviz.analysis.prompt.layout import Layout
from tokviz.analysis.prompt.suspects import Kind, Place, Suspect, gather
from tokviz.analysis.prompt.waste import find_waste
from tokviz.core.counter import Counter
from tokviz.core.offsets import Ints, code_points
from tokviz.core.progress import Progress
from tokviz.i18n import _, ngettext

CONTEXT = 48  # Characters that are counted on each side of a change. Tokens farther away are the same before and after.
_ORDER = {kind: index for index, kind in enumerate(Kind)}
_DELETED = -1


class Finding(NamedTuple):
    kind: Kind
    start: int
    end: int
    saves: int | None  # Above 0, or None if there is no fix.
    message: str  # It may hold any character of the user's text.
    fix: Fix  # Empty if there is none. It may reach a little outside `start:end`.
    places: int  # More than 1 only where a kind has too many to list.


class Group(NamedTuple):
    """One row for all the findings of a kind."""

    kind: Kind
    findings: list[Finding]
    places: int
    saves: int | None


def find_suspects(layout: Layout, progress: Progress) -> list[Suspect]:
    suspects = []
    for kind, places in chain(find_hidden(layout), find_waste(layout, progress)):
        progress.report(_("Looking for waste and hidden text"), _ORDER[kind], len(_ORDER))
        suspects += gather(kind, places, progress)
    return suspects


def audit(
    text: str, suspects: list[Suspect], counter: Counter, progress: Progress, *, parse_special: bool = True
) -> list[Finding]:
    """In the order of the text.

    Each fix is measured with the ones before it applied, so the savings add up to what all the fixes save together.
    """
    special = special_token_pattern(counter)
    spelled = (Place(*token.span(), detail=token[0]) for token in special.finditer(text))
    suspects = sorted(suspects + gather(Kind.SPECIAL_TOKEN, spelled, progress), key=lambda each: _ORDER[each.kind])
    draft, findings, activity = _Draft(text), [], _("Measuring the savings")

    def count(piece: str) -> int:
        progress.check()
        return counter.count(piece, False, parse_special)

    for done, suspect in enumerate(suspects):
        progress.report(activity, done, len(suspects))
        saves = cost = 0
        for before, after in draft.try_fix(suspect.fix):
            if len(special.findall(after)) > len(special.findall(before)):
                saves = 0  # What the fix removes is all that keeps a special token from being read as one.
                break
            saves += count(before) - count(after) if before != after else 0
        if saves > 0:
            draft.keep()
        elif not suspect.kind.is_hidden and (suspect.fix or not (cost := count(draft.read(suspect)))):
            continue
        fix, saving = (suspect.fix, saves) if saves > 0 else (Fix(), None)
        message = _message(suspect, cost)
        findings.append(Finding(suspect.kind, suspect.start, suspect.end, saving, message, fix, suspect.places))
    return sorted(findings, key=lambda finding: finding.start)


def grouped(findings: Iterable[Finding]) -> list[Group]:
    """Hidden text first, and then what saves most."""
    groups = []
    for kind, group in groupby(sorted(findings, key=lambda each: _ORDER[each.kind]), lambda each: each.kind):
        found = list(group)
        saves = sum(finding.saves or 0 for finding in found)
        groups.append(Group(kind, found, sum(finding.places for finding in found), saves or None))
    return sorted(groups, key=lambda group: (0, 0) if group.kind.is_hidden else (1, -(group.saves or 0)))


def _message(suspect: Suspect, cost: int) -> str:
    message = suspect.kind.title
    if suspect.places > 1:
        message = _("{finding}, in {count:,} places").format(finding=message, count=suspect.places)
    if cost and suspect.places == 1:
        priced = ngettext("{finding} ({count:,} token)", "{finding} ({count:,} tokens)", cost)
        message = priced.format(finding=message, count=cost)
    return _("{finding}: {detail}").format(finding=message, detail=suspect.detail) if suspect.detail else message


class _Draft:
    """The text with the fixes that were kept. A deleted character leaves a mark, so no place ever moves."""

    def __init__(self, text: str) -> None:
        self._kept = code_points(text).copy()
        self._tried = self._kept.copy()  # The same, but for one more fix within `_changed`.
        self._changed = slice(0, 0)

    def read(self, suspect: Suspect) -> str:
        return _text_of(self._kept[suspect.start : suspect.end])

    def try_fix(self, fix: Fix) -> Iterator[tuple[str, str]]:
        """The text around each cluster of the fix's edits, without the fix and with it."""
        self._tried[self._changed] = self._kept[self._changed]
        self._changed = slice(fix.starts[0], fix.ends[-1]) if fix else slice(0, 0)
        for start, end in zip(fix.starts, fix.ends, strict=True):
            self._tried[start:end] = _DELETED
        for start, replacement in fix.replacements.items():
            self._tried[start : start + len(replacement)] = code_points(replacement)
        first = 0
        for last, end in enumerate(fix.ends):
            if last + 1 == len(fix) or fix.starts[last + 1] - end > 4 * CONTEXT:
                start = fix.starts[first]
                left, right = self._context(self._tried[:start][::-1])[::-1], self._context(self._kept[end:])
                yield left + _text_of(self._kept[start:end]) + right, left + _text_of(self._tried[start:end]) + right
                first = last + 1

    def keep(self) -> None:
        self._kept[self._changed] = self._tried[self._changed]

    @staticmethod
    def _context(points: Ints) -> str:
        size = 2 * CONTEXT
        while len(found := _text_of(points[:size])) < CONTEXT and size < min(len(points), 1 << 16):
            size *= 8
        return found[:CONTEXT]


def _text_of(points: Ints) -> str:
    return str(points[points != _DELETED].tobytes(), "utf-32-le", "surrogatepass")
