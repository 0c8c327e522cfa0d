import multiprocessing
import os
from functools import partial
from threading import Event

import pytest

from tokviz.analysis import every_core
from tokviz.analysis.every_core import count_on_every_core
from tokviz.analysis.many_texts import Input, count_each
from tokviz.core.errors import Cancelled, TokvizError
from tokviz.core.progress import Progress


def test_texts_are_read_one_at_a_time_and_a_failure_keeps_its_place():
    read = []

    def text(name):
        def give():
            read.append(name)
            if name == "picture":
                raise TokvizError("binary")
            return name

        return Input(name, give)

    counts = count_each([text("one"), text("picture"), text("three")], len, Progress())
    assert (next(counts), read) == (3, ["one"])
    assert [str(each) for each in counts] == ["binary", "5"]


def test_it_reports_progress_and_stops_when_cancelled():
    reports = []
    progress = Progress(lambda *report: reports.append(report))
    counts = count_each([Input("a", str), Input("b", str)], len, progress)
    next(counts)
    progress.cancel()
    with pytest.raises(Cancelled):
        next(counts)
    assert reports == [("Counting a", 0, 2)]


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(every_core, "cores", lambda: 2)


def count_once_helped(progress, reopen, sizes):
    """The thread is held at its first file until a helper has marked one, by making a folder of its name."""

    def count(name):
        while not any(map(os.path.isdir, sizes)):
            Event().wait(0.01)
        return "thread"

    return list(count_on_every_core(sizes, count, reopen, progress))


@pytest.mark.usefixtures("two_cores")
@pytest.mark.parametrize(
    ("in_helper", "expected"),
    [("None", ["thread", None]), ("os._exit(1)", ["thread", "thread"])],
    ids=["it counts", "it dies"],
)
def test_a_helper_takes_a_share_and_its_death_loses_nothing(tmp_path, in_helper, expected):
    sizes = {str(tmp_path / name): 10 << 20 for name in "ab"}
    reopen = partial(eval, f"lambda name: (os := __import__('os')).mkdir(name) or {in_helper}", {})
    assert count_once_helped(Progress(), reopen, sizes) == expected
    assert not multiprocessing.active_children()


def test_many_files_keep_their_order_and_their_failures():
    def count(name):
        if name == "7":
            raise TokvizError("seven")
        return name

    names = list(map(str, range(1000)))
    outcomes = count_on_every_core(dict.fromkeys(names, 9999), count, partial(type, ""), Progress())
    assert list(map(str, outcomes)) == [*names[:7], "seven", *names[8:]]
    with pytest.raises(ValueError, match="invalid literal"):
        list(count_on_every_core({"a": 1}, int, partial(type, 0), Progress()))


def test_cancelling_does_not_wait_for_a_worker():
    progress, finished = Progress(), Event()

    def count(_name):
        progress.cancel()
        finished.wait()

    try:
        with pytest.raises(Cancelled):
            next(count_on_every_core({"a": 1}, count, partial(type, ""), progress))
    finally:
        finished.set()
