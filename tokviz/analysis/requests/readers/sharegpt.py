"""A ShareGPT record, with the tools and calls that LLaMA-Factory has added to the shape."""

import contextlib
import json
from dataclasses import replace

from tokviz.analysis.requests.conversation import Call, Conversation, Json, Message, Part, Place, Result, Shape
from tokviz.analysis.requests.readers.chat_completions import read_message, with_settings
from tokviz.analysis.requests.readers.fields import expect, json_text, objects, text_at

_ROLES = {"human": "user", "gpt": "assistant", "chatgpt": "assistant", "bot": "assistant", "model": "assistant"}
_ROLES |= {"function_call": "assistant", "observation": "tool", "function_response": "tool"}


def read(body: Json) -> Conversation:
    messages = system_of(body)
    for given, place in objects(body, "conversations"):
        is_openais = "from" not in given and "role" in given
        messages.append(read_message(len(messages), given, place) if is_openais else _message(messages, given, place))
    tools = body.get("tools")
    if isinstance(tools, str):
        with contextlib.suppress(ValueError):
            tools = json.loads(tools or "[]")
    return with_settings(Shape.SHAREGPT, messages, body | {"tools": tools}, ("image", "images", "videos", "audios"))


def system_of(record: Json) -> list[Message]:
    return [Message(0, ("system",), "system", [text_at(record["system"], ("system",))])] if record.get("system") else []


def _message(earlier: list[Message], given: Json, place: Place) -> Message:
    speaker, text = expect(given.get("from"), str, (*place, "from")), text_at(given.get("value"), (*place, "value"))
    message = Message(len(earlier), place, _ROLES.get(speaker.lower(), speaker.lower()), [text])
    if message.role == "tool":
        calls = earlier[-1].calls if earlier else []
        return replace(message, parts=[Result(calls[0].id if calls else "", [text], place)])
    if speaker == "function_call":
        with contextlib.suppress(ValueError, KeyError, TypeError):  # Then it is just text.
            written = json.loads(text.text)
            parts: list[Part] = [
                Call(f"call{message.index:03}{number:02}", str(call["name"]), json_text(call["arguments"]), text.place)
                for number, call in enumerate(written if isinstance(written, list) else [written])
            ]
            return replace(message, parts=parts)
    return message
