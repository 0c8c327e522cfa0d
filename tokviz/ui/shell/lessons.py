"""Short lessons, in the order in which to give them. Each part sets the window up and says what to look at.

All work offline. A "step" is always one merge, so a lesson's own divisions are its "parts".
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from tokviz.core.progress import Progress
from tokviz.i18n import N_
from tokviz.ui.state.requests import Look, OnStage

if TYPE_CHECKING:
    from tokviz.analysis.training.trained import Trained

# No two pairs tie for first place until it has learned "hello".
_CORPUS = "hello hello hello\nshe sells the shell\nhelp the helper"


@dataclass(frozen=True)
class Part:
    """`page`, `request` and `text` set the tab up. With a `stage`, that is what Esc leads to."""

    words: str
    stage: OnStage | None = None
    page: str = "text"
    request: object = None
    text: str | None = None
    zoom: float = 0  # The least at which its page reads in a room.


@dataclass(frozen=True)
class Lesson:
    title: str
    parts: tuple[Part, ...]


def _staged(words: str, stage: OnStage) -> Part:
    return Part(words, stage, text=stage.text)


def _tokens(words: str, text: str, shows_stored: bool = False) -> Part:
    return _staged(words, OnStage(text, "tokens", shows_stored=shows_stored))


def _train(progress: Progress) -> Trained:
    from tokviz.analysis.training.recipe import CLASSROOM, Recipe
    from tokviz.analysis.training.trained import train

    return train(_CORPUS, Recipe(CLASSROOM, merges=100), progress)


def _training(words: str, stage: OnStage) -> Part:
    request = {"corpus": _CORPUS, "kind": "classroom", "step": stage.step}
    return Part(words, replace(stage, training=_train), "train", request)


_BASICS = Lesson(
    N_("Tokens, merges and ranks"),
    (
        _tokens(
            N_(
                "A language model reads text in pieces called tokens, and gets only the number of each: its ID. The "
                "list of all tokens is the vocabulary. A dot stands for a space. Press → or Page Down to go on."
            ),
            "Tokenizers chop unfamiliar words apart.",
        ),
        _staged(
            N_(
                "How is a word cut? It starts as single letters. A merge joins two neighbours into one piece, and "
                "each step is one merge. Watch the two letters in the frame."
            ),
            OnStage("lowest", until=1),
        ),
        _staged(
            N_(
                "The tokenizer has a fixed list of merges. A merge's place in that list is its rank, and the lowest "
                "rank always goes first. When no pair is in the list, the pieces that are left are the tokens."
            ),
            OnStage("lowest", step=2),
        ),
        _staged(
            N_(
                "This method is called byte-pair encoding, or BPE. Now guess each step before you see it. The more "
                "common a pair is in ordinary text, the lower its rank tends to be."
            ),
            OnStage("thinker", guesses=True),
        ),
        _staged(
            N_(
                "Each merge in the list adds one token to the vocabulary. Go forward to keep more and more of the "
                "list: the tokens grow longer, and the same text needs fewer of them."
            ),
            OnStage("Students love tokenizers.", "first-merges"),
        ),
    ),
)

_LEARNING = Lesson(
    N_("How “hello” is learned"),
    (
        _training(
            N_(
                "The merges are learned from a body of text, called a corpus. Training counts each pair of "
                "neighbours, and the most frequent pair becomes the next merge in the list."
            ),
            OnStage("othello", until=0),
        ),
        _training(
            N_(
                "The new piece is used everywhere, and the pairs are counted again. Guess the next three merges, and "
                "watch the test sentence, which is cut with the merges so far."
            ),
            OnStage("othello", step=1, until=3, guesses=True),
        ),
        _training(
            N_(
                "Nobody told the trainer that “hello” is a word: its letters were simply often together. The corpus "
                "never says “othello”, and yet that has gone from seven tokens to three."
            ),
            OnStage("othello", step=4, until=4),
        ),
        _training(
            N_(
                "This small tokenizer knows only the letters of its corpus, so it loses all others, and the spaces. "
                "Real tokenizers start from the 256 bytes instead, in which any text can be written."
            ),
            OnStage("hello zebra 你好", step=5, until=5),
        ),
        _staged(
            N_(
                "A real tokenizer learned in the same way, from far more text. To cut a word, it repeats its merges "
                "in the order in which it learned them. That order is the rank."
            ),
            OnStage("hello"),
        ),
    ),
)

_LETTERS = Lesson(
    N_("Why a model miscounts letters"),
    (
        _tokens(
            N_(
                "You see three r's in “strawberry”. The model gets one number for all of it, ID 79430, and nothing in "
                "that number says which letters it stands for."
            ),
            "How many r's are in strawberry?",
        ),
        _staged(
            N_(
                "With no space before it, the same word ends as three other tokens. Watch the r's disappear into "
                "them. The model can only recall how each token is spelled, and it may recall wrongly."
            ),
            OnStage("strawberry"),
        ),
        _tokens(
            N_(
                "Spelled out, each letter is a token of its own, and the three r's are the same ID three times. That "
                "is why it helps to ask a model to spell a word before it counts."
            ),
            "s t r a w b e r r y",
        ),
    ),
)

_NUMBERS = Lesson(
    N_("Why numbers are cut oddly"),
    (
        _staged(
            N_(
                "Before any merge, this tokenizer splits digits into groups of three, from the left. No merge "
                "crosses from one group to the next, so each is treated as a word of its own."
            ),
            OnStage("1234567"),
        ),
        _tokens(
            N_(
                "People group digits from the right, so that each group is ones, thousands or millions. Only with "
                "commas do the tokens agree. These are the same number, with not one token in common."
            ),
            "1234567\n1,234,567",
        ),
        _tokens(
            N_(
                "So sums are hard. 380 is one token, but the 380 in 4380 is cut in two, and digits of the same place "
                "value do not line up. Some other tokenizers avoid this by giving each digit its own token."
            ),
            "380+4380=4760",
        ),
    ),
)

_SPACES = Lesson(
    N_("What a leading space changes"),
    (
        _tokens(
            N_(
                "A space belongs to the word after it, and is stored as Ġ. So “world” and “ world” are "
                "different tokens with unrelated IDs. A capital letter makes yet another."
            ),
            "world world World WORLD",
            shows_stored=True,
        ),
        _tokens(
            N_(
                "This prompt ends in a space, which becomes a token of its own. The model has mostly seen "
                "spaces joined to the next word, so a trailing one can make it go on badly."
            ),
            "The capital of France is ",
        ),
    ),
)

_CHINESE = Lesson(
    N_("Why the vocabulary seems to hold no Chinese"),
    (
        _staged(
            N_(
                "The tokenizer works on bytes, the numbers in which a computer stores text. An English letter is one "
                "byte, but 你 is three: E4, BD and A0. Merges join the bytes into characters, and then into the word."
            ),
            OnStage("你好"),
        ),
        _tokens(
            N_(
                "Search DeepSeek's tokenizer.json for 你好 and you find nothing. Yet it is there, as ID 30594. The "
                "file writes each byte as one visible character: E4 as ä, BD as ½ and A0 as ł."
            ),
            "你好",
            shows_stored=True,
        ),
        Part(
            N_("Read down these rows for the whole way, from the text through its bytes to its ID."),
            request=Look("stages", 0, 2),
            text="你好",
            zoom=1.6,
        ),
    ),
)

_EMOJI = Lesson(
    N_("How an emoji is split"),
    (
        _staged(
            N_(
                "This emoji is four bytes, and the vocabulary has few emoji whole. The llama is cut between its "
                "bytes, so none of its tokens is a character."
            ),
            OnStage("🦙"),
        ),
        _staged(
            N_(
                "The family looks like one character, but is five: man, woman and girl, with an invisible "
                "joiner (\\u200d) between each two. That is 18 bytes, and 8 tokens to pay for."
            ),
            OnStage("👨\u200d👩\u200d👧"),
        ),
    ),
)

_ASSAMESE = Lesson(
    N_("Why Assamese costs more"),
    (
        _tokens(
            N_(
                "Both of these say “thank you very much”. In English, each word is one token. The three Assamese "
                "words take nine."
            ),
            "Thank you very much\nআপোনাক বহুত ধন্যবাদ",
        ),
        _staged(
            N_(
                "Each Assamese character is three bytes, so the language's own name starts as 21 pieces. Few merges "
                "were learned for it, so merging stops at four tokens. End goes to the last step."
            ),
            OnStage("অসমীয়া"),
        ),
        Part(
            N_(
                "Here is one passage in a dozen languages. A figure of 2× means twice the tokens of English: "
                "twice the price, and half the room in the context window."
            ),
            page="compare",
            request={"view": "languages"},
        ),
    ),
)

_FRAMING = Lesson(
    N_("Why the API counts more than the text"),
    (
        _tokens(N_("This question is 2 tokens. Send it to the API, and the bill says more."), "你是谁?"),
        _tokens(
            N_(
                "The model gets the question inside a frame that says where the talk begins and who speaks. "
                "With thinking off, that is 2 tokens of content and 4 of framing."
            ),
            "<｜begin▁of▁sentence｜><｜User｜>你是谁?<｜Assistant｜></think>",
        ),
        Part(
            N_(
                "At the default effort, DeepSeek also puts in a paragraph on how to think, and the same "
                "question costs 85 tokens. Tools and earlier turns are added in the same way."
            ),
            page="chat",
            zoom=1.3,
            request={"model": "deepseek-v4-pro", "messages": [{"role": "user", "content": "你是谁?"}]},
        ),
    ),
)

LESSONS = (_BASICS, _LEARNING, _LETTERS, _NUMBERS, _SPACES, _CHINESE, _EMOJI, _ASSAMESE, _FRAMING)
