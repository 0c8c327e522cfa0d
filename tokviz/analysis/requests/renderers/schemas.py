"""What the hosted formats share: which tools the model sees, and a schema with its references written out."""

from typing import Any

from tokviz.analysis.requests.conversation import Conversation, Json, Tool
from tokviz.analysis.requests.prompt import Remarks
from tokviz.analysis.requests.request import too_complex

_DEFINITIONS = ("$defs", "definitions")
_MOST_REFERENCES = 20_000  # A few definitions that each use the next one twice would fill any memory.


def visible_tools(conversation: Conversation, remarks: Remarks) -> list[Tool]:
    remarks.dropped |= {tool.place for tool in conversation.tools if tool.is_deferred}
    return [tool for tool in conversation.tools if not tool.is_deferred]


def properties_of(schema: object) -> Json:
    properties = schema.get("properties") if isinstance(schema, dict) else None
    return properties if isinstance(properties, dict) else {}


def listed(schema: Json, key: str) -> list[Any]:
    """A keyword of the wrong type is passed over."""
    value = schema.get(key)
    return value if isinstance(value, list) else []


def parameters_of(tool: Tool, remarks: Remarks) -> Json:
    """`{"items": {"$ref": "#/$defs/A"}, "$defs": {"A": {"type": "string"}}}` is `{"items": {"type": "string"}}`.

    A definition that holds itself is written once, and named: only the server knows how deep it goes.
    """
    schema = tool.parameters or {}
    targets: Json = {"#": schema}
    for key in _DEFINITIONS:
        if isinstance(schema.get(key), dict):
            targets |= {f"#/{key}/{name}": target for name, target in schema[key].items()}
    followed = 0

    def write(value: Any, inside: tuple[str, ...]) -> Any:
        nonlocal followed
        if not isinstance(value, dict):
            return [write(item, inside) for item in value] if isinstance(value, list) else value
        reference = value.get("$ref")
        if not isinstance(reference, str):
            return {key: write(item, inside) for key, item in value.items()}
        if (followed := followed + 1) > _MOST_REFERENCES:
            raise too_complex()
        if (target := None if reference in inside else targets.get(reference)) is None:
            remarks.left_out.append((None, f"{tool.name}: {reference}"))
        own = {key: item for key, item in value.items() if key != "$ref"}
        return write((_without_definitions(target) if isinstance(target, dict) else {}) | own, (*inside, reference))

    whole: Json = write(_without_definitions(schema), ())
    return whole


def _without_definitions(schema: Json) -> Json:
    return {key: value for key, value in schema.items() if key not in _DEFINITIONS}
