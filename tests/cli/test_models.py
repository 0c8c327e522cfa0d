import json
import sys
from itertools import groupby

import pytest

from tests.formats.tokenizer_files import TOKENIZER_JSON, write
from tests.loopback import server_fixture  # noqa: F401

needs_ctok = pytest.mark.skipif(sys.version_info < (3, 12), reason="ctok needs Python 3.12")


def listed(run, *query):
    return json.loads(run("models --json", *query).stdout)["models"]


def test_the_list_is_grouped_by_maker_and_downloads_nothing(run, server, tmp_path):
    write(tmp_path / "hub", {"models--me--mine/snapshots/1/tokenizer.json": TOKENIZER_JSON})
    rows = listed(run)
    makers = [maker for maker, _rows in groupby(rows, lambda row: row["maker"])]
    assert len(makers) == len(set(makers)) > 10
    by_title = {row["title"]: row for row in rows}
    wanted = {"name": "gpt-4o", "vocabulary": "o200k_base", "size": 200_000, "window": 128_000, "price": 2.5}
    assert by_title["GPT-4o"].items() >= (wanted | {"maker": "OpenAI", "exact": True, "ready": False}).items()
    assert by_title["DeepSeek V4.1 Flash"]["ready"] and by_title["me/mine"]["local"]
    assert by_title["Claude Opus 5"].items() >= {"exact": False, "has_tokens": False, "size": None}.items()
    assert run("count --text hell -t", by_title["me/mine"]["name"]).stdout == "1\n"
    assert server.asked == []


@pytest.mark.parametrize("word", ["claude", "gemini", "qwen", "llama", "mistral", "kimi", "glm"])
def test_a_familys_name_finds_its_models(run, word):
    names = [row["name"] for row in listed(run, word)]
    assert names[0].startswith(word) and word not in names
    assert len(names) == len(set(names)) > 3


def test_a_models_name_gives_that_model_first(run):
    assert [listed(run, name)[0]["name"] for name in ("Qwen3:8B", "gpt-4", "gpt-5.4-pro")] == [
        "qwen3-8b",
        "gpt-4",
        "gpt-5.4-pro",
    ]
    assert "assumed" in run("models gpt-9").stderr
    assert listed(run, "qwem3-8b") == []
    assert "nearest names are: qwen3-8b" in run("models qwem3-8b").stderr


@needs_ctok
def test_claude_is_counted_and_compared_as_an_estimate(run):
    result = run("count -t claude-opus-5 --text", "hello, world")
    assert result.stdout == "4\n" and "about" in result.stderr
    compared = "compare -t deepseek-v4 -t claude-opus-5 --text"
    row = json.loads(run(compared, "hello, world", "--json").stdout)["rows"][1]
    assert row.items() >= {"model": "Claude Opus 5", "tokens": 4, "approximate": True, "fragment_share": None}.items()
    assert "≈ 4" in run(compared, "hello, world").stdout


@pytest.mark.parametrize(
    "line", ["encode --text a", "decode 1", "vocab", "merges --text a", "inspect", "compare --vocabularies -t gpt2"]
)
def test_what_needs_tokens_says_why_claude_has_none(run, line):
    result = run(f"{line} -t claude-opus-5", status=1)
    assert "does not publish the vocabulary" in result.stderr and not result.stdout


def test_download_takes_a_folder_and_refuses_another_vocabulary(run, server, shared):
    folder = shared / "vocabularies" / "qwen3"
    assert run("download qwen3-8b --from", folder).stdout == "qwen3\tready\n"
    assert listed(run, "qwen3-32b")[0]["ready"]
    assert "is not the vocabulary" in run("download qwen3.5-9b --from", folder, status=1).stderr
    assert "no published vocabulary" in run("download claude-opus-5 --from", folder, status=1).stderr
    assert server.asked == []
