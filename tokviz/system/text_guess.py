"""Which encoding a file with no byte-order mark is in.

charset-normalizer alone misreads many texts of a line or less, which is what prompts are. So each reading is
first scored by how much of it is characters in everyday use, and the library settles close calls.
"""

import re
from functools import cache

from tokviz.core.display import is_whole_text
from tokviz.core.errors import EncodingError
from tokviz.i18n import _

_SAMPLE = 1 << 15
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_NARROW = ("gb18030", "cp950", "cp932", "cp1252", "utf-8")
_PLAUSIBLE, _CLOSE = 0.55, 0.02

# All but white space, and the bell, backspace and escape of terminal logs.
_CONTROL = re.compile(rb"[\x00-\x06\x0e-\x1a\x1c-\x1f]")
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
_RUN = re.compile(r"[^\x00-\x7f]+")
_WESTERN = frozenset(map(chr, range(0xC0, 0x100))) | frozenset("€…‘’“”„•–—™ŒœŠšŽž\xa0¡£§©ª«®°±²³´µ·º»¼½¾¿")


def guess_encoding(data: bytes, name: str) -> str:
    """A codec's name. A damaged text gets the codec that fits the rest, so that decoding names the place."""
    head = data[:_SAMPLE]
    controls = len(_CONTROL.findall(head))
    suspect = controls > max(1, len(head) // 50)
    if data.isascii() or is_whole_text(data):
        # UTF-16 and UTF-32 often pass for UTF-8 that is full of control characters.
        if suspect and (wide := _best(head, {codec: _wide_score(head, codec) for codec in _WIDE})):
            return wide
        if controls < max(4, len(head) // 3):
            return "utf-8"
    else:
        scores = {codec: _wide_score(head, codec) for codec in _WIDE}
        first = _HIGH_BYTE.search(data)
        sample = data[max(0, first.start() - 16) :][:_SAMPLE] if first and head.isascii() else head
        if not suspect:
            scores |= {codec: _narrow_score(sample, codec) for codec in _NARROW}
        if best := _best(sample, scores):
            return best
    if suspect or b"\0" in head:
        message = _("{name} is a binary file, not text. Choose a text file, or name its encoding (--encoding).")
    else:
        message = _("The encoding of {name} could not be told. Name it (--encoding), or save the file again as UTF-8.")
    raise EncodingError(message.format(name=name))


def _best(sample: bytes, scores: dict[str, float]) -> str | None:
    floor = max(_PLAUSIBLE, max(scores.values()) - _CLOSE)
    leaders = [codec for codec in sorted(scores, key=lambda codec: -scores[codec]) if scores[codec] >= floor]
    if len(leaders) > 1:
        from charset_normalizer import from_bytes

        if match := from_bytes(sample, cp_isolation=leaders, preemptive_behaviour=False).best():
            return match.encoding.replace("_", "-")
    return leaders[0] if leaders else None


def _wide_score(sample: bytes, codec: str) -> float:
    text = sample.decode(codec, errors="replace")
    if len(sample) % 2 or "\ufffd" in text[:-1] or len(_CONTROL.findall(text.encode())) > len(text) // 100:
        return 0
    everyday = _everyday("gb18030") | _everyday("cp932") | _everyday("euc-kr")

    def weight(character: str) -> float:
        if character.isascii():
            return 1
        spelled = character < "\u2000" or "\U0001f300" <= character < "\U0001fb00"  # Alphabets and emoji.
        if character in everyday or (spelled and character.isprintable()):
            return 0.85  # Less than a narrow reading gets, since any two bytes make some character.
        return 0

    # A short text with no control byte passes by chance too often.
    return sum(map(weight, text)) / len(text) if len(text) > 3 or _CONTROL.search(sample) else 0


def _narrow_score(sample: bytes, codec: str) -> float:
    """The share of likely characters among those outside ASCII."""
    text = sample.decode(codec, errors="replace")
    runs = list(_RUN.finditer(text))
    likely = sum(_likely_characters(run, codec) for run in runs)
    score = likely / max(1, sum(len(run[0]) for run in runs))
    damaged = "\ufffd" in text[: -1 if len(sample) == _SAMPLE else None]
    if damaged and not (codec == "utf-8" and likely > 3):  # So much UTF-8 does not come about by chance.
        score *= 0.75
    return score * 0.97 if codec == "cp950" else score  # Half of GB18030's words pass for Big5.


def _likely_characters(match: re.Match[str], codec: str) -> float:
    run, text = match[0], match.string
    if codec == "utf-8":
        return sum(character != "\ufffd" and character.isprintable() for character in run)
    if codec == "cp1252":
        # Accents come singly or in twos. A long run is another script, and Ã© is UTF-8.
        weight = 0 if run[0] in "ÂÃ" and run[1:2] and run[1] < "À" else {1: 0.9, 2: 0.8, 3: 0.6}.get(len(run), 0)
        return weight * sum(character in _WESTERN for character in run)
    neighbours = text[match.start() - 1 : match.start()] + text[match.end() : match.end() + 1]
    in_latin_word = len(run) == 1 and any(map(str.isalpha, neighbours))  # As It’s becomes It痴.
    return (0.7 if in_latin_word else 1) * sum(character in _everyday(codec) for character in run)


@cache
def _everyday(codec: str) -> frozenset[str]:
    """Each national standard keeps its punctuation and its commonest characters in rows of their own."""
    standard, leads = {
        "gb18030": ("gb2312", [0xA1, 0xA3, *range(0xB0, 0xD8)]),
        "cp950": ("big5", [0xA1, *range(0xA4, 0xC6)]),
        "cp932": ("euc-jp", [0xA1, 0xA3, 0xA4, 0xA5, *range(0xB0, 0xD0)]),
        "euc-kr": ("euc-kr", list(range(0xB0, 0xC9))),
    }[codec]
    pairs = (bytes([lead, trail]).decode(standard, "ignore") for lead in leads for trail in range(0x40, 0xFF))
    characters = frozenset(character for character in "".join(pairs) if not character.isascii()) | {*"—·～"}
    return characters | _everyday("cp950") if codec == "gb18030" else characters  # It holds both scripts.
