"""Cuts the text into chunks, shows the cuts in the editor, and exports the chunks."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFormLayout, QSpinBox, QWidget

from tokviz.analysis.extend.output import free_place
from tokviz.analysis.prompt.split import Chunk, split
from tokviz.core.progress import Progress
from tokviz.export.chunks import write_chunks
from tokviz.i18n import _, ngettext
from tokviz.system.paths import saving
from tokviz.ui.editing.versions import Version
from tokviz.ui.kit import files
from tokviz.ui.kit.banner import banner_of
from tokviz.ui.kit.basics import STRETCH, button, column, holder, label, paragraph, row, ruled
from tokviz.ui.kit.jobs import Job
from tokviz.ui.kit.table import Cell, Heading
from tokviz.ui.kit.tree_table import TreeTable
from tokviz.ui.pages.text.panel.preview import opening
from tokviz.ui.pages.text.placeholder import Placeholder
from tokviz.ui.pages.text.review import Review, options_of
from tokviz.ui.pages.text.structure import run_counting
from tokviz.ui.state.settings import Settings
from tokviz.ui.state.tab import TabState
from tokviz.ui.views.editor import Editor
from tokviz.ui.views.editor_marks import Marks

_MOST_TOKENS = 10_000_000
_PAUSE = 300  # Milliseconds. On the way to 512, nobody wants the text in chunks of 5.


class ChunksView(QWidget):
    done = Signal()

    def __init__(self, tab: TabState, review: Review, editor: Editor, settings: Settings) -> None:
        super().__init__()
        self._tab, self._review, self._editor, self._settings = tab, review, editor, settings
        self._version: Version | None = None
        self.chunks: list[Chunk] = []
        self._asked_for: tuple[object, ...] = ()
        self._job, self._saving = Job(self), Job(self)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE)
        self.limit, self.overlap = _number(1, settings.chunk_tokens), _number(0, settings.chunk_overlap)
        form = QFormLayout(verticalSpacing=4)
        for caption, field in ((_("Most tokens in a chunk"), self.limit), (_("Overlap in tokens"), self.overlap)):
            form.addRow(label(caption), field)
            field.setAccessibleName(caption)
            field.valueChanged.connect(self._wait_for_pause)
            field.editingFinished.connect(self._start)
        heading = row(form, STRETCH, column(button(_("Done"), self.done.emit, "link"), STRETCH))
        heading.setContentsMargins(10, 4, 6, 4)
        headings = [Heading(_("Chunk"), stretches=True), Heading(_("Tokens"), figures=True), Heading("", width=70)]
        self.list: TreeTable[int] = TreeTable(_("Chunks"), headings, self._cells)
        self.summary = paragraph()
        tip = _("Save each chunk as a file: 001.txt, 002.txt and so on.")
        self.export = button(_("Export the chunks…"), self._export, "primary", tip)
        actions = row(self.summary, self.export, grow=self.summary)
        actions.setContentsMargins(8, 6, 6, 6)
        content = holder(column(self.list, ruled(actions), spacing=0, grow=self.list))
        self._placeholder = Placeholder(content, self._start_again, review.job, self._job)
        self._placeholder.tell_failures(self._job)
        self._job.failed.connect(self._fail)
        self._job.cancelled.connect(self._clear)
        self.setLayout(column(heading, self._placeholder, spacing=0, grow=self._placeholder))
        self.setFocusProxy(self.limit)
        self.list.chosen.connect(self._select)
        self._pause.timeout.connect(self._start)
        for signal in (tab.buffer.edited, tab.tokenizer_changed, tab.options_changed):
            signal.connect(self._withdraw)
        review.changed.connect(self._start)

    def showEvent(self, event: QShowEvent) -> None:
        self._mark_cuts()
        self._start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._editor.mark("cuts", None)

    def _withdraw(self) -> None:
        self._job.cancel()
        self._asked_for = ()
        self.export.setEnabled(False)

    def _wait_for_pause(self) -> None:
        self._settings.chunk_tokens, self._settings.chunk_overlap = self.limit.value(), self.overlap.value()
        self._withdraw()
        self._pause.start()

    def _start_again(self) -> None:
        self._withdraw()
        self._review.start()

    def _start(self) -> None:
        review, tab, limit, overlap = self._review, self._tab, self.limit.value(), self.overlap.value()
        if not self.isVisible() or self._asked_for == (review.total, limit, overlap):
            return
        if not tab.buffer.length or (review.problem and not review.is_read):
            self._clear()
            self._placeholder.say(review.problem or _("Type or open a text to split it."), bool(review.problem))
            return
        if not self.chunks:
            self._placeholder.say(_("Splitting the text…"))
        if review.is_read and review.reading and review.total:
            self._asked_for = review.total, limit, overlap
            (version, structure), counter = review.reading, review.total.counter
            work = partial(split, version.text, structure.landmarks, counter, limit, overlap=overlap, **options_of(tab))
            self._job.start(partial(run_counting, work, len(version.text), counter), partial(self._show, version))

    def _show(self, version: Version, chunks: list[Chunk]) -> None:
        self._version, self.chunks = version, chunks
        self.list.show_nodes(range(len(chunks)))
        text = ngettext("{count:,} chunk", "{count:,} chunks", len(chunks)).format(count=len(chunks))
        is_exact = self._tab.counter is not None and self._tab.counter.exact
        self.summary.setText(text if is_exact else _("{chunks}, by estimated counts").format(chunks=text))
        self.export.setEnabled(True)
        self._placeholder.reveal()
        self._mark_cuts()

    def _fail(self, error: Exception) -> None:
        self._clear()
        self._placeholder.say(error)

    def _clear(self) -> None:
        self.list.show_nodes(())
        self.chunks = []
        self._mark_cuts()

    def _mark_cuts(self) -> None:
        cuts = [(chunk.end, chunk.end) for chunk in self.chunks[:-1]]
        self._editor.mark("cuts", Marks(self._version, cuts) if self._version and self.isVisible() else None)

    def _cells(self, index: int) -> list[Cell]:
        assert self._version
        start, end, tokens = self.chunks[index]
        title = f"{index + 1:,}.  {opening(self._version.text, start, end)}"
        return [Cell(title), Cell(f"{tokens:,}"), Cell(bar=tokens / self.limit.value())]

    def _select(self, index: int) -> None:
        assert self._version
        self._editor.show_span(self._version, self.chunks[index].start, self.chunks[index].end)

    def _export(self) -> None:
        assert self._version
        text, chunks, name = self._version.text, self.chunks, self._tab.file.path.stem if self._tab.file else "text"
        if (chosen := files.ask_folder(self, _("Choose where to save the chunks"))) is None:
            return

        def write(_progress: Progress) -> Path:
            with saving():
                write_chunks(folder := free_place(chosen, f"{name}-chunks"), text, chunks)
            return folder

        self._saving.start(write, lambda folder: banner_of(self).tell(_("Saved {path}.").format(path=folder)))


def _number(least: int, value: int) -> QSpinBox:
    field = QSpinBox(minimum=least, maximum=_MOST_TOKENS, singleStep=16)
    field.setValue(min(max(value, least), _MOST_TOKENS))
    return field
