import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest


def test_first_keeps_the_merges_below_that_rank(run):
    for first, ranks, ids in ((0, [], 6), (98, [], 6), (99, [98], 5), (600, [98, 257, 545, 594], 2)):
        [word] = json.loads(run(f"merges --json --text 你好 --first {first}").stdout)["words"]
        assert ([step["rank"] for step in word["steps"]], len(word["ids"])) == (ranks, ids)
    assert run("merges --text 你好 --first 999999").stdout == run("merges --text 你好").stdout


def test_the_steps_are_saved_as_a_page(run):
    result = run("merges --text 你好 --first 600 -o steps.HTML")
    page = Path("steps.HTML").read_text(encoding="utf-8")
    assert (page.count("<section"), "DeepSeek V4, first 600 merges" in page) == (5, True)
    assert (result.stdout.splitlines()[-1], result.stderr) == ("  = 804 853", "Saved steps.HTML.\n")


def test_a_pdf_needs_no_display(tmp_path):
    variables = {name: value for name, value in os.environ.items() if "DISPLAY" not in name} | {
        "QT_QPA_PLATFORM": "xcb"
    }
    if sys.platform in ("win32", "darwin"):
        del variables["QT_QPA_PLATFORM"]
    command = [sys.executable, "-m", "tokviz", "merges", "-t", "gpt2", "--text", "lowest", "-o", tmp_path / "a.pdf"]
    lines = subprocess.run(command, env=variables, capture_output=True, check=True).stdout.splitlines()
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "a.pdf").read_bytes())) == len(lines) - 1 == 5


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--text", "a", "-o", "a.png"], 2, ".html or .pdf"),
        (["--text", "a", "--first", "-1"], 2, "--first"),
        (["--text", "", "-o", "a.html"], 1, "empty"),
        (["--text", "a " * 1001, "-o", "a.html"], 1, "2,000 characters"),
        (["--text", "你好" * 101, "-o", "a.pdf"], 1, "500 steps"),
        (["mine.html", "-o", "mine.html"], 1, "one of the inputs"),
        (["--text", "a", "--first", "5", "-t", "google-bert/bert-base-uncased"], 1, "no merges"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(run, arguments, status, words):
    Path("mine.html").write_text("mine", encoding="utf-8")
    assert words in run("merges", *arguments, status=status).stderr
    assert [(path.name, path.read_text(encoding="utf-8")) for path in Path().iterdir()] == [("mine.html", "mine")]
