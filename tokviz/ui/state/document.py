"""A text, a tokenizer and the options, with a result that follows all three."""

from PySide6.QtCore import QObject, Signal

from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.core.tokenizer import Tokenizer
from tokviz.ui.editing.text_buffer import TextBuffer
from tokviz.ui.editing.text_runs import Edit, Snapshot
from tokviz.ui.kit.banner import banner_of
from tokviz.ui.kit.jobs import Job
from tokviz.ui.state.placement import Placement
from tokviz.ui.state.token_state import TokenState

# Up to this many characters, the tokens are usually ready within this many seconds, and the key's frame waits.
_SHORT, _BRIEFLY = 20_000, 0.004


class Document(QObject):
    tokenizer_changed = Signal()
    options_changed = Signal()
    text_replaced = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.buffer = TextBuffer(self)
        self.tokens = TokenState(self)
        self.tokenizer: Tokenizer | None = None
        self.add_special = True
        self.parse_special = True
        self._placement: Placement | None = None
        self.job = Job(self)
        self.job.failed.connect(self._fail)
        self.buffer.edited.connect(self._on_edit)

    @property
    def placement(self) -> Placement | None:
        placement, lag = self._placement, self.buffer.lag
        return placement.after(lag) if placement and lag else placement

    def set_text(self, text: str | Snapshot) -> None:
        """Replace the text, as one step that can be undone."""
        self.buffer.replace_all(text)
        self.text_replaced.emit()

    def set_tokenizer(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self._tokenize()
        self.tokenizer_changed.emit()

    def set_options(self, add_special: bool, parse_special: bool) -> None:
        self.add_special, self.parse_special = add_special, parse_special
        self._tokenize()
        self.options_changed.emit()

    def _on_edit(self, edit: Edit) -> None:
        if self._placement:
            self._placement = self._placement.after(edit)
        self._tokenize()

    def _tokenize(self) -> None:
        tokenizer, snapshot, options = self.tokenizer, self.buffer.snapshot, (self.add_special, self.parse_special)
        if tokenizer is None:
            return

        def work(progress: Progress) -> Placement:
            text = snapshot.text()
            progress.check()
            result = tokenizer.tokenize(text, *options)
            progress.check()
            return Placement(result, snapshot.offsets())

        is_short = self.buffer.length <= _SHORT
        self.job.start(work, self._accept, after_paint=not is_short and not self.buffer.lag)
        if is_short:
            self.job.wait(_BRIEFLY)

    def _accept(self, placement: Placement) -> None:
        self._placement = placement
        self.tokens.set_result(placement.result)

    def _fail(self, error: TokvizError) -> None:
        self._placement = None
        self.tokens.set_result(None)
        banner_of(self).fail(error)
