"""Each step of a training in plain words."""

from tokviz.analysis.replay import narration
from tokviz.analysis.training.rounds import Rounds, Stop
from tokviz.core.display import isolated, shorten
from tokviz.i18n import _, ngettext


def piece_label(rounds: Rounds, token_id: int) -> str:
    return shorten(narration.piece_label(rounds.pieces[token_id][:200]), 24)


def pair_label(rounds: Rounds, left: int, right: int) -> str:
    return f"{isolated(piece_label(rounds, left))} + {isolated(piece_label(rounds, right))}"


def describe_round(rounds: Rounds, done: int) -> str:
    """What the next merge is and why, or why there is none. Its rank counts from 0, as in a replay."""
    if done == len(rounds.merges):
        if rounds.stop is Stop.NO_PAIRS:
            return _("No pair is left: every word is one token, so training stops.")
        if rounds.stop is Stop.OVERGROWN:
            return _("The tokens have grown too long to be of use, so training stops.")
        return _("Training stops here, as asked. Allow more merges to go on.")
    merge, leaders = rounds.merges[done], rounds.leaders(done)
    if len(leaders) > 1 and leaders[1].uses == merge.uses:
        why = ngettext(
            "{left} + {right} merges next: of the pairs that tie, seen {count:,} time, it comes first.",
            "{left} + {right} merges next: of the pairs that tie, seen {count:,} times, it comes first.",
            merge.uses,
        )
    else:
        why = ngettext(
            "{left} + {right} merges next, because it is the most frequent pair, seen {count:,} time.",
            "{left} + {right} merges next, because it is the most frequent pair, seen {count:,} times.",
            merge.uses,
        )
    left, right, token = (f"[{isolated(piece_label(rounds, each))}]" for each in (*merge[:2], merge.token_id))
    numbers = _("The merge gets rank {rank}, and {token} gets ID {id}.").format(
        rank=done, token=token, id=merge.token_id
    )
    return f"{why.format(left=left, right=right, count=merge.uses)}\n{numbers}"
