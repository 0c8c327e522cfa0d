"""Text files as people save them. Line ends are kept, and a guessed encoding is never a silent one."""

import codecs
import os
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path

from tokviz.core.errors import EncodingError, TokvizError
from tokviz.i18n import _
from tokviz.system.text_guess import guess_encoding

_MB = 1 << 20
WINDOW_LIMIT = 32 * _MB
COMMAND_LIMIT = 256 * _MB

_CODECS = {
    "UTF-8": "utf-8",
    "UTF-16LE": "utf-16-le",
    "UTF-16BE": "utf-16-be",
    "UTF-32LE": "utf-32-le",
    "UTF-32BE": "utf-32-be",
    "GB18030": "gb18030",
    "Big5": "cp950",  # Windows's forms of these two, which add characters such as € and ①.
    "Shift-JIS": "cp932",
    "Windows-1252": "cp1252",
}
#: Names for a menu. Any other text encoding that Python knows is taken too.
ENCODINGS = tuple(_CODECS)
_NAMES = {codec: name for name, codec in _CODECS.items()}
# UTF-32LE's mark begins with UTF-16LE's, so it comes first.
_MARKED = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "gb18030")


@dataclass(frozen=True)
class TextFile:
    text: str
    encoding: str  # For people; `read_text` takes it back.
    guessed: bool


def read_text(path: Path, encoding: str | None = None, limit: int = COMMAND_LIMIT) -> TextFile:
    return decode_text(read_bytes(path, limit), str(path), encoding)


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > limit:
                raise _too_large(str(path), limit)
            return read_stream(file, str(path), limit)
    except (OSError, ValueError) as error:
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise.)
            raise TokvizError(_("{name} is a folder. Choose a file in it.").format(name=path)) from error
        raise _unreadable(str(path), error) from error


def read_stream(stream: BufferedIOBase, name: str, limit: int = COMMAND_LIMIT) -> bytes:
    """A pipe has no size to ask for, so reading stops just past the limit."""
    parts, size = [], 0
    try:
        while part := stream.read1(_MB):  # `read` would wait for a second Ctrl+D on a terminal.
            parts.append(part)
            size += len(part)
            if size > limit:
                raise _too_large(name, limit)
    except OSError as error:
        raise _unreadable(name, error) from error
    return b"".join(parts)


def decode_text(data: bytes, name: str, encoding: str | None = None) -> TextFile:
    """`name` is for messages. A byte-order mark is no part of the text."""
    marked = next((codec for codec in _MARKED if data.startswith("\ufeff".encode(codec))), None)
    codec = _codec_called(encoding) if encoding else marked or guess_encoding(data, name)
    label = _NAMES.get(codec, encoding or codec)
    try:
        # Half a surrogate pair is kept here; tokenizing replaces it, and says so.
        text = data.decode(codec, "surrogatepass" if codec.startswith(("utf-16", "utf-32")) else "strict")
    except UnicodeError as error:
        message = _(
            "{name} is not valid {encoding} at byte {position}. Choose another encoding (--encoding), or "
            "save the file again as UTF-8."
        )
        position = getattr(error, "start", 0)
        raise EncodingError(message.format(name=name, encoding=label, position=position)) from error
    if codec == marked:
        text = text[1:]
    return TextFile(text, label, guessed=not (encoding or marked or codec == "utf-8"))


def _codec_called(encoding: str) -> str:
    for name, codec in _CODECS.items():
        if name.lower() == encoding.lower().replace("_", "-"):
            return codec
    try:
        "a".encode(encoding)  # Refuses codecs that are not for text, such as base64.
        return codecs.lookup(encoding).name
    except (LookupError, ValueError) as error:
        message = _('No encoding is called "{name}". Choose one of: {names}.')
        raise TokvizError(message.format(name=encoding, names=", ".join(ENCODINGS))) from error


def _unreadable(name: str, error: Exception) -> TokvizError:
    message = _("Could not read {name}: {reason}. Check the path and that you may read the file.")
    return TokvizError(message.format(name=name, reason=getattr(error, "strerror", None) or error))


def _too_large(name: str, limit: int) -> TokvizError:
    if limit == WINDOW_LIMIT:
        message = _(
            "{name} is larger than {limit:g} MB, the most that the window opens. Split it, or use "
            "tokviz count, which reads up to {most} MB."
        )
    else:
        message = _("{name} is larger than the limit of {limit:g} MB. Use a smaller file, or split it.")
    return TokvizError(message.format(name=name, limit=limit / _MB, most=COMMAND_LIMIT // _MB))
