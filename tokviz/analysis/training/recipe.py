"""What a user can ask a training for. Commands import this at start-up, so it stays light."""

from dataclasses import dataclass
from typing import NamedTuple

from tokviz.core.errors import TokvizError
from tokviz.formats.patterns import GPT2_PATTERN, LLAMA3_PATTERN
from tokviz.i18n import N_, _

CLASSROOM, BYTES, SENTENCEPIECE = "classroom", "bytes", "sentencepiece"
KINDS = {CLASSROOM: N_("Classroom"), BYTES: N_("Bytes"), SENTENCEPIECE: N_("SentencePiece")}
MODEL_TYPES = {"bpe": N_("BPE"), "unigram": N_("Unigram"), "char": N_("Characters"), "word": N_("Words")}
END_TOKEN = "<|endoftext|>"
LEAST_COVERAGE = 0.98  # SentencePiece's own bound.
DEFAULT_COVERAGE = 0.9995
MOST_ENTRIES = 1_000_000


class Split(NamedTuple):
    title: str
    explanation: str
    pattern: str


# Each pattern matches every character, and means the same to `regex` and to both versions of `tokenizers`.
SPLITS = {
    "marks": Split(
        N_("Whole words"),
        N_("Merges stay inside words. Accents and vowel signs stay with their letters."),
        GPT2_PATTERN.replace(r" ?\p{L}+", r" ?[\p{L}\p{M}]+"),
    ),
    "gpt2": Split(
        N_("As GPT-2 does"),
        N_("Merges stay inside words, but a word is cut at each vowel sign or combining accent."),
        GPT2_PATTERN,
    ),
    "gpt4": Split(
        N_("As GPT-4 does"),
        N_("Merges stay inside words, and digits go in threes. A word is cut before each vowel sign."),
        LLAMA3_PATTERN,  # GPT-4's, without the possessive repeats that `tokenizers` reads differently.
    ),
    "none": Split(N_("No split"), N_("The corpus is one long word, so a token can reach across spaces."), ""),
}


@dataclass(frozen=True)
class Recipe:
    kind: str
    merges: int | None = None  # Our BPE takes this or `vocab_size`; SentencePiece takes only `vocab_size`.
    vocab_size: int | None = None
    split: str = "marks"  # For bytes. The rest are for SentencePiece.
    model_type: str = "bpe"
    coverage: float = DEFAULT_COVERAGE
    symbols: tuple[str, ...] = ()
    may_fall_short: bool = False  # Whether too small a corpus gives a smaller model, as our BPE always does.


def empty_corpus() -> TokvizError:
    return TokvizError(_("The corpus has no text to learn from. Give it a few words at least."))
