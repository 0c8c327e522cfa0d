"""Byte-level BPE from a table of ranks, run by tiktoken."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np
import regex
import tiktoken

from tokviz.core.added_tokens import AddedToken, TokenCutter
from tokviz.core.alphabet import Spelling, to_stored
from tokviz.core.counter import About
from tokviz.core.offsets import Ints
from tokviz.core.pipeline import Phase, Piece, Stage
from tokviz.core.replay.bpe import RankBpe
from tokviz.core.replay.model import Model
from tokviz.core.spans.alignment import Aligner
from tokviz.core.spans.matching import Unknown
from tokviz.core.tokenizer import Tokenizer
from tokviz.core.vocabulary import Kind, Vocabulary
from tokviz.formats.patterns import describe_pattern
from tokviz.i18n import _

_SHORT = 10_000


class RankTokenizer(Tokenizer):
    def __init__(
        self,
        about: About,
        ranks: dict[bytes, int],
        pattern: str,
        special_ids: dict[str, int],
        added: Sequence[AddedToken] = (),
        composes: bool = False,
    ) -> None:
        """`ranks` holds all 256 bytes. Where two special tokens share an ID, it decodes to the first.

        `added` are a config's tokens, which have flags. With `composes`, text is put in Unicode's form NFC first.
        """
        tokens = {text: AddedToken(token_id, text) for text, token_id in special_ids.items()}
        tokens |= {token.content: token for token in added}
        special_ids = {text: token.id for text, token in tokens.items()}
        lent = dict(ranks)
        self._engine = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=lent, special_tokens=special_ids)
        lent.clear()  # tiktoken makes its own copy, and would keep this one only to be pickled.
        size = max(max(ranks.values()), max(special_ids.values(), default=0)) + 1
        stored, pieces, kinds = [""] * size, [b""] * size, [Kind.UNASSIGNED] * size
        for piece, rank in ranks.items():
            stored[rank], pieces[rank], kinds[rank] = to_stored(piece), piece, Kind.NORMAL if piece else Kind.UNUSED
        for text, token in reversed(tokens.items()):
            if ranks.get(text.encode()) != token.id:
                stored[token.id], pieces[token.id] = text, text.encode()
                kinds[token.id] = Kind.SPECIAL if token.special else Kind.ADDED
        vocabulary = Vocabulary(stored, pieces, kinds, Spelling(byte_level=True))
        super().__init__(replace(about, format=about.format or _("rank file"), algorithm="BPE"), vocabulary)
        self.added_tokens = sorted(tokens.values(), key=lambda token: token.id)
        self.composes = composes
        self._pattern = pattern
        self._openings = {text[:2] for text in special_ids}
        # tiktoken cuts out special tokens itself, but it knows no flags, and does not prefer the longer of two.
        self._cuts_itself = not added
        self._verbatim = self._cuts_itself and not composes

    def _encode(self, text: str, parse_special: bool) -> Ints:
        # Handing over Llama 4's 2,048 special tokens takes a hundred times as long as encoding a word.
        may_have_special = parse_special and (len(text) > _SHORT or any(map(self._compose(text).count, self._openings)))
        allowed = self._engine.special_tokens_set if may_have_special else set()
        try:
            if self._cuts_itself:
                ids = self._engine.encode_to_numpy(self._compose(text), allowed_special=allowed, disallowed_special=())
                return ids.astype(np.int32)
            encode = self._engine.encode_ordinary
            cut = self._cutter.cut(self._compose(text), parse_special)
            runs = (encode(part) if token_id is None else [token_id] for part, token_id in cut)
            return np.fromiter(chain.from_iterable(runs), np.int32)
        except (KeyboardInterrupt, SystemExit, MemoryError):
            raise
        except BaseException:  # tiktoken 0.14's regex overflows its stack on a million spaces, at times as a panic.
            return self._encode_word_by_word(self.words(text, parse_special))

    def _compose(self, text: str) -> str:
        return unicodedata.normalize("NFC", text) if self.composes else text

    def _encode_word_by_word(self, words: list[Piece]) -> Ints:
        distinct = {word.text for word in words if word.token_id is None}
        encoded = {word: self._engine._encode_single_piece(word) for word in distinct}
        ids: list[int] = []
        for word in words:
            ids += encoded[word.text] if word.token_id is None else [word.token_id]
        return np.array(ids, np.int32)

    def stages(self, text: str, parse_special: bool) -> list[Stage]:
        composed = self._compose(text)
        cut = self._cutter.cut(composed, parse_special)
        words = [word for piece in cut for word in (self._split(piece.text) if piece.token_id is None else [piece])]
        stages = [
            Stage(Phase.NORMALIZE, _("Compose letters and accents (NFC)"), [Piece(composed)]),
            Stage(Phase.SPECIAL, _("Cut out special and added tokens"), cut),
            Stage(Phase.SPLIT, describe_pattern(self._pattern), words, self._pattern),
        ]
        return stages if self.composes else stages[1:]

    def _split(self, text: str) -> list[Piece]:
        return [Piece(text[slice(*match.span())]) for match in self._splitter.finditer(_as_tiktoken_sees(text))]

    @cached_property
    def _splitter(self) -> regex.Pattern[str]:
        # In Rust `$` is the very end; in Python it also matches before a final line feed.
        # Only version 1 of `regex` knows `&&` in a class.
        return regex.compile(self._pattern.replace("+$", r"+\Z"), regex.V1 if "&&" in self._pattern else regex.V0)

    @cached_property
    def _cutter(self) -> TokenCutter:
        return TokenCutter(self.added_tokens)

    def _build_model(self) -> Model:
        return RankBpe(self.vocabulary)

    def _build_aligner(self) -> Aligner:
        return Aligner(self.vocabulary, self._compose if self.composes else None, Unknown.CHARACTER)


_UNASSIGNED = "\U0010ffff"


def _as_tiktoken_sees(text: str) -> str:
    """Mask characters newer than tiktoken's Unicode tables, which `regex` would class as letters."""
    rare = "".join({character for character in text if character > "\u052f"})
    finder = tiktoken.Encoding(
        "unassigned",
        pat_str=r"\p{Cn}",
        mergeable_ranks={bytes([byte]): byte for byte in range(256)},
        special_tokens={},
    )
    unassigned = bytes(finder.encode_ordinary(rare)).decode()
    return text.translate(dict.fromkeys(map(ord, unassigned), _UNASSIGNED)) if unassigned else text
