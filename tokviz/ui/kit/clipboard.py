"""Text to and from the clipboard, unchanged."""

import ctypes
import re
import sys
from typing import NamedTuple

from PySide6.QtCore import QByteArray, QMimeData
from PySide6.QtGui import QGuiApplication

# Qt rewrites the line ends of plain text on Windows; this format passes that by.
_EXACT = "application/x-tokviz-text"
_UTF8 = "text/plain;charset=utf-8"  # Where a program offers both, its plain one may be ASCII with escapes.
_CHANGED = re.compile("[\r\ufeff\ud800-\udfff\ufffd?]")  # The last two are what Qt writes for a lone surrogate.
_CF_UNICODETEXT = 13


def mime_of(text: str) -> QMimeData:
    data = QByteArray(text.encode(errors="replace"))
    mime = QMimeData()
    mime.setData("text/plain", data)
    mime.setData(_EXACT, data)
    return mime


class Clipped(NamedTuple):
    """What was on the clipboard. Fetching it needs the UI thread; making a text of it does not."""

    utf8: bytes
    native: str = ""

    def text(self) -> str:
        text = self.utf8.decode(errors="replace")
        # The system's text is believed only where it differs from Qt's by what Qt is known to change.
        return self.native if self.native and _CHANGED.sub("", self.native) == _CHANGED.sub("", text) else text


def fetch(mime: QMimeData) -> Clipped:
    if mime.hasFormat(_EXACT):
        return Clipped(bytes(mime.data(_EXACT).data()))
    return Clipped(bytes(mime.data(_UTF8 if mime.hasFormat(_UTF8) else "text/plain").data()), _windows_text())


def has_files(mime: QMimeData) -> bool:
    return any(url.isLocalFile() for url in mime.urls())


def copy(text: str) -> None:
    QGuiApplication.clipboard().setMimeData(mime_of(text))


def pasted() -> str:
    mime = QGuiApplication.clipboard().mimeData()
    return fetch(mime).text() if mime else ""


def _windows_text() -> str:
    """The clipboard's own text: Qt's Windows backend turns CRLF into LF as it reads."""
    if sys.platform != "win32":
        return ""
    user, kernel = ctypes.WinDLL("user32"), ctypes.WinDLL("kernel32")
    user.GetClipboardData.restype = kernel.GlobalLock.restype = ctypes.c_void_p
    kernel.GlobalSize.restype = ctypes.c_size_t
    if not user.OpenClipboard(None):
        return ""
    try:
        handle = ctypes.c_void_p(user.GetClipboardData(_CF_UNICODETEXT))
        address = kernel.GlobalLock(handle) if handle else None
        if not address:
            return ""
        data = ctypes.string_at(address, kernel.GlobalSize(handle) // 2 * 2)
        kernel.GlobalUnlock(handle)
        return data.decode("utf-16-le", "surrogatepass").partition("\0")[0]
    finally:
        user.CloseClipboard()
