import subprocess
import sys

import pytest

from tests.support import REPOSITORY
from tests.ui.driver import paste, result_of, settle, write
from tokviz.system.error_log import log_path
from tokviz.system.paths import settings_dir
from tokviz.ui.kit import jobs
from tokviz.ui.startup.faults import FaultReporter


def test_closing_in_the_middle_of_a_job_keeps_the_text(launch):
    window = launch(text="")
    window.tab.state.set_text("word " * 200_000)
    window.tab.show_details()
    assert jobs.any_running()
    window.close()
    settle()
    (draft,) = settings_dir().rglob("*.draft")
    assert draft.read_bytes().endswith(b"\n" + b"word " * 200_000)


def test_an_unexpected_error_is_shown_and_logged_without_the_text(window, page, monkeypatch):
    reporter = FaultReporter(window)
    monkeypatch.setattr(sys, "excepthook", reporter.handle)
    tokenizer = window.tab.state.tokenizer
    with monkeypatch.context() as patch:
        patch.setattr(tokenizer, "tokenize", lambda text, *_options, earlier: {}[text])
        paste(page.editor, "confidential")
    assert reporter.dialog.isVisible()
    log = log_path().read_text(encoding="utf-8")
    assert ("KeyError" in log, "confidential" in log) == (True, False)
    reporter.dialog.close()
    write(page.editor, "!")
    assert result_of(window).text == "confidential!"


def test_a_fault_in_a_method_that_qt_calls_does_not_end_the_process():
    done = subprocess.run(
        [sys.executable, "-m", "tests.ui.startup.stumbling"], cwd=REPOSITORY, capture_output=True, timeout=120
    )
    assert (done.returncode, done.stdout) == (0, b"alive"), done.stderr


@pytest.mark.parametrize("job", ["tokenizing", "loading", "checking", "training", "extending", "saving"])
def test_the_application_ends_cleanly_in_the_middle_of_a_job(job, tokviz_home):
    """A child that lived on would hold the pipes open."""
    command = [sys.executable, "-m", "tests.ui.startup.closing", job, str(tokviz_home)]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, timeout=120)
    assert (done.returncode, done.stdout.strip(), b"Traceback" in done.stderr) == (0, b"busy", False), done.stderr
    assert list(tokviz_home.rglob("*.part")) == []
    assert [path.read_bytes() for path in tokviz_home.glob("saved.txt")] == ([b"whole"] if job == "saving" else [])
