"""Text to and from the clipboard, unchanged."""

import codecs
import ctypes
import sys

from PySide6.QtCore import QByteArray, QMimeData
from PySide6.QtGui import QGuiApplication

# Qt rewrites line ends on Windows, and PySide drops a leading U+FEFF; this format passes both by.
_EXACT = "application/x-tokviz-text"
_CF_UNICODETEXT = 13


def mime_of(text: str) -> QMimeData:
    data = QByteArray(text.encode(errors="replace"))
    mime = QMimeData()
    mime.setData("text/plain", data)
    mime.setData(_EXACT, data)
    return mime


def text_of(mime: QMimeData) -> str:
    if mime.hasFormat(_EXACT):
        return _decoded(mime.data(_EXACT))
    text, data = mime.text(), mime.data("text/plain")
    may_differ = data.startsWith(codecs.BOM_UTF8) or (data.contains(b"\r") and "\r\n" not in text)
    # Raw bytes are believed only where they differ from Qt's text by what Qt is known to change.
    for raw in (_windows_text(), _decoded(data) if may_differ else ""):
        if raw and (raw == text or _blurred(raw) == _blurred(text)):
            return raw
    return text


def has_files(mime: QMimeData) -> bool:
    return any(url.isLocalFile() for url in mime.urls())


def copy(text: str) -> None:
    QGuiApplication.clipboard().setMimeData(mime_of(text))


def pasted() -> str:
    mime = QGuiApplication.clipboard().mimeData()
    return text_of(mime) if mime else ""


def _decoded(data: QByteArray) -> str:
    return bytes(data.data()).decode(errors="replace")


def _blurred(text: str) -> str:
    return text.replace("\r\n", "\n").lstrip("\ufeff")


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
