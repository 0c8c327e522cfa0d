import errno
import os
import subprocess
import sys

import pytest

from tests.support import REPOSITORY
from tests.ui.driver import choose, paste, result_of, settle, shown_text, write
from tokviz.system.error_log import log_path
from tokviz.system.paths import settings_dir
from tokviz.ui.kit import jobs
from tokviz.ui.startup.faults import FaultReporter

TEXT = "\ufeffmy 草稿\r\n\0"


def draft_file(slot=1):
    return settings_dir() / "drafts" / f"{slot}.draft"


def test_text_tokenizer_and_page_come_back(launch):
    window = launch(text=TEXT, tokenizer="gpt2", page="vocabulary")
    window.close()
    window = launch()
    assert (result_of(window).text, result_of(window).tokenizer.about.source) == (TEXT, "gpt2")
    assert window.tab.page("vocabulary").isVisible()


def test_the_text_comes_back_after_a_kill(launch, qtbot):
    command = [sys.executable, "-m", "tokviz", "gui", "--text", "before the kill"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            qtbot.waitUntil(draft_file().exists, timeout=120_000)
        finally:
            process.kill()
    assert result_of(launch()).text == "before the kill"


def test_a_version_1_draft_opens(launch):
    draft_file().parent.mkdir(parents=True)
    draft_file().write_bytes(b'{"version": 1, "pages": {"later": [1]}}\nold\r\n\xe4\xbd\xa0')
    window = launch()
    assert result_of(window).text == "old\r\n你"
    window.close()
    assert b'"later": [1]' in draft_file().read_bytes()


def test_a_text_from_the_command_line_can_be_undone_to_the_kept_one(launch):
    launch(text="kept").close()
    window = launch(text="new")
    choose(window, "Undo")
    assert result_of(window).text == "kept"


def test_the_text_need_not_be_kept(launch):
    launch(text="secret").close()
    window = launch()
    choose(window, "Keep my texts between runs")
    window.close()
    assert [path for path in settings_dir().rglob("*") if path.is_file() and b"secret" in path.read_bytes()] == []
    assert "secret" not in result_of(launch()).text


def test_two_windows_keep_a_text_each(launch):
    first, second = launch(text="one"), launch(text="two")
    second.close()
    first.close()
    assert [result_of(launch()).text for _window in range(2)] == ["one", "two"]


@pytest.mark.parametrize("name", ["settings.json", "drafts/1.draft"])
@pytest.mark.parametrize("damage", [b"", b'{"version": 1, "pa', b"[]\n", b"\xff\x00"])
def test_a_damaged_file_is_set_aside(launch, name, damage):
    path = settings_dir() / name
    path.parent.mkdir(parents=True)
    path.write_bytes(damage)
    window = launch()
    assert len(result_of(window)) > 0
    window.close()
    assert path.with_name(f"{path.name}.damaged").read_bytes() == damage
    assert b'"version": 1' in path.read_bytes()


def test_a_full_disk_is_reported_and_the_last_draft_stays(launch, qtbot, monkeypatch):
    launch(text="saved").close()
    window = launch()

    def full(_descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    write(window.tab.page("text").editor, "more ")
    qtbot.waitUntil(lambda: "Free some space" in shown_text(window.banner))
    window.close()
    assert draft_file().read_bytes().endswith(b"\nsaved")
    assert list(settings_dir().rglob("*.part")) == []


def test_closing_in_the_middle_of_a_job_keeps_the_text(launch):
    window = launch(text="")
    window.tab.state.set_text("word " * 200_000)
    window.tab.show_details()
    assert jobs.any_running()
    window.close()
    settle()
    assert draft_file().read_bytes().endswith(b"\n" + b"word " * 200_000)


def test_an_unexpected_error_is_shown_and_logged_without_the_text(window, page, monkeypatch):
    reporter = FaultReporter(window)
    monkeypatch.setattr(sys, "excepthook", reporter.handle)
    tokenizer = window.tab.state.tokenizer
    with monkeypatch.context() as patch:
        patch.setattr(tokenizer, "tokenize", lambda text, *_options: {}[text])
        paste(page.editor, "confidential")
    assert reporter.dialog.isVisible()
    log = log_path().read_text(encoding="utf-8")
    assert ("KeyError" in log, "confidential" in log) == (True, False)
    reporter.dialog.close()
    write(page.editor, "!")
    assert result_of(window).text == "confidential!"


def test_a_fault_in_a_method_that_qt_calls_does_not_end_the_process():
    done = subprocess.run(
        [sys.executable, "-m", "tests.ui.stumbling"], cwd=REPOSITORY, capture_output=True, timeout=120
    )
    assert (done.returncode, done.stdout) == (0, b"alive"), done.stderr


@pytest.mark.parametrize("job", ["tokenizing", "loading", "checking", "training", "extending", "saving"])
def test_the_application_ends_cleanly_in_the_middle_of_a_job(job, tokviz_home):
    """A child that lived on would hold the pipes open."""
    command = [sys.executable, "-m", "tests.ui.closing", job, str(tokviz_home)]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, timeout=120)
    assert (done.returncode, done.stdout.strip(), b"Traceback" in done.stderr) == (0, b"busy", False), done.stderr
    assert list(tokviz_home.rglob("*.part")) == []
    assert [path.read_bytes() for path in tokviz_home.glob("saved.txt")] == [b"whole"] * (job == "saving")
