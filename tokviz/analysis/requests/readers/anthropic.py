"""A body for Anthropic's Messages API."""

from dataclasses import replace
from itertools import groupby

from tokviz.analysis.requests.conversation import (
    Call,
    Content,
    Conversation,
    Encrypted,
    Ending,
    Json,
    Message,
    Part,
    Place,
    Reasoning,
    ResponseFormat,
    Result,
    Shape,
    Unread,
)
from tokviz.analysis.requests.readers.chat_completions import with_settings
from tokviz.analysis.requests.readers.fields import (
    expect,
    json_text,
    objects,
    optional,
    read_content,
    read_part,
    text_at,
)

_UNREAD_KEYS = ("mcp_servers", "container", "toolConfig")


def read(body: Json) -> Conversation:
    messages: list[Message] = []
    if body.get("system"):
        system: list[Part] = [*read_content(body, "system", ())]
        messages.append(Message(0, ("system",), "system", system, is_listed=isinstance(body["system"], list)))
    for given, place in objects(body, "messages"):
        messages += _messages(len(messages), given, place)
    conversation = with_settings(Shape.ANTHROPIC, messages, body, _UNREAD_KEYS)
    config = optional(body, "output_config", dict) or {}
    found = {part.label for message in messages for part in message.content if isinstance(part, Unread)}
    # An assistant's last message is the start of the reply.
    is_prefilled = bool(messages) and messages[-1].role == "assistant" and not messages[-1].calls
    return replace(
        conversation,
        tools=[
            tool._replace(is_deferred=False) if f"tool_reference: {tool.name}" in found else tool
            for tool in conversation.tools
        ],
        response_format=_response_format(body, config),
        thinking=conversation.thinking._replace(effort=config.get("effort")),
        unread=conversation.unread + ([Unread("task_budget", ("output_config",))] if "task_budget" in config else []),
        ending=Ending.CONTINUED if is_prefilled and conversation.ending is Ending.REPLY else conversation.ending,
    )


def _response_format(body: Json, config: Json) -> ResponseFormat:
    place = ("output_config", "format") if config.get("format") else ("output_format",)
    given = optional(config, "format", dict, place[:1]) or optional(body, "output_format", dict)
    return ResponseFormat("json_schema", {"schema": given.get("schema")}, place) if given else ResponseFormat()


def _messages(index: int, given: Json, place: Place) -> list[Message]:
    """Each result in a user's message is a message of its own."""
    role, written = expect(given.get("role"), str, (*place, "role")), given.get("content")
    extras = {key: value for key, value in given.items() if key not in ("role", "content")}
    if not isinstance(written, list) or not written:
        return [Message(index, place, role, [*read_content(given, "content", place)], extras=extras)]
    parts = [part for number, block in enumerate(written) for part in _parts(block, (*place, "content", number))]
    messages: list[Message] = []
    for is_result, run in groupby(parts, lambda part: isinstance(part, Result)):
        together = list(run)
        for group in [[part] for part in together] if is_result else [together]:
            own = place if len(group) == len(parts) else group[0].place[:4]
            messages.append(
                Message(index + len(messages), own, "tool" if is_result else role, group, "", not is_result)
            )
    return [replace(messages[0], extras=extras), *messages[1:]]


def _parts(block: object, place: Place) -> list[Part]:
    match block:
        case {"type": "tool_use"} if isinstance(block, dict):
            name = expect(block.get("name"), str, (*place, "name"))
            return [Call(optional(block, "id", str, place) or "", name, json_text(block.get("input")), place)]
        case {"type": "tool_result"} if isinstance(block, dict):
            return [Result(optional(block, "tool_use_id", str, place) or "", _result_content(block, place), place)]
        case {"type": "thinking"} if isinstance(block, dict):
            # The text may be a summary. The signature holds what is billed.
            reasoning = Reasoning(optional(block, "thinking", str, place) or "", (*place, "thinking"))
            return [reasoning, Encrypted("signature", (*place, "signature"))] if block.get("signature") else [reasoning]
        case {"type": "redacted_thinking"}:
            return [Encrypted("redacted_thinking", place)]
    return [_content(block, place)]


def _result_content(block: Json, place: Place) -> list[Content]:
    if not isinstance(block.get("content"), list):
        return read_content(block, "content", place)
    return [_content(part, (*place, "content", number)) for number, part in enumerate(block["content"])]


def _content(block: object, place: Place) -> Content:
    match block:
        case {"type": "document", "source": {"type": "text", "data": text}}:
            return text_at(text, (*place, "source", "data"))
        case {"type": "tool_reference", "tool_name": name}:
            return Unread(f"tool_reference: {name}", place)
    return read_part(block, place)
