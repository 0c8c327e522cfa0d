"""One run of the window, from the application object to the exit."""

from __future__ import annotations

import gc
import os
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import (
    QBuffer,
    QEvent,
    QEventLoop,
    QLibraryInfo,
    QLoggingCategory,
    QObject,
    QProcess,
    QSize,
    QTimer,
    QTranslator,
)
from PySide6.QtWidgets import QApplication

from tokviz.core.errors import TokvizError
from tokviz.i18n import language
from tokviz.sources import catalog
from tokviz.system.paths import resource, write_file
from tokviz.ui.kit import jobs
from tokviz.ui.shell.window import Window
from tokviz.ui.startup.memory import manage_memory
from tokviz.ui.startup.override_guard import guard_overrides
from tokviz.ui.state.settings import Settings

if TYPE_CHECKING:
    from tokviz.ui.state.drafts import Kept

_SCREENSHOT_SIZE = QSize(1280, 820)


@dataclass(frozen=True)
class Start:
    """What the command line asked for. Whatever it leaves open comes from the settings."""

    file: Path | None = None
    text: str | None = None
    tokenizer: str | None = None
    page: str | None = None
    encoding: str | None = None


def open_window(start: Start, settings: Settings) -> Window:
    window = Window(settings)
    window.show()
    waiting = QEventLoop()
    _AfterFirstPaint(window).timeout.connect(waiting.quit)
    waiting.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)  # Keys wait for the page.
    window.furnish(start.page or ("text" if start.file or start.text else settings.get("page", "text")))
    window.drafts.restore(partial(_show_first_text, window, start))
    source = start.tokenizer or settings.get("tokenizer", catalog.DEFAULT)
    _AfterFirstPaint(window).timeout.connect(partial(_open_first_tokenizer, window, source))
    return window


class _AfterFirstPaint(QTimer):
    """Fires once the window is on the screen, or soon anyway: one that starts minimized is never painted."""

    def __init__(self, window: Window) -> None:
        super().__init__(window, singleShot=True)
        window.installEventFilter(self)
        jobs.hold(self)
        self.timeout.connect(self._stand_down)
        self.start(500)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            self.start(0)
        return False

    def _stand_down(self) -> None:
        if window := self.parent():
            window.removeEventFilter(self)
        jobs.release(self)


def _open_first_tokenizer(window: Window, source: str) -> None:
    workspace = window.workspace
    if window.isVisible() and not (workspace.document.tokenizer or workspace.loading.busy):
        workspace.open_tokenizer(source)


def _show_first_text(window: Window, start: Start, kept: Kept | None) -> None:
    """What the command line names goes over the kept text, to which Undo leads back."""
    document = window.workspace.document
    if kept:
        window.restore_pages(kept.pages)
        first = kept.text
    elif start.file or start.text is not None:
        first = start.text or ""
    else:
        first = resource("samples", "welcome.txt").read_text(encoding="utf-8")
    untouched = not document.buffer.length
    document.set_text(first)
    if untouched:
        document.buffer.history.clear()
    if start.file:
        window.opener.open_text(start.file, start.encoding)
    elif start.text not in (None, first):
        document.set_text(start.text or "")


def run(start: Start) -> int:
    application = prepare_application()
    window = open_window(start, Settings())
    from tokviz.ui.startup.faults import FaultReporter

    FaultReporter(window).install()
    gc.freeze()  # What exists by now lasts to the end, and need not be searched at each full collection.
    status = application.exec() if window.isVisible() else 0
    window.close()
    if window.restarts:
        QProcess.startDetached(sys.executable, [] if getattr(sys, "frozen", False) else ["-m", "tokviz"])
    if jobs.any_running():  # A thread inside an engine would abort an orderly shutdown.
        os._exit(status)
    return status


def take_screenshot(start: Start, path: Path) -> int:
    """The window as a new user would see it. Settings are neither read nor written."""
    prepare_application()
    QLoggingCategory.setFilterRules("*=false")  # The offscreen platform lists what it cannot do for a window.
    window = open_window(start, Settings(persistent=False))
    window.resize(_SCREENSHOT_SIZE)
    errors: list[TokvizError] = []
    for job in (window.workspace.loading, window.opener.reading, window.workspace.document.job):
        job.failed.connect(errors.append)
    settle()
    if errors:
        raise errors[0]
    buffer = QBuffer()
    window.grab().save(buffer, "PNG")
    write_file(path, bytes(buffer.data().data()))
    window.close()
    return 0


def settle() -> None:
    """Run the event loop until no work has been going on for a moment."""
    quiet = 0
    while quiet < 5:
        loop = QEventLoop()
        QTimer.singleShot(10, loop.quit)
        loop.exec()
        quiet = 0 if jobs.any_running() else quiet + 1


def prepare_application() -> QApplication:
    application = QApplication.instance() or QApplication(["tokviz"])
    assert isinstance(application, QApplication)
    # Qt reports each font that it passes over on its way to one that has the script.
    QLoggingCategory.setFilterRules("qt.text.font.db=false")
    application.setApplicationName("tokviz")
    application.setDesktopFileName("tokviz")
    qt_words = QTranslator(application)  # For Qt's own dialogs and context menus.
    if qt_words.load(f"qtbase_{language()}", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)):
        application.installTranslator(qt_words)
    sys.setswitchinterval(0.0005)  # The UI thread gives up the GIL at each call into Qt, and must get it back.
    manage_memory(application)
    guard_overrides()
    return application
