"""`tokviz-gui` as Windows starts it, with no streams."""

import io
import sys

import pytest
from PySide6.QtWidgets import QMessageBox

from tokviz.cli import launcher
from tokviz.ui.startup import app, exit_dialog


@pytest.fixture
def launch(qapp, monkeypatch):
    """Gives the exit status, and the text of each dialog."""
    shown = []
    monkeypatch.setattr(QMessageBox, "exec", lambda dialog: shown.append(dialog.text()))
    monkeypatch.setattr(exit_dialog, "require_display", lambda: None)
    monkeypatch.setenv("QT_QPA_PLATFORM", "minimal")

    def launch(*arguments, stream=None):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as end:
            for name, value in {
                "argv": ["tokviz-gui", *arguments],
                "stdin": None,
                "stdout": stream,
                "stderr": stream,
            }.items():
                patch.setattr(sys, name, value)
            launcher.main()
        return end.value.code, shown

    return launch


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [(["--page", "<b>无"], 2, "<b>无"), (["-"], 1, "Standard input is closed"), (["--help"], 0, "--screenshot")],
)
def test_what_it_prints_is_shown(launch, arguments, status, words):
    code, [message] = launch(*arguments)
    assert code == status
    assert words in message


def test_a_fault_before_the_window_is_shown(launch, monkeypatch):
    monkeypatch.setattr(app, "run", lambda *arguments: 1 / 0)
    code, [message] = launch()
    assert code == 1
    assert "ZeroDivisionError" in message


def test_a_good_run_ends_quietly_though_a_library_warned(launch, monkeypatch):
    monkeypatch.setattr(app, "run", lambda *arguments: sys.stderr.write("a warning") and 0)
    assert launch() == (0, [])


@pytest.mark.parametrize(("is_terminal", "dialogs"), [(True, 0), (False, 1)])
def test_a_stream_gets_the_error_and_only_a_terminal_spares_the_dialog(launch, is_terminal, dialogs):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    assert len(launch("--nope", stream=stream)[1]) == dialogs
    assert "--nope" in stream.getvalue()


def test_no_dialog_waits_where_nobody_can_close_it(launch, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    assert launch("--nope") == (2, [])
