"""The components of a scene, built and checked before the world is touched."""

import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from engine.ecs.base_world import internals
from engine.ecs.world import World
from engine.errors import EngineError, suggest
from engine.persistence.scenes.decode import Decoder, construct
from engine.persistence.scenes.expand import Expansion, Given, Spec, full_name
from engine.persistence.scenes.settings import Settings, read_settings
from engine.persistence.scenes.source import Files, Report, Source

UNNAMED = "#"
"""An entity whose key starts with this gets no name in the world."""
GONE, GONE_ID = "#gone", 1 << 52
"""What a saved reference to a despawned entity says, and the id that it loads as."""


def is_unnamed(key: str) -> bool:
    return key.startswith(UNNAMED) or f"/{UNNAMED}" in key


def _not_overridden(raw: Any, later: list[Given]) -> Any:
    """What an instance overrides isn't read, so a prefab may name an entity that only some scenes have."""
    given = {key.lower() for layer in later if isinstance(layer.raw, dict) for key in layer.raw}
    return (
        {key: value for key, value in raw.items() if key.lower() not in given}
        if isinstance(raw, dict)
        else raw
    )


@dataclass(slots=True)
class Planned:
    """One entity, ready to spawn."""

    entity: int
    parent: int | None = None
    components: dict[type, Any] = field(default_factory=dict)


class Plan:
    """Its entities have the ids in `kept`, or else those that the world is about to give out.

    They may refer to others by the names in `outside`.
    """

    def __init__(
        self,
        world: World,
        files: Files,
        kept: Mapping[str, int],
        outside: Mapping[str, int],
        *,
        lenient: bool = False,
        report: Report | None = None,
    ) -> None:
        world.make_current()
        self.files, self.report = files, report or Report(lenient=lenient)
        self.expansion = Expansion(internals(world).registry.components(), self.report, files)
        self.entities: dict[str, Planned] = {}
        self.settings = Settings()
        self.mentions: dict[tuple[int, type], list[int]] = {}
        """The entities that each entity's component refers to."""
        self.kept, self._world, self._outside = kept, world, outside
        self._assets: dict[Any, Any] = {}
        self._decoders: dict[tuple[Source, str], Decoder] = {}
        self._found: list[int] = []

    def add_scene(self, path: Path) -> "Plan":
        source = self.files.open(path)
        self.expansion.add_scene(source)
        self.build()
        self.settings = read_settings(self._world, source, self.decoder(source), self.report)
        return self

    def decoder(self, source: Source, scope: str = "") -> Decoder:
        if (source, scope) not in self._decoders:
            # With no cycle in it, a plan is freed at once, and the garbage collector never walks it.
            find = partial(Plan._mention, weakref.proxy(self), scope)
            self._decoders[source, scope] = Decoder(source.folder, find, self._assets)
        return self._decoders[source, scope]

    def _mention(self, scope: str, name: str) -> int:
        self._found.append(self._find(name, scope))
        return self._found[-1]

    def build(self) -> None:
        self.expansion.finish()
        specs, store = self.expansion.specs, internals(self._world).store
        fresh = iter(range(store.rows.directory.last_id + 1, GONE_ID))
        self.entities = {name: Planned(self.kept.get(name) or next(fresh)) for name in specs}
        for name, spec in specs.items():
            planned, self.report.subject = self.entities[name], name
            if spec.parent is not None:
                planned.parent = self._parent(spec.parent)
            elif spec.default_parent:
                planned.parent = self.entities[spec.default_parent].entity
            for cls in spec.made | spec.layers if spec.made else spec.layers:
                self._build_component(cls, spec, planned)
        self._check_cycles()

    def _parent(self, given: Given) -> int | None:
        try:
            parent = None if given.raw is False else self._find(given.raw, given.scope)
            if parent != GONE_ID:
                return parent
            raise EngineError("a parent must exist")
        except EngineError as error:
            self.report.note(given.source, given.keys, error)
        return None

    def _build_component(self, cls: type, spec: Spec, planned: Planned) -> None:
        values, where, whole = {**spec.made.get(cls, {})}, spec.origin, True
        layers = spec.layers.get(cls, [])
        for later, where in enumerate(layers, 1):
            try:
                raw = _not_overridden(where.raw, layers[later:]) if later < len(layers) else where.raw
                values |= self.decoder(where.source, where.scope).arguments(cls, raw)
            except EngineError as error:
                self.report.note(where.source, where.keys, error)
                whole = False
        try:
            if whole:
                planned.components[cls] = construct(cls, values)
        except EngineError as error:
            self.report.note(where.source, where.keys, error)
        if self._found:
            self.mentions[planned.entity, cls], self._found = self._found, []

    def _find(self, name: str, scope: str) -> int:
        """A name means the prefab's own entity, or else the scene's, or else one in the world."""
        for meant in map(self.expansion.current, (full_name(scope, name), name)):
            if meant in self.entities:
                return self.entities[meant].entity
            if meant in self.expansion.removed:
                return GONE_ID
        name = name if name in self._outside else self.expansion.current(name)
        if name in self._outside or name == GONE:
            return self._outside.get(name, GONE_ID)
        own = [each.removeprefix(f"{scope}/") for each in (*self.entities, *self._outside)]
        raise EngineError(f"no entity is named {name!r}{suggest(name, own[:20_000])}")

    def _check_cycles(self) -> None:
        if all((planned.parent or 0) < planned.entity for planned in self.entities.values()):
            return
        names = {planned.entity: name for name, planned in self.entities.items()}
        walked: dict[str, str] = {}
        for start in self.entities:
            path, name = [], start
            while name and name not in walked:
                walked[name] = start
                path.append(name)
                name = names.get(self.entities[name].parent or 0, "")
            if name and walked[name] == start and path:
                loop = [*path[path.index(name) :], name]
                where = self.expansion.specs[name].parent or self.expansion.specs[name].origin
                shown = " -> ".join(loop if len(loop) < 12 else [*loop[:5], "...", *loop[-5:]])
                self.report.add(where.source, where.keys, f"these parents form a cycle: {shown}")
