"""Models that look words or their parts up, and so have no merges."""

from collections.abc import Mapping, Sequence

from tokviz.core.replay.model import Choice, Method, Model, Word
from tokviz.core.vocabulary import Vocabulary

_REJECTED_SHOWN = 40


def word_of(vocabulary: Vocabulary, choices: Sequence[Choice], method: Method) -> Word:
    ids = [choice.token_id for choice in choices]
    symbols = [vocabulary.stored[token_id] for token_id in ids]
    return Word([choice.piece for choice in choices], [], ids, method, symbols, list(choices))


class WordLevel(Model):
    def __init__(self, vocabulary: Vocabulary, unknown_id: int | None, ids: Mapping[str, int] | None = None) -> None:
        """`ids` are the model's own entries, if the vocabulary has added tokens that the model does not know."""
        super().__init__(vocabulary)
        self._unknown_id, self._ids = unknown_id, ids or vocabulary.id_of

    def explain(self, word: str) -> Word:
        stored = self.vocabulary.spelling.store(word)
        if stored not in self._ids:
            return self._unknown(word, (stored,), Method.WHOLE)
        choice = Choice(self.vocabulary.spelling.read(stored), self._ids[stored])
        return word_of(self.vocabulary, [choice], Method.WHOLE)

    def _unknown(self, word: str, rejected: tuple[str, ...], method: Method) -> Word:
        choices = [] if self._unknown_id is None else [Choice(word.encode(), self._unknown_id, rejected)]
        return word_of(self.vocabulary, choices, method)


class WordPiece(WordLevel):
    """Takes the longest entry that begins the rest of the word. If ever none does, all of it is unknown."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        unknown_id: int | None,
        longest_word: int | None,
        ids: Mapping[str, int] | None = None,
    ) -> None:
        super().__init__(vocabulary, unknown_id, ids)
        self._longest_word = longest_word
        self._longest_entry = max(map(len, vocabulary.stored), default=0)

    def explain(self, word: str) -> Word:
        spelling, id_of = self.vocabulary.spelling, self._ids
        stored = spelling.store(word)
        if self._longest_word is not None and len(stored) > self._longest_word:
            return self._unknown(word, (), Method.LONGEST_MATCH)
        choices: list[Choice] = []
        start = 0
        while start < len(stored):
            rejected: list[str] = []
            for end in range(min(len(stored), start + self._longest_entry), start, -1):
                candidate = (spelling.prefix if start else "") + stored[start:end]
                if candidate in id_of:
                    break
                rejected.append(candidate)
            else:
                return self._unknown(word, tuple(rejected[-_REJECTED_SHOWN:]), Method.LONGEST_MATCH)
            choices.append(Choice(spelling.read(candidate), id_of[candidate], tuple(rejected[-_REJECTED_SHOWN:])))
            start = end
        return word_of(self.vocabulary, choices, Method.LONGEST_MATCH)
