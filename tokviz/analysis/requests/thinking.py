"""The thinking modes that a format offers, as changes to a request."""

import contextlib
from typing import NamedTuple

from tokviz.analysis.requests import deepseek, harmony
from tokviz.analysis.requests.counting import Format, format_of
from tokviz.analysis.requests.request import Conversation, Json, Request, body_of
from tokviz.analysis.requests.template import template_of
from tokviz.core.errors import TokvizError
from tokviz.core.tokenizer import Tokenizer
from tokviz.i18n import N_, _

_EFFORT_TITLES = {"low": N_("Low"), "medium": N_("Medium"), "high": N_("High"), "max": N_("Max")}


class Mode(NamedTuple):
    title: str
    settings: Json  # None removes a key.
    is_current: bool

    def applied_to(self, request: Request) -> Json:
        merged = body_of(request) | self.settings
        return {key: value for key, value in merged.items() if value is not None or key not in self.settings}


def thinking_modes(request: Request, tokenizer: Tokenizer) -> list[Mode]:
    settings, chosen = Conversation(body_of(request), [], [], []), format_of(tokenizer)
    effort, template = settings.setting("reasoning_effort"), template_of(tokenizer)
    if chosen is Format.DEEPSEEK:
        level = ""
        with contextlib.suppress(TokvizError):  # Choosing a mode is the remedy.
            level = deepseek.thinking_level(settings)
        off = Mode(_("Off"), {"thinking": {"type": "disabled"}, "reasoning_effort": None}, level == "off")
        return [off, *_efforts(("low", "high", "max"), level, {"thinking": None})]
    if chosen is Format.HARMONY or "reasoning_effort" in template:
        return [Mode(_("Not set"), {"reasoning_effort": None}, effort is None), *_efforts(harmony.EFFORTS, effort, {})]
    if "enable_thinking" not in template:
        return []
    others = settings.setting("chat_template_kwargs")
    others = dict(others) if isinstance(others, dict) else {}
    switch = others.pop("enable_thinking", None)
    return [
        Mode(_("Not set"), {"chat_template_kwargs": others or None}, switch is None),
        Mode(_("Off"), {"chat_template_kwargs": others | {"enable_thinking": False}}, switch is False),
        Mode(_("On"), {"chat_template_kwargs": others | {"enable_thinking": True}}, switch is True),
    ]


def _efforts(levels: tuple[str, ...], current: object, also: Json) -> list[Mode]:
    return [Mode(_(_EFFORT_TITLES[level]), also | {"reasoning_effort": level}, level == current) for level in levels]
