import json
from pathlib import Path

import pytest


def test_the_published_premiums(run, shared):
    files = [shared / "corpora" / "flores" / f"{name}.txt" for name in ("eng_Latn", "zho_Hans", "asm_Beng")]
    rows = json.loads(run("compare", "-t", "r50k_base", "-t", "cl100k_base", *files, "--json").stdout)["rows"]
    assert [row["tokens"] for row in rows] == [52_567, 52_835, 168_850, 101_138, 514_374, 327_657]
    assert [round(row["premium"], 2) for row in rows] == [1, 1, 3.21, 1.91, 9.79, 6.2]
    assert [row["tokens_per_word"] is None for row in rows[::2]] == [False, True, False]


def test_the_first_tokenizer_is_the_baseline(run):
    assert "6.5× as many" in run("compare", "-t", "gpt-4o", "-t", "gpt-4", "--text", "অসমীয়া").stdout.splitlines()[2]
    line = run("compare", "-t", "gpt-4", "-t", "gpt-4o", "--text", "অসমীয়া").stdout.splitlines()[2]
    assert "85% fewer" in line
    assert line.endswith("Fewest tokens")


def test_a_loss_is_flagged(run):
    arguments = ("-t", "gpt2", "-t", "google-t5/t5-small", "--text", "白日依山尽")
    assert run("compare", *arguments).stdout.endswith("1 unknown token\n")
    rows = json.loads(run("compare", *arguments, "--json").stdout)["rows"]
    assert [(row["loses_text"], row["fewest"]) for row in rows] == [(False, True), (True, False)]


def test_an_unreadable_baseline_costs_only_its_rows_and_the_premiums(run):
    Path("b.txt").write_text("你好", encoding="utf-16")
    result = run("compare", "-t", "deepseek-v4", "a.txt", "b.txt", "--json", status=1)
    assert "a.txt" in result.stderr
    assert [(row["text"], row["tokens"], row["premium"]) for row in json.loads(result.stdout)["rows"]] == [
        ("b.txt", 1, None)
    ]


def test_the_saved_table_is_the_printed_one(run):
    printed = run("compare", "-t", "gpt2", "-t", "gpt2", "--text", "", "--json", "-o", "table.JSON").stdout
    rows = json.loads(Path("table.JSON").read_bytes())
    assert rows == json.loads(printed)["rows"]
    assert [row["tokenizer"] for row in rows] == ["gpt2", "gpt2 (2)"]


def test_vocabularies(run):
    printed = run("compare", "-t", "r50k_base", "-t", "p50k_base", "--vocabularies", "--json", "-o", "v.csv").stdout
    assert json.loads(printed) == {"only_first": 0, "shared": 50_257, "only_second": 24}
    assert Path("v.csv").read_bytes().endswith(b",,50280\r\n")


@pytest.mark.parametrize("arguments", [("--vocabularies",), ("--text", "a", "-o", "a.txt"), ("a.txt", "--text", "a")])
def test_wrong_usage(run, arguments):
    assert "Error" in run("compare", *arguments, status=2).stderr
