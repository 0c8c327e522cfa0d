"""Which entries a user's files use, and so which they never do."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tokviz.analysis.many_texts import Reason
from tokviz.analysis.prompt.folders import Skipped, measure_folder
from tokviz.analysis.vocabulary.questions import HINT, Answer, Question
from tokviz.core.errors import TokvizError
from tokviz.core.offsets import Ints
from tokviz.core.progress import Progress
from tokviz.core.tokenizer import Tokenizer
from tokviz.core.vocabulary import Vocabulary
from tokviz.i18n import _
from tokviz.system.text_file import read_text


@dataclass
class Usage:
    vocabulary: Vocabulary
    name: str
    tokens: int = 0
    used: set[int] = field(default_factory=set)
    skipped: list[Skipped] = field(default_factory=list)
    guessed: dict[Path, str] = field(default_factory=dict)  # The encodings that are a guess.

    @property
    def unread(self) -> list[Skipped]:
        return [each for each in self.skipped if each.reason is Reason.UNREADABLE]

    def add(self, tokens: int, distinct: Ints) -> None:
        self.tokens += tokens
        self.used.update(distinct.tolist())

    def answer(self) -> Answer:
        ids, share = self.vocabulary.assigned, len(self.used) / len(self.vocabulary)
        summary = _("{name} has {tokens:,} tokens, and uses {used:,} of the {total:,} entries ({share}).")
        shown = "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"
        summary = summary.format(name=self.name, tokens=self.tokens, used=len(self.used), total=len(ids), share=shown)
        return Answer(Question.ABSENT, ids[~np.isin(ids, list(self.used))], f"{summary} {_(HINT)}")


def usage_in_text(tokenizer: Tokenizer, name: str, text: str) -> Usage:
    usage = Usage(tokenizer.vocabulary, name)
    usage.add(*_measure(tokenizer, text))
    return usage


def usage_in(tokenizer: Tokenizer, path: Path, progress: Progress, encoding: str | None = None) -> Usage:
    """`path` is a file, or a folder, of which the files are taken that `tokviz count` would count."""
    usage = Usage(tokenizer.vocabulary, Path(os.path.abspath(path)).name or str(path))  # noqa: PTH100 (It undoes `..`.)
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise.)
        progress.report(_("Counting {name}").format(name=usage.name))
        content = read_text(path, encoding)
        usage.add(*_measure(tokenizer, content.text))
        usage.guessed |= {path: content.encoding} if content.guessed else {}
        return usage
    for file, measured, guess in measure_folder(path, tokenizer, _measure, usage.skipped.append, progress, encoding):
        usage.add(*measured)
        usage.guessed |= {file: guess} if guess else {}
    if not usage.tokens:
        nothing = _("{name} holds no text. Choose a folder with text files that .gitignore does not leave out.")
        raise TokvizError(usage.unread[0].message if usage.unread else nothing.format(name=path))
    return usage


def _measure(tokenizer: Tokenizer, text: str) -> tuple[int, Ints]:
    ids = tokenizer.bare_ids(text)
    return len(ids), np.unique(ids)
