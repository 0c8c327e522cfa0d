"""The table of what one text costs under each tokenizer."""

from collections.abc import Sequence

from tokviz.analysis.compare.difference import difference_text
from tokviz.analysis.compare.measures import Measure, count_text, figure_text, share_text, winner_text, winners
from tokviz.i18n import _
from tokviz.ui.kit.table import WARNING_SIGN, Cell, Heading
from tokviz.ui.pages.compare.lineup import Member

_RATIOS = ("characters_per_token", "bytes_per_token", "tokens_per_word")


def headings() -> list[Heading]:
    words = _("Words are counted between spaces, so Chinese, Japanese and Thai have no figure.")
    return [
        Heading(_("Tokenizer")),
        Heading(_("Tokens"), _("Fewer tokens cost less, and leave more room in the context window."), True),
        Heading(_("Against the\nbaseline"), figures=True),
        Heading(_("Characters\na token"), _("More is better."), True),
        Heading(_("Bytes\na token"), _("Bytes of UTF-8. More is better."), True),
        Heading(_("Tokens\na word"), words, True),
        Heading(_("Byte\nfragments"), _("The share of tokens that hold only part of a character."), True),
        Heading(_("Unknown\ntokens"), _("The share of tokens that stand for text the vocabulary cannot spell."), True),
        Heading(_("Verdict"), _("A tokenizer that loses some of the text cannot win."), stretches=True),
    ]


def against(measures: Sequence[Measure | None], index: int, baseline: int) -> str:
    own, other = measures[index], measures[baseline]
    if own is None or other is None:
        return ""
    return _("baseline") if index == baseline else difference_text(own.tokens, other.tokens)


def loss_tip(measured: Measure) -> str:
    warning = _("The text cannot be rebuilt from these tokens, so their count is not a fair one.")
    return "\n".join([*measured.losses(), warning]) if measured.loses_text else ""


def figure_rows(members: Sequence[Member], measures: Sequence[Measure | None], baseline: int) -> list[list[Cell]]:
    best = winners(measures)

    def bar(measured: Measure, field: str) -> float:
        value: float = getattr(measured, field) or 0
        return value and value / max(getattr(other, field) or 0 for other in measures if other)

    rows = []
    for index, (member, each) in enumerate(zip(members, measures, strict=True)):
        if each is None or member.tokenizer is None:
            continue
        ink, estimate = "warning" if each.loses_text else "text", member.tokenizer.about.approximate
        verdict = Cell(_("An estimate") if estimate else "", tip=estimate, ink="muted")
        if each.loses_text:
            verdict = Cell(f"{WARNING_SIGN} {'; '.join(each.losses())}", tip=loss_tip(each), ink=ink)
        elif index in best:
            verdict = Cell(f"★ {winner_text(measures)}", tip=winner_text(measures), ink="accent")
        shares = (each.fragment_share, each.unknown_share)
        rows.append(
            [
                Cell(member.name, tip=member.source, strong=True),
                Cell(count_text(each), tip=estimate, ink=ink, strong=True, bar=bar(each, "tokens")),
                Cell(against(measures, index, baseline), ink="muted" if index == baseline else ink),
                *(Cell(figure_text(getattr(each, field)), ink=ink, bar=bar(each, field)) for field in _RATIOS),
                *(Cell(share_text(share), ink=ink if share else "muted", bar=share) for share in shares),
                verdict,
            ]
        )
    return rows
