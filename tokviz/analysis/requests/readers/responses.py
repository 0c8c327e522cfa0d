"""A body for OpenAI's Responses API."""

from dataclasses import replace

from tokviz.analysis.requests.conversation import (
    Call,
    Conversation,
    Encrypted,
    Json,
    Message,
    Part,
    Place,
    Reasoning,
    ResponseFormat,
    Result,
    Shape,
    Thinking,
    Unread,
)
from tokviz.analysis.requests.readers.fields import (
    expect,
    json_text,
    objects,
    optional,
    read_content,
    read_tool_choice,
    read_tools,
    text_at,
    unread_fields,
)

_UNREAD_KEYS = ("previous_response_id", "conversation", "prompt")


def read(body: Json) -> Conversation:
    messages: list[Message] = []
    offered, reasoning = list(objects(body, "tools")), optional(body, "reasoning", dict) or {}
    for key, role in (("instructions", "system"), ("input", "user")):
        if body.get(key) and (key == "instructions" or isinstance(body[key], str)):
            messages.append(Message(len(messages), (key,), role, [text_at(body[key], (key,))]))
    for item, place in () if isinstance(body["input"], str) else objects(body, "input"):
        if item.get("type") == "additional_tools":
            offered += objects(item, "tools", place)
            continue
        message = _message(len(messages), item, place, keeps_reasoning=reasoning.get("context") == "all_turns")
        if messages and _goes_on(messages[-1], message):
            messages[-1].parts.extend(message.parts)
        else:
            messages.append(message)
    tools, other_tools = read_tools(
        each
        for tool, place in offered
        for each in (objects(tool, "tools", place) if tool.get("type") == "namespace" else [(tool, place)])
    )
    return Conversation(
        shape=Shape.RESPONSES,
        messages=messages,
        tools=tools,
        tool_choice=read_tool_choice(body.get("tool_choice")),
        response_format=_response_format(optional(body, "text", dict) or {}),
        thinking=Thinking(effort=reasoning.get("effort")),
        unread=unread_fields(body, _UNREAD_KEYS) + other_tools,
    )


def _goes_on(turn: Message, item: Message) -> bool:
    """An assistant's reasoning, its text and its calls are separate items, and one turn."""
    return turn.role == item.role == "assistant" and (bool(item.calls) or not (turn.texts or turn.calls))


def _message(index: int, item: Json, place: Place, keeps_reasoning: bool) -> Message:
    message = Message(index, place, "assistant", [])
    match kind := item.get("type") or "message":
        case "message":
            role, parts = expect(item.get("role"), str, (*place, "role")), read_content(item, "content", place)
            return replace(message, role=role, parts=[*parts], is_listed=isinstance(item.get("content"), list))
        case "function_call":
            call_id, name = optional(item, "call_id", str, place) or "", expect(item.get("name"), str, (*place, "name"))
            namespace = optional(item, "namespace", str, place) or ""
            return replace(message, parts=[Call(call_id, name, json_text(item.get("arguments")), place, namespace)])
        case "function_call_output":
            result = Result(optional(item, "call_id", str, place) or "", read_content(item, "output", place), place)
            return replace(message, role="tool", parts=[result])
        case "reasoning":
            # Open models return their reasoning as `content`. A `summary` is only for people.
            thoughts: list[Part] = [
                Reasoning(optional(part, "text", str, inner) or "", inner)
                for part, inner in objects(item, "content", place)
            ]
            return replace(message, parts=thoughts or [(Unread if keeps_reasoning else Encrypted)("reasoning", place)])
    return replace(message, parts=[Unread(str(kind), place)])


def _response_format(text: Json) -> ResponseFormat:
    given, place = optional(text, "format", dict, ("text",)) or {}, ("text", "format")
    kind = optional(given, "type", str, place) or "text"
    definition = {key: value for key, value in given.items() if key != "type"} if kind == "json_schema" else None
    return ResponseFormat(kind, definition, place)
