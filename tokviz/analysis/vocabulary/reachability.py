"""Entries that merging can never produce."""

from collections.abc import Sequence

from tokviz.core.offsets import positions
from tokviz.core.progress import Progress
from tokviz.core.replay.bpe import Bpe
from tokviz.core.vocabulary import Kind
from tokviz.i18n import _


def unreachable_ids(merges: Bpe, progress: Progress, among: Sequence[int] | None = None) -> list[int]:
    """No merge crosses the edges of a token that is emitted, so an entry can come out of some text only if
    merging its own characters gives it."""
    ids = positions(merges.vocabulary.of_kind(Kind.NORMAL)).tolist() if among is None else among
    found = []
    for done, token_id in enumerate(ids):
        if done % 1000 == 0:
            progress.report(_("Checking that each entry can be reached"), done, len(ids))
        if merges.explain_entry(token_id).ids != [token_id]:
            found.append(token_id)
    return found
