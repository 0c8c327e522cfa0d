"""vocab.json with merges.txt, and BERT's vocab.txt. They hold no rules, so those come from the config's class."""

from dataclasses import replace

from tokviz.core.alphabet import BYTE_ALPHABET
from tokviz.core.counter import About
from tokviz.core.errors import TokvizError
from tokviz.core.tokenizer import Tokenizer
from tokviz.formats.classes import Scheme, class_name, class_rules
from tokviz.formats.config import (
    Config,
    as_class,
    as_estimate,
    bare_ends,
    stated_tokens,
    token_text,
    unknown_class,
    with_defaults,
)
from tokviz.formats.detection import Content, lines_of, refusal
from tokviz.formats.hf.configured import add_tokens, dispute_flags, note_flags
from tokviz.formats.hf.schemes import RULES_OF_SCHEME, WORD_END
from tokviz.formats.hf.tokenizer import JsonTokenizer
from tokviz.formats.json_file import Json
from tokviz.i18n import _

_END = "<|endoftext|>"
_MERGING = (Scheme.GPT2, Scheme.QWEN2, Scheme.CLIP, Scheme.GPT1)


def open_merges(vocab: dict[str, int], merges: str, name: str, about: About) -> Tokenizer:
    config = with_defaults(about.config)
    if class_rules(config).scheme not in _MERGING:
        about, config = _guess_class(about, vocab)
    scheme = class_rules(config).scheme
    model: Json = {"type": "BPE", "vocab": vocab, "merges": _merge_pairs(merges, name, vocab)}
    if scheme in (Scheme.CLIP, Scheme.GPT1):
        model |= {"end_of_word_suffix": WORD_END, "unk_token": token_text(config.get("unk_token")) or None}
    return _open(replace(about, format="vocab.json + merges.txt"), model, config)


def _guess_class(about: About, vocab: dict[str, int]) -> tuple[About, Config]:
    has_bytes = sum(character in vocab for character in BYTE_ALPHABET) >= 200
    if any(entry.endswith(WORD_END) for entry in vocab):
        guess, title = ("CLIP", "CLIP") if has_bytes else ("OpenAIGPT", "GPT-1")
    elif has_bytes:
        guess, title = "Roberta" if vocab.get("<s>") == 0 and "<mask>" in vocab else "GPT2", "GPT-2"
    else:
        message = _("{name} is not GPT-2's kind of BPE, and does not say how to split text. Open its tokenizer.json.")
        raise TokvizError(message.format(name=about.name))
    is_gpt2 = len(vocab) == 50257 and vocab.get(_END) == 50256 and vocab.get("Ġgazed") == 50255
    if class_name(about.config) or not is_gpt2:
        reason = _("These files do not say how to split text, so {name}'s rules are used.")
        about = as_estimate(about, reason.format(name=title))
    return about, as_class(about.config, guess, vocab)


def open_word_list(entries: list[str], name: str, about: About) -> Tokenizer:
    vocab = {entry: token_id for token_id, entry in enumerate(entries)}  # Of a repeated entry, the last ID counts.
    config, scheme = with_defaults(about.config), class_rules(about.config).scheme
    if scheme is not Scheme.WORDPIECE:
        config = as_class(about.config, "Bert", vocab)
        if scheme is not Scheme.PLAIN:
            about = unknown_class(about)
        elif "do_lower_case" not in about.config:
            config["do_lower_case"] = sum(entry[:1].isupper() for entry in entries) <= len(entries) / 100
            reason = _("No config says whether text is put in lower case, so that was guessed from the entries.")
            about = as_estimate(about, reason)
    if (unknown := token_text(config.get("unk_token"))) not in vocab:
        if scheme is Scheme.PLAIN:
            raise refusal(Content.TEXT, name)
        message = _(
            "{name} lacks the unknown token that WordPiece needs, so it is meant for other rules. Open the model's "
            "tokenizer.json, or name the right unk_token in its config."
        )
        raise TokvizError(message.format(name=name))
    model: Json = {"type": "WordPiece", "vocab": vocab, "unk_token": unknown}
    model |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    return _open(replace(about, format="vocab.txt"), model, config)


def _open(about: About, model: Json, config: Config) -> Tokenizer:
    rules, mask = class_rules(config), config.get("mask_token")
    if rules.mask_strips_in_4 and isinstance(mask, str) and all(t.content != mask for t in stated_tokens(config)):
        config = config | {"mask_token": {"content": mask, "lstrip": True}}
        if rules.scheme is Scheme.GPT2:
            about = dispute_flags(about, mask)
    definition = {"version": "1.0", "added_tokens": [], **RULES_OF_SCHEME[rules.scheme](config), "model": model}
    about, definition = add_tokens(about, definition, config)
    about, ends = bare_ends(about, config, ("add_bos_token",) if rules.scheme is Scheme.GPT2 else ())
    return JsonTokenizer(note_flags(about, definition), definition, ends=ends)


def _merge_pairs(text: str, name: str, vocab: dict[str, int]) -> list[list[str]]:
    pairs = []
    for number, line in enumerate((line.rstrip(" \t") for line in lines_of(text)), 1):
        if not line or (number == 1 and line.startswith("#version")):
            continue
        pair = line.split(" ")
        if len(pair) == 3 and pair[2].isdecimal():  # fastBPE writes how often it saw the pair.
            del pair[2]
        if len(pair) != 2 or not (pair[0] in vocab and pair[1] in vocab and pair[0] + pair[1] in vocab):
            message = _("Line {line} of {name} is not a merge of this vocabulary. Get fresh copies of both files.")
            raise TokvizError(message.format(line=number, name=name))
        pairs.append(pair)
    if not pairs and sum(len(entry) == 2 for entry in vocab):
        raise refusal(Content.EMPTY, name)
    return pairs
