"""The classes that files may name. A file can never reach a class that isn't here."""

import dataclasses
import enum
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, get_args

from engine.core.fields import annotations
from engine.errors import EngineError


def is_built_in(cls: type) -> bool:
    return cls.__module__.startswith("engine.")


def stored_name(cls: type) -> str:
    """The name in saves. The prefix keeps a new built-in from colliding with a user's class."""
    return f"engine.{cls.__name__}" if is_built_in(cls) else cls.__name__


class Registry:
    """Components for scene files, and every class that a save may hold."""

    def __init__(self) -> None:
        self._components: dict[str, type] = {}
        self._modules: dict[str, dict[str, Any]] = {}
        self._known: dict[type, None] = {}
        self._unexplored: list[type] = []

    def add(self, cls: type, *, component: bool = True) -> None:
        """Register a class. In scenes, a user's component hides a built-in of the same name."""
        if cls not in self._known:
            self._known[cls] = None
            self._unexplored.append(cls)
        if component and (cls.__name__ not in self._components or not is_built_in(cls)):
            self._components[cls.__name__] = cls

    def add_module(self, namespace: dict[str, Any]) -> None:
        """Register the dataclasses, enums and column components of a module of the user's."""
        if not str(namespace.get("__name__", "engine.")).startswith("engine."):
            self._modules[namespace["__name__"]] = namespace

    def components(self) -> dict[str, type]:
        """The classes that a scene may name. Modules are read now, since they may have grown."""
        for name, namespace in self._modules.items():
            for value in list(namespace.values()):
                own = isinstance(value, type) and value.__module__.split(".")[0] == name.split(".")[0]
                if own and value not in self._known and _is_data(value):
                    self.add(value, component=not issubclass(value, enum.Enum))
        return self._components

    def stored_classes(self) -> dict[str, type]:
        """Every class by its name in saves, those that registered ones mention included."""
        self.components()
        while self._unexplored:
            with suppress(EngineError):  # annotations that can't be resolved mention nothing
                for hint in annotations(self._unexplored.pop()).values():
                    for cls in _mentioned(hint):
                        self.add(cls, component=False)
        return {stored_name(cls): cls for cls in self._known}


def _is_data(cls: type) -> bool:
    is_record = dataclasses.is_dataclass(cls) or hasattr(cls, "_fields") or hasattr(cls, "__columns__")
    return is_record or issubclass(cls, enum.Enum)


def _mentioned(hint: Any) -> Iterator[type]:
    if isinstance(hint, type) and _is_data(hint):
        yield hint
    for argument in get_args(hint):
        yield from _mentioned(argument)
