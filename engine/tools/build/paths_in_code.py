"""Working out, without running it, the path that an expression of Python gives."""

import ast
import re

GAME = "\0game"
"""Stands for the game's folder, at the start of a path that is made from `__file__`."""
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[\d.]*[sdi]")
_JOINING = {"Path", "PurePath", "join", "joinpath", "glob"}
_UNCHANGING = {"resolve", "absolute", "abspath", "realpath", "normpath", "str", "fspath", "as_posix"}
_DEEPEST = 12


class PathReader:
    """It gives a * for each piece that is only known at run time, and None if all of it is."""

    def __init__(self, script: str, nodes: list[ast.AST]) -> None:
        self._script = script
        stored = [each.id for each in nodes if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)]
        stored += [each.arg for each in nodes if isinstance(each, ast.arg)]
        self._constants: dict[str, ast.expr] = {}
        """The value of each name that is assigned only once."""
        for node in nodes:
            match node:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                    ast.Name(name), _, ast.expr() as value
                ):
                    if stored.count(name) == 1:
                        self._constants[name] = value

    def read(self, node: ast.AST, depth: int = 0) -> str | None:
        if depth > _DEEPEST:
            return None
        depth += 1
        match node:
            case ast.Constant(str(text)):
                return _PLACEHOLDER.sub("*", text)
            case ast.Name("__file__"):
                return f"{GAME}/{self._script}"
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
                return self._above(value, 1, depth)
            case ast.Subscript(ast.Attribute(value, "parents"), ast.Constant(int(steps))):
                return self._above(value, steps + 1, depth)
            case ast.Call():
                return self._result_of(node, depth)
        return None

    def _result_of(self, call: ast.Call, depth: int) -> str | None:
        name = name_called(call)
        owner = call.func.value if isinstance(call.func, ast.Attribute) else None
        is_method = owner is not None and ast.unparse(owner) not in (
            "os",
            "os.path",
            "path",
            "pathlib",
            "glob",
        )
        parts = [owner, *call.args] if owner and is_method else call.args
        if not parts or (name == "join" and is_method):  # which is str.join
            return None
        if name in _JOINING:
            return self._joined("/", parts, depth)
        if name in _UNCHANGING:
            return self.read(parts[0], depth)
        if name == "dirname":
            return self._above(parts[0], 1, depth)
        if name == "with_name" and len(parts) == 2:
            return f"{self._above(parts[0], 1, depth) or '*'}/{self.read(parts[1], depth) or '*'}"
        return None

    def _joined(self, separator: str, nodes: list[ast.expr], depth: int) -> str | None:
        pieces = [self.read(node, depth) for node in nodes]
        return separator.join("*" if piece is None else piece for piece in pieces) if any(pieces) else None

    def _above(self, node: ast.expr, steps: int, depth: int) -> str | None:
        path = self.read(node, depth)
        return path and path + "/.." * steps


def name_called(node: ast.AST | None) -> str:
    if not isinstance(node, ast.Call):
        return ""
    return str(getattr(node.func, "attr", None) or getattr(node.func, "id", ""))
