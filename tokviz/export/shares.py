"""A tree of token counts as lines of text."""

_BAR = 10


def share_row(tokens: int, total: int, depth: int, name: str) -> str:
    share = tokens / total if total else 0
    return f"{tokens:>9,} {share:>4.0%} {'█' * round(share * _BAR):<{_BAR}} {'  ' * depth}{name}"
