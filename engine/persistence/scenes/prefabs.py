"""Finding the files that entities place, and refusing cycles and huge scenes before any entity is made."""

from pathlib import Path
from typing import NamedTuple

from engine.assets.loading import SUFFIXES
from engine.assets.paths import locate
from engine.errors import EngineError
from engine.persistence.scenes.report import MistakeReport
from engine.persistence.scenes.scene_file import SceneFile, SceneFiles
from engine.persistence.scenes.toml import KeyPath, TomlValue, table_or_empty

MAX_NESTING = 16
MAX_ENTITIES = 1_000_000
_TOO_MANY = f"the scene expands to more than the limit of {MAX_ENTITIES:,} entities"
_TOO_DEEP = f"prefabs nest deeper than the limit of {MAX_NESTING}"


class _ExpandedSize(NamedTuple):
    """How many entities a file expands to, and how deep its prefabs nest."""

    entities: int
    depth: int


def is_model_file(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


class PrefabFiles:
    """The prefabs of one load. Each is found and measured once, however often it is placed."""

    def __init__(self, files: SceneFiles, report: MistakeReport) -> None:
        self._files = files
        self._report = report
        self._paths: dict[tuple[Path, str], Path] = {}
        self._sizes: dict[Path, _ExpandedSize] = {}

    def path_of(self, file: SceneFile, raw: TomlValue) -> Path:
        """The path that a `prefab = ...` in this file means."""
        if not isinstance(raw, str):
            raise EngineError(f"expected a file's path in quotes, not {raw!r}")
        if (file.path, raw) not in self._paths:
            self._paths[file.path, raw] = locate(raw, file.folder)
        return self._paths[file.path, raw]

    def check_limits(self, path: Path) -> None:
        """Abort the load if a file contains itself, nests too deep or expands to too many entities."""
        self._size_of(path, ())

    def _size_of(self, path: Path, enclosing: tuple[Path, ...]) -> _ExpandedSize:
        """`enclosing` has the files that lead to this one, from the outermost."""
        if path not in self._sizes:
            if is_model_file(path):
                self._sizes[path] = _ExpandedSize(self._files.count_nodes(path), depth=0)
            else:
                self._sizes[path] = self._measure(self._files.open(path), (*enclosing, path))
        return self._sizes[path]

    def _measure(self, file: SceneFile, enclosing: tuple[Path, ...]) -> _ExpandedSize:
        count = 0
        depth = 0
        heading, entities = file.section("entities")
        for name, table in table_or_empty(entities).items():
            count += 1
            if isinstance(table, dict):
                for key, raw in table.items():
                    if key.lower() == "prefab":
                        prefab = self._size_of_prefab(file, (heading, name, key), raw, enclosing)
                        count += prefab.entities
                        depth = max(depth, prefab.depth + 1)
            if count > MAX_ENTITIES:
                self._report.abort(file, (heading, name), _TOO_MANY)
            if depth > MAX_NESTING:
                self._report.abort(file, (heading, name), _TOO_DEEP)
        return _ExpandedSize(count, depth)

    def _size_of_prefab(
        self, file: SceneFile, keys: KeyPath, raw: TomlValue, enclosing: tuple[Path, ...]
    ) -> _ExpandedSize:
        """A prefab that can't be read is reported, and counts as empty."""
        try:
            path = self.path_of(file, raw)
            if path in enclosing:
                cycle = (*enclosing[enclosing.index(path) :], path)
                names = " -> ".join(member.name for member in cycle)
                self._report.abort(file, keys, f"these prefabs form a cycle: {names}")
            if len(enclosing) > MAX_NESTING:
                self._report.abort(file, keys, _TOO_DEEP)
            return self._size_of(path, enclosing)
        except EngineError as error:
            self._report.add_error(file, keys, error)
            return _ExpandedSize(0, 0)
