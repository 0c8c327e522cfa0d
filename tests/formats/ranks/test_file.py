import pytest

from tokviz import TokvizError
from tokviz.formats.json_file import parse_json
from tokviz.formats.ranks.file import parse_ranks, write_ranks

RANKS = {bytes([byte]): byte for byte in range(256)} | {b"ab": 300}
FILE = write_ranks(RANKS)


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", " \r", "\n\n"])
def test_ranks_survive_an_editor(encoding, line_end):
    assert FILE.endswith(b"/w== 255\nYWI= 300\n")
    assert parse_ranks(FILE.decode().replace("\n", line_end).encode(encoding), "f") == RANKS


@pytest.mark.parametrize(
    "line",
    [
        b"YWJj",
        b"YWJj x",
        b"YW*j 301",
        b"YWJj 1 2",
        b"YWJj 300",
        b"YWJj -1",
        b"YWJj 9999999",
    ],
)
def test_a_bad_line_is_named(line):
    with pytest.raises(TokvizError, match="Line 258 of f"):
        parse_ranks(FILE + line, "f")


@pytest.mark.parametrize(("line", "more"), [(b"= 301", b""), (b" 301", b""), (b"YWI= 301", b"ab")])
def test_a_token_may_be_empty_or_repeated(line, more):
    assert parse_ranks(FILE + line, "f") == RANKS | {more: 301}


def test_all_bytes_are_needed():
    with pytest.raises(TokvizError, match="lacks 1 of the 256"):
        parse_ranks(FILE.split(b"\n", 1)[1], "f")


@pytest.mark.parametrize("data", [b"", b"[1]", b'{"a": ', b"\xff\xfe\xfd", b"[" * 5000])
def test_bad_json_is_named(data):
    with pytest.raises(TokvizError, match="vocab"):
        parse_json(data, "vocab")
