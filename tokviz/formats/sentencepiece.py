"""SentencePiece models of all four kinds, run by sentencepiece."""

import re
from dataclasses import replace
from functools import cached_property
from itertools import chain, groupby
from typing import Any

import numpy as np
import sentencepiece
from google.protobuf.message import DecodeError
from sentencepiece import sentencepiece_model_pb2

from tokviz.core.alphabet import SPACE_MARK, Spelling, byte_of_piece
from tokviz.core.errors import TokvizError
from tokviz.core.offsets import Ints
from tokviz.core.pipeline import LiteralTokens, Phase, Piece, Stage, cut_before_marks, words_stay_apart
from tokviz.core.replay.bpe import Leftovers, ScoreBpe
from tokviz.core.replay.lookup import word_of
from tokviz.core.replay.model import Choice, Method, Model, Word
from tokviz.core.replay.unigram import Unigram
from tokviz.core.spans.alignment import Aligner
from tokviz.core.spans.matching import Unknown
from tokviz.core.spans.verbatim import Spans
from tokviz.core.tokenizer import About, Tokenizer
from tokviz.core.vocabulary import Kind, Vocabulary
from tokviz.formats.config import AddedToken, added_tokens, class_name, token_text
from tokviz.i18n import _

_ALGORITHMS = {1: "Unigram", 2: "BPE", 3: "Word", 4: "Char"}
_KINDS = {1: Kind.NORMAL, 2: Kind.UNKNOWN, 3: Kind.SPECIAL, 4: Kind.ADDED, 5: Kind.UNUSED, 6: Kind.BYTE}
# The classes of transformers that use the model's IDs as they are, and what they do unless told otherwise.
_CLASS_DEFAULTS: dict[str, dict[str, Any]] = {
    "": {},
    "PreTrained": {},
    "Llama": {"add_bos_token": True},
    "CodeLlama": {"add_bos_token": True, "legacy": False},
    "Gemma": {"add_bos_token": True},
    "T5": {"add_eos_token": True, "extra_ids": 100},
}
_WORD = re.compile(f"{SPACE_MARK}[^{SPACE_MARK}]*|[^{SPACE_MARK}]+")
_SPELLING = Spelling(space_mark=SPACE_MARK)


class SentencePieceTokenizer(Tokenizer):
    """sentencepiece never matches a control token in a text, so those are cut out here, with the config's own."""

    def __init__(self, about: About, proto: bytes) -> None:
        self.proto = proto
        family = class_name(about.config)
        config = _CLASS_DEFAULTS.get(family, {}) | {k: v for k, v in about.config.items() if v is not None}
        model = sentencepiece_model_pb2.ModelProto()  # type: ignore[attr-defined,unused-ignore]
        try:
            model.ParseFromString(proto)
            self._engine = self._later_engine = _processor(proto)
            stored = [str.__str__(piece.piece) for piece in model.pieces]  # A piece that is no UTF-8 comes as bytes.
            if not (model.HasField("trainer_spec") and model.HasField("normalizer_spec")):
                raise ValueError  # These come last, so the file was cut short between two fields.
        except (DecodeError, OSError, RuntimeError, TypeError, ValueError, IndexError) as error:
            message = _("{name} is a damaged or incomplete SentencePiece model. Get a fresh copy of the file.")
            raise TokvizError(message.format(name=about.name)) from error
        self._rules, self._trainer = model.normalizer_spec, model.trainer_spec
        if self._rules.add_dummy_prefix and (config.get("legacy") is False or config.get("add_prefix_space") is False):
            model.normalizer_spec.add_dummy_prefix = False
            self._later_engine = _processor(model.SerializeToString())
            if config.get("add_prefix_space") is False:
                self._engine = self._later_engine

        kinds = [_KINDS[piece.type] for piece in model.pieces]
        self._model_kinds = kinds
        self._symbols = {piece: index for index, piece in enumerate(stored) if kinds[index] is Kind.ADDED}
        self._added = _literal_tokens(stored, kinds, config)
        if family not in _CLASS_DEFAULTS and not about.approximate:
            reason = _(
                "The config names {name}, whose own code may renumber or add tokens and is never run here. These are "
                "the SentencePiece model's IDs; for the exact ones, open the model's tokenizer.json."
            )
            about = replace(about, approximate=reason.format(name=about.config["tokenizer_class"]))
        super().__init__(
            replace(about, format=about.format or "SentencePiece", algorithm=_ALGORITHMS[self._trainer.model_type]),
            _vocabulary(stored, kinds, [piece.score for piece in model.pieces], list(self._added.values())),
        )
        self.leading_ids = self._wanted(config, "bos", self._engine.bos_id())
        self.trailing_ids = self._wanted(config, "eos", self._engine.eos_id())

    def _wanted(self, config: dict[str, Any], role: str, default: int) -> list[int]:
        named = self._added.get(token_text(config.get(f"{role}_token")))
        token_id = named.id if named else default
        return [token_id] if config.get(f"add_{role}_token") and token_id >= 0 else []

    def _encode(self, text: str, parse_special: bool) -> Ints:
        runs = (
            self._engine_for(index, piece.text).encode(piece.text) if piece.token_id is None else [piece.token_id]
            for index, piece in enumerate(self._cut(text, parse_special))
        )
        return np.fromiter(chain.from_iterable(runs), np.int32)

    def _engine_for(self, index: int, fragment: str) -> Any:
        """With `legacy` off, no space is made up after a special token, and a real one is never trimmed away."""
        trimmed = self._rules.remove_extra_whitespaces and fragment.startswith(" ")
        return self._engine if index == 0 or trimmed else self._later_engine

    def _cut(self, text: str, parse_special: bool) -> list[Piece]:
        pieces = self._literals[parse_special].cut(text)
        for index, piece in enumerate(pieces):
            if piece.token_id is not None:
                token = self._added[piece.text]
                if token.lstrip and index and pieces[index - 1].token_id is None:
                    pieces[index - 1] = Piece(pieces[index - 1].text.rstrip())
                if token.rstrip and index + 1 < len(pieces) and pieces[index + 1].token_id is None:
                    pieces[index + 1] = Piece(pieces[index + 1].text.lstrip())
        return [piece for piece in pieces if piece.text]

    @cached_property
    def _literals(self) -> dict[bool, LiteralTokens]:
        return {
            parse: LiteralTokens({text: token.id for text, token in self._added.items() if parse or not token.special})
            for parse in (False, True)
        }

    def _decode(self, ids: list[int]) -> bytes:
        """The space that encoding puts before each fragment is taken off again."""
        literal_ids = {token.id for token in self._added.values()} - self.vocabulary.unknown_ids
        data: list[bytes] = []
        first = True
        for is_literal, run in groupby(ids, literal_ids.__contains__):
            part = super()._decode(list(run))
            if not is_literal:
                engine, first = self._engine if first else self._later_engine, False
                if engine.normalize("a") != engine.normalize("a").strip(f" {SPACE_MARK}"):
                    as_suffix = self._trainer.treat_whitespace_as_suffix
                    part = part.removesuffix(b" ") if as_suffix else part.removeprefix(b" ")
            data.append(part)
        return b"".join(data)

    def stages(self, text: str, parse_special: bool) -> list[Stage]:
        cut = self._cut(text, parse_special)
        normalized = self._normalize(cut)
        rule = _("SentencePiece's table of replacements") + "; " if self._rules.precompiled_charsmap else ""
        stages = [
            Stage(Phase.SPECIAL, _("Cut out special and added tokens"), cut),
            Stage(Phase.NORMALIZE, rule + _("Write spaces as ▁"), normalized),
        ]
        if self.about.algorithm == "Word":
            words = self._fuse_unknown(self._split_words(normalized))
            stages.append(Stage(Phase.SPLIT, _("Begin a word at each ▁"), words))
        elif self._symbols:
            stages.append(Stage(Phase.SPLIT, _("Cut out user-defined symbols"), self._cut_symbols(normalized)))
        return stages

    def words(self, text: str, parse_special: bool) -> list[Piece]:
        pieces = super().words(text, parse_special)
        return cut_before_marks(pieces, SPACE_MARK) if self._cuts_itself else pieces

    def _normalize(self, pieces: list[Piece]) -> list[Piece]:
        normalized = (
            Piece(self._engine_for(index, piece.text).normalize(piece.text)) if piece.token_id is None else piece
            for index, piece in enumerate(pieces)
        )
        return [piece for piece in normalized if piece.text]

    def _cut_symbols(self, pieces: list[Piece]) -> list[Piece]:
        cut = self._symbol_cutter.cut
        return [part for piece in pieces for part in (cut(piece.text) if piece.token_id is None else [piece])]

    @cached_property
    def _symbol_cutter(self) -> LiteralTokens:
        return LiteralTokens(self._symbols)

    def _split_words(self, pieces: list[Piece]) -> list[Piece]:
        return [
            word
            for piece in pieces
            for word in (map(Piece, _WORD.findall(piece.text)) if piece.token_id is None else [piece])
        ]

    def _is_unknown(self, word: Piece) -> bool:
        return word.token_id is None and word.text not in self._model_ids and not self._trainer.byte_fallback

    def _fuse_unknown(self, words: list[Piece]) -> list[Piece]:
        """A run of unknown words is one unknown token."""
        fused: list[Piece] = []
        for unknown, run in groupby(words, self._is_unknown):
            alike = list(run)
            fused += [Piece("".join(word.text for word in alike))] if unknown else alike
        return fused

    @cached_property
    def _model_ids(self) -> dict[str, int]:
        return {piece: index for index, piece in enumerate(self.vocabulary.stored[: len(self._model_kinds)])}

    @cached_property
    def _cuts_itself(self) -> bool:
        """Whether the model gets whole texts, but never joins one word to the next."""
        return (
            self.about.algorithm != "Word"
            and SPACE_MARK in self._model_ids
            and words_stay_apart(self._scores, SPACE_MARK)
        )

    @cached_property
    def _scores(self) -> dict[str, float]:
        """Of the entries that the model may pick."""
        stored, scores = self.vocabulary.stored, self.vocabulary.scores or []
        return {stored[index]: scores[index] for index, kind in enumerate(self._model_kinds) if kind is Kind.NORMAL}

    def _build_model(self) -> Model:
        leftovers = Leftovers(self._trainer.byte_fallback, self._engine.unk_id(), fuse_unknown=True)
        if self.about.algorithm == "BPE":
            return ScoreBpe(self.vocabulary, leftovers)
        if self.about.algorithm == "Unigram":
            return Unigram(self.vocabulary, self._scores, leftovers)
        return _Lookup(self.vocabulary, self._model_ids, leftovers, by_character=self.about.algorithm == "Char")

    def _build_aligner(self) -> Aligner:
        return Aligner(self.vocabulary, self._engine.normalize, Unknown.RUN)

    def _locate(self, text: str, data: bytes, ids: Ints) -> Spans:
        unknown = ids == self._engine.unk_id()
        if self.about.algorithm != "Word" or not unknown.any():
            return super()._locate(text, data, ids)
        # The aligner ends an unknown token with its word, so it is given one for each word of a run.
        for parse_special in (True, False):
            words = self._split_words(self._normalize(self._cut(text, parse_special)))
            runs = [list(run) for _key, run in groupby(words, self._is_unknown)]
            counts = [n for run in runs for n in ([len(run)] if self._is_unknown(run[0]) else [1] * len(run))]
            if len(counts) == len(ids):
                lasts = np.cumsum(counts) - 1
                spans = self._aligner.spans(text, np.repeat(ids, counts))
                return spans._replace(starts=spans.starts[lasts - np.array(counts) + 1], ends=spans.ends[lasts])
        return super()._locate(text, data, ids)


class _Lookup(Model):
    """A word model looks up each word, and a char model each character."""

    def __init__(self, vocabulary: Vocabulary, ids: dict[str, int], leftovers: Leftovers, by_character: bool) -> None:
        super().__init__(vocabulary)
        self._ids, self._leftovers, self._by_character = ids, leftovers, by_character

    def explain(self, word: str) -> Word:
        choices: list[Choice] = []
        for known, run in groupby(word if self._by_character else [word], self._ids.__contains__):
            symbols = list(run)
            ids = self._leftovers.spell(symbols, self._ids)
            if not known and ids == [self._leftovers.unknown_id]:
                choices.append(Choice(_SPELLING.read("".join(symbols)), ids[0], tuple(symbols)))
            else:
                choices += [Choice(self.vocabulary.pieces[token_id], token_id) for token_id in ids]
        return word_of(self.vocabulary, choices, Method.WHOLE)


def _processor(proto: bytes) -> Any:
    processor = sentencepiece.SentencePieceProcessor()
    processor.LoadFromSerializedProto(proto)
    return processor


def _literal_tokens(stored: list[str], kinds: list[Kind], config: dict[str, Any]) -> dict[str, AddedToken]:
    """The tokens that are cut out of the text before the model sees it."""
    known = {piece: index for index, piece in enumerate(stored)}
    tokens = {
        piece: AddedToken(index, piece)
        for piece, index in known.items()
        if kinds[index] in (Kind.SPECIAL, Kind.UNKNOWN)
    }
    extra = config.get("extra_ids")
    if isinstance(extra, int) and 0 < extra <= len(stored) + 1000 and "<extra_id_0>" not in known:
        # T5 numbers its sentinels from the end, backwards.
        sentinels = {f"<extra_id_{number}>": len(stored) + extra - 1 - number for number in range(extra)}
        tokens |= {text: AddedToken(token_id, text) for text, token_id in sentinels.items()}
        known |= sentinels
    for token in added_tokens(config, known, max(known.values()) + 1):
        # A user-defined symbol that is not special stays the model's, which finds it with no space put after it.
        if token.special or token.id >= len(stored) or kinds[token.id] is not Kind.ADDED:
            tokens[token.content] = token
    return tokens


def _vocabulary(stored: list[str], kinds: list[Kind], scores: list[float], added: list[AddedToken]) -> Vocabulary:
    def read(piece: str, kind: Kind) -> bytes:
        if kind is Kind.BYTE:
            return bytes([byte_of_piece(piece) or 0])
        return piece.encode() if kind in (Kind.SPECIAL, Kind.UNKNOWN) else _SPELLING.read(piece)

    more = max(0, max((token.id + 1 for token in added), default=0) - len(stored))
    pieces = [*map(read, stored, kinds), *[b""] * more]
    stored, kinds, scores = stored + [""] * more, kinds + [Kind.UNASSIGNED] * more, scores + [0.0] * more
    for token in added:
        if kinds[token.id] is not Kind.UNKNOWN:
            stored[token.id], pieces[token.id] = token.content, token.content.encode()
            kinds[token.id] = Kind.SPECIAL if token.special else Kind.ADDED
    return Vocabulary(stored, pieces, kinds, _SPELLING, scores)
