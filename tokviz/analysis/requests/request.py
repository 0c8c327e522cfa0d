"""Reading a Chat Completions body, in the terms that every format needs."""

import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from tokviz.core.display import shorten
from tokviz.core.errors import TokvizError
from tokviz.i18n import N_, _

Json = dict[str, Any]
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


class Part(NamedTuple):
    kind: str  # "text", or the type of a part that is none.
    text: str = ""


class Call(NamedTuple):
    id: str
    name: str
    arguments: str


class Tool(NamedTuple):
    name: str
    description: str
    parameters: Json | None
    strict: bool


@dataclass(frozen=True)
class Message:
    index: int
    role: str
    name: str
    parts: list[Part]
    reasoning: str
    calls: list[Call]
    call_id: str
    raw: Json

    @property
    def texts(self) -> list[str]:
        return [part.text for part in self.parts if part.kind == "text"]


@dataclass(frozen=True)
class Conversation:
    body: Json
    messages: list[Message]
    tools: list[Tool]
    left_out: list[tuple[int | None, str]]  # What no format can count: its message, if any, and its type.

    def setting(self, *keys: str) -> Any:
        """The value at a path in the body, or None."""
        value: Any = self.body
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value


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
        _expect(message, dict, f"messages[{index}]")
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


def parsed_arguments(call: Call) -> Json | None:
    try:
        arguments = json.loads(call.arguments)
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None


def read_conversation(request: Request) -> Conversation:
    body = body_of(checked_request(request))
    if not body["messages"]:
        raise TokvizError(_("The request has no messages. Add one."))
    messages = [_message(index, raw) for index, raw in enumerate(body["messages"])]
    left_out: list[tuple[int | None, str]] = []
    for message in messages:
        left_out += [(message.index, shorten(part.kind, 40)) for part in message.parts if part.kind != "text"]
        left_out += [(message.index, "audio")] * bool(message.raw.get("audio"))
    left_out += [(None, "system")] * bool(body.get("system"))  # Another API's place for the system prompt.
    tools = []
    for key in ("tools", "functions"):
        for index, raw in enumerate(_field(body, key, list, "") or []):
            path = f"{key}[{index}]"
            if (kind := _expect(raw, dict, path).get("type", "function")) == "function":
                tools.append(_tool(*_function(raw, path)))
            else:
                left_out.append((None, f"{path}: {shorten(str(kind), 40)}"))
    return Conversation(body, messages, tools, left_out)


def _expect(value: object, kind: type[T], path: str) -> T:
    if not isinstance(value, kind):
        raise TokvizError(_(_MUST_BE[kind]).format(path=path))
    return value


def _field(holder: Json, key: str, kind: type[T], path: str) -> T | None:
    value = holder.get(key)
    return None if value is None else _expect(value, kind, f"{path}.{key}" if path else key)


def _function(raw: Json, path: str) -> tuple[Json, str]:
    """Older requests give a function's fields with no wrapper."""
    return (
        (_expect(raw["function"], dict, f"{path}.function"), f"{path}.function") if "function" in raw else (raw, path)
    )


def _tool(function: Json, path: str) -> Tool:
    name = _expect(function.get("name"), str, f"{path}.name")
    description = _field(function, "description", str, path) or ""
    return Tool(name, description, _field(function, "parameters", dict, path), function.get("strict") is True)


def _call(raw: object, path: str) -> Call:
    call = _expect(raw, dict, path)
    function, inner = _function(call, path)
    arguments = function.get("arguments", "")
    if not isinstance(arguments, str):  # The API wants a string; files written for transformers hold an object.
        arguments = json.dumps(arguments, ensure_ascii=False)
    return Call(_field(call, "id", str, path) or "", _expect(function.get("name"), str, f"{inner}.name"), arguments)


def _part(raw: object, path: str) -> Part:
    if isinstance(raw, str):
        return Part("text", raw)
    part = _expect(raw, dict, path)
    key = text_key(part)
    return Part("text", _expect(part.get(key), str, f"{path}.{key}")) if key else Part(str(part["type"]))


def _message(index: int, raw: Json) -> Message:
    path, content = f"messages[{index}]", raw.get("content")
    if isinstance(content, list):
        parts = [_part(part, f"{path}.content[{number}]") for number, part in enumerate(content)]
    else:
        parts = [] if content is None else [Part("text", _expect(content, str, f"{path}.content"))]
    listed = _field(raw, "tool_calls", list, path) or []
    calls = [_call(call, f"{path}.tool_calls[{number}]") for number, call in enumerate(listed)]
    if raw.get("function_call"):
        calls.append(_call(raw["function_call"], f"{path}.function_call"))
    return Message(
        index,
        _expect(raw.get("role"), str, f"{path}.role"),
        _field(raw, "name", str, path) or "",
        parts,
        _field(raw, "reasoning_content", str, path) or "",
        calls,
        _field(raw, "tool_call_id", str, path) or "",
        raw,
    )
