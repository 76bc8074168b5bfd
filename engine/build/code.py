"""What a game's Python names: the modules that it imports, and the texts that may be files' names."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from engine.errors import EngineError

_WRITERS = {"save_game", "save_scene", "save_bindings", "record", "write_text", "write_bytes", "mkdir"}
_FOLDER_READERS = {"Path", "join", "joinpath", "listdir", "scandir", "walk"}
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[\d.]*[sdi]")


class Mention(NamedTuple):
    line: int
    text: str
    """With a * for each piece that the code fills in."""
    is_path: bool
    """Whether the code certainly uses it as a path, or as part of one."""


class Import(NamedTuple):
    line: int
    module: str
    """Its full name, even if the import is relative."""
    is_optional: bool
    """Whether the game copes without it."""
    is_member: bool = False
    """Whether it may be no module at all, as `b` in `from a import b` may not."""


class Script:
    def __init__(self, name: str, source: bytes) -> None:
        self.name = name
        try:
            self._nodes = list(ast.walk(ast.parse(source, name)))
        except (SyntaxError, ValueError) as error:
            raise EngineError(f"{name}:{getattr(error, 'lineno', 1)}: {error.args[0]}") from None
        self._parents = {child: node for node in self._nodes for child in ast.iter_child_nodes(node)}

    def mentions(self) -> list[Mention]:
        """Every text but the docstrings."""
        found = []
        for node in self._nodes:
            parent = self._parents.get(node)
            if isinstance(parent, ast.Expr) or _is_joined(parent):
                continue
            if (text := _text_of(node)) and "\n" not in text:
                is_path = _is_division(parent) or _name_called(parent) in _FOLDER_READERS
                found.append(Mention(getattr(node, "lineno", 1), text, is_path))
        return sorted(found)

    def written_names(self) -> set[str]:
        """The texts in calls that write a file."""
        return {
            text
            for node in self._nodes
            if _writes(node)
            for part in _parts_naming_the_file(node)
            for inner in ast.walk(part)
            if (text := _text_of(inner))
        }

    def imports(self) -> Iterator[Import]:
        for node in self._nodes:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    yield Import(node.lineno, alias.name, self._is_guarded(node))
            elif isinstance(node, ast.ImportFrom):
                package = self.name.split("/")[: -node.level] if node.level else []
                module = [*package, node.module] if node.module else package
                if module:
                    yield Import(node.lineno, ".".join(module), self._is_guarded(node))
                for alias in node.names:
                    yield Import(node.lineno, ".".join([*module, alias.name]), self._is_guarded(node), True)
            elif isinstance(node, ast.Call) and _name_called(node) in ("import_module", "__import__"):
                name = _text_of(node.args[0]) if node.args else None
                if name and all(part.isidentifier() for part in name.split(".")):
                    yield Import(node.lineno, name, self._is_guarded(node))

    def _is_guarded(self, node: ast.AST) -> bool:
        """Whether it is only for a type checker, or an ImportError from it is caught."""
        while parent := self._parents.get(node):
            guards: list[ast.expr] = []
            if isinstance(parent, ast.Try) and node in parent.body:
                guards = [each.type or ast.Name("Exception") for each in parent.handlers]
            elif isinstance(parent, ast.If) and node in parent.body:
                guards = [parent.test]
            elif isinstance(parent, ast.With):
                guards = [each.context_expr for each in parent.items]
            words = r"\b(ImportError|ModuleNotFoundError|Exception|TYPE_CHECKING)\b"
            if any(re.search(words, ast.unparse(each)) for each in guards):
                return True
            node = parent
        return False


def _text_of(node: ast.AST) -> str | None:
    if isinstance(node, ast.Constant):
        return _PLACEHOLDER.sub("*", node.value) if isinstance(node.value, str) else None
    if not _is_joined(node):
        return None
    pieces = [_text_of(each) for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
    return "".join(piece or "*" for piece in pieces) if any(pieces) else None


def _is_joined(node: ast.AST | None) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add))


def _is_division(node: ast.AST | None) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div)


def _name_called(node: ast.AST | None) -> str:
    if not isinstance(node, ast.Call):
        return ""
    return str(getattr(node.func, "attr", None) or getattr(node.func, "id", ""))


def _writes(node: ast.AST) -> bool:
    if isinstance(node, ast.Call) and _name_called(node) == "open":
        modes = [*node.args, *(each.value for each in node.keywords if each.arg == "mode")]
        return any(_text_of(mode) in ("w", "wb", "a", "ab", "x", "xb", "w+") for mode in modes)
    return _name_called(node) in _WRITERS


def _parts_naming_the_file(call: ast.AST) -> list[ast.expr]:
    assert isinstance(call, ast.Call)
    if _name_called(call).startswith("write_"):
        return [call.func]
    return [call.func, *call.args[:1]]
