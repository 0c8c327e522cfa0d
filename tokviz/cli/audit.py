from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tokviz.cli.shared import options
from tokviz.cli.shared.streams import notice, shown_progress, write_bytes, write_json, write_rows
from tokviz.i18n import N_, _, ngettext

if TYPE_CHECKING:
    from tokviz.analysis.prompt.audit import Finding
    from tokviz.analysis.prompt.outline import Outline, Section

_DEPTH_SHOWN = 3
_LINES_SHOWN = 5


@click.command(cls=options.Command, help=N_("Show where a prompt's tokens go, what it wastes and what it hides."))
@options.file_argument
@options.tokenizer_option
@options.text_option
@options.encoding_option
@options.add_special_option
@options.parse_special_option
@click.option("--fix", is_flag=True, help=N_("Print the text with all fixes applied."))
@options.json_option
def audit(
    file: Path | None,
    source: str,
    text: str | None,
    encoding: str | None,
    add_special: bool,
    parse_special: bool,
    fix: bool,
    as_json: bool,
) -> None:
    from tokviz.analysis.prompt.audit import audit, find_suspects
    from tokviz.analysis.prompt.layout import read_layout
    from tokviz.analysis.prompt.outline import outline
    from tokviz.analysis.prompt.parts import find_parts

    if fix and as_json:
        raise click.UsageError(_("Give either --fix or --json, not both."))
    text = options.read_input(file, text, encoding)
    counter = options.open_counter(source)
    with shown_progress() as progress:
        layout = read_layout(text, progress)
        findings = audit(text, find_suspects(layout, progress), counter, progress, parse_special=parse_special)
        if not fix:
            parts = find_parts(layout, progress)
            counted = outline(text, parts, counter, progress, add_special=add_special, parse_special=parse_special)
    if fix:
        _print_fixed(text, findings)
    elif as_json:
        rows = (
            {"code": each.kind.code, "start": each.start, "end": each.end, "saves": each.saves, "message": each.message}
            for each in findings
        )
        write_json({"total": counted.total, "sections": map(_as_json, counted.sections), "findings": rows})
    else:
        write_rows([line] for line in _report(text, counted, findings))


def _print_fixed(text: str, findings: list[Finding]) -> None:
    from tokviz.analysis.prompt.edits import apply_fixes

    fixed = apply_fixes(text, (finding.fix for finding in findings))
    if sys.stdout and sys.stdout.isatty():  # A pipe or a file gets exactly the text.
        write_rows(line.removesuffix("\r").split("\t") for line in fixed.removesuffix("\n").split("\n"))
    else:
        write_bytes(fixed.encode())
    if left := sum(finding.places for finding in findings if finding.kind.is_hidden and not finding.fix):
        message = ngettext(
            "Hidden text remains in {count:,} place. Run tokviz audit without --fix to see it.",
            "Hidden text remains in {count:,} places. Run tokviz audit without --fix to see them.",
            left,
        )
        notice(message.format(count=left))


def _as_json(section: Section) -> dict[str, object]:
    place = {"title": section.title, "start": section.start, "end": section.end, "tokens": section.tokens}
    return place | {"sections": [_as_json(each) for each in section.sections]}


def _report(text: str, counted: Outline, findings: list[Finding]) -> Iterator[str]:
    from tokviz.export.shares import share_row

    total = counted.total

    def rows(sections: list[Section], depth: int) -> Iterator[str]:
        for section in sections if depth < _DEPTH_SHOWN else []:
            yield share_row(section.tokens, total, depth, section.title)
            yield from rows(section.sections, depth + 1)

    yield from rows(counted.sections, 0)
    yield share_row(total, total, 0, _("total"))
    yield from ("", _("Findings") if findings else _("No problems were found."))
    yield from _finding_rows(text, findings)
    if saves := sum(finding.saves or 0 for finding in findings):
        message = ngettext(
            "--fix saves {count:,} token ({share:.0%}).", "--fix saves {count:,} tokens ({share:.0%}).", saves
        )
        yield from ("", message.format(count=saves, share=saves / total))


def _finding_rows(text: str, findings: list[Finding]) -> Iterator[str]:
    """One row for all the findings that say the same."""
    from tokviz.analysis.prompt.audit import grouped

    lines, line, done = {}, 1, 0
    for finding in findings:
        line += text.count("\n", done, finding.start)
        lines[done := finding.start] = line
    for group in grouped(findings):
        rows_by_message: dict[tuple[str, bool], list[Finding]] = {}
        for finding in group.findings:
            message = finding.message if group.kind.is_hidden or not finding.fix else group.kind.title
            rows_by_message.setdefault((message, bool(finding.fix)), []).append(finding)
        for (message, _has_fix), alike in rows_by_message.items():
            saves = sum(finding.saves or 0 for finding in alike)
            numbers = [str(lines[finding.start]) for finding in alike[:_LINES_SHOWN]]
            listed = ", ".join([*numbers, "…"] if len(alike) > _LINES_SHOWN else numbers)
            where = ngettext("line {lines}", "lines {lines}", len(alike)).format(lines=listed)
            yield f"{f'-{saves:,}' if saves else '':>9}  {where}  [{group.kind.code}] {message}"
