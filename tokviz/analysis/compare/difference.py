"""One count against another, in words that are true both ways round."""

from tokviz.i18n import _, ngettext


def difference_text(count: int, baseline: int) -> str:
    """5 against 1 is "5× as many", 1 against 5 is "80% fewer", and 11 against 10 is "10% more"."""
    if count == baseline:
        return _("the same")
    if baseline == 0:  # No ratio exists.
        return ngettext("{count:,} more", "{count:,} more", count).format(count=count)
    if count >= 2 * baseline:
        return _("{ratio}× as many").format(ratio=_number(count / baseline))
    percent = 100 * abs(count - baseline) / baseline
    if percent < 0.1:
        return _("under 0.1% more") if count > baseline else _("under 0.1% fewer")
    if count > baseline:
        return _("{percent}% more").format(percent=_number(percent))
    if count and percent > 99.9:
        return _("over 99.9% fewer")
    # Only a count of nothing is 100% fewer.
    return _("{percent}% fewer").format(percent=f"{percent:.1f}" if count and percent > 99 else _number(percent))


def _number(value: float) -> str:
    """One decimal below 10, unless it is a zero."""
    return f"{value:.1f}".removesuffix(".0") if value < 10 else f"{value:,.0f}"
