from threading import Barrier, Event

import pytest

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


def test_workers_count_side_by_side_and_keep_the_order():
    together = Barrier(2, timeout=10)

    def count(text):
        together.wait()
        return int(text)

    inputs = [Input("", str(number).__str__) for number in range(600)]
    assert list(count_each(inputs, count, Progress(), workers=2)) == list(range(600))


def test_huge_texts_are_not_held_together():
    read = []
    inputs = [Input(name, lambda name=name: read.append(name) or name, 200 << 20) for name in "abc"]
    assert [list(read) for _count in count_each(inputs, len, Progress(), workers=4)] == [[*"a"], [*"ab"], [*"abc"]]


def test_cancelling_does_not_wait_for_a_worker():
    progress, finished = Progress(), Event()

    def count(_text):
        progress.cancel()
        finished.wait()

    try:
        with pytest.raises(Cancelled):
            next(count_each([Input("a", str)], count, progress, workers=2))
    finally:
        finished.set()
