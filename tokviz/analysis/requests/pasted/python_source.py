"""The request in Python code, or in a printed dict. Only its syntax tree is read."""

import ast
import json
import textwrap
import warnings
from typing import Any

from tokviz.analysis.requests.request import GAP, Json, gap, is_request, too_complex

_JSON_WORDS = {"true": True, "false": False, "null": None}
# An SDK's arguments that have no bearing on the prompt, and may hold a key.
_TRANSPORT = ("api_key", "extra_headers", "extra_query", "headers", "timeout")
_SPARE = 1 << 20  # Characters that a value may have beyond ten times those of the source.


def request_in(source: str) -> object:
    """The arguments of the first call that takes a request, or else the last value that is one, or else None."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Of escapes such as "\d".
            tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return None
    reader = _Reader(10 * len(source) + _SPARE)
    reader.visit(tree)
    found = reader.sent or reader.last
    # A bare word in what is otherwise JSON is a slip, and no variable.
    return None if source.startswith(("{", "[")) and reader.has_unknown_names else found


class _Reader(ast.NodeVisitor):
    def __init__(self, longest: int) -> None:
        self.sent: Json | None = None
        self.last: object = None
        self.has_unknown_names = False
        self._variables: Json = dict(_JSON_WORDS)
        # A few lines that each use the last variable twice would fill any memory, so values are measured.
        self._longest, self._lengths = longest, dict[str, int]()
        self._copied = 0  # Characters that variables have put into the value in hand.

    def visit_Assign(self, node: ast.Assign) -> None:
        self._assign(node.targets[0], node.value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self._assign(node.target, node.value)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self._assign(node.target, ast.BinOp(node.target, node.op, node.value))

    def visit_Expr(self, node: ast.Expr) -> None:
        match node.value:
            case ast.Call(ast.Attribute(ast.Name() as name, "append" | "extend" as method), [argument]):
                added = ast.List([argument], ast.Load()) if method == "append" else argument
                self._assign(name, ast.BinOp(name, ast.Add(), added))
            case value:
                self._note(value)

    def visit_Call(self, node: ast.Call) -> None:
        if self.sent is None:
            self._copied = 0
            arguments = self._keywords(node)
            extra = arguments.pop("extra_body", None)
            arguments |= extra if isinstance(extra, dict) else {"extra_body": extra} if extra else {}
            bodies = (arguments, arguments.get("json"))
            self.sent = next((body for body in bodies if isinstance(body, dict) and is_request(body)), None)
            self.generic_visit(node)

    def _assign(self, target: ast.expr, node: ast.expr) -> None:
        value = self._note(node)
        length = self._copied + len(ast.unparse(node))
        match target:
            case ast.Name(name):
                self._variables[name], self._lengths[name] = value, length
            case ast.Subscript(ast.Name(name), ast.Constant(str(key))) if isinstance(self._variables.get(name), dict):
                self._variables[name] = self._variables[name] | {key: value}
                self._lengths[name] += length

    def _note(self, node: ast.expr) -> Any:
        self.visit(node)
        self._copied = 0
        value = self._value(node)
        is_message_list = isinstance(value, list) and any(isinstance(each, dict) and "role" in each for each in value)
        if is_message_list or (isinstance(value, dict) and is_request(value)):
            self.last = value
        return value

    def _value(self, node: ast.expr) -> Any:
        """What `node` would give, with a gap for each part that cannot be known."""
        match node:
            case ast.Constant(str() | int() | float() | None as value):
                return value
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return -number
            case ast.Name(name) if name in self._variables:
                self._copied += self._lengths.get(name, 0)
                if self._copied > self._longest:
                    raise too_complex()
                return self._variables[name]
            case ast.Name():
                self.has_unknown_names = True
            case ast.List(items) | ast.Tuple(items):
                return [each for item in items for each in self._items(item)]
            case ast.Dict(keys, values):
                return self._object([str(self._value(key)) if key else None for key in keys], values)
            case ast.JoinedStr(pieces):
                return "".join(str(self._value(piece)) for piece in pieces)
            case ast.FormattedValue(inner):
                return self._value(inner)
            case ast.BinOp(left, ast.Add(), right):
                return _sum(self._value(left), self._value(right))
            case ast.Call() if (result := self._result(node)) is not None:
                return result
        return gap(ast.unparse(node))

    def _result(self, call: ast.Call) -> Any:
        """Of the few calls that only build a value: an SDK's classes, `json.dumps`, and those that tidy a string."""
        name = ast.unparse(call.func).rpartition(".")[2]
        match call:
            case ast.Call(_, []) if name in ("dict", "from_text") or (name[:1].isupper() and call.keywords):
                return self._keywords(call)
            case ast.Call(_, [argument]) if name == "dumps":
                return json.dumps(self._value(argument), ensure_ascii=False)
            case ast.Call(_, [argument]) if name == "dedent":
                return textwrap.dedent(str(self._value(argument)))
            case ast.Call(ast.Attribute(text, "strip"), []):
                return str(self._value(text)).strip()
        return None

    def _items(self, item: ast.expr) -> list[Any]:
        return _as_list(self._value(item.value)) if isinstance(item, ast.Starred) else [self._value(item)]

    def _keywords(self, call: ast.Call) -> Json:
        keywords = [keyword for keyword in call.keywords if keyword.arg not in _TRANSPORT]
        return self._object([keyword.arg for keyword in keywords], [keyword.value for keyword in keywords])

    def _object(self, keys: list[str | None], nodes: list[ast.expr]) -> Json:
        """A key of None is a `**`."""
        made: Json = {}
        for key, value in zip(keys, map(self._value, nodes), strict=True):
            made |= value if key is None and isinstance(value, dict) else {key or "**": value}
        return made


def _sum(left: Any, right: Any) -> Any:
    if isinstance(left, list) or isinstance(right, list):
        return _as_list(left) + _as_list(right)
    return left + right if isinstance(left, str) and isinstance(right, str) else gap(GAP.sub(r"\1", f"{left}+{right}"))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
