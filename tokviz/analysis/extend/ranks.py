"""A table of ranks, written as a tokenizer.json that gives the same IDs."""

from tokviz.core.added_tokens import AddedToken
from tokviz.core.offsets import positions
from tokviz.core.progress import Progress
from tokviz.core.tokenizer import Tokenizer
from tokviz.core.vocabulary import Kind
from tokviz.formats.hf.parts import byte_level, split_into_bytes, surround
from tokviz.formats.json_file import Json
from tokviz.formats.patterns import GPT2_PATTERN, R50K_PATTERN
from tokviz.formats.ranks.engine import RankTokenizer
from tokviz.i18n import _


def definition_of_ranks(base: Tokenizer, progress: Progress) -> Json:
    """No merge crosses the edges of a token while it forms, so it always forms from the same two parents: those
    that end its own replay. Listing these pairs by rank therefore merges exactly as the table does."""
    vocabulary, rules = base.vocabulary, base.model.merges
    assert rules
    ids = positions(vocabulary.of_kind(Kind.NORMAL)).tolist()
    merges = []
    for done, token_id in enumerate(ids):
        if done % 1000 == 0:
            progress.report(_("Reading the base"), done, len(ids))
        word = rules.explain_entry(token_id)
        if word.ids == [token_id]:
            stored, cut = vocabulary.stored[token_id], len(word.steps[-1].left)
            merges.append([stored[:cut], stored[cut:]])
    before, after = ([(vocabulary.stored[each], each) for each in ids] for ids in (base.leading_ids, base.trailing_ids))
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [token._asdict() for token in base.added_tokens if _has_own_id(base, token)],
        "normalizer": {"type": "NFC"} if isinstance(base, RankTokenizer) and base.composes else None,
        "pre_tokenizer": _pre_tokenizer(base.stages("a", parse_special=False)[-1].pattern),
        "post_processor": surround(before, after) if before or after else None,
        "decoder": byte_level(splits=True),
        "model": {
            "type": "BPE",
            "ignore_merges": len(merges) < len(ids),  # tiktoken takes a whole word that no merge leads to.
            "vocab": {vocabulary.stored[token_id]: token_id for token_id in vocabulary.assigned.tolist()},
            "merges": merges,
        },
    }


def _has_own_id(base: Tokenizer, token: AddedToken) -> bool:
    """A tokenizer.json cannot hold a second name for an ID."""
    return base.vocabulary.pieces[token.id] == token.content.encode()


def _pre_tokenizer(pattern: str) -> Json:
    if pattern in (R50K_PATTERN, GPT2_PATTERN):
        return byte_level(splits=True)
    # To Oniguruma, which tokenizers uses, `{1,3}+` is a repeat and `$` the end of any line.
    return split_into_bytes(pattern.replace("{1,3}+", "{1,3}").replace("+$", r"+\z"))
