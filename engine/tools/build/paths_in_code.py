"""Working out, without running it, the path that an expression of Python gives."""

import ast
import re
from collections import Counter

GAME_FOLDER = "\0game"
"""Stands for the game's folder, at the start of a path that is made from `__file__`."""
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[\d.]*[sdi]")
_JOINING_CALLS = {"Path", "PurePath", "join", "joinpath", "glob"}
_UNCHANGING_CALLS = {"resolve", "absolute", "abspath", "realpath", "normpath", "str", "fspath", "as_posix"}
_PATH_MODULES = ("os", "os.path", "path", "pathlib", "glob")
_MOST_DEPTH = 12
"""This ends the search through names that are defined by each other."""


class PathReader:
    """Evaluates the expressions of one script as far as their text allows."""

    def __init__(self, script_name: str, nodes: list[ast.AST]) -> None:
        self._script_name = script_name
        self._constants = _constants_among(nodes)

    def read(self, node: ast.AST, depth: int = 0) -> str | None:
        """The path has a * for each piece that is only known at run time. It is None if all of it is."""
        if depth > _MOST_DEPTH:
            return None
        depth += 1
        match node:
            case ast.Constant(str(text)):
                return _PLACEHOLDER.sub("*", text)
            case ast.Name("__file__"):
                return f"{GAME_FOLDER}/{self._script_name}"
            case ast.Name(name) if name in self._constants:
                return self.read(self._constants[name], depth)
            case ast.FormattedValue(value):
                return self.read(value, depth)
            case ast.JoinedStr(pieces):
                return self._joined("", pieces, depth)
            case ast.BinOp(left, ast.Add(), right):
                return self._joined("", [left, right], depth)
            case ast.BinOp(left, ast.Div(), right):
                return self._joined("/", [left, right], depth)
            case ast.Attribute(value, "parent"):
                return self._folder_above(value, 1, depth)
            case ast.Subscript(ast.Attribute(value, "parents"), ast.Constant(int(index))):
                return self._folder_above(value, index + 1, depth)
            case ast.Call():
                return self._result_of(node, depth)
        return None

    def _result_of(self, call: ast.Call, depth: int) -> str | None:
        name = name_called(call)
        arguments = call.args
        if isinstance(call.func, ast.Attribute) and ast.unparse(call.func.value) not in _PATH_MODULES:
            if name == "join":  # This is str.join.
                return None
            arguments = [call.func.value, *arguments]
        if not arguments:
            return None
        if name in _JOINING_CALLS:
            return self._joined("/", arguments, depth)
        if name in _UNCHANGING_CALLS:
            return self.read(arguments[0], depth)
        if name == "dirname":
            return self._folder_above(arguments[0], 1, depth)
        if name == "with_name" and len(arguments) == 2:
            folder = self._folder_above(arguments[0], 1, depth) or "*"
            file = self.read(arguments[1], depth) or "*"
            return f"{folder}/{file}"
        return None

    def _joined(self, separator: str, nodes: list[ast.expr], depth: int) -> str | None:
        pieces = [self.read(node, depth) for node in nodes]
        if not any(pieces):
            return None
        return separator.join("*" if piece is None else piece for piece in pieces)

    def _folder_above(self, node: ast.expr, steps: int, depth: int) -> str | None:
        path = self.read(node, depth)
        if not path:
            return path
        return path + "/.." * steps


def _constants_among(nodes: list[ast.AST]) -> dict[str, ast.expr]:
    """The value of each name that is assigned only once."""
    assignments: Counter[str] = Counter()
    values = {}
    for node in nodes:
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                assignments[name] += 1
            case ast.Assign([ast.Name(name)], value):
                values[name] = value
            case ast.AnnAssign(ast.Name(name), value=ast.expr() as value):
                values[name] = value
    return {name: value for name, value in values.items() if assignments[name] == 1}


def name_called(node: ast.AST) -> str:
    """The `b` of `a.b(...)` or of `b(...)`. It is empty for any other node."""
    match node:
        case ast.Call(ast.Attribute(attr=name) | ast.Name(name)):
            return name
    return ""
