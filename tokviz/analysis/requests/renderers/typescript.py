"""A tool as the TypeScript declaration that gpt-oss reads. The odd spacing is the format's own."""

import re
from collections.abc import Iterator
from typing import Any

from tokviz.analysis.requests.conversation import Json, Tool
from tokviz.analysis.requests.renderers.rust_json import rust_json


def declaration(tool: Tool) -> str:
    lines = re.split(r"\r?\n", tool.description)
    comments = "".join(f"// {line}\n" for line in (lines if lines[-1] else lines[:-1]))
    argument = "" if tool.parameters is None else f"_: {_type(tool.parameters, '')}"
    return f"{comments}type {tool.name} = ({argument}) => any;"


def hidden_parameters(tool: Tool) -> list[str]:
    """Those that the declaration lacks: the format writes `any` for an `anyOf`, an `allOf` or a `$ref`."""
    shown = set(re.findall(r"^ *(.*?)\??:", declaration(tool), re.MULTILINE))
    return [name for name in dict.fromkeys(_parameter_names(tool.parameters)) if name not in shown]


def _parameter_names(value: object) -> Iterator[str]:
    yield from _get(value, "properties", dict) or ()
    if isinstance(value, dict):
        value = [
            *(item for key, item in value.items() if key != "properties"),
            *(_get(value, "properties", dict) or {}).values(),
        ]
    for item in value if isinstance(value, list) else ():
        yield from _parameter_names(item)


def _get(schema: object, key: str, kind: type) -> Any:
    """A keyword of the wrong type is passed over."""
    value = schema.get(key) if isinstance(schema, dict) else None
    return value if isinstance(value, kind) else None


def _strings(schema: object, key: str) -> list[str]:
    return [item for item in _get(schema, key, list) or [] if isinstance(item, str)]


def _comment(indent: str, text: str | None) -> str:
    return "" if text is None else f"{indent}// {text}\n"


def _type(schema: Any, indent: str) -> str:
    if (variants := _get(schema, "oneOf", list)) is not None:
        return "".join(f"\n{indent} | {_variant(each, indent, _get(each, 'description', str))}" for each in variants)
    if names := _strings(schema, "type"):
        return " | ".join("number" if name == "integer" else name for name in names)
    match _get(schema, "type", str):
        case "object":
            required = _strings(schema, "required")
            properties: Json = _get(schema, "properties", dict) or {}
            fields = (_field(key if key in required else f"{key}?", each, indent) for key, each in properties.items())
            return f"{_comment(indent, _get(schema, 'description', str))}{{\n{''.join(fields)}{indent}}}"
        case "string":
            return " | ".join(f'"{choice}"' for choice in _strings(schema, "enum")) or "string"
        case "number" | "integer":
            return "number"
        case "boolean":
            return "boolean"
        case "array":
            return f"{_type(schema['items'], indent)}[]" if "items" in schema else "Array<any>"
    return "any"


def _nullable_type(schema: object, indent: str) -> str:
    text = _type(schema, indent)
    return f"{text} | null" if _get(schema, "nullable", bool) and "null" not in text else text


def _default(schema: object, bare_choices: bool) -> str | None:
    if not isinstance(schema, dict) or "default" not in schema:
        return None
    value, is_choice = schema["default"], bool(_get(schema, "enum", list))
    if isinstance(value, str) and (bare_choices or not is_choice):
        return f"default: {value}" if is_choice else f'default: "{value}"'
    return f"default: {rust_json(value, ',', ':')}"


def _variant(schema: object, indent: str, description: str | None, bare_choices: bool = False) -> str:
    remarks = [remark for remark in (description, _default(schema, bare_choices)) if remark is not None]
    return _nullable_type(schema, indent + "   ") + (f" // {' '.join(remarks)}" if remarks else "")


def _field(name: str, schema: Any, indent: str) -> str:
    title, description = _get(schema, "title", str), _get(schema, "description", str)
    variants, default = _get(schema, "oneOf", list), _default(schema, True)
    has_variants = isinstance(schema, dict) and "oneOf" in schema
    text = "" if title is None else f"{_comment(indent, title)}{indent}//\n"
    text += "" if has_variants else _comment(indent, description)
    if _get(schema, "examples", list):
        text += _comment(indent, "Examples:")
        text += "".join(_comment(indent, f'- "{example}"') for example in _strings(schema, "examples"))
    if variants is None:
        remark = "" if default is None or has_variants else f" // {default}"
        return f"{text}{indent}{name}: {_nullable_type(schema, indent + '    ')},{remark}\n"
    own = [_get(variant, "description", str) for variant in variants]
    above = None if own[:1] == [description] else description
    text += f"{_comment(indent, above)}{_comment(indent, default)}{indent}{name}:\n"
    for number, variant in enumerate(variants):
        is_said = own[number] == description or (number == 0 and above is not None)
        text += f"{indent} | {_variant(variant, indent, None if is_said else own[number], True)}\n"
    return f"{text}{indent},\n"
