"""Gemini. Google publishes no prompts, so this one is worked out from what requests were billed."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tokviz.analysis.requests.conversation import Conversation, Image, Json, Place, Text, Tool
from tokviz.analysis.requests.images import Sizes, image_tokens
from tokviz.analysis.requests.prompt import PromptWriter, Remarks
from tokviz.analysis.requests.renderers.schemas import listed, parameters_of, properties_of, visible_tools
from tokviz.core.counter import Counter

_QUOTE = '"'  # The model has a token of its own for it, which never joins its neighbours.
_KEYWORDS = ("description", "enum", "format", "nullable", "required")  # Those that hold no schema.


@dataclass(frozen=True)
class Rules:
    """The catalog's constants. A number is undisclosed tokens, on top of the text that is written here."""

    message: int = 0
    bills_syntax: bool = False  # If not, tools, calls and results cost only their names and texts.
    tool: int = 0
    bare_tool: int = 0  # In place of that, for one with no parameters.
    call: int = 0  # For a result too.
    images: Json = field(default_factory=dict)
    stand_in: str = ""  # A model whose vocabulary counts for this one, if its own cannot be had.


def render(conversation: Conversation, counter: Counter, remarks: Remarks, sizes: Sizes) -> PromptWriter:
    rules, out = Rules(**counter.about.request.constants), PromptWriter(conversation, counter, remarks)
    # The server enforces a response schema, and does not bill it. A thought is only a summary for people.
    remarks.dropped.add(conversation.response_format.place)
    remarks.dropped |= {part.place for message in conversation.messages for part in message.reasoning}
    for tool in visible_tools(conversation, remarks):
        _write_tool(out, tool, rules)
    names, follows_result = conversation.called_names(), False
    for message in conversation.messages:
        out.owner = message.index
        out.undisclosed(0 if message.result and follows_result else rules.message)
        follows_result = message.result is not None
        for part in message.content:
            if isinstance(part, Image):
                out.image(image_tokens(part, rules.images, sizes), part.place)
            elif isinstance(part, Text) and message.result:
                _write_call(out, "response", names[message.index], _response(part.text), part.place, rules)
            elif isinstance(part, Text):
                _write(out, part.text, part.place)
        for call in message.calls:
            _write_call(out, "call", call.name, call.named_arguments, call.place, rules)
    return out


def _write(out: PromptWriter, text: str, place: Place) -> None:
    out.content(text.replace("▁", " "), place)  # They are the same to this vocabulary.
    out.cut()


def _write_tool(out: PromptWriter, tool: Tool, rules: Rules) -> None:
    schema = _as_gemini_schema(parameters_of(tool, out.remarks) | {"type": "object"})
    if rules.bills_syntax:
        out.tool(tool, "", rules.tool if properties_of(schema) else rules.bare_tool)
        pieces = _pieces(f"declaration:{tool.name}", {"description": tool.description, "parameters": schema})
    else:
        pieces = [tool.name, tool.description, *_schema_words(schema)]
    for piece in pieces:
        out.tool(tool, piece.replace("▁", " "))
        out.cut()


def _write_call(out: PromptWriter, kind: str, name: str, value: Json, place: Place, rules: Rules) -> None:
    out.undisclosed(rules.call)
    for piece in _pieces(f"{kind}:{name}", value) if rules.bills_syntax else [name, *_words(value)]:
        _write(out, piece, place)


def _response(text: str) -> Json:
    """Gemini takes a result only as an object."""
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    return value if isinstance(value, dict) else {"result": text}


def _as_gemini_schema(schema: object) -> Json:
    if not isinstance(schema, dict):
        return {}
    kept = {key: schema[key] for key in _KEYWORDS if schema.get(key)}
    if properties := properties_of(schema):
        kept["properties"] = {name: _as_gemini_schema(each) for name, each in properties.items()}
    if "items" in schema:
        kept["items"] = _as_gemini_schema(schema["items"])
    if variants := [variant for key in ("anyOf", "oneOf", "allOf") for variant in listed(schema, key)]:
        kept["anyOf"] = list(map(_as_gemini_schema, variants))
    kind = next(iter(listed(schema, "type")), schema.get("type"))
    return kept | ({"type": kind.upper()} if isinstance(kind, str) else {})


def _pieces(head: str, value: Json) -> list[str]:
    """`call:f` and `{"a": "b"}` give `call:f{a:`, `"`, `b`, `"` and `}`."""
    pieces = [[head]]

    def write(item: Any) -> None:
        if isinstance(item, str):
            pieces.extend([[_QUOTE], [item], [_QUOTE], []])
        elif isinstance(item, dict | list):
            is_object = isinstance(item, dict)
            pieces[-1].append("{" if is_object else "[")
            for number, key in enumerate(sorted(item) if is_object else range(len(item))):
                pieces[-1].append(("," if number else "") + (f"{key}:" if is_object else ""))
                write(item[key])
            pieces[-1].append("}" if is_object else "]")
        else:
            pieces[-1].append(json.dumps(item))

    write(value)
    return list(map("".join, pieces))


def _schema_words(schema: Json) -> Iterator[str]:
    yield from _words([schema[key] for key in _KEYWORDS if key in schema and key != "nullable"])
    yield from properties_of(schema)
    for inner in (*properties_of(schema).values(), *listed(schema, "anyOf"), *filter(None, [schema.get("items")])):
        yield from _schema_words(inner)


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in [each for pair in value.items() for each in pair] if isinstance(value, dict) else value:
            yield from _words(item)
    else:
        yield value if isinstance(value, str) else json.dumps(value)
