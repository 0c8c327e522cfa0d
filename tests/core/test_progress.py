import pytest

from tokviz.core.errors import Cancelled
from tokviz.core.progress import Progress


def test_reports_go_out_until_the_work_is_cancelled():
    heard = []
    progress = Progress(lambda *report: heard.append(report))
    progress.report("reading", 1, 2)
    progress.cancel()
    with pytest.raises(Cancelled):
        progress.report("reading", 2, 2)
    assert heard == [("reading", 1, 2)]
