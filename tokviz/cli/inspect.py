from collections.abc import Iterator
from dataclasses import asdict

import click

from tokviz.cli.shared import options
from tokviz.cli.shared.streams import shown_progress, write_json, write_rows
from tokviz.i18n import N_, _

_TOKENS_LISTED = 12


@click.command(cls=options.Command, help=N_("Show what a tokenizer is made of, and what is wrong with it."))
@options.tokenizer_option
@options.json_option
def inspect(source: str, as_json: bool) -> None:
    from tokviz.analysis.diagnose import all_findings
    from tokviz.analysis.vocabulary.overview import overview

    tokenizer = options.open_tokenizer(source)
    about, facts = tokenizer.about, overview(tokenizer)
    with shown_progress() as progress:
        findings = all_findings(tokenizer, progress)

    def lines() -> Iterator[str]:
        yield f"{about.name} ({about.format}, {facts.algorithm})"
        yield _("Entries: {make_up}").format(make_up=facts.make_up_text)
        yield from ("", _("Pipeline"))
        for number, rule in enumerate(facts.pipeline, 1):
            yield f"  {number}. {rule.description}" + (f": {rule.pattern}" if rule.pattern else "")
        yield from ("", _("Special and added tokens: {count:,}").format(count=len(facts.literal_tokens)))
        yield from (f"  {entry.id} {entry.stored}" for entry in facts.literal_tokens[:_TOKENS_LISTED])
        if len(facts.literal_tokens) > _TOKENS_LISTED:
            yield "  …"
        yield from ("", _("Findings") if findings else _("No problems were found."))
        yield from (f"  {_(finding.severity.value)} {finding.code}: {finding.message}" for finding in findings)

    if not as_json:
        write_rows([line] for line in lines())
        return
    write_json(
        {
            "name": about.tokenizer_name,
            "algorithm": about.algorithm,
            "size": len(tokenizer.vocabulary),
            "make_up": facts.make_up,
            "pipeline": [asdict(rule) for rule in facts.pipeline],
            "special_tokens": [{"id": e.id, "stored": e.stored, "kind": e.kind.value} for e in facts.literal_tokens],
            "findings": [{"code": f.code, "severity": f.severity.value, "message": f.message} for f in findings],
        }
    )
