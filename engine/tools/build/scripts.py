"""What a game's Python names: the modules that it imports, and the texts that may be files' names."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from engine.errors import EngineError
from engine.tools.build.paths_in_code import PathReader, name_called

_WRITING_CALLS = {"save_game", "save_scene", "save_bindings", "record", "write_text", "write_bytes", "mkdir"}
_WRITING_MODES = ("w", "wb", "a", "ab", "x", "xb", "w+")
_CALLS_THAT_TAKE_A_PATH = {"open", "listdir", "scandir", "walk"}
_GUARD_CONDITIONS = re.compile(r"\b(TYPE_CHECKING|sys\.platform|os\.name|platform\.system)\b")
_IMPORT_ERRORS = re.compile(r"\b(ImportError|ModuleNotFoundError)\b")


class PathMention(NamedTuple):
    """A text in a script, which may be the name of a file."""

    line: int
    text: str
    """As a PathReader gives it."""
    is_path: bool
    """Whether the code certainly uses it as a path."""
    is_written: bool
    """Whether it is in a call that writes the file."""


class ScriptImport(NamedTuple):
    """One thing that a script imports."""

    line: int
    module: str
    """Its full name, even if the import is relative."""
    is_optional: bool
    """Whether the game copes without it."""
    is_member: bool = False
    """Whether it may be no module at all, as `b` in `from a import b` may not."""

    @property
    def top_package(self) -> str:
        return self.module.partition(".")[0]


class GameScript:
    """One Python file, parsed but never run. `name` is its path from the game's folder."""

    def __init__(self, name: str, source: bytes) -> None:
        self.name = name
        try:
            self._nodes = list(ast.walk(ast.parse(source, name)))
        except (SyntaxError, ValueError) as error:
            raise EngineError(f"{name}:{getattr(error, 'lineno', 1)}: {error.args[0]}") from None
        self._parents = {child: node for node in self._nodes for child in ast.iter_child_nodes(node)}

    # Paths

    def path_mentions(self) -> list[PathMention]:
        """Every text but the docstrings. Of a path that is put together, only the whole counts."""
        reader = PathReader(self.name, self._nodes)
        texts = {node: text for node in self._nodes if (text := reader.read(node))}
        # A name's value counts where the name is used, and not where it is assigned.
        values_of_names = {text for node, text in texts.items() if _is_name_being_read(node)}
        mentions = []
        for node, text in texts.items():
            users = self._users_of(node)
            is_part_of_longer = any(user in texts for user in users)
            is_target = isinstance(node, ast.Name) and not _is_name_being_read(node)
            is_assigned = isinstance(users[0], ast.Assign | ast.AnnAssign) and text in values_of_names
            if is_part_of_longer or is_target or is_assigned or self._is_docstring(node) or "\n" in text:
                continue
            is_path = not _is_plain_text(node) or name_called(users[0]) in _CALLS_THAT_TAKE_A_PATH
            is_written = any(map(_writes_a_file, users))
            mentions.append(PathMention(getattr(node, "lineno", 1), text, is_path, is_written))
        return sorted(mentions)

    def _users_of(self, node: ast.AST) -> list[ast.AST]:
        """Its parent, and if that only picks an attribute of it, the parent of that."""
        parent = self._parents[node]
        if isinstance(parent, ast.Attribute):
            return [parent, self._parents[parent]]
        return [parent]

    def _is_docstring(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Constant) and isinstance(self._parents[node], ast.Expr)

    # Names

    def names_and_texts(self) -> Iterator[str]:
        """Each identifier that it uses or imports, and each text but the docstrings."""
        for node in self._nodes:
            match node:
                case ast.Name(name) | ast.Attribute(attr=name) | ast.keyword(str(name)):
                    yield name
                case ast.alias(name) | ast.ImportFrom(str(name)):
                    yield name
                case ast.Constant(str(text)) if not self._is_docstring(node):
                    yield text

    def attribute_paths(self) -> Iterator[str]:
        """Each attribute that it uses, with the name before its dot if there is one, such as "app.net"."""
        for node in self._nodes:
            match node:
                case ast.Attribute(ast.Name(owner) | ast.Attribute(attr=owner), name):
                    yield f"{owner}.{name}"
                case ast.Attribute(attr=name):
                    yield name

    def texts(self) -> Iterator[str]:
        """Each text in it."""
        for node in self._nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value

    def inspects_engine(self) -> bool:
        """Whether it may reach any name of the engine, as `getattr(engine, name)` does."""
        aliases = {"engine"}
        for node in self._nodes:
            if isinstance(node, ast.alias) and node.name == "engine" and node.asname:
                aliases.add(node.asname)
        for node in self._nodes:
            match node:
                case ast.Attribute(ast.Name(name), "__dict__") if name in aliases:
                    return True
                case ast.Call(ast.Name("getattr" | "vars"), [ast.Name(name), *_]) if name in aliases:
                    return True
        return False

    def line_of_kernel(self) -> int | None:
        """A line that imports or uses the engine's `kernel` decorator, if there is one."""
        from_engine = [item for item in self.imports() if item.top_package == "engine"]
        if not from_engine:
            return None
        for node in self._nodes:
            if isinstance(node, ast.FunctionDef):
                for decorator in node.decorator_list:
                    if ast.unparse(decorator).rpartition(".")[2] == "kernel":
                        return decorator.lineno
            elif isinstance(node, ast.Call) and name_called(node) == "kernel":
                return node.lineno
        # It may have been given another name.
        return next((item.line for item in from_engine if item.module.endswith(".kernel")), None)

    # Imports

    def imports(self) -> Iterator[ScriptImport]:
        """Those inside functions too, and calls of `import_module` with a constant name."""
        for node in self._nodes:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    yield ScriptImport(node.lineno, alias.name, self._is_guarded(node))
            elif isinstance(node, ast.ImportFrom):
                yield from self._imports_from(node)
            elif isinstance(node, ast.Call) and (module := _module_imported_by(node)):
                yield ScriptImport(node.lineno, module, self._is_guarded(node))

    def _imports_from(self, node: ast.ImportFrom) -> Iterator[ScriptImport]:
        parts = self.name.split("/")[: -node.level] if node.level else []
        if node.module:
            parts.append(node.module)
        is_optional = self._is_guarded(node)
        if parts:
            yield ScriptImport(node.lineno, ".".join(parts), is_optional)
        for alias in node.names:
            yield ScriptImport(node.lineno, ".".join([*parts, alias.name]), is_optional, is_member=True)

    def _is_guarded(self, node: ast.AST) -> bool:
        """Whether an import is only for a type checker or another system, or may fail without harm."""
        while parent := self._parents.get(node):
            handlers = parent.handlers if isinstance(parent, ast.Try) and node in parent.body else []
            if any(map(_survives_import_error, handlers)):
                return True
            if isinstance(parent, ast.If) and _GUARD_CONDITIONS.search(ast.unparse(parent.test)):
                return True
            if isinstance(parent, ast.With) and _IMPORT_ERRORS.search(ast.unparse(parent.items[0])):
                return True
            node = parent
        return False


def _module_imported_by(call: ast.Call) -> str | None:
    if name_called(call) not in ("import_module", "__import__"):
        return None
    match call.args:
        case [ast.Constant(str(name)), *_] if all(part.isidentifier() for part in name.split(".")):
            return name
    return None


def _survives_import_error(handler: ast.ExceptHandler) -> bool:
    if handler.type is None or not _IMPORT_ERRORS.search(ast.unparse(handler.type)):
        return False
    gives_up = any(isinstance(node, ast.Raise) or name_called(node) == "exit" for node in ast.walk(handler))
    return not gives_up


def _is_name_being_read(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)


def _is_plain_text(node: ast.AST) -> bool:
    """Whether it is made as any text might be, and not by an operation on paths."""
    is_sum = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add)
    return is_sum or isinstance(node, ast.Constant | ast.JoinedStr | ast.Name)


def _writes_a_file(node: ast.AST) -> bool:
    if isinstance(node, ast.Call) and name_called(node) == "open":
        modes = [*node.args, *(keyword.value for keyword in node.keywords if keyword.arg == "mode")]
        return any(isinstance(mode, ast.Constant) and mode.value in _WRITING_MODES for mode in modes)
    return name_called(node) in _WRITING_CALLS
