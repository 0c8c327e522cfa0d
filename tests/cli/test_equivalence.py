import json

from tests.faulty import write_tokenizer


def test_the_answer_for_programs_and_for_people(run, tmp_path):
    write_tokenizer(tmp_path / "old")
    write_tokenizer(tmp_path / "new", normalizer={"type": "Lowercase"})
    answer = json.loads(run("compare -t old -t new --equivalence --json --text", "a b Q").stdout)
    assert (answer["same"], answer["tried"] > 1000) == (False, True)
    assert answer["examples"][0] == {"text": "Q", "first": [81], "second": [113], "cause": "normalizer"}
    assert answer["stages"] == [{"stage": "normalize", "first": [], "second": [{"rule": "Lower case", "pattern": ""}]}]
    shown = run("compare -t old -t new --equivalence").stdout
    assert shown.startswith("They are not the same.")
    assert "\tH\t72\t104\n" in shown


def test_wrong_usage(run):
    assert "two tokenizers" in run("compare --equivalence", status=2).stderr
    assert "cannot be combined" in run("compare -t gpt2 -t gpt2 --equivalence --vocabularies", status=2).stderr
