"""A program: the real application with three tabs and a closed one, which then waits to be killed."""

import sys

from tests.ui.driver import choose, settle, write
from tokviz.ui.startup import session

if __name__ == "__main__":
    application = session.prepare_application()
    window = session.open_window(session.Start(text="first", tokenizer="gpt2"))
    settle()
    for text in ("closed", "second", "third"):
        choose(window, "New tab")
        write(window.tab.page("text").editor, text)
    window.tabs.close_tab(window.tabs.open[1])
    window.tabs.bar.moveTab(2, 0)
    window.tabs.bar.setCurrentIndex(1)
    sys.exit(application.exec())
