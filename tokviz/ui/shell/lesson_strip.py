"""Runs a lesson in a scratch tab, with its words above the stage or the page."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QFrame

from tokviz.i18n import _
from tokviz.sources import catalog
from tokviz.ui.kit.basics import ElidedLabel, button, column, paragraph, row, set_role
from tokviz.ui.kit.theme import theme
from tokviz.ui.shell.lessons import LESSONS, Lesson, Part
from tokviz.ui.shell.presenter import Presenter
from tokviz.ui.shell.tab import Tab
from tokviz.ui.shell.tabs import Tabs
from tokviz.ui.state.drafts import Draft
from tokviz.ui.state.settings import Settings

_ONWARD = (Qt.Key.Key_Right, Qt.Key.Key_Down, Qt.Key.Key_PageDown, Qt.Key.Key_Space)
_BACK = (Qt.Key.Key_Left, Qt.Key.Key_Up, Qt.Key.Key_PageUp)
_TEXT_SIZES = 54  # The width of the strip, in units of its text's size.


class LessonStrip(QFrame):
    """Over a page it holds the focus, so that a clicker goes on working, and no key types over the example."""

    def __init__(self, tabs: Tabs, presenter: Presenter, settings: Settings) -> None:
        super().__init__()
        self._tabs, self._presenter, self._settings = tabs, presenter, settings
        self._zoom = 0.0
        self._lesson: Lesson | None = None
        self._index = 0
        self._tab: Tab | None = None
        self._came_from: Tab | None = None
        self.title, self.words = ElidedLabel("heading"), paragraph()
        self.words.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
        self._back = button(_("Previous part"), lambda: self.turn(-1), "link", _("The part before (Shift+F7)"))
        self._next = button("", lambda: self.turn(1), "link", _("The next part (F7)"))
        end = button(_("End the lesson"), self._end, "link", _("Close the lesson's tab"))
        layout = column(row(self.title, self._back, self._next, end, grow=self.title), self.words, spacing=0)
        layout.setContentsMargins(30, 6, 12, 8)
        self.setLayout(layout)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        set_role(self, "banner")
        self._take_place()
        tabs.changed.connect(self._follow_tabs)
        presenter.changed.connect(self._take_place)
        presenter.overrun.connect(lambda direction: self.turn(direction) if self.isVisible() else None)

    def begin(self, lesson: Lesson, index: int = 0) -> None:
        if self._tabs.current is not self._tab:
            self._came_from = self._tabs.current
        self._lesson, self._index = lesson, index
        self._show_part(lesson, lesson.parts[index])

    def turn(self, direction: int) -> None:
        """After a lesson's last part comes the next lesson."""
        if self._tab and (place := self._neighbour(direction)):
            self.begin(*place)

    def resume(self) -> bool:
        """Go back to the stage of the part that is showing, if it has one."""
        stage = self._lesson.parts[self._index].stage if self._lesson and self.isVisible() else None
        if stage:
            self._presenter.resume() if self._presenter.stage else self._presenter.present(stage)
        return stage is not None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        from tokviz.ui.views.replay.blackout import Blackout

        if event.key() in (*_ONWARD, *_BACK):
            if not self.resume():
                self.turn(1 if event.key() in _ONWARD else -1)
        elif event.key() in (Qt.Key.Key_B, Qt.Key.Key_Period):
            Blackout(self)
        elif event.key() == Qt.Key.Key_Escape:
            self._end()
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Like the stage, its words grow with the window."""
        for label, share in ((self.words, 1), (self.title, 0.78)):
            font = label.font()
            font.setPixelSize(round(max(self.window().width() / _TEXT_SIZES, 16) * share))
            label.setFont(font)

    def _neighbour(self, direction: int) -> tuple[Lesson, int] | None:
        places = [(lesson, index) for lesson in LESSONS for index in range(len(lesson.parts))]
        at = places.index((self._lesson, self._index)) + direction if self._lesson else -1
        return places[at] if 0 <= at < len(places) else None

    def _take_place(self) -> None:
        stage = self._presenter.stage if self._presenter.is_on else None
        stage.body.insertWidget(0, self) if stage else self._tabs.body.insertWidget(1, self)
        self.setVisible(self._tab is not None and self._tabs.current is self._tab)
        if not stage and self.isVisible():
            self.setFocus()

    def _follow_tabs(self) -> None:
        """A tab that has been closed is let go, with its text and its tokenizer."""
        self._tab, self._came_from = (tab if tab in self._tabs.open else None for tab in (self._tab, self._came_from))
        self.setVisible(self._tabs.current is self._tab)
        zoom = self._lesson.parts[self._index].zoom if self._lesson and self._tabs.current is self._tab else 0
        if zoom != self._zoom:
            self._zoom = zoom
            theme().apply(theme().mode, max(zoom, self._settings.zoom))

    def _show_part(self, lesson: Lesson, part: Part) -> None:
        title = _("{title} (part {part} of {parts})")
        self.title.setText(title.format(title=_(lesson.title), part=self._index + 1, parts=len(lesson.parts)))
        self.words.setText(_(part.words))
        self.setAccessibleName(f"{self.title.text()} {self.words.text()}")
        self._next.setText(_("Next lesson") if part is lesson.parts[-1] else _("Next part"))
        self._back.setEnabled(self._neighbour(-1) is not None)
        self._next.setEnabled(self._neighbour(1) is not None)

        tab = self._clean_tab(part.page)
        tab.wake()
        tab.state.open_tokenizer(catalog.DEFAULT)
        if part.text is not None:
            tab.state.show_sample(part.text)
        tab.show_page(part.page, part.request)
        if part.stage:
            self._presenter.present(part.stage)
        else:
            self._presenter.leave()
            self.setFocus()

    def _clean_tab(self, page: str) -> Tab:
        """What the user typed during the part before goes to the closed tabs, from where it can be reopened."""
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
