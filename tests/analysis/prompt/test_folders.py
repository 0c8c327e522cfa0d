import os
import shutil
import subprocess

import pytest

from tests.analysis.prompt.prompts import ByCharacter
from tokviz.analysis.prompt.folders import count_folder
from tokviz.core.progress import Progress

IGNORING = {
    ".gitignore": "*.log !keep.log /top.txt build/ !build/back.txt ! [z-a] docs/**/draft* 数据/".replace(" ", "\r\n"),
    "src/.gitignore": "*.tmp\n!debug.log\n/local.txt\n",
    "only/.gitignore": "*\n!*/\n!*.md\n",
    **dict.fromkeys(["a.log", "keep.log", "top.txt", "a.tmp", "build/back.txt", "docs/a/draft1", "docs/a/b"], "x"),
    **dict.fromkeys(["src/top.txt", "src/a.tmp", "src/debug.log", "src/b.log", "src/local.txt", "数据/a"], "x"),
    **dict.fromkeys(["src/in/local.txt", "src/build", "only/a.md", "only/b.txt", "only/in/c.md", "only/in/d"], "x"),
}
KEPT = {
    *(".gitignore", "keep.log", "a.tmp", "docs/a/b", "only/a.md", "only/in/c.md"),
    *("src/.gitignore", "src/top.txt", "src/debug.log", "src/in/local.txt", "src/build"),
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def counted(folder, **options):
    result = count_folder(folder, ByCharacter(), Progress(), **options)
    files = {file.path.relative_to(folder).as_posix(): file.tokens for file in result.files}
    return files, {each.path.name: each.reason for each in result.skipped}


def test_gitignore_is_read_as_git_reads_it(tmp_path):
    assert counted(write(tmp_path, IGNORING))[0].keys() == KEPT
    if shutil.which("git"):
        subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
        listed = subprocess.check_output(["git", "ls-files", "-o", "--exclude-per-directory=.gitignore"], cwd=tmp_path)
        assert set(listed.decode().split()) == KEPT == counted(tmp_path)[0].keys()


def test_the_rules_of_the_repository_around_a_folder_hold(tmp_path):
    write(tmp_path, IGNORING | {".git/info/exclude": "top.txt\n"})
    assert counted(tmp_path / "src")[0].keys() == {".gitignore", "debug.log", "in/local.txt", "build"}
    assert counted(tmp_path / "build")[0].keys() == {"back.txt"}


def test_binary_files_are_skipped_and_text_in_any_encoding_is_not(tmp_path):
    text = "今天的天气非常好，我们一起去公园散步吧。" * 300
    texts = {codec: text.encode(codec) for codec in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "gb18030")}
    binary = {"a.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "a.pdf": b"%PDF \n" * 3000 + b"\0\xff"}
    write(tmp_path, texts | binary | {"empty": "", "cut": text.encode()[:-1]})
    skipped = {"a.png": "binary", "a.pdf": "binary", "cut": "unreadable"}
    assert counted(tmp_path) == (dict.fromkeys(texts, len(text)) | {"empty": 0}, skipped)
    assert count_folder(tmp_path, ByCharacter(), Progress()).guessed == {tmp_path / "gb18030": "GB18030"}
    assert counted(tmp_path, encoding="latin-1")[1]["a.png"] == "binary"


@pytest.mark.skipif(os.name == "nt", reason="needs links and named pipes")
def test_no_link_is_followed_and_no_pipe_is_opened(tmp_path):
    folder = write(tmp_path, {"in/a": "one", "out/b": "two"}) / "in"
    for name, target in {"file": "../out/b", "folder": "../out", "loop": ".", "twin": "a", "gone": "none"}.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")
    expected = {"a": 3}, dict.fromkeys(["file", "folder", "loop", "twin", "gone"], "link") | {"pipe": "special"}
    (tmp_path / "named").symlink_to(folder)
    assert counted(folder) == counted(tmp_path / "named") == expected


def test_the_tree_has_the_largest_first(tmp_path):
    def shape(node):
        return (node.path.name, node.tokens, *map(shape, node.children))

    write(tmp_path / "top", {"a": "1234", "b/c/d": "12", "b/c/e": "123", "b/f": "1", "g/binary": b"\0\1\2\xff\0"})
    tree = count_folder(tmp_path / "top", ByCharacter(), Progress()).tree
    assert shape(tree) == ("top", 10, ("b", 6, ("c", 5, ("e", 3), ("d", 2)), ("f", 1)), ("a", 4))
