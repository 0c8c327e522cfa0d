"""Code and data that no fence marks. A doubt counts as code, since that costs only a fix."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from tokviz.core.progress import Progress

LIST_MARKER = r"(?:[-*+•]|\d{1,9}[.)、])[ \t]"
TAG_LINE = r"[ \t]*+</?[^\W\d][^<>\n]*+>[ \t\r]*+$"

# Lines that follow each other, up to a blank line, a tag, a subheading or a block that is covered already.
_STRETCH = re.compile(rf"(?:^(?![ \t\r]*+$|{TAG_LINE}|\#{{2,6}}[ ]|[ \t]*+\0).++\n?)++", re.M)
# One such line is enough.
_SURE = re.compile(
    r"""^[ \t]*+(?:
        \#!/ | \#[ ]?(?:include[ ]?[<"]|define[ ][A-Z_]|ifn?def[ ]|pragma[ ]) | <\?(?:xml|php) | <!(?i:doctype)
        | (?:async[ ])?(?:def|fn|func|function)[ ][\w.]++[ ]?[(<] | class[ ]\w++[ ]?[(:{]
        | import[ ](?:[\w.]++(?:[ ]as[ ]\w++)?;?\r?$|[{*("]|\w++[ ]from[ ]["']) | from[ ][\w.]++[ ]import[ ]
        | package[ ][\w.]++;?\r?$ | (?:SELECT|INSERT[ ]INTO|CREATE[ ]TABLE|DELETE[ ]FROM|FROM|WHERE)[ ]
        | (?:(?:const|let|var|export|local)[ ])?[A-Za-z_$][\w.$\[\]]*+(?::[ ][\w\[\], |.]{1,60}?)?[ ]*+[-+:]?=[ ]?[^\s=]
        | [})\]]++[,;]?[ \t\r]*+$ | "[^"\n]*+"[ ]?:[ ] | \$[ ][a-z.] | >>>[ ] | @@[ ]- | diff[ ]-- | \+[-=]{3,}+\+
        | /\* | //[ ] | \\(?:begin|documentclass|section)\b | \.\.[ ][\w-]++::
    )
    | (?:[ )]\{|[)}\]];|:[ ][|>][-+]?|[ ]\\)[ \t\r]*+$ | [│┃║├└┌╔╚] | [^\s]\t++[^\s]""",
    re.M | re.X | re.ASCII,
)
# Half of the lines must be like this: a key, a call, a statement, or a row of values.
_LIKELY = re.compile(
    r"""^[ \t]*+(?:[a-z_][\w.-]*+:(?:[ \r]|$) | [\w.]++\(.*\)\r?$ | .*[\w"'];\r?$ | [^,\n]*+,[^\s\d]
        | [^,\n]*+,[^,\s]*+,\S | \[?\d{4}-\d\d-\d\d[T ]\d)""",
    re.M | re.X | re.ASCII,
)
_COMMENT = re.compile(r"^(?:[ \t]*+#|---[ \r]*+$|\x01++\r?$)", re.M)
_LISTED = re.compile(rf"^[ \t]*+{LIST_MARKER}", re.M)
_INDENTED = re.compile(r"^[ \t]++(?=[^\s<])", re.M)
_DECLARED = re.compile(r"\s*+(?:#!/|/\*|<\?(?:xml|php)|<!(?i:doctype))")


class _Look(Enum):
    PROSE = auto()
    CODE = auto()
    EITHER = auto()  # `# Setup` is a heading in prose, and a comment in code.


def find_code(text: str, progress: Progress) -> tuple[list[tuple[int, int]], bool]:
    """The runs of lines that are code, and whether the whole text is.

    In `text`, U+0000 covers the blocks that are known already, and U+0001 what says nothing either way.
    """
    runs: list[tuple[int, int]] = []
    lines = dict.fromkeys(_Look, 0)
    first, is_open = _Look.EITHER, False  # The last run is open until prose follows it.
    for start, end, look in _stretches(text, progress):
        is_open = is_open and not text[runs[-1][1] : start].strip()
        if is_open and (text[start] in " \t" or look is _Look.CODE):
            runs[-1], look = (runs[-1][0], end), _Look.CODE
        elif look is _Look.CODE:
            runs.append((start, end))
        is_open = look is _Look.CODE
        lines[look] += text.count("\n", start, end) + 1
        first = look if first is _Look.EITHER else first
    is_all = first is _Look.CODE and lines[_Look.CODE] > 2 * lines[_Look.PROSE] and "\0" not in text
    return runs, is_all or bool(_DECLARED.match(text))


def _stretches(text: str, progress: Progress) -> Iterator[tuple[int, int, _Look]]:
    for stretch in _STRETCH.finditer(text):
        progress.check()
        lines = stretch[0].rstrip("\r\n")
        yield stretch.start(), stretch.start() + len(lines), _look_of(lines)


def _look_of(lines: str) -> _Look:
    if _SURE.search(lines):
        return _Look.CODE
    count = lines.count("\n") + 1 - len(_COMMENT.findall(lines))
    if not count:
        return _Look.CODE if lines.count("\n#") else _Look.EITHER  # Headings of one rank never follow each other.
    likely = len(_LIKELY.findall(lines))
    if count > 1 and not _LISTED.search(lines):
        margin = len(lines) - len(lines.lstrip(" \t"))
        likely = max(likely, sum(len(indent) > margin for indent in _INDENTED.findall(lines)))
    elif likely and _LIKELY.match(lines):  # A key, with a list under it.
        likely += len(_LISTED.findall(lines))
    if count == 1 and likely:
        return _Look.EITHER
    return _Look.CODE if 2 * likely >= count else _Look.PROSE
