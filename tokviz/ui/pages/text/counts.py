"""The figures under the text."""

from PySide6.QtWidgets import QWidget

from tokviz.core.counter import Counter
from tokviz.i18n import _, ngettext
from tokviz.ui.kit.basics import ElidedLabel, button, column, label, row, tooltip


def tokens_text(count: int, approximate: bool = False) -> str:
    if approximate:
        return ngettext("about {count:,} token", "about {count:,} tokens", count).format(count=count)
    return ngettext("{count:,} token", "{count:,} tokens", count).format(count=count)


def signed(count: int) -> str:
    return f"{count:+,}".replace("-", "−") if count else "0"


def change_text(old: int, new: int, approximate: bool) -> str:
    return f"{old:,} → {tokens_text(new, approximate)} ({signed(new - old)})"


def share_text(part: int, whole: int) -> str:
    share = part / (whole or 1)
    return "<1%" if 0 < share < 0.01 else f"{share:,.0%}"


def sizes(characters: int, size: int) -> list[str]:
    return [
        ngettext("{count:,} character", "{count:,} characters", characters).format(count=characters),
        ngettext("{count:,} byte", "{count:,} bytes", size).format(count=size),
    ]


class Counts(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.total = label(role="figure", selectable=True)
        tip = _("The change since the text was opened, saved or pasted. Click to see what changed.")
        self.change = button("", role="link change", tip=tip)
        self.details = ElidedLabel("muted")
        self.selected = ElidedLabel()
        lines = column(self.details, self.selected, spacing=0)
        self.setLayout(row(self.total, self.change, lines, spacing=10, grow=lines))
        self.change.hide()
        self.selected.hide()

    def show_total(self, tokens: int | None, counter: Counter | None, details: list[str]) -> None:
        why = counter.about.approximate if counter else ""
        self.total.setText(_("… tokens") if tokens is None else tokens_text(tokens, bool(why)))
        self.total.setToolTip(tooltip(why) if why else "")
        self.details.setText(" · ".join(details))

    def show_change(self, tokens: int) -> None:
        self.change.setText(signed(tokens))
        self.change.setAccessibleName(_("Change in tokens: {change}").format(change=signed(tokens)))
        self.change.setVisible(bool(tokens))

    def show_selected(self, details: list[str]) -> None:
        self.selected.setText(_("Selected: {counts}").format(counts=" · ".join(details)) if details else "")
        self.selected.setVisible(bool(details))
