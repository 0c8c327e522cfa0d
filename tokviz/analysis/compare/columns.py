"""What a comparison's columns are called, in the window, the terminal and saved tables alike."""

from typing import NamedTuple

from tokviz.i18n import N_, _


class Wording(NamedTuple):
    title: str
    explanation: str = ""


#: By their keys in JSON.
COLUMNS = {
    "text": Wording(N_("Text")),
    "tokenizer": Wording(N_("Tokenizer")),
    "tokens": Wording(N_("Tokens"), N_("Fewer tokens cost less, and leave more room in the context window.")),
    "approximate": Wording(N_("Estimate")),
    "ratio": Wording(N_("Against the baseline")),
    "premium": Wording(N_("Premium")),
    "characters_per_token": Wording(N_("Characters per token"), N_("More is better.")),
    "bytes_per_token": Wording(N_("Bytes per token"), N_("Bytes of UTF-8. More is better.")),
    "tokens_per_word": Wording(
        N_("Tokens per word"), N_("Words are counted between spaces, so Chinese, Japanese and Thai have no figure.")
    ),
    "fragment_share": Wording(N_("Byte fragments"), N_("The share of tokens that hold only part of a character.")),
    "unknown_share": Wording(
        N_("Unknown tokens"), N_("The share of tokens that stand for text the vocabulary cannot spell.")
    ),
    "loses_text": Wording(N_("Loses text")),
    "fewest": Wording(N_("Fewest with no loss")),
    "model": Wording(N_("Model")),
    "at_least": Wording(N_("At least")),
    "fits": Wording(N_("Fits")),
    "price": Wording(N_("Price")),
}
#: The ratios and shares of one text under one tokenizer.
FIGURES = ("characters_per_token", "bytes_per_token", "tokens_per_word", "fragment_share", "unknown_share")


def column_title(key: str) -> str:
    return _(COLUMNS[key].title)
