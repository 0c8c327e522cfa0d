"""Which encoding a file with no byte-order mark is in."""

from tokviz.core.errors import TokvizError
from tokviz.i18n import _


def guess_encoding(data: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    codecs = ["utf_8", "utf_16_le", "utf_16_be", "gb18030", "cp950", "cp932", "cp1252"]
    if match := from_bytes(data, cp_isolation=codecs, preemptive_behaviour=False).best():
        return match.encoding.replace("_", "-")
    raise TokvizError(_("{name} is a binary file, not text. Choose a text file.").format(name=name))
