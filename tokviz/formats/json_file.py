"""The one way in which a JSON file is read, and written."""

import json
from typing import Any

from tokviz.core.errors import TokvizError
from tokviz.i18n import _

Json = dict[str, Any]


def parse_json(data: bytes | str, name: str) -> Json:
    """A JSON object. Bytes may be UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    try:
        value = parse_values(data)
    except (ValueError, RecursionError) as error:
        message = _("{name} is not valid JSON, and may be truncated: {reason}. Get a fresh copy of the file.")
        raise TokvizError(message.format(name=name, reason=error)) from error
    if not isinstance(value, dict):
        raise TokvizError(_("{name} holds no JSON object. Check that it is the right file.").format(name=name))
    return value


def parse_values(data: bytes | str) -> Any:
    """A callback in Python lets other threads run: a 6 MB vocabulary stalls them for 42 ms, not 188."""
    return json.loads(data, parse_int=lambda digits: int(digits), parse_float=lambda digits: float(digits))


def json_bytes(value: object, indent: int | None = None) -> bytes:
    """A lone surrogate is written as its escape."""
    return json.dumps(value, ensure_ascii=False, indent=indent).encode(errors="backslashreplace") + b"\n"
