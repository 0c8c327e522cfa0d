"""The shapes that a request can have: what each is called, who reads it, and how it writes a message."""

from collections.abc import Callable
from typing import NamedTuple

from tokviz.analysis.requests.conversation import Conversation, Json, Shape
from tokviz.analysis.requests.readers import alpaca, anthropic, chat_completions, gemini, responses, sharegpt
from tokviz.analysis.requests.request import Request, body_of, shape_of, too_complex


class Spelling(NamedTuple):
    title: str  # A proper name, which is not translated.
    read: Callable[[Json], Conversation]
    list_key: str = ""  # Of its list of messages, if it has one.
    roles: tuple[str, ...] = ()  # The user's first, and the model's second.
    role_key: str = "role"
    content: Callable[[str], Json] = lambda text: {"content": text}


SPELLINGS = {
    Shape.CHAT: Spelling(
        "Chat Completions", chat_completions.read, "messages", ("user", "assistant", "system", "developer", "tool")
    ),
    Shape.RESPONSES: Spelling(
        "OpenAI Responses", responses.read, "input", ("user", "assistant", "system", "developer")
    ),
    Shape.ANTHROPIC: Spelling("Anthropic Messages", anthropic.read, "messages", ("user", "assistant")),
    Shape.GEMINI: Spelling(
        "Gemini", gemini.read, "contents", ("user", "model"), content=lambda text: {"parts": [{"text": text}]}
    ),
    Shape.SHAREGPT: Spelling(
        "ShareGPT", sharegpt.read, "conversations", ("human", "gpt", "system"), "from", lambda text: {"value": text}
    ),
    Shape.ALPACA: Spelling("Alpaca", alpaca.read),
}


def read_request(request: Request) -> Conversation:
    body = body_of(request)
    try:
        return SPELLINGS[shape_of(body)].read(body)
    except RecursionError as error:
        raise too_complex() from error
