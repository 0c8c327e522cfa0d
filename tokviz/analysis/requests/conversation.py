"""What a request says, whatever its shape. Readers make it, and renderers see nothing else."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

Json = dict[str, Any]
#: The way to a value in the request, as ("messages", 2, "content", 0).
Place = tuple[str | int, ...]


class Text(NamedTuple):
    text: str
    place: Place


class Image(NamedTuple):
    label: str  # What the request calls it.
    place: Place


class Unread(NamedTuple):
    """Something that no format can count, such as audio or a server's own tool."""

    label: str
    place: Place


class Reasoning(NamedTuple):
    text: str
    place: Place
    labels: tuple[str, ...] = ()  # What the request calls it. Some templates know it by one name only.


class Call(NamedTuple):
    id: str
    name: str
    arguments: str
    place: Place

    @property
    def parsed_arguments(self) -> Json | None:
        try:
            arguments = json.loads(self.arguments)
        except ValueError:
            return None
        return arguments if isinstance(arguments, dict) else None


Content = Text | Image | Unread


class Result(NamedTuple):
    """It is the only part of its message."""

    call_id: str
    content: list[Content]
    place: Place


Part = Content | Reasoning | Call | Result


@dataclass(frozen=True)
class Message:
    index: int
    place: Place
    role: str
    parts: list[Part]
    name: str = ""
    is_listed: bool = False  # Its content was a list of parts, not one string.
    extras: Json = field(default_factory=dict)  # Fields that only a chat template may know.

    @property
    def result(self) -> Result | None:
        return next((part for part in self.parts if isinstance(part, Result)), None)

    @property
    def call_id(self) -> str:
        return self.result.call_id if self.result else ""

    @property
    def content(self) -> list[Content]:
        return self.result.content if self.result else [part for part in self.parts if isinstance(part, Content)]

    @property
    def texts(self) -> list[Text]:
        return [part for part in self.content if isinstance(part, Text)]

    @property
    def reasoning(self) -> list[Reasoning]:
        return [part for part in self.parts if isinstance(part, Reasoning)]

    @property
    def calls(self) -> list[Call]:
        return [part for part in self.parts if isinstance(part, Call)]


class Tool(NamedTuple):
    name: str
    description: str
    parameters: Json | None
    strict: bool
    definition: Json  # The fields above under these names, and any others, in the order that templates print them.
    place: Place

    @property
    def other_fields(self) -> list[str]:
        return [key for key, value in self.definition.items() if value and key not in self._fields[:4]]


class ToolChoice(NamedTuple):
    mode: str = "auto"  # Or none, or required.
    name: str = ""  # The one tool that must be called.


class ResponseFormat(NamedTuple):
    kind: str = "text"  # Or json_object, or json_schema.
    definition: Json | None = None  # Of a json_schema: its `name` and `schema`.
    place: Place = ()


class Thinking(NamedTuple):
    is_on: bool | None = None  # None leaves it to the model.
    effort: Any = None  # Each format has levels of its own.


class Variable(NamedTuple):
    """A value for a chat template."""

    value: Any
    place: Place


class Ending(Enum):
    REPLY = auto()  # The model's turn is opened.
    CONTINUED = auto()  # The last message is left open, and the model goes on from it.
    CLOSED = auto()  # Nothing follows the last message, as in training data.


class Item(NamedTuple):
    """Something in a request that must reach the prompt, or else be named."""

    owner: int | None  # The index of its message.
    label: str
    place: Place
    is_optional: bool = False  # A prompt without it is still the one that a server makes.


@dataclass(frozen=True)
class Conversation:
    model: str
    messages: list[Message]
    tools: list[Tool]
    tool_choice: ToolChoice
    response_format: ResponseFormat
    thinking: Thinking
    variables: dict[str, Variable]
    ending: Ending
    unread: list[Unread]  # Outside the messages.

    def items(self) -> Iterator[Item]:
        # Reasoning is old once an answer or a user's message has followed it.
        closers = (m.index for m in self.messages if m.role == "user" or (m.role == "assistant" and not m.calls))
        settled = max(closers, default=-1)
        for message in self.messages:
            yield from _message_items(message, is_old=message.index <= settled)
        yield from (Item(None, f"{path_of(tool.place)}: {tool.name}", tool.place) for tool in self.tools)
        if self.response_format.kind == "json_schema":
            yield Item(None, path_of(self.response_format.place), self.response_format.place)
        yield from (Item(None, path_of(each.place), each.place) for each in self.variables.values())
        yield from (Item(None, *each) for each in self.unread)


def _message_items(message: Message, is_old: bool) -> Iterator[Item]:
    index, depth = message.index, len(message.place)
    for part in (*message.reasoning, *message.content, *message.calls):
        label = path_of(part.place[depth:])
        if isinstance(part, Image | Unread):
            yield Item(index, *part)
        elif isinstance(part, Call):
            yield Item(index, f"{label}: {part.name}", part.place)
        elif part.text.strip():
            yield Item(index, label, part.place, is_old and isinstance(part, Reasoning))
    if message.name and not message.result:
        yield Item(index, "name", (*message.place, "name"), True)
    for key, value in message.extras.items():
        if value and isinstance(value, str | list | dict):
            # In a message with no other text, this is most likely the text, under a wrong key.
            yield Item(index, key, (*message.place, key), bool(message.content or message.calls))


def path_of(place: Place) -> str:
    """`("messages", 2, "content")` is `messages[2].content`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).removeprefix(".")
