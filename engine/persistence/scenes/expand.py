"""From a scene and its prefabs to a flat list of entities, with their fields still undecoded."""

import difflib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from engine.assets.loading import SUFFIXES, load_model
from engine.assets.paths import locate
from engine.errors import EngineError, require, suggest
from engine.persistence.scenes.decode import match
from engine.persistence.scenes.models import model_entities
from engine.persistence.scenes.source import Files, Report, Source
from engine.persistence.scenes.toml import Keys

MAX_NESTING = 16
MAX_ENTITIES = 1_000_000
ROOT = "root"
"""A prefab's entity of this name is the entity that places it."""


class Given(NamedTuple):
    """A value, where it was written, and the prefab whose names it uses."""

    raw: Any
    source: Source
    keys: Keys
    scope: str


@dataclass(slots=True)
class Spec:
    """One entity. Each component has layers of fields; a later layer overrides an earlier one."""

    origin: Given
    parent: Given | None = None
    default_parent: str | None = None
    layers: dict[type, list[Given]] = field(default_factory=dict)
    made: dict[type, dict[str, Any]] = field(default_factory=dict)
    """Fields that came from a model file."""


def full_name(scope: str, name: str) -> str:
    if not scope:
        return name
    return scope if name == ROOT else f"{scope}/{name}"


def current_name(name: str, renamed: Mapping[str, str]) -> str:
    """A part, or an instance that it is inside, may have been renamed."""
    if not renamed:
        return name
    found = ""
    for step in name.split("/"):
        found = f"{found}/{step}" if found else step
        found = renamed.get(found, found)
    return found


def with_current_parts(
    instance: str, overrides: dict[str, Any], renamed: Mapping[str, str]
) -> dict[str, Any]:
    """An instance's overrides, under the names that its parts have now."""
    result = {}
    for part, table in overrides.items():
        now = current_name(full_name(instance, part), renamed)
        key = ROOT if now == instance else now.removeprefix(f"{instance}/")
        result[part if key != part and key in overrides else key] = table
    return result


class Expansion:
    def __init__(self, components: dict[str, type], report: Report, files: Files) -> None:
        self.specs: dict[str, Spec] = {}
        self.removed: set[str] = set()
        """The entities of prefabs that an override leaves out."""
        self.placed: dict[str, Path] = {}
        """The prefab of each entity that places one, apart from those inside prefabs."""
        self.renamed: dict[str, str] = {}
        """For each name that an entity had `formerly`, the one that it has now."""
        self._components, self._report, self.open = components, report, files.open
        self._sizes: dict[Path, tuple[int, int]] = {}
        self._prefabs: dict[tuple[Path, str], Path] = {}

    def resolved(self, given: Given) -> str:
        """A name means the prefab's own entity, or else the scene's."""
        own = self.current(full_name(given.scope, given.raw))
        return own if own in self.specs or own in self.removed else self.current(given.raw)

    def current(self, name: str) -> str:
        return name if name in self.specs else current_name(name, self.renamed)

    def parent_of(self, spec: Spec) -> str | None:
        return spec.default_parent if spec.parent is None else spec.parent.raw and self.resolved(spec.parent)

    def finish(self) -> None:
        """What is under a removed entity goes with it."""
        children = defaultdict(list)
        for name, spec in self.specs.items() if self.removed else ():
            children[self.parent_of(spec)].append(name)
        doomed = [*self.removed - self.specs.keys()]
        while doomed:
            for child in children.pop(doomed.pop(), ()):
                del self.specs[child]
                self.removed.add(child)
                doomed.append(child)

    def add_scene(self, source: Source) -> None:
        self._measure(source.path, ())
        self._add_file(source, "")

    def add_entity(self, name: str, given: Given) -> None:
        """Add one entity's table, with the prefab that it places."""
        table = given.raw
        if not isinstance(table, dict):
            raise EngineError(f"an entity is a table: write [entities.{given.keys[-1]}]")
        if name != given.scope:
            if not name or name in self.specs:
                raise EngineError(f"the name {name!r} is empty or taken")
            self.specs[name] = Spec(given, default_parent=given.scope or None)
        keys = dict(zip(map(str.lower, table), table, strict=True))
        if "prefab" in keys:
            with self._report.at(given.source, (*given.keys, keys["prefab"])):
                path = self._prefab_path(given.source, table[keys["prefab"]])
                self._place(path, name, given)
                self.placed |= {} if given.scope else {name: path}
        self._apply(self.specs[name], given, skip=("prefab", "overrides", "formerly"))
        if "formerly" in keys and keys["formerly"] not in self._components:
            with self._report.at(given.source, (*given.keys, keys["formerly"])):
                self._note_former_names(name, given._replace(raw=table[keys["formerly"]]))
        if "overrides" in keys:
            where = (*given.keys, keys["overrides"])
            with self._report.at(given.source, where):
                self._override(name, given._replace(raw=table[keys["overrides"]], keys=where))

    def _note_former_names(self, name: str, given: Given) -> None:
        """A name that another entity of the file has taken since means that one."""
        names = [given.raw] if isinstance(given.raw, str) else given.raw
        is_text = isinstance(names, list) and all(isinstance(each, str) for each in names)
        require(is_text, f"expected a list of names in quotes, not {given.raw!r}")
        _, siblings = given.source.section("entities")
        for former in names:
            if former != ROOT and former not in siblings:
                self.renamed[full_name(given.scope, former)] = name

    def _add_file(self, source: Source, scope: str) -> None:
        key, entities = source.section("entities")
        with self._report.at(source, (key,)):
            require(isinstance(entities, dict), "entities must be tables: write [entities.NAME]")
            for name, table in entities.items():
                try:
                    self.add_entity(full_name(scope, name), Given(table, source, (key, name), scope))
                except EngineError as error:
                    self._report.note(source, (key, name), error)

    def _place(self, path: Path, name: str, given: Given) -> None:
        if path.suffix.lower() not in SUFFIXES:
            self._measure(path, ())
            self._add_file(self.open(path), name)
            return
        for child, parent, made in model_entities(load_model(path)):
            require(f"{name}/{child}" not in self.specs, f"the name '{name}/{child}' is taken")
            self.specs[f"{name}/{child}"] = Spec(
                given, None, f"{name}/{parent}" if parent else name, made=made
            )

    def _override(self, name: str, given: Given) -> None:
        require(isinstance(given.raw, dict), "overrides is a table of the prefab's entities")
        for child, table in given.raw.items():
            with self._report.at(given.source, (*given.keys, child)):
                part = self.current(full_name(name, child))
                if part not in self.specs:
                    own = [
                        each.removeprefix(f"{name}/") for each in self.specs if each.startswith(f"{name}/")
                    ]
                    raise EngineError(f"the prefab has no entity {child!r}{suggest(child, own)}")
                if table is False and part != name:
                    del self.specs[part]
                    self.removed.add(part)
                    continue
                require(isinstance(table, dict), "expected a table of components, or false to leave it out")
                self._apply(self.specs[part], given._replace(raw=table, keys=(*given.keys, child)))

    def _apply(self, spec: Spec, given: Given, skip: tuple[str, ...] = ()) -> None:
        table, source, keys, scope = given
        seen, classes = set(), self._components
        for key, raw in table.items():
            inner, word = Given(raw, source, (*keys, key), scope), key.lower()
            try:
                if word in seen:
                    raise EngineError("this is given twice, in different letter cases")
                seen.add(word)
                if word == "parent" and key not in classes:
                    if not (isinstance(raw, str) or raw is False):
                        raise EngineError(f"expected an entity's name in quotes, not {raw!r}")
                    spec.parent = inner
                elif word in skip and key not in classes:
                    continue
                elif raw is False:
                    spec.layers.pop(self._component(key), None)
                    spec.made.pop(self._component(key), None)
                else:
                    spec.layers.setdefault(classes.get(key) or self._component(key), []).append(inner)
            except EngineError as error:
                self._report.add(given.source, inner.keys, str(error))

    def _component(self, name: str) -> type:
        try:
            return self._components[match(name, self._components, "no component is named")]
        except EngineError as error:
            is_typo = difflib.get_close_matches(name.title(), self._components, 1, 0.8)
            hint = "" if is_typo else " (Load your own with --plugin or world.register.)"
            raise EngineError(f"{error}{hint}") from None

    def _prefab_path(self, source: Source, raw: Any) -> Path:
        require(isinstance(raw, str), f"expected a file's path in quotes, not {raw!r}")
        if (source.path, raw) not in self._prefabs:
            self._prefabs[source.path, raw] = locate(raw, source.folder)
        return self._prefabs[source.path, raw]

    def _measure(self, path: Path, inside: tuple[Path, ...]) -> tuple[int, int]:
        """How many entities a file expands to and how deep, found before any is made."""
        if path.suffix.lower() in SUFFIXES and path not in self._sizes:
            self._sizes[path] = len(load_model(path).nodes), 0
        if path in self._sizes:
            return self._sizes[path]
        source, count, depth = self.open(path), 0, 0
        key, entities = source.section("entities")
        for name, table in entities.items() if isinstance(entities, dict) else ():
            count += 1
            for field_key, raw in table.items() if isinstance(table, dict) else ():
                if field_key.lower() == "prefab":
                    size = 0, 0
                    with self._report.at(source, (key, name, field_key)):
                        size = self._measure_prefab(source, (key, name, field_key), raw, (*inside, path))
                    count, depth = count + size[0], max(depth, size[1] + 1)
            if count > MAX_ENTITIES or depth > MAX_NESTING:
                self._report.refuse(source, (key, name), _TOO_MANY if count > MAX_ENTITIES else _TOO_DEEP)
        self._sizes[path] = count, depth
        return count, depth

    def _measure_prefab(
        self, source: Source, keys: Keys, raw: Any, inside: tuple[Path, ...]
    ) -> tuple[int, int]:
        path = self._prefab_path(source, raw)
        if path in inside:
            loop = " -> ".join(each.name for each in (*inside[inside.index(path) :], path))
            self._report.refuse(source, keys, f"these prefabs form a cycle: {loop}")
        if len(inside) > MAX_NESTING:
            self._report.refuse(source, keys, _TOO_DEEP)
        return self._measure(path, inside)


_TOO_MANY = f"the scene expands to more than the limit of {MAX_ENTITIES:,} entities"
_TOO_DEEP = f"prefabs nest deeper than the limit of {MAX_NESTING}"
