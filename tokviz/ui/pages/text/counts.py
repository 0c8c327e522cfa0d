"""The figures above the text."""

from PySide6.QtWidgets import QWidget

from tokviz.core.tokenization import Tokenization
from tokviz.i18n import _, ngettext
from tokviz.ui.kit.basics import ElidedLabel, column, label, row, tooltip


def tokens_text(count: int, approximate: bool = False) -> str:
    if approximate:
        return ngettext("about {count:,} token", "about {count:,} tokens", count).format(count=count)
    return ngettext("{count:,} token", "{count:,} tokens", count).format(count=count)


def _sizes(characters: int, size: int) -> list[str]:
    return [
        ngettext("{count:,} character", "{count:,} characters", characters).format(count=characters),
        ngettext("{count:,} byte", "{count:,} bytes", size).format(count=size),
    ]


class Counts(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.total = label(role="figure", selectable=True)
        self.details = ElidedLabel("muted")
        self.selected = ElidedLabel("muted")
        lines = column(self.details, self.selected, spacing=0)
        self.setLayout(row(self.total, lines, spacing=14, grow=lines))

    def show_result(self, result: Tokenization | None) -> None:
        self.selected.clear()
        if result is None:
            self.total.setText(_("… tokens"))
            self.details.clear()
            return
        why = result.tokenizer.about.approximate
        self.total.setText(tokens_text(len(result), bool(why)))
        self.total.setToolTip(tooltip(why) if why else "")
        parts = _sizes(len(result.text), result.byte_count)
        if result.body:
            parts.append(_("{ratio:.1f} bytes per token").format(ratio=result.byte_count / len(result.body)))
        self.details.setText(" · ".join(parts))

    def show_selection(self, result: Tokenization, tokens: range, start: int, end: int) -> None:
        if start == end:
            self.selected.setText(_("Select some text to count it alone."))
            return
        whole = (start, end) == (0, len(result.text))
        size = result.byte_count if whole else len(result.text[start:end].encode())
        parts = [
            tokens_text(len(tokens), bool(result.tokenizer.about.approximate)),
            *_sizes(end - start, size),
        ]
        self.selected.setText(_("Selected: {counts}").format(counts=" · ".join(parts)))
