"""What a game's code shows without being run: where it adds systems, and which names it changes.

It goes by names alone, whatever they belong to, so it errs toward thinking that something changes.
"""

import ast
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

_MUTATING_METHODS = {
    *("append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse"),
    *("add", "discard", "update", "setdefault", "popitem"),
}
_CONSTRUCTORS = ("__init__", "__post_init__")


class _SourceScope(NamedTuple):
    """Where a node is."""

    path: Path
    function: str = ""
    """The name of the innermost function around it, if there is one."""


class _EachCall(NamedTuple):
    """A call of a method named `each`, or a decorator with that name."""

    scope: _SourceScope
    lines: range
    owner: str
    """The name before `.each`."""


class SourceAnalysis:
    """Reads every Python file and scene in a game's folder once, and then answers questions about them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._replaced: set[str] = set()
        self._mutated: set[str] = set()
        self._set_to_none: set[str] = set()
        self._sets_any_attribute = False
        self._functions: set[str] = set()
        self._each_calls: list[_EachCall] = []
        self._calls_by_name: dict[str, list[ast.Call]] = defaultdict(list)
        for path in sorted(folder.rglob("*.py")):
            self._visit(ast.parse(path.read_bytes()), _SourceScope(path))
        scenes = b"\n".join(path.read_bytes() for path in folder.rglob("*.toml"))
        self._words_in_scenes = {word.decode() for word in re.findall(rb"\w+", scenes.lower())}

    # Questions

    def replaces(self, name: str, owner: type | None) -> bool:
        """Whether play may give a global, or an attribute of an `owner`, another object."""
        if name in self._replaced:
            return True
        if owner is None:
            return False
        is_in_a_scene = {owner.__name__.lower(), name.lower()} <= self._words_in_scenes
        return self._sets_any_attribute or is_in_a_scene or self._instances_may_differ(owner.__name__, name)

    def mutates(self, name: str) -> bool:
        """Whether play may change it in place, or with an operator such as `+=`."""
        return name in self._mutated

    def sets_to_none(self, name: str) -> bool:
        return name in self._set_to_none

    def each_calls_not_made(self, calls_by_line: Counter[tuple[Path, int]]) -> list[str]:
        """The places where `App.each` may be given more to compile than it has been so far."""
        places = []
        for call in self._each_calls:
            is_games_own_method = "each" in self._functions and "app" not in call.owner.lower()
            times_made = sum(calls_by_line[call.scope.path, line] for line in call.lines)
            if not is_games_own_method and times_made < self._times_expected(call):
                places.append(f"{call.scope.path.relative_to(self._folder).as_posix()}:{call.lines.start}")
        return places

    def _times_expected(self, each_call: _EachCall) -> int:
        """A function that is given arguments may add another system each time that it is called."""
        calls = self._calls_by_name[each_call.scope.function]
        different_calls = {ast.unparse(call) for call in calls if call.args or call.keywords}
        return max(1, len(different_calls))

    def _instances_may_differ(self, class_name: str, field: str) -> bool:
        """Whether the instances of a class may be given different types of value for a field."""
        argument_lists = set()
        for call in self._calls_by_name[class_name]:
            keywords = [keyword.value for keyword in call.keywords if keyword.arg in (field, None)]
            arguments = [*call.args, *keywords]
            if not all(isinstance(argument, ast.Constant) for argument in arguments):
                return True
            argument_lists.add(tuple(map(ast.unparse, arguments)))
        return len(argument_lists) > 1

    # Reading the code

    def _visit(self, node: ast.AST, scope: _SourceScope) -> None:
        match node:
            case ast.FunctionDef():
                self._visit_function(node, scope)
                return
            case ast.AugAssign(target=target, value=value):
                self._mutated.add(_last_name_in(target))
                self._visit(value, scope)
                return
            case ast.Call():
                self._note_call(node, scope)
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                self._replaced.update(names)
            case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()) if scope.function in _CONSTRUCTORS:
                pass  # This gives the attribute its first value.
            case ast.Attribute(ctx=ast.Store()):
                self._replaced.add(node.attr)
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                self._mutated.add(_last_name_in(node))
            case ast.Assign(targets=targets, value=value) if _mentions_none(value):
                for assigned in targets:
                    self._set_to_none.update(map(_last_name_in, ast.walk(assigned)))
        for child in ast.iter_child_nodes(node):
            self._visit(child, scope)

    def _visit_function(self, function: ast.FunctionDef, scope: _SourceScope) -> None:
        self._functions.add(function.name)
        for decorator in function.decorator_list:
            if _last_name_in(decorator) == "property":  # It may return anything.
                self._replaced.add(function.name)
            if isinstance(decorator, ast.Attribute) and decorator.attr == "each":
                lines = range(decorator.lineno, function.lineno + 1)
                self._each_calls.append(_EachCall(scope, lines, _last_name_in(decorator.value)))
            self._visit(decorator, scope)
        for statement in function.body:
            self._visit(statement, _SourceScope(scope.path, function.name))

    def _note_call(self, call: ast.Call, scope: _SourceScope) -> None:
        if name := _last_name_in(call.func):
            self._calls_by_name[name].append(call)
        match call:
            case ast.Call(func=ast.Attribute(value=owner, attr="each"), keywords=keywords):
                if "compiled=False" not in map(ast.unparse, keywords):
                    lines = range(call.lineno, (call.end_lineno or call.lineno) + 1)
                    self._each_calls.append(_EachCall(scope, lines, _last_name_in(owner)))
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method in _MUTATING_METHODS:
                self._mutated.add(_last_name_in(owner))
            case ast.Call(func=ast.Name(id="setattr"), args=[_, ast.Constant(value=str(attribute)), _]):
                self._replaced.add(attribute)
            case ast.Call(func=ast.Name(id="setattr")):
                self._sets_any_attribute = True
            case ast.Call(keywords=keywords) if name == "replace":  # as in `dataclasses.replace`
                self._replaced.update(keyword.arg for keyword in keywords if keyword.arg)


def _mentions_none(expression: ast.expr) -> bool:
    return any(isinstance(node, ast.Constant) and node.value is None for node in ast.walk(expression))


def _last_name_in(node: ast.AST) -> str:
    """The `b` of `b`, of `a.b` or of `a.b[c]`. It is empty for any other node."""
    match node:
        case ast.Subscript(value):
            return _last_name_in(value)
        case ast.Attribute(attr=name) | ast.Name(name):
            return name
    return ""
