"""Each round of a training in plain words."""

from tokviz.analysis.training.rounds import Rounds, Stop
from tokviz.core.display import isolated, readable, shorten, visible
from tokviz.i18n import _, ngettext


def piece_label(rounds: Rounds, token_id: int) -> str:
    return shorten(visible(readable(rounds.pieces[token_id][:200])), 24)


def pair_label(rounds: Rounds, left: int, right: int) -> str:
    return f"{isolated(piece_label(rounds, left))} + {isolated(piece_label(rounds, right))}"


def describe_round(rounds: Rounds, done: int) -> str:
    """What the next merge is and why, or why there is none."""
    if done == len(rounds.merges):
        if rounds.stop is Stop.NO_PAIRS:
            return _("No pair is left: every word is one token, so training stops.")
        if rounds.stop is Stop.OVERGROWN:
            return _("The tokens have grown too long to be of use, so training stops.")
        return _("Training stops here, as asked. Allow more merges to go on.")
    merge, leaders = rounds.merges[done], rounds.leaders(done)
    if len(leaders) > 1 and leaders[1].uses == merge.uses:
        message = ngettext(
            "“{left}” + “{right}” ties for first place, seen {count:,} time. It comes first in the corpus, so it "
            "merges next: “{token}”, ID {id}.",
            "“{left}” + “{right}” ties for first place, seen {count:,} times. It comes first in the corpus, so it "
            "merges next: “{token}”, ID {id}.",
            merge.uses,
        )
    else:
        message = ngettext(
            "“{left}” + “{right}” is the most frequent pair, seen {count:,} time. It merges next: “{token}”, ID {id}.",
            "“{left}” + “{right}” is the most frequent pair, seen {count:,} times. It merges next: “{token}”, ID {id}.",
            merge.uses,
        )
    left, right, token = (isolated(piece_label(rounds, each)) for each in (merge.left, merge.right, merge.token_id))
    return message.format(left=left, right=right, token=token, count=merge.uses, id=merge.token_id)
