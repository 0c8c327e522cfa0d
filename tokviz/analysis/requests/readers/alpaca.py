"""An Alpaca record: an instruction, its input and its output, perhaps after a system text and a history."""

from tokviz.analysis.requests.conversation import Conversation, Json, Message, Place, Shape, Text
from tokviz.analysis.requests.readers.chat_completions import with_settings
from tokviz.analysis.requests.readers.fields import expect, optional, text_at
from tokviz.analysis.requests.readers.sharegpt import system_of


def read(body: Json) -> Conversation:
    messages = system_of(body)

    def add(role: str, place: Place, *texts: Text) -> None:
        messages.append(Message(len(messages), place, role, [*texts]))

    for number, pair in enumerate(optional(body, "history", list) or []):
        for side, text in enumerate(expect(pair, list, ("history", number))):
            add(
                "assistant" if side % 2 else "user", ("history", number, side), text_at(text, ("history", number, side))
            )
    # Dolly calls the last two `context` and `response`.
    asked = ["instruction", *(key for key in ("input", "context") if body.get(key))]
    add("user", ("instruction",), *(text_at(body[key], (key,)) for key in asked))
    for key in ("output", "response"):
        if body.get(key):
            add("assistant", (key,), text_at(body[key], (key,)))
    return with_settings(Shape.ALPACA, messages, body, ("images", "videos", "audios", "chosen", "rejected"))
