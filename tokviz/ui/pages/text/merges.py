"""The replay of whatever is selected."""

from tokviz.analysis.replay.excerpt import MOST_TOKENS, replay_tokens
from tokviz.analysis.replay.timeline import Timeline
from tokviz.core.progress import Progress
from tokviz.i18n import _
from tokviz.ui.kit.basics import Lazy, column
from tokviz.ui.kit.jobs import Job
from tokviz.ui.state.settings import Settings
from tokviz.ui.state.token_state import TokenState
from tokviz.ui.views.replay.replay_view import ReplayView


class MergesPanel(Lazy):
    def __init__(self, tokens: TokenState, settings: Settings) -> None:
        super().__init__()
        self._tokens = tokens
        self.view = ReplayView(settings)
        self.setLayout(column(self.view))
        self._job = Job(self)
        self._job.failed.connect(lambda error: self.view.show_message(str(error)))
        self._tokens.selection_changed.connect(self.invalidate)
        self._tokens.ready.connect(self.invalidate)
        self.invalidate()

    def refresh(self) -> None:
        result, tokens = self._tokens.result, self._tokens.selection
        if result is None:
            self._show(None)
            return

        def work(progress: Progress) -> tuple[Timeline, bool] | None:
            words, shortened, first_token = replay_tokens(result, tokens, progress)
            return (Timeline(result.tokenizer.model, words, first_token), shortened) if words else None

        self._job.start(work, self._show, after_paint=True)

    def _show(self, replay: tuple[Timeline, bool] | None) -> None:
        if replay is None:
            self._job.cancel()
            self.view.show_message(_("Click a word, or select several, to see how they became tokens."))
            return
        timeline, shortened = replay
        shown = self.view.timeline
        if not shown or shown.model is not timeline.model or shown.words != timeline.words:
            remark = _("Only the first {count} tokens of the selection are shown.").format(count=MOST_TOKENS)
            self.view.show_timeline(timeline, remark if shortened else "")
        if len(self._tokens.selection) == 1 and self.view.stepper.position == timeline.last_frame:
            self.view.tree.reveal_token(self._tokens.selection.start)
