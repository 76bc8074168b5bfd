"""What a game's code shows without being run: where it adds systems, and which names it changes.

It goes by names alone, whatever they belong to, so it errs toward thinking that something changes.
"""

import ast
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

_CHANGING_METHODS = {
    *("append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse"),
    *("add", "discard", "update", "setdefault", "popitem"),
}
_CONSTRUCTORS = ("__init__", "__post_init__")


class _EachCall(NamedTuple):
    path: Path
    lines: range
    owner: str
    """The name before `.each`."""
    inside: str
    """The function that it is in, if any."""


class GameCode:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._replaced: set[str] = set()
        self._altered: set[str] = set()
        self._emptied: set[str] = set()
        self._sets_any_attribute = False
        self._functions: set[str] = set()
        self._each_calls: list[_EachCall] = []
        self._calls: dict[str, list[ast.Call]] = defaultdict(list)
        for path in sorted(folder.rglob("*.py")):
            self._read(path, ast.parse(path.read_bytes()), "")
        scenes = b"\n".join(path.read_bytes() for path in folder.rglob("*.toml"))
        self._words_in_scenes = {word.decode() for word in re.findall(rb"\w+", scenes.lower())}

    def replaces(self, name: str, owner: type | None) -> bool:
        """Whether play may give a global, or an attribute of an `owner`, another object."""
        if name in self._replaced:
            return True
        if owner is None:
            return False
        is_in_a_scene = {owner.__name__.lower(), name.lower()} <= self._words_in_scenes
        return self._sets_any_attribute or is_in_a_scene or self._makes_differently(owner.__name__, name)

    def alters(self, name: str) -> bool:
        """Whether play may change it in place, or with an operator such as `+=`."""
        return name in self._altered

    def empties(self, name: str) -> bool:
        """Whether play may set it to None."""
        return name in self._emptied

    def each_calls_not_among(self, made: Counter[tuple[Path, int]]) -> list[str]:
        """The places where `each` may be given more to compile. `made` counts the calls on each line."""
        return [
            f"{call.path.relative_to(self._folder).as_posix()}:{call.lines.start}"
            for call in self._each_calls
            if "app" in call.owner.lower() or "each" not in self._functions
            if sum(made[call.path, line] for line in call.lines) < self._times_expected(call)
        ]

    def _times_expected(self, call: _EachCall) -> int:
        """A function that is given arguments may add another system each time that it is called."""
        arguments = {ast.unparse(each) for each in self._calls[call.inside] if each.args or each.keywords}
        return max(1, len(arguments))

    def _makes_differently(self, class_name: str, field: str) -> bool:
        """Whether the instances of a class may be given different kinds of value for a field."""
        given = [
            [*call.args, *(each.value for each in call.keywords if each.arg in (field, None))]
            for call in self._calls[class_name]
        ]
        are_constant = all(isinstance(each, ast.Constant) for values in given for each in values)
        return not are_constant or len({tuple(map(ast.unparse, values)) for values in given}) > 1

    def _read(self, path: Path, node: ast.AST, inside: str) -> None:
        match node:
            case ast.FunctionDef():
                self._read_definition(path, node, inside)
                for decorator in node.decorator_list:
                    self._read(path, decorator, inside)
                for statement in node.body:
                    self._read(path, statement, node.name)
                return
            case ast.Call():
                self._read_call(path, node, inside)
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                self._replaced.update(names)
            case ast.AugAssign(target=target, value=value):
                self._altered.add(_name_of(target))
                return self._read(path, value, inside)
            case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()) if inside in _CONSTRUCTORS:
                pass
            case ast.Attribute(ctx=ast.Store()):
                self._replaced.add(node.attr)
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                self._altered.add(_name_of(node))
            case ast.Assign(targets=targets, value=value):
                if any(isinstance(each, ast.Constant) and each.value is None for each in ast.walk(value)):
                    self._emptied.update(_name_of(each) for target in targets for each in ast.walk(target))
        for child in ast.iter_child_nodes(node):
            self._read(path, child, inside)

    def _read_definition(self, path: Path, function: ast.FunctionDef, inside: str) -> None:
        self._functions.add(function.name)
        for decorator in function.decorator_list:
            if _name_of(decorator) == "property":
                self._replaced.add(function.name)
            if isinstance(decorator, ast.Attribute) and decorator.attr == "each":
                lines = range(decorator.lineno, function.lineno + 1)
                self._each_calls.append(_EachCall(path, lines, _name_of(decorator.value), inside))

    def _read_call(self, path: Path, call: ast.Call, inside: str) -> None:
        self._calls[_name_of(call.func) or "?"].append(call)
        match call:
            case ast.Call(func=ast.Attribute(value=owner, attr="each"), keywords=keywords):
                if not any(ast.unparse(each) == "compiled=False" for each in keywords):
                    lines = range(call.lineno, (call.end_lineno or call.lineno) + 1)
                    self._each_calls.append(_EachCall(path, lines, _name_of(owner), inside))
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method in _CHANGING_METHODS:
                self._altered.add(_name_of(owner))
            case ast.Call(func=ast.Name(id="setattr"), args=[_, ast.Constant(value=str(name)), _]):
                self._replaced.add(name)
            case ast.Call(func=ast.Name(id="setattr")):
                self._sets_any_attribute = True
            case ast.Call(func=function, keywords=keywords) if _name_of(function) == "replace":
                self._replaced.update(each.arg for each in keywords if each.arg)


def _name_of(node: ast.AST) -> str:
    """The last name in `a.b`, or in `a.b[c]`."""
    if isinstance(node, ast.Subscript):
        return _name_of(node.value)
    return getattr(node, "attr", None) or getattr(node, "id", "")
