"""What the readers share: checking a field's type, and the values that several shapes write alike."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from tokviz.analysis.requests.conversation import Content, Image, Json, Place, Text, Tool, ToolChoice, Unread, path_of
from tokviz.analysis.requests.request import GAP
from tokviz.core.errors import TokvizError
from tokviz.i18n import N_, _

T = TypeVar("T")

_MUST_BE: dict[type, str] = {
    str: N_("{path} must be a string. Correct it in the JSON."),
    list: N_("{path} must be a list. Correct it in the JSON."),
    dict: N_("{path} must be an object. Correct it in the JSON."),
}
_TEXT_KEYS = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}
_IMAGE_TYPES = ("image_url", "image", "input_image")
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")  # OpenAI's, Anthropic's and MCP's.
# They tell the server how to treat a tool, and never reach the model.
_SERVER_KEYS = ("type", "cache_control", "defer_loading", "eager_input_streaming", "allowed_callers")


def is_gap(value: object) -> bool:
    return isinstance(value, str) and GAP.fullmatch(value) is not None


def expect(value: object, kind: type[T], place: Place) -> T:
    if not isinstance(value, kind):
        raise TokvizError(_(_MUST_BE[kind]).format(path=path_of(place)))
    return value


def optional(holder: Json, key: str, kind: type[T], place: Place = ()) -> T | None:
    """`place` is the holder's."""
    return None if holder.get(key) is None or is_gap(holder[key]) else expect(holder[key], kind, (*place, key))


def objects(holder: Json, key: str, place: Place = ()) -> Iterator[tuple[Json, Place]]:
    """The items of a list that may be missing, each with its place."""
    for number, item in enumerate(optional(holder, key, list, place) or []):
        if not is_gap(item):
            yield expect(item, dict, (*place, key, number)), (*place, key, number)


def text_at(value: object, place: Place) -> Text:
    return Text(GAP.sub("", expect(value, str, place)), place)


def text_key(part: Json) -> str | None:
    """The key under which a content part holds its text, if it is a part with text."""
    return _TEXT_KEYS.get(str(part.get("type", "text" if "text" in part else "")))


def read_content(holder: Json, key: str, place: Place) -> list[Content]:
    """A string, or a list of parts as OpenAI or Anthropic writes them."""
    written = holder.get(key)
    if isinstance(written, list):
        return [read_part(part, (*place, key, number)) for number, part in enumerate(written)]
    return [] if written is None else [text_at(written, (*place, key))]


def read_part(given: object, place: Place) -> Content:
    if isinstance(given, str):
        return text_at(given, place)
    part = expect(given, dict, place)
    if key := text_key(part):
        return text_at(part.get(key), (*place, key))._replace(place=place)
    kind = str(part.get("type", ", ".join(part)))
    if kind not in _IMAGE_TYPES:
        return Unread(kind, place)
    source = part.get("image_url") or part.get("source")
    fields = part | (source if isinstance(source, dict) else {"url": source})
    address, detail = str(fields.get("url") or fields.get("file_id") or ""), str(fields.get("detail") or "auto")
    if address.startswith("data:"):
        return Image(kind, place, "", address.partition(",")[2], detail)
    return Image(kind, place, address, str(fields.get("data") or ""), detail)


def function_of(wrapper: Json, place: Place) -> tuple[Json, Place]:
    """Only Chat Completions puts a wrapper around a function's fields."""
    if "function" in wrapper:
        return expect(wrapper["function"], dict, (*place, "function")), (*place, "function")
    return {key: value for key, value in wrapper.items() if key not in _SERVER_KEYS}, place


def read_tools(given: Iterable[tuple[Json, Place]]) -> tuple[list[Tool], list[Unread]]:
    """The functions, and the other tools, whose prompt only their server knows."""
    tools, others = [], []
    for wrapper, place in given:
        if (kind := wrapper.get("type") or "function") == "function" or "input_schema" in wrapper:
            tools.append(_tool(wrapper, place))
        else:
            others.append(Unread(f"{path_of(place)}: {kind}", place))
    return tools, others


def _tool(wrapper: Json, place: Place) -> Tool:
    function, inner = function_of(wrapper, place)
    schema_key = next((key for key in _SCHEMA_KEYS if key in function), "parameters")
    return Tool(
        name=expect(function.get("name"), str, (*inner, "name")),
        description=optional(function, "description", str, inner) or "",
        parameters=optional(function, schema_key, dict, inner),
        strict=function.get("strict") is True,
        definition={"parameters" if key == schema_key else key: value for key, value in function.items()},
        place=place,
        is_deferred=wrapper.get("defer_loading") is True,
    )


def read_tool_choice(choice: object) -> ToolChoice:
    mode, name = choice, None
    if isinstance(choice, dict):
        function = choice.get("function", choice)
        mode, name = choice.get("type"), function.get("name") if isinstance(function, dict) else None
    if isinstance(name, str):
        return ToolChoice("required", name)
    return ToolChoice({"none": "none", "required": "required", "any": "required"}.get(str(mode), "auto"))


def json_text(value: Any) -> str:
    """Some shapes write a call's arguments, or its result, as a string, and others as an object."""
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def unread_fields(body: Json, keys: Iterable[str]) -> list[Unread]:
    """`keys` would change the prompt, in ways that cannot be known here. So might a program's `**options`."""
    return [Unread(key, (key,)) for key in (*keys, "extra_body", "**") if body.get(key)]
