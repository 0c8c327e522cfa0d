"""What is wrong with a tokenizer, or worth knowing about it, each with its remedy."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from tokviz.analysis.training.definition import is_classroom
from tokviz.analysis.vocabulary.reachability import unreachable_ids
from tokviz.core.alphabet import SPACE_MARK
from tokviz.core.display import shorten, visible
from tokviz.core.errors import TokvizError
from tokviz.core.offsets import positions
from tokviz.core.progress import Progress
from tokviz.core.tokenizer import Tokenizer
from tokviz.core.vocabulary import Kind
from tokviz.formats.classes import PLAIN_CLASS
from tokviz.formats.config import own_settings, stated_tokens, token_text
from tokviz.formats.json_file import json_bytes
from tokviz.i18n import N_, _
from tokviz.sources.loading import load_tokenizer

_PROBES = {
    N_("English"): "Hello, World 42",
    N_("Chinese"): "你好世界",
    N_("Japanese"): "こんにちは",
    N_("Korean"): "안녕하세요",
    N_("Russian"): "Привет",
    N_("Arabic"): "مرحبا",
    N_("Assamese"): "অসমীয়া",
    N_("Thai"): "สวัสดี",
    N_("emoji"): "🦙",
}
_ROUND_TRIPS = ("Hello, World", "a  b", " a", "a\tb\nc", "café", "cafe\u0301", "ﬁ ①，", "a\u00a0b", "a▁b")
_NEVER_IN_UTF8 = {0xC0, 0xC1, *range(0xF5, 0x100)}


class Severity(StrEnum):
    ERROR = N_("error")
    WARNING = N_("warning")
    INFO = N_("info")


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    problem: str
    remedy: str

    @property
    def is_fault(self) -> bool:
        return self.severity is not Severity.INFO

    @property
    def message(self) -> str:
        return f"{self.problem} {self.remedy}"


def quick_findings(tokenizer: Tokenizer) -> list[Finding]:
    """All but the check of every entry, the gravest first."""
    findings = [*_file_findings(tokenizer), *_config_findings(tokenizer), *_vocabulary_findings(tokenizer)]
    try:
        tokenizer.count("a")
    except TokvizError as error:
        findings.append(
            Finding("cannot-tokenize", Severity.ERROR, str(error), _("Its vocabulary can still be browsed."))
        )
    else:
        findings += [*_class_mismatch(tokenizer), *_lost_scripts(tokenizer), *_lossy_round_trip(tokenizer)]
    return _by_severity(findings)


def all_findings(tokenizer: Tokenizer, progress: Progress) -> list[Finding]:
    findings = quick_findings(tokenizer)
    if all(finding.code != "cannot-tokenize" for finding in findings):
        findings += _unreachable(tokenizer, progress)
    return _by_severity(findings)


def findings_of_source(source: str, progress: Progress) -> list[Finding]:
    """For a child process, which has to open the tokenizer again."""
    return all_findings(load_tokenizer(source, progress), progress)


def corrected_config(tokenizer: Tokenizer) -> bytes:
    """The remedy for `class-mismatch`, as a tokenizer_config.json."""
    return json_bytes(own_settings(tokenizer.about.config) | {"tokenizer_class": PLAIN_CLASS}, indent=2)


def _by_severity(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: list(Severity).index(finding.severity))


def _examples(tokenizer: Tokenizer, ids: list[int]) -> str:
    vocabulary = tokenizer.vocabulary
    return ", ".join(f"“{shorten(visible(vocabulary[each].text), 24)}” ({each})" for each in ids[:3])


def _class_mismatch(tokenizer: Tokenizer) -> Iterator[Finding]:
    named, vocabulary = str(tokenizer.about.config.get("tokenizer_class", "")), tokenizer.vocabulary
    if not (
        named.startswith("LlamaTokenizer") and vocabulary.spelling.byte_level and (merges := tokenizer.model.merges)
    ):
        return
    swapped = merges.merge([character for character in f"{SPACE_MARK}你好" if character in vocabulary.id_of]).ids
    problem = _(
        "The config names {named}, but tokenizer.json is byte-level. transformers 5.0 to 5.21 may then swap its "
        "pre-tokenizer for Metaspace: 你好 would become {swapped} instead of {right}, while English seems to work. "
        "Earlier and later versions read the file correctly, as tokviz does."
    )
    remedy = _("If you use one of those versions, update transformers, or name {safe} in the config.")
    right = tokenizer.tokenize("你好", add_special=False).ids.tolist()
    problem = problem.format(named=named, swapped=swapped, right=right)
    yield Finding("class-mismatch", Severity.WARNING, problem, remedy.format(safe=PLAIN_CLASS))


def _lost_scripts(tokenizer: Tokenizer) -> Iterator[Finding]:
    dropped, unknown = {}, []
    for script, probe in _PROBES.items():
        try:
            result = tokenizer.tokenize(probe, add_special=False)
        except TokvizError:  # A model with no unknown token may refuse what it does not know.
            unknown.append(_(script))
            continue
        if len(result.dropped):
            dropped[_(script)] = result
        elif tokenizer.vocabulary.unknown_ids.intersection(result.ids.tolist()):
            unknown.append(_(script))
    if dropped:
        worst = min(dropped.values(), key=len)
        problem = _("Text vanishes with no unknown token in: {scripts}. {probe} becomes {ids}.")
        spelling = tokenizer.vocabulary.spelling
        if spelling.byte_level and spelling.space_mark:
            remedy = _("A Metaspace pre-tokenizer stands before a byte-level vocabulary. Put ByteLevel in its place.")
        else:
            remedy = _("Give the model an unknown token or byte fallback, or train it on bytes.")
        problem = problem.format(scripts=", ".join(dropped), probe=worst.text, ids=worst.ids.tolist())
        if is_classroom(tokenizer):
            remedy = _("That is what a Classroom tokenizer is meant to show. One of the kind Bytes loses nothing.")
        yield Finding("drops-text", Severity.INFO if is_classroom(tokenizer) else Severity.ERROR, problem, remedy)
    if unknown:
        problem = _("The vocabulary cannot spell some ordinary text in: {scripts}.").format(scripts=", ".join(unknown))
        remedy = _("For such text, choose a multilingual or byte-level tokenizer.")
        yield Finding("unknown-text", Severity.INFO, problem, remedy)


def _lossy_round_trip(tokenizer: Tokenizer) -> Iterator[Finding]:
    changes = []
    for probe in _ROUND_TRIPS:
        try:
            decoded = tokenizer.decode(tokenizer.tokenize(probe, add_special=False).ids)
        except TokvizError:
            continue
        if decoded != probe:
            changes.append(f"“{_spelled(probe)}” → “{_spelled(decoded)}”")
    if changes:
        problem = _("Decoding does not always give the text back: {changes}.").format(changes=", ".join(changes[:3]))
        remedy = _("Keep the original text, and use the tokens' spans to point into it.")
        yield Finding("lossy-round-trip", Severity.INFO, problem, remedy)


def _spelled(text: str) -> str:
    return shorten(visible(text), 40).replace("\u0301", "\\u0301")


def _file_findings(tokenizer: Tokenizer) -> Iterator[Finding]:
    about = tokenizer.about
    if about.approximate:
        if about.format == "tokenizer.json":
            remedy = _("Compare a sample with the IDs that the model's own code gives.")
        else:
            remedy = _("For exact IDs, open the model's own tokenizer.json.")
        yield Finding("approximate", Severity.WARNING, about.approximate, remedy)
    if isinstance(truncation := about.switched_off.get("truncation"), dict):
        problem = _("The file cuts every text to {length} tokens. tokviz switches that off; other programs may not.")
        remedy = _('Call no_truncation(), or set "truncation" to null in the file.')
        yield Finding("baked-truncation", Severity.WARNING, problem.format(length=truncation.get("max_length")), remedy)
    if "padding" in about.switched_off:
        problem = _("The file pads texts with extra tokens. tokviz switches that off; other programs may not.")
        yield Finding(
            "baked-padding", Severity.WARNING, problem, _('Call no_padding(), or set "padding" to null in the file.')
        )
    if "dropout" in about.switched_off:
        problem = _("The file skips merges at random, so other programs give different IDs each time.")
        yield Finding("baked-dropout", Severity.WARNING, problem, _('Set "dropout" to null, except for training.'))


def _config_findings(tokenizer: Tokenizer) -> Iterator[Finding]:
    about, ids = tokenizer.about, {token.content: token.id for token in tokenizer.added_tokens}
    named = [token_text(about.config.get(key)) for key in ("bos_token", "eos_token", "pad_token", "unk_token")]
    named += [tokenizer.vocabulary.stored[token_id] for token_id in tokenizer.leading_ids + tokenizer.trailing_ids]
    for name in dict.fromkeys(named):
        if name in about.invented_tokens:
            problem = _("The special token {name} is not in the vocabulary, so it has an ID that no entry had.")
            remedy = _("The model may have no embedding for that ID. Name a token that exists.")
            yield Finding("missing-config-token", Severity.WARNING, problem.format(name=shorten(name, 40)), remedy)
    if moved := [token for token in stated_tokens(about.config) if ids.get(token.content, token.id) != token.id]:
        problem = _("The config gives {name} the ID {stated}, but transformers numbers it {id}, and so does tokviz.")
        problem = problem.format(name=shorten(moved[0].content, 40), stated=moved[0].id, id=ids[moved[0].content])
        remedy = _("Check which ID the model was trained with, and fill the gaps in the list of added tokens.")
        yield Finding("moved-token", Severity.WARNING, problem, remedy)
    for difference in about.disputes:
        if about.format == "tokenizer.json":
            remedy = _("tokviz runs the tokenizer.json as it stands. Check which version serves your model.")
        else:
            remedy = _("Check which version serves your model, and save a tokenizer.json with it.")
        yield Finding("versions-disagree", Severity.INFO, difference, remedy)


def _vocabulary_findings(tokenizer: Tokenizer) -> Iterator[Finding]:
    vocabulary = tokenizer.vocabulary
    if vocabulary.spelling.byte_level or vocabulary.of_kind(Kind.BYTE).any():
        present = vocabulary.buffer[vocabulary.bounds[:-1][vocabulary.lengths == 1]]
        missing = sorted(set(range(256)) - set(present.tolist()))
        if missing:
            listed = " ".join(f"{byte:02X}" for byte in missing[:32]) + (" …" if len(missing) > 32 else "")
            problem = _("{count} of the 256 bytes have no token: {bytes}.").format(count=len(missing), bytes=listed)
            if set(missing) <= _NEVER_IN_UTF8:
                yield Finding(
                    "missing-bytes", Severity.INFO, problem, _("No UTF-8 text holds them, so nothing is lost.")
                )
            else:
                remedy = _("Text that holds them loses them. Clean it first, or add the missing bytes.")
                yield Finding("missing-bytes", Severity.WARNING, problem, remedy)
    if len(vocabulary.id_of) < len(vocabulary):
        counts = Counter(vocabulary.stored[each] for each in vocabulary.assigned.tolist())
        twins = [vocabulary.id_of[stored] for stored, count in counts.items() if count > 1]
        problem = _("Entries stored more than once: {count:,}, such as {examples}.")
        problem = problem.format(count=len(twins), examples=_examples(tokenizer, twins))
        yield Finding(
            "duplicate-entries", Severity.INFO, problem, _("Look entries up by ID, not by their stored form.")
        )
    if gaps := vocabulary.id_limit - len(vocabulary):
        problem = _("IDs with no entry: {count:,}.").format(count=gaps)
        remedy = _("Size an embedding table by the highest ID plus one, {size:,}.").format(size=vocabulary.id_limit)
        yield Finding("unassigned-ids", Severity.INFO, problem, remedy)
    if added := [
        each for each in positions(vocabulary.of_kind(Kind.ADDED)).tolist() if vocabulary.pieces[each].strip()
    ]:
        problem = _(
            "Added tokens that are matched even when special tokens are not parsed: {count:,}, such as {examples}."
        )
        problem = problem.format(count=len(added), examples=_examples(tokenizer, added))
        yield Finding("always-matched", Severity.INFO, problem, _("Remove them from text that you do not trust."))


def _unreachable(tokenizer: Tokenizer, progress: Progress) -> Iterator[Finding]:
    merges = tokenizer.model.merges
    if merges is None or not (ids := unreachable_ids(merges, progress)):
        return
    details = {"count": len(ids), "examples": _examples(tokenizer, ids)}
    if merges.takes_whole_words:
        problem = _(
            "Entries that no merging produces, and that appear only as whole words: {count:,}, such as {examples}."
        )
        remedy = _("When converting this tokenizer, keep ignore_merges on.")
        yield Finding("unreachable-entries", Severity.INFO, problem.format(**details), remedy)
    else:
        problem = _("Entries that no text can produce, as no merges lead to them: {count:,}, such as {examples}.")
        remedy = _("Their embeddings are never trained. Add the merges that they lack, or make them added tokens.")
        yield Finding("unreachable-entries", Severity.WARNING, problem.format(**details), remedy)
