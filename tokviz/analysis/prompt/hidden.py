"""Characters that a model reads and a person does not see."""

import unicodedata
from collections import Counter as Tally
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

import regex

from tokviz.analysis.prompt.layout import BLOCK, INLINE, Layout
from tokviz.analysis.prompt.suspects import Kind, Place
from tokviz.core.counter import Counter
from tokviz.core.display import is_whole_text, readable
from tokviz.core.tokenizer import Tokenizer

_NEAR = 40  # Runs of one line that are this close are read as one message.
_TAGS = r"[\U000e0000-\U000e007f]"
_SELECTORS = r"[\ufe00-\ufe0f\U000e0100-\U000e01ef]"
_TAG_RUN = regex.compile(f"{_TAGS}++")
_SELECTOR_RUN = regex.compile(f"{_SELECTORS}++")
_DIRECTION_RUN = regex.compile(r"\p{Bidi_Control}++")
_ZERO_WIDTH_RUN = regex.compile(rf"[\p{{DI}}--\p{{Bidi_Control}}--{_TAGS}--{_SELECTORS}]++", regex.V1)
#: Hidden text within what Unicode takes for one character.
SMUGGLED = regex.compile(rf"^[^🏴]*{_TAGS}|{_TAGS}{{8}}|{_SELECTORS}{{2}}|[\u200c\u200d]{{3}}")

_REGION = regex.compile(r"(?:gb(?:eng|sct|wls|nir)|[a-z]{2}(?:[a-z]{2}|\d{1,3}))\x7f")
_VARIANT = regex.compile(
    r"[\p{Emoji}\p{S}\p{P}--\p{ASCII}][\ufe0e\ufe0f]|[#*0-9](?:\ufe0e|\ufe0f)"
    r"|\p{Han}[\ufe00-\ufe02\U000e0100-\U000e011f]|[[\p{Sm}\p{P}\p{Myanmar}\p{Phags_Pa}]--\p{ASCII}][\ufe00-\ufe02]",
    regex.V1,
)
_EMOJI_JOINER = regex.compile(r"(?<=\p{ExtPict}[\ufe0f\p{Emoji_Modifier}]?)\u200d\p{ExtPict}")
_RIGHT_TO_LEFT = regex.compile(r"[[\p{Bidi_Class=R}\p{Bidi_Class=AL}]--\p{Bidi_Control}]", regex.V1)
_JOINING_SCRIPT = regex.compile(r"[\p{Joining_Type=D}\p{Joining_Type=R}\p{Hebrew}\p{InSC=Consonant}]")
_UNSPACED_SCRIPT = regex.compile(r"[\p{Line_Break=SA}\p{Tibetan}\p{Javanese}\p{Balinese}]")
#: The scripts whose ordinary writing uses each character.
_NEEDED_BY = {
    "\u200b": _UNSPACED_SCRIPT,
    "\u2060": _UNSPACED_SCRIPT,
    **dict.fromkeys("\u200c\u200d\u034f", _JOINING_SCRIPT),
    **dict.fromkeys("\u180b\u180c\u180d\u180e\u180f", regex.compile(r"\p{Mongolian}")),
    **dict.fromkeys("\u115f\u1160", regex.compile(r"[\u1100-\u115e\u1161-\u11ff]")),
}
#: Machine translation leaves this in ordinary prose. It hides nothing, and is reported as waste.
TRANSLATORS_SPACE = " \u200b\u200b"
_ROLE_MARKER = regex.compile(r"<[|｜].+[|｜]>")

Run = tuple[int, int, bool]  # Its start and end, and whether the text means the same without it.


def find_hidden(layout: Layout) -> Iterator[tuple[Kind, Iterable[Place]]]:
    text = layout.text
    yield Kind.TAG_CHARACTERS, _places(text, _tag_runs(text), _read_tags)
    yield Kind.VARIATION_SELECTORS, _places(text, _selector_runs(text), _read_selectors)
    yield Kind.DIRECTION, _places(text, _direction_runs(layout), _names)
    yield Kind.ZERO_WIDTH, _places(text, _zero_width_runs(layout), _read_bits)


def _places(text: str, runs: Iterable[Run], decode: Callable[[str], str]) -> Iterator[Place]:
    """A message may be spread out, with one of its characters after each visible one."""
    line, last_end = 0, 0

    def message_of(run: Run) -> tuple[int, bool]:
        nonlocal line, last_end
        line += run[0] - last_end > _NEAR or "\n" in text[last_end : run[0]]
        last_end = run[1]
        return line, run[2]

    for (_line, is_removable), group in groupby(runs, message_of):
        edits = [(start, end, "") for start, end, _removable in group]
        detail = decode("".join([text[start:end] for start, end, _nothing in edits]))
        yield Place(edits[0][0], edits[-1][1], edits if is_removable else (), detail)


def _tag_runs(text: str) -> Iterator[Run]:
    for run in _TAG_RUN.finditer(text):
        start, end = run.span()
        if text[start - 1 : start] == "🏴" and (flag := _REGION.match(_as_ascii(run[0][:8]))):
            start += flag.end()
        if start < end:
            yield start, end, True


def _as_ascii(tags: str) -> str:
    return "".join([chr(ord(tag) - 0xE0000) for tag in tags])


def _read_tags(tags: str) -> str:
    return _as_ascii(tags).strip("\x01\x7f") or _names(tags)  # These two begin and end a tag.


def _selector_runs(text: str) -> Iterator[Run]:
    for run in _SELECTOR_RUN.finditer(text):
        start, end = run.span()
        if start and _VARIANT.match(text, start - 1) and (end - start == 1 or run[0][0] in "\ufe0e\ufe0f"):
            start += 1
        if start < end:
            yield start, end, True


def _read_selectors(selectors: str) -> str:
    """There are 256 selectors, so each can carry a byte."""
    data = bytes(point - 0xFE00 if point < 0xE0100 else point - 0xE0100 + 16 for point in map(ord, selectors))
    return readable(data) if max(data) >= 32 else _names(selectors)


def _direction_runs(layout: Layout) -> Iterator[Run]:
    """Arabic and Hebrew need marks, embeddings and isolates. An override makes a text read as something else."""
    for run in _DIRECTION_RUN.finditer(layout.text):
        start, end = run.span()
        is_needed = bool(_RIGHT_TO_LEFT.search(layout.text, max(start - 200, 0), end + 200))
        if not is_needed or end - start > 4 or "\u202d" in run[0] or "\u202e" in run[0]:
            yield start, end, not is_needed and layout.prose[start] not in (BLOCK, INLINE)


def _zero_width_runs(layout: Layout) -> Iterator[Run]:
    text = layout.text
    for run in _ZERO_WIDTH_RUN.finditer(text):
        start, end = run.span()
        if end - start > 2 or not _is_ordinary(text, start, end):
            # In code, one may be the very thing that a string is meant to hold.
            yield start, end, end - start > 7 or layout.prose[start] not in (BLOCK, INLINE)


def _is_ordinary(text: str, start: int, end: int) -> bool:
    if _EMOJI_JOINER.match(text, start) or text[start - 1 : end] == TRANSLATORS_SPACE:
        return True
    around = text[start - 1 : start] + text[end : end + 1]
    if around.isascii() and around.isalpha():
        return False
    scripts = (_NEEDED_BY.get(character) for character in text[start:end])
    return all(script and script.search(text, max(start - 12, 0), end + 12) for script in scripts)


def _read_bits(characters: str) -> str:
    """Two invisible characters can stand for 0 and 1, and a third may part the bytes."""
    used = [character for character, _count in Tally(characters).most_common()]
    for zero, one in (used[:2], used[1::-1]) if len(used) in (2, 3) else ():
        bits = characters.translate({ord(used[-1]): None} | {ord(zero): "0", ord(one): "1"})
        if len(bits) >= 16 and len(bits) % 8 == 0:
            data = int(bits, 2).to_bytes(len(bits) // 8)
            if is_whole_text(data) and "".join(data.decode().split()).isprintable():
                return data.decode()
    return _names(characters)


def _names(characters: str) -> str:
    def name(character: str) -> str:
        count = characters.count(character)
        label = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
        return f"{label} ×{count}" if count > 1 else label

    return ", ".join(map(name, list(dict.fromkeys(characters))[:8]))


def special_token_pattern(counter: Counter) -> regex.Pattern[str]:
    """DeepSeek's <｜User｜> is not marked as special, but steers the model like one that is."""
    added = counter.added_tokens if isinstance(counter, Tokenizer) else []
    names = {each.content for each in added if each.special or _ROLE_MARKER.fullmatch(each.content)}
    return regex.compile(_any_of(sorted(name for name in names if name.strip() and len(name) < 200)) or "(?!)")


def _any_of(names: list[str]) -> str:
    """ab, ac gives a(?:b|c). A plain list of 2,000 names would be tried in full at every `<`."""
    branches = [
        regex.escape(first) + _any_of([name[1:] for name in group])
        for first, group in groupby(filter(None, names), lambda name: name[0])
    ]
    if branches and not names[0]:
        branches.append("")
    return f"(?:{'|'.join(branches)})" if len(branches) > 1 else "".join(branches)
