import multiprocessing
import operator
import os
import time
from functools import partial

import pytest

from tokviz.core.errors import Cancelled, ChildFault, TokvizError
from tokviz.core.progress import Progress
from tokviz.system.child import run_in_child


def refuse(_progress):
    raise TokvizError("Too small.")


def die(_progress):
    os._exit(9)


def stumble(secret, _progress):
    raise KeyError(secret)


def hang(progress):
    progress.report("Stuck")
    time.sleep(600)


def test_the_result_comes_back():
    assert run_in_child(partial(operator.is_not, None), Progress()) is True


@pytest.mark.parametrize(("work", "message"), [(refuse, "Too small."), (die, "ended early")])
def test_an_error_or_a_death_is_a_message(work, message):
    with pytest.raises(TokvizError, match=message):
        run_in_child(work, Progress())


def test_a_fault_names_its_place_but_not_the_text():
    with pytest.raises(ChildFault, match=r"KeyError[\s\S]*stumble") as caught:
        run_in_child(partial(stumble, "my private prompt"), Progress())
    assert "private" not in str(caught.value)


def test_cancel_ends_the_child():
    progress = Progress(lambda *_report: progress.cancel())
    with pytest.raises(Cancelled):
        run_in_child(hang, progress)
    assert multiprocessing.active_children() == []
