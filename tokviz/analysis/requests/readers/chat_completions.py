"""A Chat Completions body, with the fields that vLLM and the makers of open models have added to it."""

import json

from tokviz.analysis.requests.conversation import (
    Call,
    Content,
    Conversation,
    Ending,
    Image,
    Json,
    Message,
    Part,
    Place,
    Reasoning,
    ResponseFormat,
    Result,
    Text,
    Thinking,
    Tool,
    ToolChoice,
    Unread,
    Variable,
    path_of,
)
from tokviz.analysis.requests.request import expect, model_of, optional, text_key
from tokviz.core.errors import TokvizError
from tokviz.i18n import _

_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")
_MESSAGE_KEYS = ("role", "name", "content", "tool_calls", "function_call", "refusal", "audio")
_IMAGE_TYPES = ("image_url", "image", "input_image")
_SCHEMA_KEYS = ("input_schema", "inputSchema")  # Anthropic's and MCP's words for `parameters`.
_SWITCHES = {"enabled": True, "adaptive": True, "disabled": False}
# Other APIs' and servers' fields that would change the prompt.
_FOREIGN_KEYS = (
    *("system", "instructions", "system_instruction", "systemInstruction", "input", "contents", "prompt"),
    *("reasoning", "output_config", "output_format", "mcp_servers", "web_search_options", "chat_template"),
    "extra_body",
)


def read(body: Json) -> Conversation:
    if not body["messages"]:
        raise TokvizError(_("The request has no messages. Add one."))
    thinking = read_thinking(body)
    unread = [Unread(key, (key,)) for key in _FOREIGN_KEYS if body.get(key)]
    if body.get("thinking") is not None and thinking.is_on is None:
        unread.append(Unread("thinking", ("thinking",)))
    tools = [
        _tool(tool, (key, number))
        for key in ("tools", "functions")
        for number, tool in enumerate(optional(body, key, list) or [])
    ]
    optional(body, "chat_template_kwargs", dict)
    return Conversation(
        model=model_of(body),
        messages=[_message(index, message) for index, message in enumerate(body["messages"])],
        tools=[tool for tool in tools if isinstance(tool, Tool)],
        tool_choice=_tool_choice(body.get("tool_choice") or body.get("function_call")),
        response_format=_response_format(optional(body, "response_format", dict) or {}),
        thinking=thinking,
        variables=read_variables(body),
        ending=_ending(body),
        unread=unread + [tool for tool in tools if isinstance(tool, Unread)],
    )


def read_thinking(body: Json) -> Thinking:
    switch = body.get("thinking")
    is_on = _SWITCHES.get(str(switch.get("type"))) if isinstance(switch, dict) else None
    return Thinking(is_on, body.get("reasoning_effort"))


def read_variables(body: Json) -> dict[str, Variable]:
    variables = {
        key: Variable(body[key], (key,)) for key in ("documents", "enable_thinking") if body.get(key) not in (None, [])
    }
    if isinstance(more := body.get("chat_template_kwargs"), dict):
        variables |= {key: Variable(value, ("chat_template_kwargs", key)) for key, value in more.items()}
    return variables


def _ending(body: Json) -> Ending:
    last = body["messages"][-1]
    # `prefix` is DeepSeek's and Mistral's word for it, and `partial` is Kimi's.
    is_prefix = last["role"] == "assistant" and True in (last.get("prefix"), last.get("partial"))
    if is_prefix or body.get("continue_final_message"):
        return Ending.CONTINUED
    return Ending.CLOSED if body.get("add_generation_prompt") is False else Ending.REPLY


def _tool_choice(choice: object) -> ToolChoice:
    mode, name = choice, None
    if isinstance(choice, dict):
        function = choice.get("function", choice)
        mode, name = choice.get("type"), function.get("name") if isinstance(function, dict) else None
    if isinstance(name, str):
        return ToolChoice("required", name)
    return ToolChoice({"none": "none", "required": "required", "any": "required"}.get(str(mode), "auto"))


def _response_format(given: Json) -> ResponseFormat:
    place = ("response_format",)
    definition = optional(given, "json_schema", dict, place)
    if definition is None and "schema" in given:  # As llama.cpp takes it.
        return ResponseFormat("json_schema", {"schema": given["schema"]}, place)
    return ResponseFormat(optional(given, "type", str, place) or "text", definition, place)


def _function(wrapper: Json, place: Place) -> tuple[Json, Place]:
    """Older requests, and Anthropic's, give a function's fields with no wrapper."""
    if "function" in wrapper:
        return expect(wrapper["function"], dict, (*place, "function")), (*place, "function")
    return {key: value for key, value in wrapper.items() if key not in ("type", "cache_control")}, place


def _tool(given: object, place: Place) -> Tool | Unread:
    wrapper = expect(given, dict, place)
    if (kind := wrapper.get("type", "function")) != "function" and "input_schema" not in wrapper:
        return Unread(f"{path_of(place)}: {kind}", place)
    function, inner = _function(wrapper, place)
    schema_key = next((key for key in ("parameters", *_SCHEMA_KEYS) if key in function), "parameters")
    return Tool(
        name=expect(function.get("name"), str, (*inner, "name")),
        description=optional(function, "description", str, inner) or "",
        parameters=optional(function, schema_key, dict, inner),
        strict=function.get("strict") is True,
        definition={"parameters" if key == schema_key else key: value for key, value in function.items()},
        place=place,
    )


def _call(given: object, place: Place) -> Call | Unread:
    wrapper = expect(given, dict, place)
    if wrapper.get("type") == "custom":
        return Unread(f"{path_of(place[2:])}: custom", place)
    function, inner = _function(wrapper, place)
    arguments = function.get("arguments")
    if not isinstance(arguments, str):  # The API wants a string; files written for transformers hold an object.
        arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
    name = expect(function.get("name"), str, (*inner, "name"))
    return Call(optional(wrapper, "id", str, place) or "", name, arguments, place)


def _content(given: object, place: Place) -> Content:
    if isinstance(given, str):
        return Text(given, place)
    part = expect(given, dict, place)
    if key := text_key(part):
        return Text(expect(part.get(key), str, (*place, key)), place)
    return (Image if part["type"] in _IMAGE_TYPES else Unread)(str(part["type"]), place)


def _message(index: int, given: Json) -> Message:
    place: Place = ("messages", index)
    role, written = expect(given.get("role"), str, (*place, "role")), given.get("content")
    content: list[Content] = []
    if isinstance(written, list):
        content += [_content(part, (*place, "content", number)) for number, part in enumerate(written)]
    elif written is not None:
        content.append(Text(expect(written, str, (*place, "content")), (*place, "content")))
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
    calls = optional(given, "tool_calls", list, place) or []
    parts += [_call(call, (*place, "tool_calls", number)) for number, call in enumerate(calls)]
    if given.get("function_call"):
        parts.append(_call(given["function_call"], (*place, "function_call")))
    name = optional(given, "name", str, place) or ""
    return Message(index, place, role, parts, name, isinstance(written, list), extras)
