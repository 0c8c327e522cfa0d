import json

from tokviz.analysis.vocabulary.search import By
from tokviz.cli.vocab import vocab
from tokviz.core.vocabulary import Kind


def test_the_choices_are_the_enums():
    choices = {option.name: option.type.choices for option in vocab.params if option.name in ("by", "kind")}
    assert choices == {"by": tuple(By), "kind": tuple(Kind)}


def test_filters(run):
    assert run("vocab", "--script", "chinese").stdout.count("\n") == 35_334
    entries = json.loads(run("vocab", "--search", "0-5", "--by", "id", "--kind", "special", "--json").stdout)["entries"]
    assert [entry["id"] for entry in entries] == [0, 1, 2]
    assert "no script" in run("vocab", "--script", "Klingon", status=1).stderr


def test_unassigned_ids_are_listed_only_when_asked_for(run):
    gap = ("-t", "cl100k_base", "--search", "100256")
    assert run("vocab", *gap).stdout == ""
    assert "--kind unassigned" in run("vocab", *gap).stderr
    assert run("vocab", *gap, "--kind", "unassigned").stdout == "100256\t\t\t\tunassigned\n"
