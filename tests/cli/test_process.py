"""What only a real process shows: locales, pipes and full disks."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TOKVIZ = [sys.executable, "-m", "tokviz"]
ASCII = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
WINDOWS_PIPE = {"PYTHONIOENCODING": "cp1252"}


@pytest.mark.parametrize("variables", [ASCII, WINDOWS_PIPE], ids=["ascii", "cp1252"])
def test_text_is_utf8_in_any_locale(variables, tmp_path):
    def run(*arguments):
        return subprocess.run([*TOKVIZ, *arguments], env=os.environ | variables, capture_output=True, cwd=tmp_path)

    assert run("merges", "-t", "gpt2", "--text", "你").stdout.decode().startswith("你  [\\xe4] [\\xbd] [\\xa0]")
    (tmp_path / "诗.txt").write_bytes(b"Hello")
    result = run("count", "-t", "gpt2", "诗.txt", "无.txt")
    assert result.stdout.decode() == "1\t诗.txt\n1\ttotal\n"
    assert result.stderr.decode().startswith("Error: Could not read 无.txt")


def test_a_reader_may_stop_early():
    with subprocess.Popen([*TOKVIZ, "vocab", "-t", "gpt2"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        assert child.stdout.readline() == b"0\t!\t!\t21\tbyte\n"
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 0)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_one_message():
    with Path("/dev/full").open("wb") as full:
        result = subprocess.run([*TOKVIZ, "decode", "-t", "gpt2", "0"], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert line.startswith(b"Error: Could not write the output")
