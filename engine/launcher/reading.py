"""What a game's code shows without being run: where it adds systems, and which names it changes."""

import ast
from pathlib import Path

_CHANGING_METHODS = {
    *("append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse"),
    *("add", "discard", "update", "setdefault", "popitem"),
}
_CONSTRUCTORS = ("__init__", "__post_init__")


class GameCode:
    def __init__(self, folder: Path) -> None:
        self.changed: set[str] = set()
        """The globals and attributes that play may give another value, whatever they belong to."""
        self.emptied: set[str] = set()
        """Those of them that it may set to None."""
        self._folder = folder
        self._calls: list[tuple[Path, range]] = []
        for path in sorted(folder.rglob("*.py")):
            self._read(path, ast.parse(path.read_bytes()))

    def calls_not_among(self, lines: set[tuple[Path, int]]) -> list[str]:
        """The places where `each` is given something to compile, but for those on these lines."""
        return [
            f"{path.relative_to(self._folder).as_posix()}:{span.start}"
            for path, span in self._calls
            if not any((path, line) in lines for line in span)
        ]

    def _read(self, path: Path, node: ast.AST, *, is_in_constructor: bool = False) -> None:
        match node:
            case ast.FunctionDef(name=name, decorator_list=decorators):
                is_in_constructor = name in _CONSTRUCTORS
                if any(_name_of(each) == "property" for each in decorators):
                    self.changed.add(name)
                if any(isinstance(each, ast.Attribute) and each.attr == "each" for each in decorators):
                    self._calls.append((path, range(decorators[0].lineno, node.lineno + 1)))
            case ast.Call(func=ast.Attribute(attr="each"), keywords=keywords):
                if not any(ast.unparse(each) == "compiled=False" for each in keywords):
                    self._calls.append((path, range(node.lineno, (node.end_lineno or node.lineno) + 1)))
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method in _CHANGING_METHODS:
                self.changed.add(_name_of(owner))
            case ast.Call(func=ast.Name(id="setattr"), args=[_, ast.Constant(value=str(name)), _]):
                self.changed.add(name)
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                self.changed.update(names)
            case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()) if is_in_constructor:
                pass
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                self.changed.add(_name_of(node))
            case ast.Assign(targets=targets, value=ast.Constant(value=None)):
                self.emptied.update(map(_name_of, targets))
        for child in ast.iter_child_nodes(node):
            self._read(path, child, is_in_constructor=is_in_constructor)


def _name_of(node: ast.AST) -> str:
    """The last name in `a.b`, or in `a.b[c]`."""
    if isinstance(node, ast.Subscript):
        return _name_of(node.value)
    return getattr(node, "attr", None) or getattr(node, "id", "")
