from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from tokviz.cli.shared import options
from tokviz.cli.shared.streams import notice, write_json, write_rows
from tokviz.core.errors import TokvizError
from tokviz.i18n import N_, _
from tokviz.sources import catalog

if TYPE_CHECKING:
    from tokviz.analysis.requests.counting import ChatCount


@click.command(cls=options.Command, help=N_("Count a Chat Completions request, message by message."))
@click.argument("file", metavar="[REQUEST.json]", type=options.PATH, required=False)
@click.option(
    "-t", "--model", "--tokenizer", "model", metavar="NAME", help=N_("Use this instead of the request's model.")
)
@options.encoding_option
@options.json_option
def chat(file: Path | None, model: str | None, encoding: str | None, as_json: bool) -> None:
    from tokviz.analysis.requests.counting import count_chat
    from tokviz.analysis.requests.request import model_of, parse_request

    request = parse_request(options.read_input(file, None, encoding))
    source = model or model_of(request)
    if not source:
        notice(_("The request names no model, so {name} is used. Choose with --model.").format(name=catalog.DEFAULT))
    try:
        tokenizer = options.open_tokenizer(source or catalog.DEFAULT)
    except TokvizError as error:
        if model or not source:
            raise
        message = _("{reason}\nThat name is the request's model. Choose another with --model.")
        raise TokvizError(message.format(reason=error)) from error
    count, about = count_chat(request, tokenizer), tokenizer.about
    if as_json:
        write_json({"total": count.total, "tokenizer": about.tokenizer_name, "model": about.name} | _document(count))
        return
    write_rows(
        [
            (_("Content"), _("Framing"), _("Tokens"), _("Part")),
            *((share.content, share.framing, share.total, share.title) for share in count.shares),
            (count.content, count.framing, count.total, _("Total")),
            *([line] for line in ("", count.verdict, *count.notes)),
        ]
    )


def _document(count: ChatCount) -> dict[str, object]:
    from tokviz.analysis.requests.prompt import Owner

    prompt = count.prompt
    is_known = not prompt.is_undisclosed.any()
    return {
        "content": count.content,
        "framing": count.framing,
        "exact": count.is_exact,
        "format": count.format.value,
        "parts": [
            {
                "part": Owner(share.owner).name.lower() if share.owner < 0 else "message",
                **({"index": share.owner, "role": share.role} if share.owner >= 0 else {}),
                "content": share.content,
                "framing": share.framing,
            }
            for share in count.shares
        ],
        "left_out": [{"index": index, "what": what} for index, what in count.remarks.left_out],
        "notes": count.notes,
        "prompt": prompt.result.text if is_known else None,
        "ids": prompt.result.ids.tolist() if is_known else None,
    }
