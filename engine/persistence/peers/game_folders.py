"""The folders that hold a game, under names that are the same in every copy of it, built or not.

A peer names a file by routes down from these. So it can name no other, and tells nothing of its own disk.
"""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from engine.assets.paths import locate
from engine.ecs.base_world import internals
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.persistence.peers.limits import MAX_PATH_LENGTH
from engine.persistence.save_document import Json

Folders = dict[str, Path]

_AS_WRITTEN = ""
"""Among a file's routes, the key of the relative path by which the game itself names it."""
_TOP_FILES = ("main.py", "pyproject.toml")
_MOST_STEPS_TO_TOP = 2
_UNSAFE_NAME = re.compile(
    r'^$|^\.|[. ]$|[\x00-\x1f\\:*?"<>|\ud800-\udfff]|^(con|prn|aux|nul|com.|lpt.|conin\$|conout\$) *(\.|$)',
    re.I,
)
"""Hidden files, "..", drives, and what Windows takes for a device or for another name."""


class GameFolders:
    """Those of one world, as they are now."""

    def __init__(self, world: World, scenes: Mapping[str, Path]) -> None:
        """`scenes` has the folder of each scene that has been loaded, by the name of its file."""
        inner = internals(world)
        self.code: Folders = {}
        """Those of the modules and packages that have the game's systems, and that of its program."""
        for name, namespace in inner.registry.modules.items():
            self.code |= _folders_of_module(name, namespace)
        if program := _program_folder():
            self.code["program"] = program

        self.own: Folders = dict(self.code)
        """Those, and the folders of the scenes that lie elsewhere."""
        for name, folder in scenes.items():
            if not any(map(folder.is_relative_to, self.code.values())):
                self.own[f"scene {name}"] = folder

        packages = {slot.package for slot in inner.plugins.slots}
        packages |= {cls.__module__ for cls in inner.registry.known}
        self._all = dict(self.own)
        for package in {"engine", *_sample_packages(), *map(_top_package, packages)}:
            if package not in sys.stdlib_module_names:
                self._all |= _folders_of_package(package)
        if top := _top_folder(self.own.values()):
            self._all["top"] = top
        self._real = {Path(os.path.realpath(folder)) for folder in self._all.values()}
        self._routes: dict[str, dict[str, str]] = {}
        self._checked: set[str] = set()

    def routes_to(self, path: str) -> dict[str, str]:
        """By the name of each folder that holds it, from the nearest. It raises if no folder does."""
        if path not in self._routes:
            routes = routes_from(self._all, path)
            if _is_plain_route(path) and (routes or not os.path.isfile(path)):
                routes[_AS_WRITTEN] = path
            if not routes or (routes.keys() != {_AS_WRITTEN} and not self._holds(path)):
                raise EngineError(
                    f"it names {path}, which is outside the game, so other players can't have it; "
                    "move that into the game's folder"
                )
            self._routes[path] = routes
        return self._routes[path]

    def follow(self, routes: Json) -> str:
        """The reverse of `routes_to`, on another machine."""
        if not isinstance(routes, Mapping):
            raise EngineError("it names a file outside the game")
        path = ""
        for name, route in routes.items():
            require(isinstance(route, str) and _is_plain_route(route), "it names a file outside the game")
            if not path and name in self._all:
                path = (self._all[name] / str(route)).as_posix()
        written = str(routes.get(_AS_WRITTEN, ""))
        if written and (not path or Path(written).absolute() == Path(path)):
            path = written
        require(path, "it names a file in a folder that this copy of the game doesn't have")
        self.require_inside(path)
        return path

    def require_inside(self, path: str) -> None:
        """Refuse a path unless it leads into the game, or is a mere name that leads to no file."""
        if path in self._checked:
            return
        is_relative = _is_plain_route(path)
        is_whole = os.path.isabs(path) and ".." not in Path(path).parts
        # The text is checked first, since on Windows just asking after a file may contact another machine.
        is_well_formed = is_relative or (is_whole and routes_from(self._all, path))
        is_inside = is_well_formed and (self._holds(path) or (is_relative and not _is_taken(locate(path))))
        require(is_inside, "it names a file outside the game")
        self._checked.add(path)

    def _holds(self, path: str) -> bool:
        """Whether it is inside a folder once links are followed."""
        real = Path(os.path.realpath(locate(path)))
        return not self._real.isdisjoint(real.parents)


def routes_from(folders: Folders, path: str) -> dict[str, str]:
    """The route down to a file from each of these folders that holds it, from the shortest."""
    place = Path(os.path.abspath(path))
    routes = {}
    for name, folder in folders.items():
        if place.is_relative_to(folder) and _is_plain_route(route := place.relative_to(folder).as_posix()):
            routes[name] = route
    return dict(sorted(routes.items(), key=lambda item: len(item[1])))


def module_label(name: str, namespace: Mapping[str, object]) -> str:
    """A name for a module that is the same whether it is run, imported or given to `--plugin`."""
    if namespace.get("__package__"):
        spec_name = getattr(namespace.get("__spec__"), "name", name)
        return str(spec_name)
    return Path(str(namespace.get("__file__") or name)).stem


def _is_taken(path: Path) -> bool:
    return os.path.exists(path) and not os.path.isdir(path)


def _is_plain_route(route: str) -> bool:
    return len(route) <= MAX_PATH_LENGTH and not any(map(_UNSAFE_NAME.search, route.split("/")))


def _top_package(module: str) -> str:
    return module.partition(".")[0]


def _folders_of_module(name: str, namespace: Mapping[str, object]) -> Folders:
    if package := _top_package(str(namespace.get("__package__") or "")):
        return {} if package in sys.stdlib_module_names else _folders_of_package(package)
    file = namespace.get("__file__")
    if not file or name in sys.stdlib_module_names:
        return {}
    return {f"module {module_label(name, namespace)}": Path(os.path.abspath(str(file))).parent}


def _folders_of_package(package: str) -> Folders:
    """Its own, and that of each package just inside it, which an editable install may keep elsewhere."""
    folders = {}
    if hasattr(sys.modules.get(package), "__path__"):
        for name in sorted(name for name in list(sys.modules) if name.startswith(package)):
            if package in (name, name.rpartition(".")[0]):
                for folder in _package_paths(name):
                    folders[f"package {name}"] = folder
    return folders


def _package_paths(name: str) -> Iterator[Path]:
    for folder in getattr(sys.modules[name], "__path__", ()):
        if os.path.isdir(folder):
            yield Path(os.path.abspath(folder))


@cache
def _sample_packages() -> frozenset[str]:
    from importlib.metadata import entry_points

    return frozenset(_top_package(sample.module) for sample in entry_points(group="ecliptic.samples"))


def _program_folder() -> Path | None:
    """That of the script which Python was given, unless it is an installed command, such as the engine's."""
    main = sys.modules["__main__"]
    file = getattr(main, "__file__", None)
    if not file or not file.endswith(".py") or main.__package__:
        return None
    return Path(os.path.abspath(file)).parent


def _top_folder(own: Iterable[Path]) -> Path | None:
    """The project that the game is a part of, or else the current folder, but never the user's home."""
    own = list(own)
    home = Path(os.path.expanduser("~"))
    for start in own:
        for folder in (start, *start.parents[:_MOST_STEPS_TO_TOP]):
            if not home.is_relative_to(folder) and any((folder / name).is_file() for name in _TOP_FILES):
                return folder
    current = Path.cwd()
    holds_the_game = all(folder.is_relative_to(current) for folder in own)
    return current if holds_the_game and not home.is_relative_to(current) else None
