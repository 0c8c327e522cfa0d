from PySide6.QtWidgets import QFrame, QLayout, QWidget

from tokviz.ui.kit.basics import card, holder, label, row


def step_card(number: int, title: str, body: QLayout, *tools: QWidget) -> QFrame:
    content = holder(body)
    content.setContentsMargins(10, 2, 10, 10)
    return card(holder(row(label(str(number), "heading"), label(title, "strong"))), content, *tools)
