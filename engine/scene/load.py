"""Loading a scene: plan it all, and touch the world only if nothing is wrong."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine.assets.library import Sources
from engine.assets.paths import locate
from engine.core.files import PathLike
from engine.core.guards import collection_paused
from engine.core.world import internals
from engine.errors import EngineError, require, suggest
from engine.scene.decode import Decoder, construct
from engine.scene.encode import same
from engine.scene.expand import Expansion, Given, Spec, full_name
from engine.scene.settings import Settings, read_settings
from engine.scene.source import Report, Source
from engine.transform.transform import Transform
from engine.transform.world import World

UNNAMED = "#"
"""An entity whose key starts with this gets no name in the world."""
GONE, GONE_ID = "#gone", 1 << 52
"""What a saved reference to a despawned entity says, and the id that it loads as."""


def is_unnamed(key: str) -> bool:
    return key.startswith(UNNAMED) or f"/{UNNAMED}" in key


@dataclass
class Planned:
    """One entity, ready to spawn. `written` is what each component was made from."""

    entity: int
    parent: int | None = None
    components: dict[type, Any] = field(default_factory=dict)
    written: dict[type, list[Any]] = field(default_factory=dict)


class Plan:
    """The components of a scene, built with the ids that its entities are about to get."""

    def __init__(
        self, world: World, sources: Sources, kept: Mapping[str, int], replacing: bool = False
    ) -> None:
        world.make_current()
        self.report = Report()
        self.expansion = Expansion(internals(world).registry.components(), self.report, sources)
        self.entities: dict[str, Planned] = {}
        self._world, self._kept, self._replacing = world, kept, replacing
        self._assets: dict[Any, Any] = {}

    def decoder(self, given: Given, log: list[Any]) -> Decoder:
        def find(name: str) -> int:
            log.append(self._find(name, given.scope))
            return log[-1]  # type: ignore[no-any-return]

        return Decoder(given.source.path.parent, find, self._assets)

    def build(self) -> None:
        specs, store = self.expansion.specs, internals(self._world).store
        fresh = iter(range(store.rows.directory.last_id + 1, GONE_ID))
        self.entities = {name: Planned(self._kept.get(name) or next(fresh)) for name in specs}
        for name, spec in specs.items():
            planned = self.entities[name]
            holder = store.named.get(name, planned.entity)
            if (
                holder != planned.entity
                and not self._replacing
                and not internals(self._world).entities.is_leaving(holder)
            ):
                self.report.add(
                    spec.origin.source, spec.origin.keys, f"the world has an entity named {name!r} already"
                )
            if spec.parent:
                with self.report.at(spec.parent.source, spec.parent.keys):
                    planned.parent = self._find(spec.parent.raw, spec.parent.scope)
                    require(planned.parent != GONE_ID, "a parent must exist")
            elif spec.default_parent:
                planned.parent = self.entities[spec.default_parent].entity
            for cls in {**spec.made, **spec.layers}:
                self._build_component(cls, spec, planned)
        self._check_cycles()

    def commit(self, before: Mapping[str, Planned]) -> None:
        """Bring the world from `before` to this plan, leaving alone what the file hasn't changed."""
        with internals(self._world).entities.announcing_at_end():
            self._commit(before)

    def _commit(self, before: Mapping[str, Planned]) -> None:
        world, entities = self._world, internals(self._world).entities
        old = {name: before[name] for name in self._kept}
        for name, was in old.items():
            if name in self.entities and self.entities[name].parent != was.parent:
                world.set_parent(was.entity, None)
        for name, planned in self.entities.items():
            if name not in old:
                world.spawn(*planned.components.values(), name=None if is_unnamed(name) else name)
                continue
            was = old[name]
            for cls in was.written.keys() - planned.written.keys():
                if cls is Transform:
                    world.add(was.entity, Transform())
                elif world.has(was.entity, cls):
                    entities.remove(was.entity, entities.row_of(was.entity), entities.table(cls))
            world.add(
                was.entity,
                *(
                    c
                    for t, c in planned.components.items()
                    if not same(planned.written[t], was.written.get(t))
                ),
            )
        for name, planned in self.entities.items():
            if planned.parent is not None and (name not in old or old[name].parent != planned.parent):
                world.set_parent(planned.entity, planned.parent)
            planned.components = {}
        for name in old.keys() - self.entities.keys():
            world.despawn(old[name].entity)

    def _build_component(self, cls: type, spec: Spec, planned: Planned) -> None:
        values, where, whole = dict(spec.made.get(cls, {})), spec.origin, True
        log: list[Any] = [repr(values)]
        for where in spec.layers.get(cls, ()):
            fine = False
            with self.report.at(where.source, where.keys):
                values |= self.decoder(where, log).arguments(cls, where.raw)
                fine = True
            log.append(where.raw)
            whole &= fine
        if whole:
            with self.report.at(where.source, where.keys):
                planned.components[cls], planned.written[cls] = construct(cls, values), log

    def _find(self, name: str, scope: str) -> int:
        """A name means the prefab's own entity, or else the scene's, or else one in the world."""
        planned = self.entities.get(full_name(scope, name)) or self.entities.get(name)
        if planned:
            return planned.entity
        known = {} if self._replacing else internals(self._world).store.named
        if name in known and name not in self._kept:
            return known[name]
        if name == GONE:
            return GONE_ID
        own = [each.removeprefix(f"{scope}/") for each in (*self.entities, *known)]
        raise EngineError(f"no entity is named {name!r}{suggest(name, own[:20_000])}")

    def _check_cycles(self) -> None:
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


class LoadedScene:
    """A scene file in a world, which can catch up with edits to the file."""

    def __init__(self, world: World, path: PathLike, replace: bool) -> None:
        self.path = locate(path)
        self.sources = Sources()
        self.entities: dict[str, Planned] = {}
        self._settings = Settings()
        self.load(world, replace)

    @collection_paused()
    def load(self, world: World, replace: bool = False) -> None:
        kept = {
            name: planned.entity for name, planned in self.entities.items() if world.exists(planned.entity)
        }
        plan = Plan(world, self.sources, kept, replace)
        source = plan.expansion.open(self.path)
        plan.expansion.add_scene(source)
        plan.build()
        settings = read_settings(world, source, plan.decoder(Given(None, source, (), ""), []), plan.report)
        plan.report.raise_any()
        if replace:
            world.clear()
            inside = internals(world)
            inside.resources = {
                c: r for c, r in inside.resources.items() if not inside.registry.traits(c).per_level
            }
        plan.commit(self.entities)
        settings.apply(world, self._settings, fresh=replace)
        self.entities, self._settings = plan.entities, settings


class _Code(Source):
    """Stands for the call that places a prefab from code."""

    def __init__(self) -> None:
        self.path, self.text, self.document = Path("spawn_prefab").absolute(), "", {}


def spawn_prefab(
    world: World,
    path: PathLike,
    *components: object,
    name: str | None = None,
    parent: int | None = None,
    overrides: Mapping[str, Mapping[str, Mapping[str, Any]]] | None = None,
) -> int:
    """Place a scene file, or a model file's tree of nodes, under a new entity with these components.

    With a `name`, its entities are named "name/theirs". `overrides` changes their fields, in the
    form of a scene file: `{"wheel": {"Mesh": {"color": "red"}}}`.
    """
    if parent is not None:
        internals(world).entities.row_of(parent)
    internals(world).entities.complete(components)
    table = {"prefab": str(locate(path)), "overrides": json.loads(json.dumps(overrides or {}, default=list))}
    plan, key = Plan(world, Sources(), {}), name or UNNAMED
    plan.expansion.add_entity(key, Given(table, _Code(), ("entities", key), ""))
    plan.build()
    plan.report.raise_any()
    root = plan.entities[key]
    root.components |= {type(component): component for component in components}
    root.parent = parent or root.parent
    plan.commit({})
    return root.entity
