"""OpenAI's published rule. It gives the number of framing tokens, but not which they are."""

from tokviz.analysis.requests.conversation import Conversation, Json, Message, Tool
from tokviz.analysis.requests.prompt import Owner, Prompt, PromptWriter, Remarks
from tokviz.core.tokenizer import Tokenizer
from tokviz.i18n import _

_NESTING = {
    "properties",
    "items",
    "prefixItems",
    "patternProperties",
    "anyOf",
    "oneOf",
    "allOf",
    "$ref",
    "$defs",
    "definitions",
}


def render(conversation: Conversation, tokenizer: Tokenizer, remarks: Remarks) -> Prompt:
    remarks.doubts.append(
        _("OpenAI does not publish its prompts. Its rule for counting them is confirmed up to gpt-4o.")
    )
    if any(message.calls or message.call_id for message in conversation.messages):
        remarks.doubts.append(_("The rule does not cover tool calls: their text is counted, with no more framing."))
    out = PromptWriter(tokenizer, remarks)
    if conversation.tools:
        out.owner = Owner.TOOLS
        for tool in conversation.tools:
            out.undisclosed(tokenizer.about.request.constants["function"])
            _write_tool(out, tool, remarks)
        out.undisclosed(12)
    for message in conversation.messages:
        _write_message(out, message)
    out.owner = Owner.REPLY
    out.undisclosed(3)
    return out.finish()


def _write_message(out: PromptWriter, message: Message) -> None:
    out.owner = message.index
    out.undisclosed(1)
    out.framing(message.role)
    if message.name:
        out.undisclosed(1)
        out.framing(message.name, (*message.place, "name"))
    out.undisclosed(1)
    fields = [(part.text, part.place) for part in message.reasoning]
    fields += message.texts
    fields += [(text, call.place) for call in message.calls for text in (call.name, call.arguments)]
    fields += [(value, (*message.place, key)) for key, value in message.extras.items() if isinstance(value, str)]
    for text, place in fields:
        out.content(text, place)
        out.cut()
    out.framing(message.call_id)
    out.undisclosed(1)


def _write_tool(out: PromptWriter, tool: Tool, remarks: Remarks) -> None:
    out.content(f"{tool.name}:{tool.description.removesuffix('.')}", tool.place)
    if _nests({key: value for key, value in (tool.parameters or {}).items() if key != "properties"}):
        remarks.left_out.append((None, f"{tool.name}.*"))
    properties = (tool.parameters or {}).get("properties")
    if not isinstance(properties, dict) or not properties:
        return
    out.undisclosed(3)
    for key, value in properties.items():
        schema = value if isinstance(value, dict) else {}
        choices = schema.get("enum")
        out.undisclosed(0 if isinstance(choices, list) else 3)
        out.content(f"{key}:{schema.get('type', '')}:{str(schema.get('description') or '').removesuffix('.')}")
        for choice in choices if isinstance(choices, list) else ():
            out.undisclosed(3)
            out.content(str(choice))
        if _nests(schema):
            remarks.left_out.append((None, f"{tool.name}.{key}.*"))


def _nests(schema: Json) -> bool:
    """The rule reads only a function's own parameters, and nothing inside them."""
    return bool(schema.keys() & _NESTING) or isinstance(schema.get("additionalProperties"), dict)
