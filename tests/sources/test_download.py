import socket
import threading

import pytest

from tests.loopback import break_off, server_fixture, stall, stall_midway  # noqa: F401
from tokviz.core.errors import Cancelled
from tokviz.core.progress import Progress
from tokviz.sources import download
from tokviz.sources.download import TransferFailed


def fetch(server, answer, progress=None):
    server.answers["/file"] = answer
    return download.fetch(server.address + "/file", "Fetching", 200_000, progress or Progress())


def test_progress_runs_up_to_the_size(server):
    reports = []
    body = bytes(range(256)) * 400
    assert fetch(server, body, Progress(lambda *report: reports.append(report))) == body
    assert len(reports) > 3
    assert reports == sorted(reports)
    assert reports[-1] == ("Fetching", len(body), len(body))


@pytest.mark.parametrize(
    ("answer", "reason"),
    [(None, "answered 404"), (break_off, "broke off"), (bytes(300_000), "far larger")],
    ids=["missing", "dropped", "endless"],
)
def test_a_failure_has_a_plain_reason(server, answer, reason):
    with pytest.raises(TransferFailed, match=reason):
        fetch(server, answer)


@pytest.mark.parametrize("answer", [stall, stall_midway])
def test_a_silent_server_times_out(server, monkeypatch, answer):
    monkeypatch.setattr(download, "TIMEOUT", 0.2)
    with pytest.raises(TransferFailed, match="no answer came"):
        fetch(server, answer)


def test_a_closed_port_cannot_be_reached(server):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        port = closed.getsockname()[1]
    with pytest.raises(TransferFailed, match="could not be reached"):
        download.fetch(f"http://127.0.0.1:{port}/", "Fetching", 10, Progress())


def test_cancel_does_not_wait_for_the_server(server):
    progress = Progress()

    def cancel_and_stall(handler):
        progress.cancel()
        stall(handler)

    with pytest.raises(Cancelled):
        fetch(server, cancel_and_stall, progress)
    assert any(thread.name == "download" for thread in threading.enumerate())
