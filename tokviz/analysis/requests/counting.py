"""Choosing a tokenizer's chat format, adding up what it renders, and naming what it does not."""

import json
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from tokviz.analysis.requests.conversation import Conversation
from tokviz.analysis.requests.prompt import Owner, Prompt, Remarks
from tokviz.analysis.requests.readers import chat_completions
from tokviz.analysis.requests.renderers import deepseek, harmony, openai_rule
from tokviz.analysis.requests.renderers.template import renderer as template
from tokviz.analysis.requests.request import Request, body_of, checked_request, too_complex
from tokviz.core.display import isolated, shorten
from tokviz.core.errors import TokvizError
from tokviz.core.offsets import encode_text, surrogate_notice
from tokviz.core.progress import Progress
from tokviz.core.tokenizer import Tokenizer
from tokviz.i18n import N_, _


class Format(StrEnum):
    OPENAI = "openai"
    DEEPSEEK = "deepseek-v4"
    DEEPSEEK_41 = "deepseek-v4.1"
    HARMONY = "harmony"
    TEMPLATE = "template"


_METHODS = {
    Format.OPENAI: N_("Estimated by OpenAI's published rule."),
    Format.DEEPSEEK: N_("Rendered exactly in DeepSeek V4's format."),
    Format.DEEPSEEK_41: N_("Rendered exactly in DeepSeek V4.1's format."),
    Format.HARMONY: N_("Rendered exactly in gpt-oss's format."),
    Format.TEMPLATE: N_("Rendered exactly by the tokenizer's own chat template."),
}
_OWNER_TITLES = {Owner.START: N_("Start"), Owner.TOOLS: N_("Tools"), Owner.REPLY: N_("Reply opening")}


class NoChatFormatError(TokvizError):
    pass


class Share(NamedTuple):
    """One line of the breakdown."""

    owner: int
    role: str  # Empty unless the owner is a message.
    content: int
    framing: int

    @property
    def total(self) -> int:
        return self.content + self.framing

    @property
    def title(self) -> str:
        return _(_OWNER_TITLES[Owner(self.owner)]) if self.owner < 0 else f"{self.owner + 1} {shorten(self.role, 24)}"


@dataclass(frozen=True, eq=False)
class ChatCount:
    format: Format
    prompt: Prompt
    shares: list[Share]
    remarks: Remarks

    @property
    def total(self) -> int:
        return len(self.prompt.result)

    @property
    def content(self) -> int:
        return sum(share.content for share in self.shares)

    @property
    def framing(self) -> int:
        return self.total - self.content

    @property
    def is_exact(self) -> bool:
        return not (self.remarks.doubts or self.remarks.left_out)

    @property
    def verdict(self) -> str:
        method = (
            _(_METHODS[self.format]) if self.is_exact or self.format is Format.OPENAI else _("This is an estimate.")
        )
        return _("{method} The API's “usage” decides the bill.").format(method=method)

    @property
    def notes(self) -> list[str]:
        """What was left out, why the total is an estimate, and whatever else explains it."""
        remarks = self.remarks
        left_out = [_("Not counted: {names}.").format(names=_listed(remarks.left_out))] if remarks.left_out else []
        unused = (
            [_("Not used by this format: {names}.").format(names=_listed(remarks.unused))] if remarks.unused else []
        )
        return list(dict.fromkeys([*left_out, *remarks.doubts, *remarks.notes, *unused]))


def _listed(items: list[tuple[int | None, str]]) -> str:
    """`[(0, "audio"), (2, "audio"), (None, "system")]` is "audio (message 1, 3), system"."""
    messages: dict[str, list[str]] = {}
    for index, what in dict.fromkeys(items):
        messages.setdefault(isolated(shorten(what, 60)), []).extend([] if index is None else [str(index + 1)])
    names = [
        _("{what} (message {numbers})").format(what=what, numbers=shorten(", ".join(numbers), 40)) if numbers else what
        for what, numbers in messages.items()
    ]
    return ", ".join(names)


def format_of(tokenizer: Tokenizer) -> Format | None:
    if template.template_of(tokenizer):
        return Format.TEMPLATE
    if tokenizer.about.request.format in (Format.OPENAI, Format.HARMONY):
        return Format(tokenizer.about.request.format)
    # A copy of one of these vocabularies is known by its tokens, unless it stands in for another model's.
    if tokenizer.about.request.format == Format.TEMPLATE or not deepseek.has_its_tokens(tokenizer):
        return None
    return Format.DEEPSEEK_41 if deepseek.is_v41(tokenizer) else Format.DEEPSEEK


def count_chat(request: Request, tokenizer: Tokenizer, progress: Progress | None = None) -> ChatCount:
    chosen = format_of(tokenizer)
    rules = tokenizer.about.request
    if chosen is None and rules.format == Format.TEMPLATE:
        raise NoChatFormatError(rules.caveat)
    if chosen is None:
        message = _(
            "{name} has no chat format. Choose deepseek-v4, gpt-4o or gpt-oss, or open a chat model's whole folder, "
            "which holds its chat template."
        )
        raise NoChatFormatError(message.format(name=tokenizer.about.name))
    try:
        conversation = chat_completions.read(body_of(checked_request(request)))
        remarks = Remarks([doubt for doubt in (tokenizer.about.approximate, rules.caveat) if doubt])
        if replaced := encode_text(json.dumps(request, ensure_ascii=False))[2]:
            remarks.notes.append(surrogate_notice(replaced))
        if chosen is Format.TEMPLATE:
            prompt = template.render(conversation, tokenizer, remarks, progress or Progress())
        else:
            module = {Format.OPENAI: openai_rule, Format.HARMONY: harmony}.get(chosen, deepseek)
            prompt = module.render(conversation, tokenizer, remarks)
            # Only a template prints a tool's whole definition.
            for tool in conversation.tools:
                remarks.left_out += [(None, f"{tool.name}: {key}") for key in tool.other_fields]
    except RecursionError as error:
        raise too_complex() from error
    for item in conversation.items():
        if item.place not in remarks.reached:
            is_on_purpose = item.is_optional or item.place in remarks.dropped
            (remarks.unused if is_on_purpose else remarks.left_out).append((item.owner, item.label))
    return ChatCount(chosen, prompt, _shares(conversation, prompt), remarks)


def _shares(conversation: Conversation, prompt: Prompt) -> list[Share]:
    """Every message has a line, even one that costs nothing."""
    size, slots = len(conversation.messages) - Owner.START, prompt.owners - Owner.START
    content, framing = (np.bincount(slots[kind], minlength=size) for kind in (prompt.is_content, ~prompt.is_content))
    roles = {Owner.START: "", Owner.TOOLS: ""} | {m.index: m.role for m in conversation.messages} | {Owner.REPLY: ""}
    shares = [
        Share(int(owner), role, int(content[owner - Owner.START]), int(framing[owner - Owner.START]))
        for owner, role in roles.items()
    ]
    return [share for share in shares if share.total or share.owner >= 0]
