import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokviz.export.tables import Column, table_bytes

COLUMNS = [Column("text", "文本"), Column("count", "Count")]


def read_csv(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def test_csv_has_a_mark_titles_and_quoting():
    data = table_bytes("csv", COLUMNS, [('你,"好"\n', -1), ("a", None)])
    assert data == '\ufeff文本,Count\r\n"你,""好""\n",-1\r\na,\r\n'.encode()


@pytest.mark.parametrize("text", ["=1+1", "+1", "-x", "@a", "\tx", "\rx", " =1+1", "\uff1d1"])
def test_a_formula_stays_text(text):
    assert read_csv(table_bytes("csv", [Column("a", text)], [[text]])) == [["'" + text]] * 2


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("<|end|>", r"\<\|end\|\>"),
        ("*a* `b` [c](d) \\", r"\*a\* \`b\` \[c\](d) \\"),
        ("o200k_base _a_", r"o200k_base \_a\_"),
        (" a  b\n", "&#32;a &#32;b&#10;"),
        ("&amp;", r"\&amp;"),
    ],
)
def test_markdown_cells_are_escaped(text, cell):
    assert table_bytes("md", COLUMNS, [(text, -2)]).decode() == f"| 文本 | Count |\n| --- | --- |\n| {cell} | -2 |\n"


@given(st.lists(st.tuples(st.text(), st.integers() | st.none())))
def test_any_rows_keep_their_shape(rows):
    assert json.loads(table_bytes("json", COLUMNS, rows)) == [{"text": text, "count": count} for text, count in rows]
    assert len(table_bytes("md", COLUMNS, rows).decode().splitlines()) == len(rows) + 2
    for (text, _count), (cell, _number) in zip(rows, read_csv(table_bytes("csv", COLUMNS, rows))[1:], strict=True):
        assert cell in (text, "'" + text)


def test_json_is_valid_with_odd_values():
    rows = [("\ud800", np.int32(3)), ("", float("-inf"))]
    assert json.loads(table_bytes("json", COLUMNS, rows)) == [
        {"text": "\ud800", "count": 3},
        {"text": "", "count": None},
    ]


def test_rows_may_come_from_a_long_generator():
    def table(kind):
        return table_bytes(kind, COLUMNS, (("x", number) for number in range(5000)))

    assert [row["count"] for row in json.loads(table("json"))] == list(range(5000))
    assert len(read_csv(table("csv"))) == 5001
