import gzip
import io
import random
import struct

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.support import hard_text
from tokviz import TokvizError
from tokviz.core.errors import EncodingError
from tokviz.system.text_file import ENCODINGS, WINDOW_LIMIT, TextFile, decode_text, read_stream, read_text, text_bytes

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
    "EUC-KR": ["안녕하세요. 오늘 날씨가 좋네요.\r\n", "똠방각하는 텔레비전 드라마의 제목입니다."],
    "EUC-JP": ["今日は良い天気ですね。\n"],
    "Windows-1250": ["Příliš žluťoučký kůň úpěl ďábelské ódy.\r\n"],
    "Windows-1251": ["Привет, как твои дела сегодня?"],
    "Windows-1256": ["مرحبا، كيف حالك اليوم؟"],
    "KOI8-R": ["Привет, как твои дела сегодня?"],
}
WINDOWS_FORMS = {"Shift-JIS": "cp932", "EUC-KR": "cp949"}


@pytest.mark.parametrize(("encoding", "text"), [(name, text) for name in SAMPLES for text in SAMPLES[name]])
def test_short_texts_are_detected_and_the_guess_is_owned(encoding, text):
    data = text.encode(WINDOWS_FORMS.get(encoding, encoding))
    assert decode_text(data, "f") == TextFile(text, encoding, True)
    assert decode_text(data, "f", encoding.lower()) == TextFile(text, encoding, False)
    assert text_bytes(text, encoding, marked=False) == data
    assert encoding in ENCODINGS


@pytest.mark.parametrize(
    ("corpus", "codec"),
    [("zho_Hans", "gb18030"), ("jpn_Jpan", "cp932"), ("eng_Latn", "cp1252"), ("arb_Arab", "cp1256")],
)
def test_excerpts_of_real_text_are_detected(shared, corpus, codec):
    text = (shared / "corpora" / "flores" / f"{corpus}.txt").read_text(encoding="utf-8")
    for start in random.Random(1).sample(range(len(text) - 40), 100):
        data = text[start : start + 40].encode(codec, "ignore")
        assert decode_text(data, "f").text == data.decode(codec)
    data = text.encode(codec, "ignore")
    assert decode_text(data, "f").text == data.decode(codec)


def test_code_with_one_chinese_comment_is_detected():
    text = "x = 1\n" * 100 + "# 这是一条注释，用来说明下面的函数为什么要先检查输入的长度。\n"
    assert decode_text(text.encode("gb18030"), "f") == TextFile(text, "GB18030", True)


@given(hard_text, st.sampled_from(["UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE", "GB18030"]))
def test_one_byte_order_mark_is_dropped_and_written_back(text, encoding):
    text = text.lstrip("\0")  # UTF-16LE's mark and a NUL are UTF-32LE's mark.
    data = f"\ufeff{text}".encode(encoding)
    assert decode_text(data, "f") == decode_text(data, "f", encoding) == TextFile(text, encoding, False, marked=True)
    assert text_bytes(text, encoding, marked=True) == data


@given(hard_text)
@example("")
@example("\x1b[1mbold\x1b[0m\f")
@example("a\r\nb\rc\n你\ufeff好\ufffd")
@example("\x1b$B$3$s\x1b(B +AGE- ~{Dc:C~}")
@example('<?xml version="1.0" encoding="windows-1251"?>é')
def test_utf8_is_no_guess(text):
    text = text.replace("\0", "").lstrip("\ufeff")
    assert decode_text(text.encode(), "f") == TextFile(text, "UTF-8", False)


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"])
def test_what_decodes_with_nuls_needs_its_encoding_named(encoding):
    text = "one.txt\0two.txt\0" if encoding == "UTF-8" else "Hello, world\r\n"
    with pytest.raises(EncodingError, match=r"NUL characters.*--encoding"):
        decode_text(text.encode(encoding), "f")
    assert decode_text(text.encode(encoding), "f", encoding) == TextFile(text, encoding, False)


@pytest.mark.parametrize(
    ("data", "named"),
    [
        ("\ufeffHi".encode("utf-16-be"), "utf-16"),
        ("Hi".encode("utf-16-le"), "utf-16"),
        ("\ufeffHi".encode("utf-32-be"), "UTF-32"),
        ("\ufeffHi".encode(), "utf-8-sig"),
        (b"Hi", "utf-8-sig"),
        ("\ufeffa\ud83d".encode("utf-16-le", "surrogatepass"), None),
        ("Привет".encode("cp866"), "cp866"),
    ],
)
def test_an_unchanged_text_is_written_as_it_was_read(data, named):
    file = decode_text(data, "f", named)
    assert "\ufeff" not in file.text
    assert text_bytes(file.text, file.encoding, file.marked) == data


def test_writing_names_the_first_character_that_does_not_fit():
    with pytest.raises(EncodingError, match=r"Windows-1252 cannot hold 你 \(U\+4F60\), on line 2"):
        text_bytes("café\n你好", "Windows-1252", marked=False)
    with pytest.raises(EncodingError, match=r"UTF-8 cannot hold U\+D83D, on line 1"):
        text_bytes("\ud83d", "UTF-8", marked=True)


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
def test_a_binary_file_is_named_as_one(data, caplog):
    with pytest.raises(TokvizError, match="f holds NUL characters, as a binary file does"):
        decode_text(data, "f")
    assert not caplog.records


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        ("你好，世界，你好".encode()[:-1], None, "not valid UTF-8 at byte 21"),
        ("déjà vu, naïve résumé ".encode() + b"\xe9", None, "not valid UTF-8 at byte 27"),
        (b"\xef\xbb\xbfcaf\xe9 noir", None, "not valid UTF-8 at byte 6"),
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
