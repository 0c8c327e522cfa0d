import gzip
import io
import random
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import hard_text
from tokviz import TokvizError
from tokviz.system.text_file import ENCODINGS, WINDOW_LIMIT, TextFile, decode_text, read_stream, read_text

# The samples are model-written.
SAMPLES = {
    "GB18030": [
        "你好",
        "你好，世界",
        "白日依山尽，黄河入海流。\r\n",
        "请把这段 code 翻译成 Python",
        "繁體字也可以存成國標碼。",
    ],
    "Big5": ["你好", "今天天氣很好", "請問您需要什麼幫助？\r\n", "這個軟體可以把文字切成 token。"],
    "Shift-JIS": ["こんにちは", "日本語", "今日は良い天気ですね。\r\n", "①トークンの数を数えます"],
    "Windows-1252": ["café", "It’s fine", "Größe und Übermaß", "déjà vu", "“5 €” – ¿qué?", "informação\r\n"],
    "UTF-16LE": [
        "Hi",
        "Hello, world\r\n",
        "Привет, мир",
        "你好，世界\r\n",
        "今天我们一起去公园散步。",
        "مرحبا",
    ],
    "UTF-16BE": ["Hi", "Größe", "今日は良い天気ですね。", "ok 😀"],
    "UTF-32LE": ["Hello 你好"],
    "UTF-32BE": ["Hello 你好"],
}


@pytest.mark.parametrize(("encoding", "text"), [(name, text) for name in SAMPLES for text in SAMPLES[name]])
def test_short_texts_are_detected_and_the_guess_is_owned(encoding, text):
    data = text.encode("cp932" if encoding == "Shift-JIS" else encoding)
    assert decode_text(data, "f") == TextFile(text, encoding, True)
    assert decode_text(data, "f", encoding.lower()) == TextFile(text, encoding, False)
    assert encoding in ENCODINGS


@pytest.mark.parametrize(
    ("corpus", "codec"),
    [("zho_Hans", "gb18030"), ("jpn_Jpan", "cp932"), ("eng_Latn", "cp1252"), ("jpn_Jpan", "utf-16-le")],
)
def test_excerpts_of_real_text_are_detected(shared, corpus, codec):
    text = (shared / "corpora" / "flores" / f"{corpus}.txt").read_text(encoding="utf-8")
    for start in random.Random(1).sample(range(len(text) - 40), 100):
        data = text[start : start + 40].encode(codec, "ignore")
        assert decode_text(data, "f").text == data.decode(codec)
    data = text.encode(codec, "ignore")
    assert decode_text(data, "f").text == data.decode(codec)


def test_detection_looks_past_a_long_ascii_start():
    text = "x = 1\n" * 20_000 + "# 这是一条注释\n"
    assert decode_text(text.encode("gb18030"), "f") == TextFile(text, "GB18030", True)


@given(hard_text, st.sampled_from(["UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"]))
def test_one_byte_order_mark_is_dropped_and_all_else_kept(text, encoding):
    data = f"\ufeffa{text}".encode(encoding)
    assert decode_text(data, "f") == decode_text(data, "f", encoding) == TextFile(f"a{text}", encoding, False)


@pytest.mark.parametrize(
    "text",
    ["", "\0", "a\0b", "a\0bc", "one.txt\0two.txt\0", "\x1b[1mbold\x1b[0m", "a\r\nb\rc\n", "你\ufeff好"],
)
def test_utf8_is_no_guess(text):
    assert decode_text(text.encode(), "f") == TextFile(text, "UTF-8", False)


@pytest.mark.parametrize(
    "data",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0\x1f\x15\xc4\x89",
        gzip.compress(b"hello" * 50, mtime=0),
        bytes(4096),
        random.Random(1).randbytes(4096),
        struct.pack("<200i", *range(200)),
    ],
    ids=["png", "gzip", "zeros", "noise", "numbers"],
)
def test_a_binary_file_is_named_as_one(data):
    with pytest.raises(TokvizError, match="f is a binary file"):
        decode_text(data, "f")


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        ("你好，世界，你好".encode()[:-1], None, "not valid UTF-8 at byte 21"),
        ("déjà vu, naïve résumé ".encode() + b"\xe9", None, "not valid UTF-8 at byte 27"),
        ("Привет, как твои дела сегодня?".encode("cp1251"), None, "could not be told"),
        (b"\xff\xfea\0b", None, "not valid UTF-16LE at byte 4"),
        (b"caf\xe9", "utf8", "not valid UTF-8 at byte 3"),
        (b"a", "klingon", "No encoding is called"),
        (b"YQ==", "base64", "No encoding is called"),
    ],
)
def test_what_cannot_be_read_is_refused(data, encoding, message):
    with pytest.raises(TokvizError, match=message):
        decode_text(data, "f", encoding)


def test_any_encoding_can_be_named():
    assert decode_text("Привет".encode("cp1251"), "f", "windows-1251").text == "Привет"
    for name in ("utf-16", "utf-32", "utf-8-sig"):
        assert decode_text("Hi".encode(name), "f", name).text == "Hi"


def test_limits_and_missing_files(tmp_path):
    path = tmp_path / "big.txt"
    path.write_bytes(b"abcd")
    assert read_text(path, limit=4).text == "abcd"
    with path.open("wb") as file:
        file.truncate(WINDOW_LIMIT + 1)
    with pytest.raises(TokvizError, match="larger than 32 MB"):
        read_text(path, limit=WINDOW_LIMIT)
    with pytest.raises(TokvizError, match="is a folder"):
        read_text(tmp_path)
    with pytest.raises(TokvizError, match="Could not read"):
        read_text(tmp_path / "missing")


def test_a_stream_is_not_read_far_past_the_limit():
    stream = io.BytesIO(bytes(8 << 20))
    with pytest.raises(TokvizError, match="limit of 1 MB"):
        read_stream(stream, "f", 1 << 20)
    assert stream.tell() <= 2 << 20
