"""Making minijinja read a chat template as transformers' Jinja2 does."""

import json
import re
from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass
from datetime import datetime
from types import SimpleNamespace
from typing import Any, NoReturn

import minijinja

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TAG = re.compile(
    r"\{#.*?#\}|\{%[-+]?\s*raw\b.*?endraw\s*[-+]?%\}"
    rf"|(?P<code>\{{\{{(?:{_STRING}|[^'\"])*?\}}\}}|\{{%(?:{_STRING}|[^'\"])*?%\}})",
    re.DOTALL,
)
_WORD = re.compile(rf"{_STRING}|\w+|\s+|.", re.DOTALL)
_GENERATION = re.compile(r"\A(\{%[-+]?\s*)(end)?generation(?=\s*[-+]?%\})")
_KEYWORDS = {"if", "elif", "else", "in", "not", "and", "or"}
_MISSING_METHODS = (
    *("rsplit", "partition", "rpartition", "removeprefix", "removesuffix", "index", "rindex", "zfill", "ljust"),
    *("rjust", "center", "casefold", "swapcase", "expandtabs", "isdecimal", "isidentifier", "istitle"),
)


class Refusal(Exception):
    """The template called `raise_exception`."""


@dataclass(frozen=True)
class _Number:
    """minijinja would turn 2.0 into 2 on its way to a filter, and write 1e-07 in full. This keeps them from it."""

    _value: float

    def __repr__(self) -> str:
        return repr(self._value)

    def __bool__(self) -> bool:
        return bool(self._value)


def with_exact_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: with_exact_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_exact_numbers(item) for item in value]
    return _Number(value) if isinstance(value, float) and (value.is_integer() or "e" in repr(value)) else value


def _is(*kinds: type) -> Callable[[object], bool]:
    return lambda value: isinstance(value, kinds)


def environment(fuel: int) -> minijinja.Environment:
    """It has no loader, so `include` and `import` find no file."""
    return minijinja.Environment(
        fuel=fuel,
        debug=False,
        trim_blocks=True,
        lstrip_blocks=True,
        filters={"tojson": _to_json, "trim": _trim},
        tests={
            "iterable": _is(Iterable),
            "sequence": _is(Sized),
            "mapping": _is(dict),
            "number": _is(int, float, _Number),
            "float": _is(float, _Number),
        },
        globals={"raise_exception": _refuse, "strftime_now": datetime.now().strftime, "python_methods": _methods},
    )


def adapted(template: str) -> str:
    """The template without what minijinja lacks. Line numbers stay as they are."""
    source = re.sub(r"\r\n?", "\n", template)
    return _TAG.sub(lambda tag: _adapted_tag(tag[0]) if tag["code"] else tag[0], source)


def _adapted_tag(tag: str) -> str:
    """`a.b.rsplit()` becomes `python_methods(a.b).rsplit()`; `generation` only marks text for training."""
    words = _WORD.findall(_GENERATION.sub(lambda match: match[1] + ("endif" if match[2] else "if true"), tag))
    done: list[str] = []
    starts = [0]  # For each open bracket, where the value being read began.
    for index, word in enumerate(words):
        if word == "." and words[index + 1 : index + 3] in ([name, "("] for name in _MISSING_METHODS):
            done[starts[-1] :] = ["python_methods(", *done[starts[-1] :], ")"]
        done.append(word)
        if word in "([{":
            starts.append(len(done))
        elif word in ")]}" and len(starts) > 1:
            starts.pop()
        elif word in _KEYWORDS or not (word == "." or word[0] in "'\"_" or word[0].isalnum()):
            starts[-1] = len(done)
    return "".join(done)


def _methods(value: object) -> SimpleNamespace:
    return SimpleNamespace(**{name: getattr(value, name) for name in _MISSING_METHODS if hasattr(value, name)})


def _refuse(message: object) -> NoReturn:
    raise Refusal(str(message))


def _trim(value: object, chars: str | None = None) -> str:
    # An undefined value arrives as None too, and is far more often meant.
    return "" if value is None else str(value).strip(chars)


def _to_json(
    value: object, ensure_ascii: bool = False, indent: Any = None, separators: Any = None, sort_keys: bool = False
) -> str:
    return json.dumps(
        value,
        ensure_ascii=ensure_ascii,
        indent=indent,
        separators=separators,
        sort_keys=sort_keys,
        default=lambda number: number._value,
    )
