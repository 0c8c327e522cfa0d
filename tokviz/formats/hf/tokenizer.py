"""Hugging Face's tokenizer.json."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import regex

from tokviz.core.added_tokens import AddedToken
from tokviz.core.alphabet import SPACE_MARK, Spelling, byte_of_piece
from tokviz.core.counter import About
from tokviz.core.errors import TokvizError
from tokviz.core.offsets import Ints
from tokviz.core.pipeline import Piece, Stage, cut_before_marks, words_stay_apart
from tokviz.core.replay.bpe import Fallback, MergeListBpe
from tokviz.core.replay.lookup import WordLevel, WordPiece
from tokviz.core.replay.model import Model, Word
from tokviz.core.replay.unigram import Unigram
from tokviz.core.spans.alignment import Aligner
from tokviz.core.spans.matching import Unknown
from tokviz.core.tokenizer import Tokenizer
from tokviz.core.vocabulary import MAX_IDS, Kind, Vocabulary
from tokviz.formats.config import Ends, ids_of_ends
from tokviz.formats.hf import engine
from tokviz.formats.hf.configured import apply_config, settle_ends
from tokviz.formats.hf.engine import EngineError
from tokviz.formats.hf.parts import has_byte_level, names_of_added_ids, surround
from tokviz.formats.hf.pipeline import JsonPipeline
from tokviz.formats.hf.stages import open_engine
from tokviz.formats.hf.version2 import downgrade
from tokviz.formats.json_file import Json
from tokviz.i18n import _

_DROP_WHITE_SPACE = ("Whitespace", "WhitespaceSplit", "BertPreTokenizer")
_WHITE_SPACE = regex.compile(r"\p{White_Space}")


class JsonTokenizer(Tokenizer):
    def __init__(self, about: About, definition: Json, text: str | None = None, ends: Ends | None = None) -> None:
        """`definition` is a parsed file, and `text` the JSON for the engine, if it is at hand.

        The config in `about` is applied to it, unless it was built from that config and so comes with its `ends`.
        """
        version = definition.get("version") or "1.0"
        if version not in ("1.0", "2.0"):
            message = _("{name} is version {version} of the format; only 1.0 and 2.0 can be read. Update tokviz.")
            raise TokvizError(message.format(name=about.name, version=version))
        try:
            if version == "2.0":
                definition, text = downgrade(definition), None
            about, configured = (about, definition) if ends else apply_config(about, definition)
            self._open(about, configured, text if configured is definition else None)
            self._set_ends(ends)
        except EngineError as error:
            message = _(
                "{name} was refused by tokenizers {version}: {reason}. Get a fresh copy of the file, or "
                "install the version of tokenizers that wrote it."
            )
            raise TokvizError(message.format(name=about.name, version=engine.VERSION, reason=error)) from error
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            # The file may have any shape, and the engine checks only the parts that it needs.
            message = _("{name} is damaged: a part is missing or of the wrong kind. Get a fresh copy of the file.")
            raise TokvizError(message.format(name=about.name)) from error

    def _open(self, about: About, definition: Json, text: str | None) -> None:
        self.definition = definition
        self._settings: Json = definition["model"]
        _refuse_absurd_ids(about, definition)
        baked = {key: (definition | self._settings).get(key) for key in ("truncation", "padding", "dropout")}
        about = replace(about, switched_off={key: value for key, value in baked.items() if value})
        if self._settings.get("dropout"):  # It makes the IDs random, and is meant for training alone.
            text, definition = None, definition | {"model": self._settings | {"dropout": None}}
        self._engine = open_engine(definition, text)
        in_file = {token["content"]: token for token in definition.get("added_tokens") or []}
        ids, flags = self._engine.added_ids, AddedToken._fields[2:]
        self._pipeline = JsonPipeline(definition, ids)
        self._type = _model_type(self._settings)
        added = sorted(AddedToken(ids[text], text, *(bool(in_file[text].get(flag)) for flag in flags)) for text in ids)
        about = replace(about, format=about.format or "tokenizer.json", algorithm=self._type)
        super().__init__(about, self._read_vocabulary(added))
        self.added_tokens = added
        self._verbatim = (
            self._pipeline.byte_level
            and not self._pipeline.normalizers
            and not any(
                part["type"] == "Metaspace" or part.get("add_prefix_space") for part in self._pipeline.splitters
            )
        )

    def _set_ends(self, ends: Ends | None) -> None:
        leading, trailing = self._engine.added_around(entry.text for entry in self.vocabulary)
        if stale := {token_id for token_id in leading + trailing if token_id not in self.vocabulary}:
            self._add_stale_entries(stale)
        stored = self.vocabulary.stored
        in_file = [stored[token_id] for token_id in leading], [stored[token_id] for token_id in trailing]
        self.about, ends = (self.about, ends) if ends else settle_ends(self.about, in_file)
        if ends != in_file:
            ids = self._model_ids | self._engine.added_ids
            self.about, leading, trailing = ids_of_ends(self.about, ends, ids)
            before, after = ([(stored[token_id], token_id) for token_id in side] for side in (leading, trailing))
            self.definition = self.definition | {"post_processor": surround(before, after)}
        self.leading_ids, self.trailing_ids = leading, trailing

    def _add_stale_entries(self, ids: set[int]) -> None:
        """The model gets the IDs that the post-processor adds, even if the vocabulary has lost their entries."""
        _refuse_absurd_id(self.about, max(ids))
        names = names_of_added_ids(self.definition["post_processor"])
        stale = [AddedToken(token_id, names.get(token_id, f"<{token_id}>")) for token_id in ids]
        self.vocabulary = self._read_vocabulary([*self.added_tokens, *stale])
        invented = self.about.invented_tokens | {token.content for token in stale}
        self.about = replace(self.about, invented_tokens=invented)

    def _encode(self, text: str, parse_special: bool) -> Ints:
        try:
            return self._engine.encode(text, parse_special)
        except EngineError as error:
            raise error.refused_text(self.about.name) from error

    def _decode(self, ids: list[int]) -> bytes:
        spelling = self.vocabulary.spelling
        # The library's byte-level decoder garbles added tokens such as đem, and hides broken characters.
        if spelling.byte_level and spelling.suffix:
            entries = map(self.vocabulary.__getitem__, ids)
            spaced = (
                entry.bytes + b" " if entry.stored.endswith(spelling.suffix) else entry.bytes for entry in entries
            )
            return b"".join(spaced).removesuffix(b" ")
        if not self.definition.get("decoder") or spelling.byte_level:
            return super()._decode(ids)
        return self._engine.decode(ids).encode()

    def stages(self, text: str, parse_special: bool) -> list[Stage]:
        return self._pipeline.stages(text, parse_special)

    def words(self, text: str, parse_special: bool) -> list[Piece]:
        pieces = self._pipeline.words(text, parse_special)
        return cut_before_marks(pieces, self.vocabulary.spelling.space_mark) if self._cuts_itself else pieces

    @cached_property
    def _cuts_itself(self) -> bool:
        """Whether the model gets whole texts, but never joins one word to the next."""
        mark, settings = self.vocabulary.spelling.space_mark, self._settings
        return (
            self._type in ("BPE", "Unigram")
            and mark in self.vocabulary.id_of
            and not (
                settings.get("ignore_merges") or self.vocabulary.spelling.prefix or self.vocabulary.spelling.suffix
            )
            and bool(mark)
            and words_stay_apart(self._model_ids, mark)
        )

    def _build_model(self) -> Model:
        settings, vocabulary = self._settings, self.vocabulary
        as_bytes = bool(settings.get("byte_fallback"))
        if self._type == "BPE":
            fallback = Fallback(as_bytes, self._unknown_id, bool(settings.get("fuse_unk")), dropped_first=True)
            unmapped = vocabulary.spelling.byte_level and not self._pipeline.byte_level
            return (_UnmappedBpe if unmapped else MergeListBpe)(
                vocabulary, self._merge_pairs, fallback, bool(settings.get("ignore_merges"))
            )
        if self._type == "Unigram":
            return Unigram(vocabulary, dict(settings["vocab"]), Fallback(as_bytes, self._unknown_id, True))
        if self._type == "WordPiece":
            return WordPiece(
                vocabulary, self._unknown_id, settings.get("max_input_chars_per_word", 100), self._model_ids
            )
        return WordLevel(vocabulary, self._unknown_id, self._model_ids)

    def _build_aligner(self) -> Aligner:
        if self._type in ("WordPiece", "WordLevel"):
            unknown = Unknown.WORD
        else:
            unknown = Unknown.RUN if self._type == "Unigram" or self._settings.get("fuse_unk") else Unknown.CHARACTER
        pipeline = self._pipeline
        if any(part["type"] in _DROP_WHITE_SPACE for part in pipeline.splitters):
            # The aligner knows only ASCII white space, and would give the rest to an unknown token.
            return Aligner(self.vocabulary, lambda text: _WHITE_SPACE.sub(" ", pipeline.normalize(text)), unknown)
        return Aligner(self.vocabulary, pipeline.normalize if pipeline.normalizers else None, unknown)

    def _merge_pairs(self) -> Iterator[tuple[str, str]]:
        for merge in self._settings["merges"]:
            left, right = merge.split(" ") if isinstance(merge, str) else merge
            yield left, right

    @property
    def _model_ids(self) -> dict[str, int]:
        """For Unigram it is made anew each time, as keeping it would cost 20 MB."""
        vocab = self._settings["vocab"]
        return vocab if isinstance(vocab, dict) else {piece: index for index, (piece, _score) in enumerate(vocab)}

    @cached_property
    def _unknown_id(self) -> int | None:
        if self._type == "Unigram":
            return self._settings.get("unk_id")
        return self._model_ids.get(self._settings.get("unk_token"))  # type: ignore[arg-type]

    def _read_vocabulary(self, added: list[AddedToken]) -> Vocabulary:
        settings, model_ids = self._settings, self._model_ids
        size = max([max(model_ids.values(), default=-1), *(token.id for token in added)]) + 1
        stored, kinds = [""] * size, [Kind.UNASSIGNED] * size
        scores = None
        entries = model_ids.items()
        if self._type == "Unigram":
            scores = [score for _piece, score in settings["vocab"]]
            scores += [0.0] * (size - len(scores))
            entries = ((piece, index) for index, (piece, _score) in enumerate(settings["vocab"]))  # type: ignore[assignment]
        fallback = settings.get("byte_fallback")
        for piece, token_id in entries:
            stored[token_id] = piece
            kinds[token_id] = Kind.BYTE if fallback and byte_of_piece(piece) is not None else Kind.NORMAL
        for token in added:
            # After a repeated entry, the library gives a new token an ID that is taken. The entry keeps its place.
            if stored[token.id] in ("", token.content):
                stored[token.id], kinds[token.id] = token.content, Kind.SPECIAL if token.special else Kind.ADDED
        spelling = self._spelling()
        # Some byte-level files name their end token as the unknown one, which they can never need.
        if self._unknown_id is not None and not (spelling.byte_level and kinds[self._unknown_id] is Kind.SPECIAL):
            kinds[self._unknown_id] = Kind.UNKNOWN
        return Vocabulary.from_stored(stored, kinds, spelling, scores)

    def _spelling(self) -> Spelling:
        settings, pipeline = self._settings, self._pipeline
        parts = [*pipeline.normalizers, *pipeline.splitters]
        marks = [part.get("replacement", SPACE_MARK) for part in parts if part["type"] == "Metaspace"]
        marks += [SPACE_MARK for part in parts if SPACE_MARK in (part.get("content"), part.get("prepend"))]
        marks = [mark for mark in marks if mark != " "]
        decodes_bytes = has_byte_level(self.definition.get("decoder"))
        return Spelling(
            byte_level=pipeline.byte_level or (decodes_bytes and bool(marks)),
            space_mark=marks[0] if marks else "",
            prefix=settings.get("continuing_subword_prefix") or "",
            suffix=settings.get("end_of_word_suffix") or "",
        )


class _UnmappedBpe(MergeListBpe):
    """A byte-level vocabulary that a broken file hands characters, where it expects bytes."""

    def explain(self, word: str) -> Word:
        return self.merge(self._first_symbols(word))


def _refuse_absurd_ids(about: About, definition: Json) -> None:
    """Before the engine sees them: tokenizers 1.0 would hang, making room for every lower ID."""
    vocab, added = definition["model"].get("vocab"), definition.get("added_tokens")
    ids = list(vocab.values()) if isinstance(vocab, dict) else []
    if isinstance(added, list):
        ids += [token.get("id") for token in added if isinstance(token, dict)]
    _refuse_absurd_id(about, max((token_id for token_id in ids if isinstance(token_id, int)), default=0))


def _refuse_absurd_id(about: About, highest: int) -> None:
    if highest >= MAX_IDS:
        message = _("{name} uses the ID {id}, far beyond any real vocabulary. Get a fresh copy of the file.")
        raise TokvizError(message.format(name=about.name, id=highest))


def _model_type(settings: Json) -> str:
    """Old files do not name their model."""
    if "type" in settings:
        return str(settings["type"])
    if "merges" in settings:
        return "BPE"
    if isinstance(settings["vocab"], list):
        return "Unigram"
    return "WordPiece" if "continuing_subword_prefix" in settings else "WordLevel"
