"""The classes that files may name, and how each is stored. A file can never reach a class that isn't here."""

import enum
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from engine.ecs.plugin_loader import PluginLoader
from engine.ecs.reflect.fields import is_built_in, shapes_of
from engine.ecs.reflect.shapes import is_record
from engine.errors import EngineError


def stored_name(cls: type) -> str:
    """The name in saves. The prefix keeps a new built-in from colliding with a user's class."""
    return f"engine.{cls.__name__}" if is_built_in(cls) else cls.__name__


@dataclass(frozen=True)
class Traits:
    """What a feature has declared about one of its classes. `engine.plugin.declare` explains each."""

    in_scenes: bool = True
    in_checksum: bool = True
    per_level: bool = False
    scene_settings: bool = False
    entities_in_scenes: bool = True
    cosmetic: bool = False
    cosmetic_pose: bool = False


class Registry:
    """Components for scene files, and every class that a save may hold."""

    def __init__(self, on_redefined: Callable[[type, type], None], plugins: PluginLoader) -> None:
        self.plugins = plugins
        self.known: dict[type, None] = {}
        """Every registered class, as an ordered set."""
        self.declared: dict[type, Traits] = {}
        self._components: dict[str, type] = {}
        self._ever_components: set[type] = set()
        self._namesakes_of_built_ins: dict[str, type] = {}
        self.modules: dict[str, dict[str, Any]] = {}
        """The globals of the game's modules, by name."""
        self._unexplored: list[type] = []
        """The classes whose annotations have yet to be searched for other classes."""
        self._latest: dict[tuple[str, str], type] = {}
        """The latest definition of each class, by its module and qualified name."""
        self._superseded: set[type] = set()
        """Definitions that a later one has replaced, as when a notebook's cell is run again."""
        self._on_redefined = on_redefined

    def add(self, cls: type, *, component: bool = True) -> type:
        """Register a class, and return its latest definition."""
        if cls not in self.known:
            self.plugins.wake_owner_of(cls)
        elif not component and cls not in self._superseded:
            return cls
        if component and cls not in self._ever_components and self._has_built_in_name(cls):
            raise EngineError(_name_is_taken(cls))
        if cls not in self.known and cls not in self._superseded:
            self._add_new_class(cls)
        cls = self.current(cls)
        if component:
            self._ever_components.add(cls)
            self._components[cls.__name__] = cls
        return cls

    def require_one_meaning(self, name: str) -> None:
        """Refuse a file's use of a built-in component's name, if the game has a class of that name too."""
        if name in self._namesakes_of_built_ins:
            raise EngineError(_name_is_taken(self._namesakes_of_built_ins[name]))

    def current(self, cls: type) -> type:
        """The class that has taken this one's place, or else this one."""
        return self._latest[cls.__module__, cls.__qualname__] if cls in self._superseded else cls

    def has_namesake(self, cls: type) -> bool:
        """Whether this is, or may be, one of several definitions of a class."""
        return self._latest.get((cls.__module__, cls.__qualname__), cls) is not cls

    def is_component(self, cls: type) -> bool:
        return cls in self._ever_components

    def traits(self, cls: type) -> Traits:
        return self.declared.get(cls) or Traits()

    def add_module(self, namespace: dict[str, Any]) -> None:
        """Register the dataclasses, enums and column components of a module of the user's."""
        if not str(namespace.get("__name__", "engine.")).startswith("engine."):
            self.modules[namespace["__name__"]] = namespace

    def components(self, *, wake: bool = True) -> dict[str, type]:
        """The classes that a scene may name. Modules are read now, since they may have grown.

        Without `wake`, those of plugins that are still asleep are left out.
        """
        if wake:
            self.plugins.wake_all()
        for name, namespace in self.modules.items():
            package = name.partition(".")[0]
            for value in list(namespace.values()):
                is_from_package = isinstance(value, type) and value.__module__.partition(".")[0] == package
                if is_from_package and value not in self.known and is_data(value):
                    self._add_from_module(value)
        return self._components

    def _add_from_module(self, cls: type) -> None:
        """A class that was only found in a module may not be meant as a component, so it isn't refused."""
        is_namesake = self._has_built_in_name(cls)
        is_enum = issubclass(cls, enum.Enum)
        if is_namesake and not is_enum:
            self._namesakes_of_built_ins[cls.__name__] = cls
        self.add(cls, component=not (is_namesake or is_enum))

    def _has_built_in_name(self, cls: type) -> bool:
        """Whether a game's class has the name of one of the engine's components."""
        if is_built_in(cls):
            return False
        self.plugins.wake_for_names([cls.__name__])
        return cls.__name__ in self._components and is_built_in(self._components[cls.__name__])

    def stored_classes(self, *, wake: bool = True) -> dict[str, type]:
        """Every class by its name in saves, those that registered ones mention included."""
        self.components(wake=wake)
        while self._unexplored:
            with suppress(EngineError):  # annotations that can't be resolved mention nothing
                for shape in shapes_of(self._unexplored.pop()).values():
                    for cls in filter(is_data, shape.classes()):
                        self.add(cls, component=False)
        return {stored_name(cls): cls for cls in self.known}

    def _add_new_class(self, cls: type) -> None:
        """Take in a class on first sight. It may replace an earlier definition, or be one."""
        origin = cls.__module__, cls.__qualname__
        old = self._latest.get(origin)
        if old and _is_current_binding(old):  # the newcomer is the earlier definition, or a namesake
            if _may_be_redefined(cls) and _is_interactive(cls) and not _is_module_global(cls):
                self._superseded.add(cls)
                return
        elif _may_be_redefined(cls):
            self._latest[origin] = cls
        self.known[cls] = None
        self._unexplored.append(cls)
        if (
            old
            and self._latest[origin] is cls
            and (_is_current_binding(cls) or _is_displaced_definition(cls))
        ):
            self._replace(old, cls)

    def _replace(self, old: type, new: type) -> None:
        """Move the world to a class's new definition. If that is refused, the old one stays."""
        self._superseded.add(old)
        try:
            self._on_redefined(old, new)
        except EngineError:
            self._latest[old.__module__, old.__qualname__] = old
            self._superseded.remove(old)
            del self.known[new]
            raise
        del self.known[old]
        if old in self.declared:
            self.declared[new] = self.declared.pop(old)
        if self._components.get(old.__name__) is old:
            self._components[new.__name__] = new


def is_data(cls: type) -> bool:
    """Whether it is a kind of class that files can hold."""
    return is_record(cls) or hasattr(cls, "__columns__") or issubclass(cls, enum.Enum)


def _may_be_redefined(cls: type) -> bool:
    """Classes that a function makes are distinct, whatever their names."""
    return not (is_built_in(cls) or "<locals>" in cls.__qualname__ or cls.__module__ in ("types", "abc"))


def _is_interactive(cls: type) -> bool:
    """Whether it comes from a notebook or a prompt, and not from a module's file."""
    return cls.__module__ == "__main__" or not hasattr(sys.modules.get(cls.__module__), "__file__")


def _is_current_binding(cls: type) -> bool:
    """Whether its name in its module still means this class."""
    return _look_up(cls) is cls


def _is_displaced_definition(cls: type) -> bool:
    """Whether it seems to be a notebook's definition that a later one has pushed aside."""
    return _is_interactive(cls) and isinstance(_look_up(cls), type) and not _is_module_global(cls)


def _is_module_global(cls: type) -> bool:
    """Whether its module keeps it under some name. `type()` and `namedtuple()` make such namesakes."""
    return any(value is cls for value in getattr(sys.modules.get(cls.__module__), "__dict__", {}).values())


def _look_up(cls: type) -> object:
    """What the class's qualified name means in its module now, or None."""
    value: object = sys.modules.get(cls.__module__)
    for name in cls.__qualname__.split("."):
        value = getattr(value, name, None)
    return value


def _name_is_taken(cls: type) -> str:
    return (
        f"{cls.__module__}.{cls.__qualname__} has the name of a built-in component, "
        "so files couldn't tell the two apart; rename it"
    )
