"""What a game's Python names: the modules that it imports, and the texts that may be files' names."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from engine.errors import EngineError
from engine.tools.build.paths_in_code import PathReader, name_called

_WRITERS = {"save_game", "save_scene", "save_bindings", "record", "write_text", "write_bytes", "mkdir"}
_PATH_READERS = {"open", "listdir", "scandir", "walk"}
_CONDITIONS = re.compile(r"\b(TYPE_CHECKING|sys\.platform|os\.name|platform\.system)\b")
_IMPORT_ERRORS = re.compile(r"\b(ImportError|ModuleNotFoundError)\b")


class Mention(NamedTuple):
    line: int
    text: str
    """As a PathReader gives it."""
    is_path: bool
    """Whether the code certainly uses it as a path."""
    is_written: bool
    """Whether it is in a call that writes the file."""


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
        """Every text but the docstrings. Of a path that is put together, only the whole counts."""
        reader = PathReader(self.name, self._nodes)
        texts = {node: text for node in self._nodes if (text := reader.read(node))}
        # A name's value counts where the name is used.
        used = {
            text
            for node, text in texts.items()
            if isinstance(getattr(node, "ctx", 0), ast.Load) and isinstance(node, ast.Name)
        }
        found = []
        for node, text in texts.items():
            above = self._ancestors(node)
            is_part = any(each in texts for each in above[:2] if not isinstance(each, ast.Name))
            is_target = isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)
            is_docstring = isinstance(node, ast.Constant) and isinstance(above[0], ast.Expr)
            is_stored = isinstance(above[0], ast.Assign | ast.AnnAssign) and text in used
            if is_part or is_target or is_stored or is_docstring or "\n" in text:
                continue
            is_plain = isinstance(node, ast.Constant | ast.JoinedStr | ast.Name) or _is_sum(node)
            is_path = not is_plain or name_called(above[0]) in _PATH_READERS
            is_written = any(map(_writes, above[:2]))
            found.append(Mention(getattr(node, "lineno", 1), text, is_path, is_written))
        return sorted(found)

    def _ancestors(self, node: ast.AST) -> list[ast.AST]:
        """Its parent, and if that only picks a method or an item of it, the parent of that."""
        parent = self._parents[node]
        return [parent, self._parents[parent]] if isinstance(parent, ast.Attribute) else [parent]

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
            elif isinstance(node, ast.Call) and name_called(node) in ("import_module", "__import__"):
                name = getattr(node.args[0], "value", None) if node.args else None
                if isinstance(name, str) and all(part.isidentifier() for part in name.split(".")):
                    yield Import(node.lineno, name, self._is_guarded(node))

    def _is_guarded(self, node: ast.AST) -> bool:
        """Whether it is only for a type checker or another system, or the game plays on if it fails."""
        while parent := self._parents.get(node):
            if isinstance(parent, ast.Try) and node in parent.body and any(map(_copes, parent.handlers)):
                return True
            if isinstance(parent, ast.If) and _CONDITIONS.search(ast.unparse(parent.test)):
                return True
            if isinstance(parent, ast.With) and _IMPORT_ERRORS.search(ast.unparse(parent.items[0])):
                return True
            node = parent
        return False


def _copes(handler: ast.ExceptHandler) -> bool:
    gives_up = any(isinstance(each, ast.Raise) or name_called(each) == "exit" for each in ast.walk(handler))
    return bool(handler.type and _IMPORT_ERRORS.search(ast.unparse(handler.type))) and not gives_up


def _is_sum(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add)


def _writes(node: ast.AST) -> bool:
    if isinstance(node, ast.Call) and name_called(node) == "open":
        modes = [*node.args, *(each.value for each in node.keywords if each.arg == "mode")]
        return any(getattr(mode, "value", "") in ("w", "wb", "a", "ab", "x", "xb", "w+") for mode in modes)
    return name_called(node) in _WRITERS
