"""Which tokenizers can be extended, and why the others cannot."""

from enum import StrEnum

from tokviz.core.errors import TokvizError
from tokviz.core.tokenizer import Tokenizer
from tokviz.formats.json_pipeline import components
from tokviz.formats.rank_engine import RankTokenizer
from tokviz.formats.sentencepiece_engine import SentencePieceTokenizer
from tokviz.formats.tokenizer_json import JsonTokenizer
from tokviz.i18n import _


class Family(StrEnum):
    SENTENCEPIECE = "sentencepiece"
    BYTES = "bytes"


def family_of(base: Tokenizer) -> Family:
    """Raises for a base that cannot be extended."""
    about, spelling = base.about, base.vocabulary.spelling
    if not isinstance(base, SentencePieceTokenizer | JsonTokenizer | RankTokenizer):
        message = _(
            "{name} cannot be extended: it is a {format} file, which tokviz does not write. Extend the "
            "tokenizer.json or tokenizer.model that it was made from."
        )
    elif about.algorithm == "Unigram":
        message = _(
            "{name} cannot be extended: a Unigram model weighs all its pieces against each other, so it has to be "
            "trained again as a whole. Choose a BPE tokenizer."
        )
    elif about.algorithm != "BPE":
        message = _("{name} cannot be extended: a {algorithm} model has no merges to add to. Choose a BPE tokenizer.")
    elif about.approximate:
        message = _("{name} cannot be extended, because its IDs are not known for certain. {reason}")
    elif isinstance(base, SentencePieceTokenizer):
        return Family.SENTENCEPIECE
    elif spelling.prefix or spelling.suffix:
        message = _(
            "{name} cannot be extended: it marks where words go on or end, which new merges would not. Choose a "
            "byte-level or a SentencePiece tokenizer."
        )
    elif isinstance(base, RankTokenizer) or _splits_into_bytes(base):
        return Family.BYTES
    else:
        message = _(
            "{name} cannot be extended: this tokenizer.json is not byte-level. If the model has a SentencePiece "
            "file (tokenizer.model), open that file instead."
        )
    fields = {"name": about.name, "format": about.format, "algorithm": about.algorithm, "reason": about.approximate}
    raise TokvizError(message.format(**fields))


def _splits_into_bytes(base: JsonTokenizer) -> bool:
    return any(part.get("type") == "ByteLevel" for part in components(base.definition.get("pre_tokenizer")))
