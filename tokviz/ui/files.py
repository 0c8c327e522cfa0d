"""Asking for files, and saving to them."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from tokviz.core.progress import Progress
from tokviz.i18n import _
from tokviz.paths import write_file
from tokviz.ui.jobs import Job
from tokviz.ui.widgets.banner import Banner


def ask_file(parent: QWidget, title: str) -> Path | None:
    name, _filter = QFileDialog.getOpenFileName(parent, title)
    return Path(name) if name else None


def ask_files(parent: QWidget, title: str) -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title)[0]]


def ask_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def ask_save(parent: QWidget, suggestion: str) -> Path | None:
    suffix = Path(suggestion).suffix
    name, _filter = QFileDialog.getSaveFileName(parent, _("Save"), suggestion, f"{suffix[1:].upper()} (*{suffix})")
    return Path(name) if name else None


def save(parent: QWidget, banner: Banner, suggestion: str, content: Callable[[], bytes]) -> None:
    """Ask where to save, then make and write `content` off the UI thread."""
    path = ask_save(parent, suggestion)
    if path is None:
        return

    def work(_progress: Progress) -> None:
        write_file(path, content())

    job = Job(parent)  # One a file: a second save must not supersede the first.
    job.failed.connect(banner.fail)
    job.busy_changed.connect(lambda busy: None if busy else job.deleteLater())
    job.start(work, lambda _nothing: banner.tell(_("Saved {path}.").format(path=path)))
