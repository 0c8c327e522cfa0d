"""What models cost in a new user's window, which shows the welcome text."""

import gc

from commands import megabytes
from timing import Frames, rest

from tokviz.ui.pages.text.page import TextPage
from tokviz.ui.shell.window import Window
from tokviz.ui.startup.session import Start, open_window, prepare_application


def _window(source: str | None = None) -> Window:
    prepare_application()
    window = open_window(Start(tokenizer=source))
    gc.freeze()  # As the application does.
    window.resize(1280, 820)
    rest()
    return window


def first_colours(source: str) -> dict[str, float]:
    """Like its peer, it begins with the engine's library imported."""
    window = _window("r50k_base" if source == "gpt-4o" else "google-bert/bert-base-uncased")
    page, tokens = window.tab.page("text"), window.tab.state.tokens
    assert isinstance(page, TextPage)
    before = tokens.result
    return {
        "time": Frames(page.editor).after(
            lambda: window.tab.choose_tokenizer(source), lambda: tokens.result is not before
        )
    }


def _pick(window: Window, source: str) -> float:
    window.tab.choose_tokenizer(source)
    rest()
    assert window.tab.state.counter and window.tab.state.counter.about.source == source
    return megabytes("VmRSS")


def megabytes_after(sources: list[str]) -> list[float]:
    """With the default model, and then after each of these."""
    window = _window()
    return [megabytes("VmRSS"), *(_pick(window, source) for source in sources)]


def megabytes_with(sources: list[str]) -> float:
    """With these models in use at once, and no other."""
    window, in_use, resident = _window(sources[0]), [], 0.0
    for source in sources[1:]:
        in_use.append(window.tab.state.counter)
        resident = _pick(window, source)
    return resident
