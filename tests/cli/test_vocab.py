import json

import pytest
from click.testing import CliRunner

from tokviz.analysis.search import By
from tokviz.cli import options
from tokviz.cli.vocab import vocab
from tokviz.core.errors import TokvizError
from tokviz.core.vocabulary import Kind


@pytest.fixture
def run(load, monkeypatch):
    monkeypatch.setattr(options, "open_tokenizer", load)
    return lambda *arguments: CliRunner().invoke(vocab, arguments, catch_exceptions=False)


def test_the_choices_are_the_enums():
    choices = {option.name: option.type.choices for option in vocab.params if option.name in ("by", "kind")}
    assert choices == {"by": tuple(By), "kind": tuple(Kind)}


def test_filters(run):
    assert run("--script", "chinese").stdout.count("\n") == 35_334
    entries = json.loads(run("--search", "0-5", "--by", "id", "--kind", "special", "--json").stdout)["entries"]
    assert [entry["id"] for entry in entries] == [0, 1, 2]
    with pytest.raises(TokvizError, match="no script"):
        run("--script", "Klingon")


def test_unassigned_ids_are_listed_only_when_asked_for(run):
    gap = ("-t", "cl100k_base", "--search", "100256")
    assert run(*gap).stdout == ""
    assert "--kind unassigned" in run(*gap).stderr
    assert run(*gap, "--kind", "unassigned").stdout == "100256\t\t\t\tunassigned\n"
