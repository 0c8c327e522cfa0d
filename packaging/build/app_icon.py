"""The icon in the forms that Windows and macOS need. Qt's own writers for them hold only one size."""

import struct
from pathlib import Path

from PySide6.QtCore import QBuffer, QSize
from PySide6.QtGui import QImageReader, QImageWriter

from tokviz.system.paths import resource

ICO_SIZES = (16, 24, 32, 48, 64, 128, 256)
ICNS_SIZES = {b"ic11": 32, b"ic12": 64, b"ic07": 128, b"ic08": 256, b"ic09": 512, b"ic10": 1024}


def write_icons(folder: Path) -> None:
    (folder / "tokviz.ico").write_bytes(_ico())
    (folder / "tokviz.icns").write_bytes(_icns())


def _png(size: int) -> bytes:
    reader, buffer = QImageReader(str(resource("icons", "tokviz.svg"))), QBuffer()
    reader.setScaledSize(QSize(size, size))
    if not QImageWriter(buffer, b"png").write(reader.read()):
        raise SystemExit(f"Could not draw the icon: {reader.errorString()}")
    return bytes(buffer.data().data())


def _ico() -> bytes:
    directory, pictures = struct.pack("<3H", 0, 1, len(ICO_SIZES)), b""
    for size in ICO_SIZES:
        png, offset = _png(size), 6 + 16 * len(ICO_SIZES) + len(pictures)
        directory += struct.pack("<4B2H2I", size % 256, size % 256, 0, 0, 1, 32, len(png), offset)
        pictures += png
    return directory + pictures


def _icns() -> bytes:
    def chunk(kind: bytes, content: bytes) -> bytes:
        return kind + struct.pack(">I", 8 + len(content)) + content

    return chunk(b"icns", b"".join(chunk(kind, _png(size)) for kind, size in ICNS_SIZES.items()))
