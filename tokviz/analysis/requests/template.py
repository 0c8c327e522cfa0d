"""A tokenizer's own chat template, given what transformers' `apply_chat_template` would give it."""

import json
from collections.abc import Callable
from typing import Any

from tokviz.analysis.requests import attribution
from tokviz.analysis.requests.prompt import Prompt, Remarks
from tokviz.analysis.requests.request import Call, Conversation, Json, Message, parsed_arguments
from tokviz.analysis.requests.sandbox import run_template
from tokviz.core.offsets import encode_text
from tokviz.core.progress import Progress
from tokviz.core.tokenizer import Tokenizer
from tokviz.formats.config import ROLES, token_text
from tokviz.i18n import _


def template_of(tokenizer: Tokenizer, with_tools: bool = False) -> str:
    """Of several named templates, `tool_use` serves requests with tools, and `default` the others."""
    found = tokenizer.about.config.get("chat_template")
    if isinstance(found, list):
        found = {str(item.get("name")): item.get("template") for item in found if isinstance(item, dict)}
    if isinstance(found, dict):
        found = (with_tools and found.get("tool_use")) or found.get("default") or next(iter(found.values()), "")
    return encode_text(found)[0] if isinstance(found, str) else ""


def render(conversation: Conversation, tokenizer: Tokenizer, remarks: Remarks, progress: Progress) -> Prompt:
    plain = _context(conversation, tokenizer, lambda _index, text: text)
    marked = _context(conversation, tokenizer, attribution.marked)
    contexts = [plain, marked, plain | {"add_generation_prompt": False}]
    contexts += [plain | {"tools": None}] * bool(conversation.tools)
    text, *others = run_template(template_of(tokenizer, bool(conversation.tools)), contexts, progress)
    assert text is not None
    # The template writes its own BOS, so none is added.
    result = tokenizer.tokenize(text, add_special=False, parse_special=True)
    if conversation.tools and others[-1] == text:
        remarks.notes.append(_("This chat template does not show tools to the model, so they cost nothing."))
    if any(len(message.texts) > 1 for message in conversation.messages):
        remarks.doubts.append(_("The parts of a message are joined with line breaks here. Servers differ in that."))
    return attribution.attribute(conversation, result, *others)


def _context(conversation: Conversation, tokenizer: Tokenizer, mark: Callable[[int, str], str]) -> Json:
    config, extra = tokenizer.about.config, conversation.setting("chat_template_kwargs")
    tools = conversation.setting("tools") or [
        {"type": "function", "function": function} for function in conversation.setting("functions") or []
    ]
    context: Json = {role: text for role in ROLES if (text := token_text(config.get(role)))}
    context |= {
        "tools": tools or None,
        "documents": conversation.setting("documents"),
        "add_generation_prompt": conversation.setting("add_generation_prompt") is not False,
    }
    if effort := conversation.setting("reasoning_effort"):
        context["reasoning_effort"] = effort
    context |= extra if isinstance(extra, dict) else {}
    context["messages"] = [_message(message, mark) for message in conversation.messages]
    whole: Json = json.loads(encode_text(json.dumps(context, ensure_ascii=False))[0])  # With no lone surrogate.
    return whole


def _message(message: Message, mark: Callable[[int, str], str]) -> Json:
    """As servers pass it on: the content is one string, and a call's arguments are an object."""

    def call_of(call: Call) -> dict[str, Any]:
        arguments = parsed_arguments(call)
        function = {
            "name": mark(message.index, call.name),
            "arguments": call.arguments if arguments is None else arguments,
        }
        return ({"id": call.id} if call.id else {}) | {"type": "function", "function": function}

    passed = {key: value for key, value in message.raw.items() if value is not None and key != "tool_calls"}
    passed["content"] = mark(message.index, "\n".join(message.texts))
    if message.reasoning:
        passed["reasoning_content"] = mark(message.index, message.reasoning)
    if message.calls:
        passed["tool_calls"] = [call_of(call) for call in message.calls]
    return passed
