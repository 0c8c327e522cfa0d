import pytest

from tokviz.cli import run
from tokviz.system.error_log import log_path


class Panic(BaseException):
    """As the engines that are written in Rust raise."""


@pytest.fixture
def fail(monkeypatch, capsys):
    """Gives what a command prints when it meets an internal error."""

    def fail(kind):
        def load(source, _progress):
            raise kind(source)

        monkeypatch.setattr("tokviz.sources.loading.load_tokenizer", load)
        with pytest.raises(SystemExit) as end:
            run(["count", "-t", "my secret", "--text", "a"])
        assert end.value.code == 1
        return capsys.readouterr().err

    return fail


def test_it_is_one_line_with_the_path_of_a_log_that_holds_no_text(fail):
    for kind in (KeyError, Panic):
        [line] = fail(kind).splitlines()
        assert str(log_path()) in line
    log = log_path().read_text(encoding="utf-8")
    assert log.index("in open_counter") < log.index("KeyError") < log.index("Panic")
    assert "my secret" not in log


def test_a_log_that_cannot_be_written_is_no_second_error(fail):
    log_path().parent.touch()
    [line] = fail(KeyError).splitlines()
    assert "Could not write" in line
