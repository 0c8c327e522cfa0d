"""A Chat Completions body, with the fields that vLLM and the makers of open models have added to it."""

from tokviz.analysis.requests.conversation import (
    Call,
    Conversation,
    Ending,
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
    Unread,
    Variable,
    path_of,
)
from tokviz.analysis.requests.readers.fields import (
    expect,
    function_of,
    json_text,
    objects,
    optional,
    read_content,
    read_tool_choice,
    read_tools,
    unread_fields,
)

_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")
_MESSAGE_KEYS = ("role", "name", "content", "tool_calls", "function_call", "refusal", "audio")
_SWITCHES = {"enabled": True, "adaptive": True, "disabled": False}
# Other APIs' and servers' fields that would change the prompt.
_FOREIGN_KEYS = (
    *("system", "instructions", "system_instruction", "systemInstruction", "input", "contents", "prompt"),
    *("reasoning", "output_config", "output_format", "mcp_servers", "web_search_options", "chat_template"),
    "toolConfig",
)


def read(body: Json) -> Conversation:
    messages = [read_message(index, *each) for index, each in enumerate(objects(body, "messages"))]
    return with_settings(Shape.CHAT, messages, body, _FOREIGN_KEYS)


def with_settings(shape: Shape, messages: list[Message], body: Json, unread_keys: tuple[str, ...]) -> Conversation:
    """Everything but the messages. Other shapes take these fields too, or are sent to servers that do."""
    thinking, unread = read_thinking(body), unread_fields(body, unread_keys)
    if body.get("thinking") is not None and thinking.is_on is None:
        unread.append(Unread("thinking", ("thinking",)))
    tools, other_tools = read_tools([*objects(body, "tools"), *objects(body, "functions")])
    optional(body, "chat_template_kwargs", dict)
    return Conversation(
        shape=shape,
        messages=messages,
        tools=tools,
        tool_choice=read_tool_choice(body.get("tool_choice") or body.get("function_call")),
        response_format=_response_format(optional(body, "response_format", dict) or {}),
        thinking=thinking,
        variables=read_variables(body),
        ending=_ending(body, messages),
        unread=unread + other_tools,
    )


def read_thinking(body: Json) -> Thinking:
    switch = body.get("thinking")
    kind = str(switch.get("type")) if isinstance(switch, dict) else ""
    return Thinking(_SWITCHES.get(kind), body.get("reasoning_effort"), kind == "adaptive")


def read_variables(body: Json) -> dict[str, Variable]:
    variables = {
        key: Variable(body[key], (key,)) for key in ("documents", "enable_thinking") if body.get(key) not in (None, [])
    }
    if isinstance(more := body.get("chat_template_kwargs"), dict):
        variables |= {key: Variable(value, ("chat_template_kwargs", key)) for key, value in more.items()}
    return variables


def _ending(body: Json, messages: list[Message]) -> Ending:
    extras = messages[-1].extras if messages and messages[-1].role == "assistant" else {}
    # `prefix` is DeepSeek's and Mistral's word for it, and `partial` is Kimi's.
    if True in (extras.get("prefix"), extras.get("partial")) or body.get("continue_final_message"):
        return Ending.CONTINUED
    return Ending.CLOSED if body.get("add_generation_prompt") is False else Ending.REPLY


def _response_format(given: Json) -> ResponseFormat:
    place = ("response_format",)
    definition = optional(given, "json_schema", dict, place)
    if definition is None and "schema" in given:  # As llama.cpp takes it.
        return ResponseFormat("json_schema", {"schema": given["schema"]}, place)
    return ResponseFormat(optional(given, "type", str, place) or "text", definition, place)


def _call(wrapper: Json, place: Place) -> Call | Unread:
    if wrapper.get("type") == "custom":
        return Unread(f"{path_of(place[2:])}: custom", place)
    function, inner = function_of(wrapper, place)
    name = expect(function.get("name"), str, (*inner, "name"))
    return Call(optional(wrapper, "id", str, place) or "", name, json_text(function.get("arguments")), place)


def read_message(index: int, given: Json, place: Place) -> Message:
    role, content = expect(given.get("role"), str, (*place, "role")), read_content(given, "content", place)
    if refusal := optional(given, "refusal", str, place):
        content.append(Text(refusal, (*place, "refusal")))
    if given.get("audio"):
        content.append(Unread("audio", (*place, "audio")))
    extras = {key: value for key, value in given.items() if value is not None and key not in _MESSAGE_KEYS}

    parts: list[Part] = [*content]
    if role in ("tool", "function"):
        parts = [Result(optional(given, "tool_call_id", str, place) or "", content, place)]
        extras.pop("tool_call_id", None)
    # Servers return the same reasoning under several keys.
    if thoughts := {key: extras[key] for key in _REASONING_KEYS if isinstance(extras.get(key), str)}:
        first = max(thoughts, key=lambda key: bool(thoughts[key]))
        labels = tuple(key for key, text in thoughts.items() if text in ("", thoughts[first]))
        parts.insert(0, Reasoning(thoughts[first], (*place, first), labels))
        extras = {key: value for key, value in extras.items() if key not in labels}
    parts += [_call(*call) for call in objects(given, "tool_calls", place)]
    if call := optional(given, "function_call", dict, place):
        parts.append(_call(call, (*place, "function_call")))
    name = optional(given, "name", str, place) or ""
    return Message(index, place, role, parts, name, isinstance(given.get("content"), list), extras)
