"""A body for Gemini's generateContent, or the arguments of Google's SDK. Each key has two spellings."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, groupby
from typing import Any

from tokviz.analysis.requests.conversation import (
    Call,
    Conversation,
    Encrypted,
    Image,
    Json,
    Message,
    Part,
    Place,
    Reasoning,
    ResponseFormat,
    Result,
    Shape,
    Text,
    Thinking,
    Tool,
    ToolChoice,
    Unread,
    path_of,
)
from tokviz.analysis.requests.readers.fields import expect, is_gap, json_text, read_tools, text_at, unread_fields


class _Node:
    """A value with its place. Stepping to what is missing gives a node whose value is None."""

    def __init__(self, value: Any, place: Place) -> None:
        self.value, self.place = value, place

    def __bool__(self) -> bool:
        return self.value is not None and not is_gap(self.value)

    def __getitem__(self, key: str) -> "_Node":
        fields = expect(self.value, dict, self.place) if self else {}
        key = key if key in fields else re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", key)
        return _Node(fields.get(key), (*self.place, key))

    def each(self) -> list["_Node"]:
        """The API takes one value in place of a list of one."""
        if isinstance(self.value, list):
            return [_Node(item, (*self.place, number)) for number, item in enumerate(self.value)]
        return [] if self.value is None else [self]


def read(body: Json) -> Conversation:
    root = _Node(body, ())

    def setting(key: str) -> _Node:
        found = (holder[key] for holder in (root, root["generationConfig"], root["config"]))
        return next((node for node in found if node.value is not None), _Node(None, ()))

    messages, resolution = list[Message](), setting("mediaResolution")
    for role, place, nodes in [*_turns(setting("systemInstruction"), "system"), *_turns(root["contents"], "")]:
        parts = [part for node in nodes for part in _parts(node, resolution)]
        messages += _messages(len(messages), role, place, parts)
    tools, unread = _tools(setting("tools"))
    if cached := setting("cachedContent"):
        unread.append(Unread(path_of(cached.place), cached.place))
    schema = setting("responseJsonSchema") or setting("responseSchema")
    return Conversation(
        shape=Shape.GEMINI,
        messages=_paired(messages),
        tools=tools,
        tool_choice=_tool_choice(setting("toolConfig")["functionCallingConfig"]),
        response_format=(
            ResponseFormat("json_schema", {"schema": _as_json_schema(schema.value)}, schema.place)
            if schema
            else ResponseFormat("json_object" if setting("responseMimeType").value == "application/json" else "text")
        ),
        thinking=Thinking(False if setting("thinkingConfig")["thinkingBudget"].value == 0 else None),
        unread=unread + unread_fields(body, ()),
    )


def _turns(contents: _Node, role: str) -> Iterator[tuple[str, Place, list[_Node]]]:
    """The SDK also takes bare strings and parts, and makes one user's turn of each run of them."""
    for is_turn, run in groupby(contents.each(), lambda node: isinstance(node.value, dict) and "parts" in node.value):
        nodes = list(run)
        if not is_turn:
            yield role or "user", nodes[0].place, nodes
        for node in nodes if is_turn else ():
            yield role or ("assistant" if node["role"].value == "model" else "user"), node.place, node["parts"].each()


def _messages(index: int, role: str, place: Place, parts: list[Part]) -> Iterator[Message]:
    """Each result is a message of its own."""
    groups: list[list[Part]] = []
    for is_result, run in groupby(parts, lambda part: isinstance(part, Result)):
        together = list(run)
        groups += [[part] for part in together] if is_result else [together]
    for number, group in enumerate(groups or [[]], index):
        is_result = bool(group) and isinstance(group[0], Result)
        yield Message(number, group[0].place if len(groups) > 1 else place, "tool" if is_result else role, group)


def _paired(messages: list[Message]) -> list[Message]:
    """Gemini pairs a result with its call by name and order, where other formats need an ID.

    Until now, a result's `call_id` has held its tool's name.
    """
    waiting, numbers, paired = dict[str, list[str]](), count(1), []
    for message in messages:
        for at, part in enumerate(message.parts):
            if isinstance(part, Call):
                message.parts[at] = part = part._replace(id=f"call{next(numbers):05}")
                waiting.setdefault(part.name, []).append(part.id)
        if result := message.result:
            call_id = (waiting.get(result.call_id) or [""]).pop(0)
            message = replace(message, parts=[result._replace(call_id=call_id)], name=result.call_id)
        paired.append(message)
    return paired


def _parts(node: _Node, resolution: _Node) -> list[Part]:
    if isinstance(node.value, str):
        return [text_at(node.value, node.place)]
    signature = node["thoughtSignature"]
    sealed: list[Part] = [Encrypted(str(signature.place[-1]), signature.place)] if signature else []
    if (text := node["text"]).value is not None:
        written = text_at(text.value, text.place)
        return [
            Reasoning(written.text, node.place) if node["thought"].value else Text(written.text, node.place),
            *sealed,
        ]
    if call := node["functionCall"]:
        name = expect(call["name"].value, str, call["name"].place)
        return [Call("", name, json_text(call["args"].value or {}), node.place), *sealed]
    if result := node["functionResponse"]:
        name, response = expect(result["name"].value, str, result["name"].place), result["response"]
        media = [_media(part, resolution) for part in result["parts"].each()]
        return [Result(name, [Text(json_text(response.value), response.place), *media], node.place)]
    return sealed if sealed and len(node.value) == 1 else [_media(node, resolution), *sealed]


def _media(node: _Node, resolution: _Node) -> Image | Unread:
    file = node["inlineData"] or node["fileData"]
    kind = str(file["mimeType"].value or ", ".join(node.value or ()))
    if not kind.startswith("image/"):
        return Unread(kind, node.place)
    level = str((node["mediaResolution"]["level"] or resolution).value or "auto")
    detail = level.lower().rpartition("resolution_")[2]
    return Image(kind, node.place, str(file["fileUri"].value or ""), str(file["data"].value or ""), detail)


def _tools(given: _Node) -> tuple[list[Tool], list[Unread]]:
    functions, others = [], []
    for tool in filter(None, given.each()):
        declarations = tool["functionDeclarations"]
        for each in filter(None, declarations.each()):
            schema = each["parametersJsonSchema"] or each["parameters"]
            fields = {key: value for key, value in each.value.items() if key != schema.place[-1]}
            functions.append((fields | ({"parameters": _as_json_schema(schema.value)} if schema else {}), each.place))
        built_in = (key for key, value in tool.value.items() if key != declarations.place[-1] and value is not None)
        others += [Unread(f"{path_of(tool.place)}: {key}", (*tool.place, key)) for key in built_in]
    return read_tools(functions)[0], others


def _as_json_schema(value: Any) -> Any:
    """Gemini's own schemas write types in capitals."""
    if isinstance(value, dict):
        return {
            key: item.lower() if key == "type" and isinstance(item, str) else _as_json_schema(item)
            for key, item in value.items()
        }
    return list(map(_as_json_schema, value)) if isinstance(value, list) else value


def _tool_choice(config: _Node) -> ToolChoice:
    mode = {"ANY": "required", "NONE": "none"}.get(str(config["mode"].value or "").upper(), "auto")
    names = config["allowedFunctionNames"].each()
    return ToolChoice(mode, str(names[0].value) if mode == "required" and len(names) == 1 else "")
