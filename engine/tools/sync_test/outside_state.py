"""The variables that a system can reach and that no snapshot holds: globals, closures and attributes."""

import enum
import itertools
import random
import sys
import sysconfig
import zlib
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from types import CodeType, FunctionType, GeneratorType, MethodType, ModuleType

import numpy as np

from engine.ecs.each.system import Each
from engine.ecs.reflect.fields import attributes
from engine.tools.sync_test.clocks import Namespace

_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_DEEPEST = 4
_MOST_ITEMS = 256
"""Of a longer collection, only so many items and its length are looked at."""
_PLAIN = (bool, int, float, complex, str, bytes, type(None), enum.Enum)
_CODE = (FunctionType, MethodType, partial, Each, type, ModuleType)


@dataclass(frozen=True)
class Variable:
    """A place outside the world that may hold state."""

    description: str
    """Such as "the global `score`"."""
    owner: int
    """The id of the namespace, the cell or the object that has it."""
    read: Callable[[], object] = field(compare=False)


class SystemScope:
    """What some systems can reach, by following the names in their code through the game's own modules."""

    def __init__(self, systems: Iterable[object], transient_resources: dict[type, object]) -> None:
        systems = list(systems)
        self.variables: list[Variable] = []
        self.namespaces: list[Namespace] = []
        """The globals of the game's modules that their code is in."""
        self._resources = transient_resources
        self._packages = {_module_of(system).partition(".")[0] for system in systems} - {"engine"}
        self._seen: dict[int, object] = {}
        for system in systems:
            self._follow(system, is_system=True)
        self.variables = list(dict.fromkeys(self.variables))

    def fingerprints(self) -> list[Hashable]:
        """One for each of `variables`, which changes when its value does."""
        return [self._fingerprint(variable.read(), _DEEPEST) for variable in self.variables]

    def _is_games(self, value: object) -> bool:
        module = _module_of(value)
        return module.partition(".")[0] in self._packages or not _is_library(module)

    def _follow(self, value: object, *, is_system: bool = False) -> None:
        if id(value) in self._seen:
            return
        self._seen[id(value)] = value
        if isinstance(value, Each):
            self._follow(value.function)
        elif isinstance(value, MethodType):
            self._follow(value.__func__)
            self._follow(value.__self__, is_system=is_system)
        elif isinstance(value, partial):
            self._follow(value.func, is_system=is_system)
            self._add("the arguments of a `partial`", value, lambda: (value.args, value.keywords))
        elif isinstance(value, FunctionType):
            self._follow_function(value)
        elif isinstance(value, ModuleType) or not self._is_games(value):
            return
        elif isinstance(value, type):
            self._follow_class(value)
        else:
            self._follow(type(value))
            if is_system:
                self._add_attributes(value)

    def _follow_function(self, function: FunctionType) -> None:
        if not self._is_games(function):
            return
        names = set(_names_in(function.__code__))
        self._add_globals(function.__globals__, names)
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            self._add(f"the closure's variable `{name}`", cell, partial(_contents_of, cell))
        defaults = (function.__defaults__, function.__kwdefaults__)
        if any(defaults):
            self._add(f"a default argument of `{function.__name__}`", function, lambda: defaults)
        self._add(f"an attribute of `{function.__name__}`", function, partial(vars, function))

    def _add_globals(self, namespace: Namespace, names: set[str]) -> None:
        """A name may be that of a global, or of a member of another of the game's modules."""
        if not any(namespace is known for known in self.namespaces):
            self.namespaces.append(namespace)
        waiting = [namespace]
        for current in waiting:  # The list grows meanwhile.
            for name in sorted(names & current.keys()):
                value = current[name]
                if not isinstance(value, ModuleType):
                    self._add(f"the global `{name}`", current, partial(current.get, name))
                elif self._is_games(value) and not any(vars(value) is each for each in waiting):
                    waiting.append(vars(value))

    def _follow_class(self, cls: type) -> None:
        for base in cls.__bases__:
            self._follow(base)
        for name, member in list(vars(cls).items()):
            member = getattr(member, "__func__", member)
            if isinstance(member, FunctionType):
                self._follow(member)
            elif not name.startswith("__") and not hasattr(member, "__get__"):
                self._add(f"the class's attribute `{cls.__name__}.{name}`", cls, partial(getattr, cls, name))
        if cls in self._resources:
            self._add(f"the transient resource {cls.__name__}", cls, partial(self._resources.get, cls))

    def _add_attributes(self, owner: object) -> None:
        name_of_class = type(owner).__name__
        for name in attributes(owner):
            read = partial(getattr, owner, name, None)
            self._add(f"the attribute `{name}` of {name_of_class}", owner, read)
        self._add(f"a new attribute of {name_of_class}", owner, lambda: list(attributes(owner)))

    def _add(self, description: str, owner: object, read: Callable[[], object]) -> None:
        value = read()
        self._follow(value)
        if not isinstance(value, _CODE):
            self.variables.append(Variable(description, id(owner), read))

    def _fingerprint(self, value: object, depth: int) -> Hashable:
        """The engine's objects count as unchanging, since they are either in the world or not state."""
        if isinstance(value, (*_PLAIN, np.generic, itertools.count)):
            return repr(value)
        if isinstance(value, np.ndarray):
            is_own = value.base is None  # a view may be of a component's column
            return zlib.crc32(value.tobytes()) if is_own else None
        if isinstance(value, random.Random):
            return None if isinstance(value, random.SystemRandom) else hash(value.getstate())
        if isinstance(value, np.random.Generator):
            return repr(value.bit_generator.state)
        if not depth or isinstance(value, _CODE):
            return None
        if isinstance(value, GeneratorType):
            frame = value.gi_frame
            return frame and (frame.f_lasti, self._fingerprint(dict(frame.f_locals), depth - 1))
        if isinstance(value, dict):
            return len(value), self._of_items(value, depth), self._of_items(value.values(), depth)
        if isinstance(value, list | tuple | set | frozenset | deque | bytearray):
            return len(value), self._of_items(value, depth)
        if self._is_games(value) or type(value).__name__ == "SimpleNamespace":
            return self._of_items(attributes(value).values(), depth)
        return None

    def _of_items(self, items: Iterable[object], depth: int) -> Hashable:
        return tuple(self._fingerprint(item, depth - 1) for item in itertools.islice(items, _MOST_ITEMS))


def _module_of(value: object) -> str:
    if isinstance(value, Each):
        value = value.function
    if isinstance(value, partial):
        value = value.func
    if isinstance(value, ModuleType):
        return value.__name__
    definition = value if isinstance(value, FunctionType | MethodType | type) else type(value)
    return str(definition.__module__)


@cache
def _is_library(module: str) -> bool:
    """Whether a module is the engine's, Python's or an installed library's."""
    package = module.partition(".")[0]
    if package == "engine" or package in sys.stdlib_module_names:
        return True
    return str(getattr(sys.modules.get(module), "__file__", "")).startswith(_LIBRARY_FOLDERS)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _contents_of(cell: object) -> object:
    """None for a variable that has yet to be assigned."""
    with suppress(ValueError):
        return getattr(cell, "cell_contents")  # noqa: B009
    return None
