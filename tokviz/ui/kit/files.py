"""Asking for files, and saving to them."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from tokviz.core.progress import Progress
from tokviz.i18n import _
from tokviz.system.paths import saving, write_file
from tokviz.ui.kit.banner import Actions, banner_of
from tokviz.ui.kit.jobs import Job


def ask_file(parent: QWidget, title: str) -> Path | None:
    name, _filter = QFileDialog.getOpenFileName(parent, title)
    return Path(name) if name else None


def ask_files(parent: QWidget, title: str) -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title)[0]]


def ask_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def offer(parent: QWidget, choices: Actions) -> None:
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for title, act in choices.items():
        menu.addAction(title, act)
    menu.popup(QCursor.pos())


def ask_save(parent: QWidget, suggestion: str) -> Path | None:
    suffix = Path(suggestion).suffix
    kinds = [f"{suffix[1:].upper()} (*{suffix})"] if suffix else []
    name, _filter = QFileDialog.getSaveFileName(parent, _("Save"), suggestion, ";;".join([*kinds, _("All files (*)")]))
    return Path(name) if name else None


def save(parent: QWidget, suggestion: str, content: Callable[[], bytes]) -> None:
    """Ask where to save, then make and write `content` off the UI thread."""
    path = ask_save(parent, suggestion)
    if path is None:
        return

    def work(_progress: Progress) -> None:
        with saving():
            write_file(path, content())

    job = Job(parent)  # One a file: a second save must not supersede the first.
    job.busy_changed.connect(lambda busy: None if busy else job.deleteLater())
    job.start(work, lambda _nothing: banner_of(parent).tell(_("Saved {path}.").format(path=path)))
