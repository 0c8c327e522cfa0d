"""Short ready examples. Each step sets the window up and says what to look at. All work offline."""

from dataclasses import dataclass

from tokviz.i18n import N_
from tokviz.ui.state.requests import Look


@dataclass(frozen=True)
class Step:
    words: str
    page: str
    request: object
    text: str | None = None


@dataclass(frozen=True)
class Lesson:
    title: str
    steps: tuple[Step, ...]


def _text(words: str, text: str, panel: str, part: str = "") -> Step:
    """A step on the Text page, with `part` of the text selected, or all of it."""
    start = text.index(part)
    return Step(words, "text", Look(panel, start, start + len(part or text)), text)


def _classroom(words: str, round_number: int) -> Step:
    request = {"corpus": "hello world hello hello world", "kind": "classroom", "round": round_number}
    return Step(words, "train", request)


def _chat(words: str, **options: object) -> Step:
    body = {"model": "deepseek-v4-pro", "messages": [{"role": "user", "content": "你是谁?"}]}
    return Step(words, "chat", body | options)


_EMOJI = "😀 🦙 👨‍👩‍👧"
_SPACES = "world world World WORLD"

LESSONS = (
    Lesson(
        N_("Why the vocabulary seems to hold no Chinese"),
        (
            Step(
                N_(
                    "Search DeepSeek's tokenizer.json for 你好 and you find nothing. Yet it is there, as entry 30594. "
                    "The file stores it as ä½łå¥½."
                ),
                "vocabulary",
                "你好",
            ),
            _text(
                N_(
                    "Read down the rows below. The tokenizer works on bytes, and 你 is three of them: E4 BD A0. "
                    "The file writes each byte as one visible character: E4 as ä, BD as ½ and A0 as ł."
                ),
                "你好",
                "stages",
            ),
            _text(
                N_(
                    "Five merges then join the six bytes into one token. Step through them below: "
                    "the bytes pair up, become characters, and then become the word."
                ),
                "你好",
                "merges",
            ),
        ),
    ),
    Lesson(
        N_("How “hello” is learned"),
        (
            _classroom(
                N_(
                    "Training starts from single characters and counts each pair of neighbours. "
                    "The most frequent pair wins, and becomes a new token. Step forward to see h and e join."
                ),
                0,
            ),
            _classroom(
                N_(
                    "Four rounds have made he, hel, hell and hello. Nobody told the trainer that this is a word: "
                    "its letters were simply often together. Step on, and it learns “world” too."
                ),
                4,
            ),
            _text(
                N_(
                    "A real tokenizer learned in the same way, from far more text. To encode a word, it repeats "
                    "its merges in the order in which it learned them. That order is the rank."
                ),
                "hello",
                "merges",
            ),
        ),
    ),
    Lesson(
        N_("Why Assamese costs more"),
        (
            _text(
                N_(
                    "Both words name the same language. Each English letter is one byte, but each Assamese "
                    "character is three, so the Assamese word starts as 21 pieces and not 8."
                ),
                "অসমীয়া Assamese",
                "stages",
            ),
            _text(
                N_(
                    "Merges are learned from how often bytes occur together, and the training text held little "
                    "Assamese. So merging stops early, and four tokens are left."
                ),
                "অসমীয়া",
                "merges",
            ),
            Step(
                N_(
                    "Here is one passage in a dozen languages. A premium of 2 means twice the tokens of English: "
                    "twice the price, and half the room in the context window. Add tokenizers to see who does better."
                ),
                "compare",
                {"view": "languages"},
            ),
        ),
    ),
    Lesson(
        N_("How an emoji is split"),
        (
            _text(
                N_(
                    "An emoji is four bytes, and the vocabulary has few emoji whole. The llama is cut between its "
                    "bytes, so no token alone is a character. A dotted line under the text marks that."
                ),
                _EMOJI,
                "merges",
                "🦙",
            ),
            _text(
                N_(
                    "The family looks like one character, but is five: man, woman and girl, with an invisible "
                    "joiner (E2 80 8D) between each two. That is 18 bytes to pay for."
                ),
                _EMOJI,
                "stages",
                "👨‍👩‍👧",
            ),
        ),
    ),
    Lesson(
        N_("Why the API counts more than the text"),
        (
            _text(N_("This question is 2 tokens. Send it to the API, and the bill says more."), "你是谁?", "stages"),
            _chat(
                N_(
                    "The model gets the question inside a frame that says where the talk begins and who speaks. "
                    "With thinking off, that is 2 tokens of content and 4 of framing."
                ),
                thinking={"type": "disabled"},
            ),
            _chat(
                N_(
                    "At the default effort, DeepSeek also puts in a paragraph on how to think, and the same "
                    "question costs 85 tokens. Tools and earlier turns are added in the same way."
                )
            ),
        ),
    ),
    Lesson(
        N_("What a leading space changes"),
        (
            _text(
                N_(
                    "A space belongs to the word after it, and is stored as Ġ. So “world” and “ world” are "
                    "different tokens with unrelated IDs. A capital letter makes yet another."
                ),
                _SPACES,
                "stages",
            ),
            _text(
                N_(
                    "This prompt ends in a space, which becomes a token of its own. The model has mostly seen "
                    "spaces joined to the next word, so a trailing one can make it go on badly."
                ),
                "The capital of France is ",
                "stages",
            ),
        ),
    ),
)
