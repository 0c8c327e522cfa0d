from pathlib import Path

import pytest

HELLO = "hello world hello hello world"


@pytest.fixture(autouse=True)
def _corpus(tmp_path):
    (tmp_path / "c.txt").write_text(HELLO, encoding="utf-8")


def test_classroom_says_what_fits_and_what_it_loses(run):
    result = run("train c.txt --kind classroom --merges 20 -o out/t.json")
    assert result.stdout.splitlines()[:4] == ["Entries\t16", "Merges\t8", "Tokens before\t25", "Tokens after\t5"]
    assert "after 8 merges" in result.stderr
    assert "loses spaces" in result.stderr
    assert run("encode -t out/t.json --text", "hello world").stdout == "11 15 7\n"


def test_bytes_from_standard_input(run):
    assert run("train - --kind bytes --vocab-size 259 --split none -o t.json", stdin="aaabdaaabac").stderr == ""
    assert run("encode -t t.json --text aaabdaaabac").stdout == "258 100 258 97 99\n"


def test_the_corpus_may_be_in_any_encoding(run):
    Path("c.txt").write_text("你好 你好", encoding="gb18030")
    run("train c.txt --kind classroom --merges 1 --encoding gb18030 -o t.json")
    assert run("encode -t t.json --text 你好").stdout == "3 2\n"


def test_sentencepiece_names_the_size_that_fits(run):
    line = "train c.txt --kind sentencepiece --model-type word --symbol <x> -o t.model --vocab-size"
    assert "Ask for 7 or fewer" in run(line, "100", status=1).stderr
    assert not Path("t.model").exists()
    assert run(line, "7").stdout.startswith("Entries\t7\nTokens after\t5\n")
    assert run("count -t t.model --text", "hello world").stdout == "2\n"


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("c.txt --kind bytes -o t", 2, "either --merges or --vocab-size"),
        ("c.txt --kind bytes --merges 0 --vocab-size 300 -o t", 2, "either --merges or --vocab-size"),
        ("c.txt --kind sentencepiece --merges 5 -o t", 2, "--merges does not apply"),
        ("c.txt --kind classroom --merges 5 --split none -o t", 2, "--split does not apply"),
        ("missing --kind bytes --merges 5 -o t", 1, "Could not read missing"),
        ("c.txt --kind bytes --merges 5 -o ./c.txt", 1, "one of the inputs"),
        ("c.txt --kind bytes --merges 5 -o .", 1, "is a folder"),
    ],
)
def test_mistakes_write_nothing(run, line, status, message):
    assert message in run(f"train {line}", status=status).stderr
    assert {path.name: path.read_text(encoding="utf-8") for path in Path().iterdir()} == {"c.txt": HELLO}
