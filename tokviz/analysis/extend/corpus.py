"""A corpus: read from files and folders, cleaned line by line, and split into a part to learn and a part to test."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import regex

from tokviz.analysis.user_patterns import compile_pattern
from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.core.utf8 import encode_text, surrogate_notice
from tokviz.i18n import N_, _, ngettext
from tokviz.system.text_file import COMMAND_LIMIT, read_text

_LINE_END = re.compile(r"\r\n|\r|\n")
_PREVIEW_LINES = 200  # Of each of the two previews.
_MATCH_SECONDS = 2.0
_LONG_LINE = 1000  # Holding back goes by whole lines, and by parts of those with more characters than this.
_STRETCHES = 100  # The places at which text is held back, at most.


class CorpusFile(NamedTuple):
    path: Path
    lines: list[str]
    encoding: str
    guessed: bool
    surrogates: int


@dataclass(frozen=True)
class Corpus:
    files: list[CorpusFile]
    skipped: list[Path]  # Files in a folder that could not be read as text.


@dataclass(frozen=True)
class Cleaning:
    trim: bool = True
    drop_blank: bool = True
    patterns: tuple[str, ...] = ()  # Regular expressions. A line goes if one matches anywhere in it.


class Fate(StrEnum):
    KEPT = N_("kept")
    BLANK = N_("blank")
    MATCHED = N_("matched")


class PreviewLine(NamedTuple):
    number: int  # In its file, from 1.
    text: str
    fate: Fate


@dataclass
class Cleaned:
    files: list[list[str]] = field(default_factory=list)
    blank: int = 0
    matched: int = 0
    first_lines: list[PreviewLine] = field(default_factory=list)
    first_matches: list[PreviewLine] = field(default_factory=list)

    @property
    def kept(self) -> int:
        return sum(map(len, self.files))

    def summary(self) -> str:
        message = ngettext(
            "{kept:,} line kept, {removed:,} removed ({blank:,} blank, {matched:,} by pattern)",
            "{kept:,} lines kept, {removed:,} removed ({blank:,} blank, {matched:,} by pattern)",
            self.kept,
        )
        return message.format(kept=self.kept, removed=self.blank + self.matched, blank=self.blank, matched=self.matched)


def read_corpus(paths: Sequence[Path], encoding: str | None, progress: Progress) -> Corpus:
    """A file that is named must be text. In a folder, one that is not is skipped, and listed."""
    listed: dict[str, tuple[Path, bool]] = {}
    for path in paths:
        in_folder = os.path.isdir(path)  # noqa: PTH112 (Path.is_dir can raise.)
        for file in _files_in(path) if in_folder else [path]:
            listed.setdefault(os.path.realpath(file), (file, in_folder))
    corpus, size, first_error = Corpus([], []), 0, None
    for done, (file, in_folder) in enumerate(listed.values()):
        progress.report(_("Reading the corpus"), done, len(listed))
        try:
            content = read_text(file, encoding)
        except TokvizError as error:
            if not in_folder:
                raise
            first_error = first_error or error
            corpus.skipped.append(file)
            continue
        text, data, replaced = encode_text(content.text)
        if (size := size + len(data)) > COMMAND_LIMIT:
            message = _("The corpus is larger than the limit of {limit} MB. Use a part of it.")
            raise TokvizError(message.format(limit=COMMAND_LIMIT >> 20))
        lines = _LINE_END.split(text)
        corpus.files.append(
            CorpusFile(file, lines if lines[-1] else lines[:-1], content.encoding, content.guessed, replaced)
        )
    if not corpus.files:
        raise first_error or TokvizError(_("The folder holds no files. Choose one with text files in it."))
    return corpus


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(os.path.isfile, files)


def reading_notes(corpus: Corpus) -> list[str]:
    """What was guessed or left out."""
    notes = []
    guessed = [file for file in corpus.files if file.guessed]
    for encoding in dict.fromkeys(file.encoding for file in guessed):
        paths = [file.path for file in guessed if file.encoding == encoding]
        message = _("Read as {encoding}, which is a guess: {names}.")
        notes.append(message.format(encoding=encoding, names=_some_names(paths)))
    if replaced := sum(file.surrogates for file in corpus.files):
        notes.append(surrogate_notice(replaced))
    if corpus.skipped:
        notes.append(_("Left out, as not readable as text: {names}.").format(names=_some_names(corpus.skipped)))
    return notes


def _some_names(paths: list[Path]) -> str:
    names = ", ".join(path.name for path in paths[:3])
    return _("{names} and {count:,} more").format(names=names, count=len(paths) - 3) if paths[3:] else names


def clean(corpus: Corpus, cleaning: Cleaning, progress: Progress) -> Cleaned:
    patterns = [compile_pattern(pattern) for pattern in cleaning.patterns if pattern]
    cleaned = Cleaned()
    for file in corpus.files:
        kept = []
        for number, line in enumerate(file.lines, 1):
            if number % 2000 == 1:
                progress.report(_("Cleaning the corpus"), number, len(file.lines))
            text = line.strip() if cleaning.trim else line
            if cleaning.drop_blank and (not text or text.isspace()):
                fate = Fate.BLANK
                cleaned.blank += 1
            elif patterns and any(_matches(pattern, text) for pattern in patterns):
                fate = Fate.MATCHED
                cleaned.matched += 1
                if cleaned.matched <= _PREVIEW_LINES:
                    cleaned.first_matches.append(PreviewLine(number, text, fate))
            else:
                fate = Fate.KEPT
                kept.append(text)
            if len(cleaned.first_lines) < _PREVIEW_LINES:
                cleaned.first_lines.append(PreviewLine(number, text, fate))
        cleaned.files.append(kept)
    return cleaned


def _matches(pattern: regex.Pattern[str], line: str) -> bool:
    try:
        return pattern.search(line, timeout=_MATCH_SECONDS) is not None
    except TimeoutError as error:
        message = _("The pattern “{pattern}” takes too long on this corpus. Simplify it, or begin it with ^.")
        raise TokvizError(message.format(pattern=pattern.pattern)) from error


def hold_back(files: list[list[str]], percent: int) -> tuple[str, str]:
    """The text to learn from, and the text to test on, which is taken evenly from the whole corpus.

    It is taken in stretches, since a line's neighbours share its names and phrases, and since every tenth line
    of a corpus that alternates two languages is in just one of them. At 20%, the lines a to j give c and h.
    """
    share = percent / 100
    wanted = sum(len(line) for lines in files for line in lines) * share
    longest = max(1, min(_LONG_LINE, int(wanted / 4)))
    owed, holding = 0.0, False

    def is_held(part: str) -> bool:
        nonlocal owed, holding
        owed += len(part) * share
        if part:
            holding = owed >= len(part) / 2 + (0 if holding else wanted / _STRETCHES)
        owed -= len(part) if holding else 0
        return holding

    learned: list[str] = []
    held: list[str] = []
    for lines in files:
        for line in lines:
            for holds, parts in groupby(_parts(line, longest), is_held):
                (held if holds else learned).append("".join(parts))
    return "\n".join(learned), "\n".join(held)


def _parts(line: str, longest: int) -> Iterator[str]:
    """Cut before a space, where there is one."""
    start = 0
    while len(line) - start > longest:
        space = line.rfind(" ", start + longest // 2 + 1, start + longest + 1)
        end = space if space > 0 else start + longest
        yield line[start:end]
        start = end
    yield line[start:]
