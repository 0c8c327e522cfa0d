"""A request as JSON: parsing it, checking its fields, and writing it out again."""

import json
import re
from typing import Any, TypeVar

from tokviz.analysis.requests.conversation import Json as Json
from tokviz.analysis.requests.conversation import Place, path_of
from tokviz.core.errors import TokvizError
from tokviz.i18n import N_, _

#: A body, or a bare list of messages.
Request = Json | list[Json]
T = TypeVar("T")

_DEEPEST = 100  # Whatever writes a request out again recurses.
_SURROGATE = re.compile("[\ud800-\udfff]")
_MUST_BE: dict[type, str] = {
    str: N_("{path} must be a string. Correct it in the JSON."),
    list: N_("{path} must be a list. Correct it in the JSON."),
    dict: N_("{path} must be an object. Correct it in the JSON."),
}
_TEXT_KEYS = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}


class BrokenJsonError(TokvizError):
    def __init__(self, error: json.JSONDecodeError) -> None:
        message = _("The JSON breaks at line {line}, column {column}: {reason}. Correct it there.")
        reason = error.msg.removesuffix(" at").removesuffix(" starting")
        super().__init__(message.format(line=error.lineno, column=error.colno, reason=reason))
        self.offset = error.pos


def parse_request(text: str) -> Request:
    try:
        return checked_request(json.loads(text.removeprefix("\ufeff")))
    except json.JSONDecodeError as error:
        raise BrokenJsonError(error) from error
    except (ValueError, RecursionError) as error:
        raise too_complex() from error


def too_complex() -> TokvizError:
    return TokvizError(_("The JSON is nested too deeply, or has an endless number. Check that it is a request."))


def checked_request(value: object) -> Request:
    """`value`, if it has a list of messages that are objects."""
    messages = value.get("messages") if isinstance(value, dict) else value
    if not isinstance(value, dict | list) or not isinstance(messages, list):
        raise TokvizError(_('This is no chat request. Give an object with a "messages" list, or that list alone.'))
    for index, message in enumerate(messages):
        expect(message, dict, ("messages", index))
    level: list[Any] = [value]
    for _depth in range(_DEEPEST):
        inner = (item for each in level for item in (each.values() if isinstance(each, dict) else each))
        level = [item for item in inner if isinstance(item, dict | list)]
    if level:
        raise too_complex()
    return value


def request_text(request: Request) -> str:
    """JSON for people to edit. A lone surrogate stays an escape, which an editor can hold."""
    text = json.dumps(request, ensure_ascii=False, indent=2)
    return _SURROGATE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def body_of(request: Request) -> Json:
    return request if isinstance(request, dict) else {"messages": request}


def model_of(request: Request) -> str:
    model = body_of(request).get("model")
    return model if isinstance(model, str) else ""


def text_key(part: object) -> str | None:
    """The key under which a content part holds its text, if it is a part with text."""
    return _TEXT_KEYS.get(str(part.get("type", "text"))) if isinstance(part, dict) else None


def expect(value: object, kind: type[T], place: Place) -> T:
    if not isinstance(value, kind):
        raise TokvizError(_(_MUST_BE[kind]).format(path=path_of(place)))
    return value


def optional(holder: Json, key: str, kind: type[T], place: Place = ()) -> T | None:
    """`place` is the holder's."""
    return None if holder.get(key) is None else expect(holder[key], kind, (*place, key))
