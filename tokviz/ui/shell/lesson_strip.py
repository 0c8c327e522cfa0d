"""Runs a lesson: its words above the page, and the way back to the user's own work."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QFrame

from tokviz.core.tokenizer import Tokenizer
from tokviz.i18n import _
from tokviz.sources import catalog
from tokviz.ui.editing.text_runs import Draft
from tokviz.ui.kit.basics import button, column, label, paragraph, row, set_role
from tokviz.ui.kit.jobs import Job
from tokviz.ui.shell.lessons import Lesson
from tokviz.ui.state.workspace import Page, Workspace


class _Before(NamedTuple):
    draft: Draft
    source: str
    page: str


class LessonStrip(QFrame):
    def __init__(self, workspace: Workspace, page: Callable[[str], Page]) -> None:
        super().__init__()
        self._workspace, self._page = workspace, page
        self._ways_back: dict[str, Callable[[], None]] = {}  # By page.
        self._lesson: Lesson | None = None
        self._index = 0
        self._before: _Before | None = None
        self._shown: Draft | None = None
        self._job = Job(self)
        self._job.failed.connect(workspace.banner.fail)
        self.title = label(role="strong zoomed")
        self.words = paragraph(role="zoomed")
        self._back = button(_("Previous step"), lambda: self.turn(-1), tip=_("The step before (Shift+F7)"))
        self._next = button(_("Next step"), lambda: self.turn(1), "primary", _("The next step (F7)"))
        end = button(_("End the lesson"), self._end, "link", _("Bring back your own work and tokenizer"))
        text = column(self.title, self.words, spacing=2)
        layout = row(text, self._back, self._next, end, grow=text)
        layout.setContentsMargins(12, 8, 8, 8)
        self.setLayout(layout)
        set_role(self, "banner")
        self.hide()

    def begin(self, lesson: Lesson) -> None:
        document, settings = self._workspace.document, self._workspace.settings
        if self._before is None:
            source = document.tokenizer.about.source if document.tokenizer else catalog.DEFAULT
            self._before = _Before(document.buffer.draft, source, settings.get("page", "text"))
            self._shown = document.buffer.draft
            self._workspace.in_lesson = True
        self._lesson = lesson
        self._go(0)

    def turn(self, steps: int) -> None:
        if self._before and self._lesson and 0 <= self._index + steps < len(self._lesson.steps):
            self._go(self._index + steps)

    @property
    def own_text(self) -> Draft | None:
        """The user's text, while a lesson's stands untouched in its place."""
        return self._before.draft if self._before and self._shown is self._workspace.document.buffer.draft else None

    def _go(self, index: int) -> None:
        assert self._lesson
        self._index, steps, library = index, self._lesson.steps, self._workspace.library
        title = _("{title} ({step} of {steps})")
        self.title.setText(title.format(title=_(self._lesson.title), step=index + 1, steps=len(steps)))
        self.words.setText(_(steps[index].words))
        self.setAccessibleName(f"{self.title.text()} {self.words.text()}")
        self._back.setEnabled(index > 0)
        self._next.setEnabled(index < len(steps) - 1)
        self.show()
        self._job.start(lambda progress: library.load(catalog.DEFAULT, progress), self._set_up)

    def _set_up(self, tokenizer: Tokenizer) -> None:
        assert self._lesson
        workspace, step = self._workspace, self._lesson.steps[self._index]
        workspace.use_tokenizer(tokenizer)
        if step.text is not None:
            workspace.document.set_text(step.text)
            self._shown = workspace.document.buffer.draft
        if step.page not in self._ways_back:
            self._ways_back[step.page] = self._page(step.page).set_aside()
        workspace.go(step.page, step.request)

    def _end(self) -> None:
        """A text that the user has edited since is theirs too, and stays; Undo leads back from it."""
        assert self._before
        before, own, document = self._before, self.own_text, self._workspace.document
        self._before = self._shown = None
        self.hide()
        self._job.cancel()
        if own and own is not document.buffer.draft:
            document.set_text(own)
        self._workspace.go(before.page)
        while self._ways_back:
            self._ways_back.popitem()[1]()
        self._workspace.in_lesson = False
        self._workspace.open_tokenizer(before.source)
