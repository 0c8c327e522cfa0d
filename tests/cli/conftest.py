import pytest
from click.testing import CliRunner

from tokviz.cli import commands
from tokviz.sources import loading


@pytest.fixture(scope="session")
def opened():
    """The catalog's tokenizers by name, each read once."""
    return {}


@pytest.fixture
def run(opened, monkeypatch, tmp_path):
    """Run a command in this process, in an empty folder. `line` is split at spaces; `more` is taken as it is."""
    load_entry = loading._load_entry

    def load_once(entry, progress):
        if entry.name not in opened:
            opened[entry.name] = load_entry(entry, progress)
        return opened[entry.name]

    monkeypatch.setattr(loading, "_load_entry", load_once)
    monkeypatch.chdir(tmp_path)

    def run(line="", *more, stdin=None, status=0):
        result = CliRunner().invoke(commands, [*line.split(), *map(str, more)], stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
