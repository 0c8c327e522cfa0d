"""Runs a lesson in a scratch tab, with its words above."""

from PySide6.QtWidgets import QFrame

from tokviz.i18n import _
from tokviz.sources import catalog
from tokviz.ui.kit.basics import button, column, label, paragraph, row, set_role
from tokviz.ui.shell.lessons import Lesson
from tokviz.ui.shell.tab import Tab
from tokviz.ui.shell.tabs import Tabs
from tokviz.ui.state.drafts import Draft


class LessonStrip(QFrame):
    def __init__(self, tabs: Tabs) -> None:
        super().__init__()
        self._tabs = tabs
        self._lesson: Lesson | None = None
        self._index = 0
        self._tab: Tab | None = None
        self._came_from: Tab | None = None
        self.title = label(role="strong zoomed")
        self.words = paragraph(role="zoomed")
        self._back = button(_("Previous step"), lambda: self.turn(-1), tip=_("The step before (Shift+F7)"))
        self._next = button(_("Next step"), lambda: self.turn(1), "primary", _("The next step (F7)"))
        end = button(_("End the lesson"), self._end, "link", _("Close the lesson's tab"))
        text = column(self.title, self.words, spacing=2)
        layout = row(text, self._back, self._next, end, grow=text)
        layout.setContentsMargins(12, 8, 8, 8)
        self.setLayout(layout)
        set_role(self, "banner")
        self.hide()
        tabs.changed.connect(self._follow_tabs)

    def begin(self, lesson: Lesson) -> None:
        if self._tabs.current is not self._tab:
            self._came_from = self._tabs.current
        self._lesson = lesson
        self._show_step(0)

    def turn(self, steps: int) -> None:
        if self._lesson and self._tab and 0 <= self._index + steps < len(self._lesson.steps):
            self._show_step(self._index + steps)

    def _follow_tabs(self) -> None:
        """A tab that has been closed is let go, with its text and its tokenizer."""
        self._tab, self._came_from = (tab if tab in self._tabs.open else None for tab in (self._tab, self._came_from))
        self.setVisible(self._tabs.current is self._tab)

    def _show_step(self, index: int) -> None:
        assert self._lesson
        self._index, steps, step = index, self._lesson.steps, self._lesson.steps[index]
        title = _("{title} ({step} of {steps})")
        self.title.setText(title.format(title=_(self._lesson.title), step=index + 1, steps=len(steps)))
        self.words.setText(_(step.words))
        self.setAccessibleName(f"{self.title.text()} {self.words.text()}")
        self._back.setEnabled(index > 0)
        self._next.setEnabled(index < len(steps) - 1)

        tab = self._clean_tab(step.page)
        tab.wake()
        tab.state.open_tokenizer(catalog.DEFAULT)
        if step.text is not None:
            tab.state.show_sample(step.text)
        tab.show_page(step.page, step.request)

    def _clean_tab(self, page: str) -> Tab:
        """What the user typed during the step before goes to the closed tabs, from where it can be reopened."""
        old = self._tab
        if old and not old.holds_work:
            return self._tabs.select(old)
        self._tab = self._tabs.add(Draft(catalog.DEFAULT, page=page, name=_("Lesson")), is_scratch=True)
        self._tabs.select(self._tab)
        if old:
            self._tabs.close_tab(old)
        return self._tab

    def _end(self) -> None:
        tab, self._tab = self._tab, None
        if self._came_from:
            self._tabs.select(self._came_from)
        if tab:
            self._tabs.close_tab(tab)
