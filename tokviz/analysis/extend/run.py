"""One whole extension, from a plan to the files and the report. It writes nothing, so it can be ended at any time."""

from dataclasses import dataclass, replace

from tokviz.analysis.extend import pieces
from tokviz.analysis.extend.base import Family, family_of, first_moved_id, open_base
from tokviz.analysis.extend.companions import config_for, id_map
from tokviz.analysis.extend.merges import continue_training
from tokviz.analysis.extend.output import Files
from tokviz.analysis.extend.ranks import definition_of_ranks
from tokviz.analysis.extend.report import (
    CODE,
    ENGLISH,
    OtherText,
    Report,
    cut_alike,
    measure,
    measure_test,
    repeated_share,
)
from tokviz.analysis.extend.target import detect_scripts, script_shares, target_pattern
from tokviz.core.errors import TokvizError
from tokviz.core.progress import Progress
from tokviz.core.scripts import script_name
from tokviz.core.tokenizer import Tokenizer
from tokviz.formats.hf.tokenizer import JsonTokenizer
from tokviz.formats.json_file import json_bytes
from tokviz.formats.sentencepiece import SentencePieceTokenizer
from tokviz.i18n import _


@dataclass(frozen=True)
class Plan:
    base: str  # What `load` takes, as is `donor`.
    text: str
    held_out: str
    vocab_size: int = 0
    donor: str = ""  # A SentencePiece model to take the pieces from, instead of learning them.
    scripts: tuple[str, ...] = ()  # Detected from the text if there are none.
    score_zero: bool = False
    test: OtherText | None = None  # From another source than the corpus, to be measured beside `held_out`.


@dataclass(frozen=True)
class Extension:
    files: Files
    report: Report


def extend(plan: Plan, progress: Progress) -> Extension:
    if not (plan.text.strip() and plan.held_out.strip()):
        message = _("Too little text is left to learn from and to test on. Add text, or remove fewer lines.")
        raise TokvizError(message)
    if plan.test and not plan.test.text.strip():
        raise TokvizError(_("{name} holds no text to test on. Choose another file.").format(name=plan.test.name))
    scripts = list(plan.scripts) or detect_scripts(script_shares(plan.text))
    if not scripts:
        raise TokvizError(_("The corpus has no letters of any script. Check that it is the right file."))
    base = open_base(plan.base, progress)
    family = family_of(base)
    config = config_for(base, family is Family.SENTENCEPIECE)
    about = replace(base.about, config=config)
    extended: Tokenizer
    if isinstance(base, SentencePieceTokenizer):
        files = {"tokenizer.model": _extend_sentencepiece(base, plan, scripts, progress)}
        extended = SentencePieceTokenizer(about, files["tokenizer.model"])
    else:
        if plan.donor or plan.score_zero:
            message = _(
                "{name} is byte-level: it has no scores, and cannot take a SentencePiece model's pieces. Train on "
                "the corpus, with the default recipe."
            )
            raise TokvizError(message.format(name=base.about.name))
        start = base if isinstance(base, JsonTokenizer) else _as_json(base, plan, progress)
        definition = continue_training(start, plan.text, plan.vocab_size, target_pattern(scripts), progress)
        files = {"tokenizer.json": json_bytes(definition)}
        extended = JsonTokenizer(about, definition)
    if (moved := first_moved_id(base, extended)) is not None:
        message = _("{name} cannot be extended: its ID {id} would move. Check the base with tokviz inspect.")
        raise TokvizError(message.format(name=base.about.name, id=moved))
    if extended.vocabulary.id_limit == base.vocabulary.id_limit:
        message = _(
            "Nothing was found for {scripts} that {name} lacks. Check the scripts, add text, or ask for a larger size."
        )
        raise TokvizError(message.format(scripts=", ".join(map(script_name, scripts)), name=base.about.name))
    report = measure(base, extended, plan.held_out, scripts, progress)
    report = replace(
        report,
        ran_out=family is Family.BYTES and len(report.new_ids) < plan.vocab_size,
        repeated=repeated_share(plan.held_out, plan.text),
        test=measure_test(base, extended, plan.test, plan.text) if plan.test else None,
    )
    progress.report(_("Mapping IDs"))
    files |= {"tokenizer_config.json": json_bytes(config, indent=2), "id_map.json": json_bytes(id_map(base, extended))}
    return Extension(files, report)


def _extend_sentencepiece(base: SentencePieceTokenizer, plan: Plan, scripts: list[str], progress: Progress) -> bytes:
    if plan.donor:
        donor = open_base(plan.donor, progress)
        if not isinstance(donor, SentencePieceTokenizer):
            message = _("{name} is no SentencePiece model. Choose a .model file to take pieces from.")
            raise TokvizError(message.format(name=donor.about.name))
        found = pieces.pieces_of(donor.proto)
    else:
        found = pieces.learn_pieces(base, plan.text, plan.vocab_size, plan.score_zero, progress)
    if plan.score_zero:
        return pieces.merge_at_zero(base, found)
    return pieces.merge_safely(base, found, target_pattern(scripts), progress)


def _as_json(base: Tokenizer, plan: Plan, progress: Progress) -> JsonTokenizer:
    """The merges are exact, but another engine now reads the split pattern, so the result is put to the test."""
    converted = JsonTokenizer(base.about, definition_of_ranks(base, progress))
    if not all(
        cut_alike(base, converted, text) for text in (ENGLISH, CODE, plan.held_out, plan.test.text if plan.test else "")
    ):
        message = _(
            "{name} cannot be extended: as a tokenizer.json, it would cut this text differently. Extend the "
            "model's own tokenizer.json."
        )
        raise TokvizError(message.format(name=base.about.name))
    return converted
