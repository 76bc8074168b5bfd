"""Which classes a player may send as messages.

They are the game's own dataclasses, named tuples and enums, but for those that its code makes only to `emit`.
`__message__ = True` or `False` in a class's body decides it for any class.
"""

import ast
import os
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from engine.ecs.base_world import internals
from engine.ecs.component import ColumnComponent
from engine.ecs.files import read_text
from engine.ecs.reflect.fields import is_built_in
from engine.ecs.reflect.shapes import is_immutable
from engine.ecs.registry import is_data, stored_name
from engine.ecs.watching import FileStatus, status_of
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.persistence.peers.game_classes import classes_in_modules, game_modules
from engine.persistence.peers.game_files import files_in
from engine.persistence.peers.game_folders import GameFolders

_DECLARE_IT = "put `__message__ = True` in its class"


class _Constructions(NamedTuple):
    """The names that some code calls."""

    emitted: frozenset[str]
    """Those whose results it gives to `emit`."""
    others: frozenset[str]


class MessageClasses:
    """A service that remembers them for one world."""

    def __init__(self) -> None:
        self._by_name: dict[str, type] = {}
        self._allowed: set[type] = set()

    def find(self, world: World, name: str) -> type:
        """The class of a message, or of a value in one."""
        registry = internals(world).registry
        if name not in self._by_name:
            self._by_name = classes_in_modules(GameFolders(world, {})) | registry.stored_classes(wake=False)
        if name not in self._by_name:
            raise EngineError(
                f"the game has no class named {name:.60}; define it at the top of one of the game's modules, "
                "or give it to world.register"
            )
        return registry.current(self._by_name[name])

    def name_of(self, world: World, cls: type) -> str:
        """It raises unless another machine would find this class by the name."""
        name = stored_name(cls)
        registry = internals(world).registry
        if self.find(world, name) is not registry.current(cls):
            self._by_name.clear()  # it may have been defined again
            is_found = self.find(world, name) is registry.current(cls)
            require(is_found, f"the game has two classes named {name}; rename one")
        return name

    def require_message(self, world: World, cls: type) -> None:
        """Refuse a class that is no message of the game's."""
        if cls in self._allowed:
            return
        name = cls.__name__
        if not getattr(cls, "__message__", False):
            require(not hasattr(cls, "__message__"), f"{name} says that it is no message")
            require(not is_plugins(world, cls), f"{name} is no class of the game's; send one that is")
            require(is_plain_record(cls), f"{name} is no dataclass, named tuple or enum; make it a dataclass")
            require(
                not _is_only_emitted(name, GameFolders(world, {})),
                f"{name} is an event that only systems emit; to let players send it, {_DECLARE_IT}",
            )
        self._allowed.add(cls)


def is_plugins(world: World, cls: type) -> bool:
    """Whether a class is the engine's or a plugin's."""
    return is_built_in(cls) or any(slot.owns(cls) for slot in internals(world).plugins.slots)


def is_plain_record(cls: type) -> bool:
    """Whether it is data, and neither an asset nor a part of an entity."""
    return is_data(cls) and not is_immutable(cls) and not issubclass(cls, ColumnComponent)


def _is_only_emitted(name: str, folders: GameFolders) -> bool:
    """It reads the modules that have not been imported too, so that all machines agree."""
    files = {os.path.abspath(str(module.__file__)) for module in game_modules(folders)}
    files |= {file for file in files_in(folders.code) if not os.path.basename(file).startswith("test_")}
    is_emitted = False
    for file in files:
        if file.endswith(".py") and name in _source_of(file, status_of(file)):
            constructions = _constructions_in(_source_of(file, status_of(file)))
            if name in constructions.others:
                return False
            is_emitted |= name in constructions.emitted
    return is_emitted


@lru_cache(maxsize=1024)
def _source_of(file: str, status: FileStatus | None) -> str:
    try:
        return read_text(file)
    except EngineError:
        return ""


@lru_cache(maxsize=256)
def _constructions_in(source: str) -> _Constructions:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return _Constructions(frozenset(), frozenset())
    emitted = set(_emitted_calls(tree))
    calls = {node for node in ast.walk(tree) if isinstance(node, ast.Call)}
    return _Constructions(frozenset(map(_callee, emitted)), frozenset(map(_callee, calls - emitted)))


def _emitted_calls(tree: ast.Module) -> Iterator[ast.Call]:
    """Those in `emit(Won())`, and in a function's `event = Won()` that goes on to `emit(event)`."""
    yield from (argument for argument in _arguments_of("emit", tree) if isinstance(argument, ast.Call))
    for function in ast.walk(tree):
        if not isinstance(function, ast.FunctionDef):
            continue
        variables = _variables_given_to("emit", function) - _variables_given_to("send", function)
        for node in ast.walk(function):
            match node:
                case ast.Assign([ast.Name(variable)], ast.Call() as call) if variable in variables:
                    yield call


def _variables_given_to(method: str, scope: ast.AST) -> set[str]:
    return {argument.id for argument in _arguments_of(method, scope) if isinstance(argument, ast.Name)}


def _arguments_of(method: str, scope: ast.AST) -> Iterator[ast.expr]:
    for node in ast.walk(scope):
        if isinstance(node, ast.Call) and _callee(node) == method:
            yield from node.args[:1]


def _callee(call: ast.Call) -> str:
    match call.func:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
    return ""
