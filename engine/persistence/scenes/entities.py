"""The tables of a saved scene's entities: what the file has, amended to give what the world has."""

from pathlib import Path
from typing import Any

from engine.ecs.base_world import internals
from engine.ecs.extensions import describe
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect.shapes import Shape
from engine.ecs.world import World
from engine.errors import EngineError
from engine.persistence.scenes.amend import Amender, Table, key_in
from engine.persistence.scenes.derived import Derived
from engine.persistence.scenes.expand import ROOT, Spec, with_current_parts
from engine.persistence.scenes.plan import Plan, Planned
from engine.persistence.scenes.roster import Instance, Roster
from engine.persistence.scenes.toml import same

_LINKS = ("parent", "prefab", "overrides", "formerly")


class EntityTables:
    """`loaded` is what the file gives as it is."""

    def __init__(
        self, world: World, roster: Roster, loaded: Plan, amender: Amender, derived: Derived
    ) -> None:
        self._world, self._roster, self._loaded, self._amender = world, roster, loaded, amender
        self._derived = derived
        self._inside = internals(world)
        self._classes = self._inside.registry.components()
        self._parents = {world.parent_of(entity) for entity in roster.keys if entity not in roster.hidden}

    def amended(self, old: Table) -> Table:
        roster = self._roster
        new: Table = {}
        for entity, key in roster.keys.items():
            if entity in roster.parts:
                continue
            raw = old[key] if isinstance(old.get(key), dict) else None
            if entity in roster.hidden:
                new |= {key: raw} if raw is not None and roster.is_hidden_by(self._loaded, entity) else {}
                continue
            instance = roster.instances.get(entity)
            if self._loaded.expansion.placed.get(key) != (instance and instance.prefab):
                raw = None
            new[key] = self._instance(entity, instance, raw) if instance else self._table(entity, raw)
        return new

    def _instance(self, root: int, instance: Instance, raw: Table | None) -> Table:
        roster, is_new = self._roster, raw is None
        raw = raw or {"prefab": self._amender.encoder.value(Shape("path", Path), instance.prefab)}
        heading = key_in(raw, "overrides")
        was = raw[heading] if isinstance(raw.get(heading), dict) else {}
        was = with_current_parts(roster.keys[root], was, self._loaded.expansion.renamed)
        overrides = {key: table for key, table in was.items() if key == ROOT or self._is_part(root, key)}
        for part, entity in instance.parts.items():
            table = was.get(part) if isinstance(was.get(part), dict) else None
            if entity in roster.parts and entity not in roster.hidden:
                overrides[part] = self._table(
                    entity, None if is_new or was.get(part) is False else table or {}
                )
                if not overrides[part] and table != {}:
                    del overrides[part]
            elif not (entity in roster.parts and self._is_authored(entity)):
                overrides[part] = False
        for part in [
            part for part, table in overrides.items() if table is False and was.get(part) is not False
        ]:
            above = roster.base.expansion.parent_of(
                roster.base.expansion.specs[f"{roster.keys[root]}/{part}"]
            )
            above = (above or "").removeprefix(f"{roster.keys[root]}/")
            if above in instance.parts and instance.parts[above] not in roster.parts - roster.hidden:
                del overrides[part]  # it goes with its parent
        merged = _merged(raw, overrides.get(ROOT))
        own = self._table(root, None if is_new else merged)
        if is_new or not same(own, merged):
            raw = raw | own if is_new else own
            overrides.pop(ROOT, None)
        rest = {key: value for key, value in raw.items() if key != heading}
        return raw | {heading: overrides} if overrides or raw.get(heading) == {} else rest

    def _is_part(self, root: int, part: str) -> bool:
        return f"{self._roster.keys[root]}/{part}" in self._roster.base.entities

    def _is_authored(self, entity: int) -> bool:
        return any(self._roster.is_hidden_by(plan, entity) for plan in (self._roster.base, self._loaded))

    def _table(self, entity: int, raw: Table | None) -> Table:
        """With no `raw`, the file has nothing for the entity that is worth keeping."""
        key, base = self._roster.keys[entity], self._roster.base
        is_placed = entity in self._roster.parts or entity in self._roster.instances
        inherited = base.entities[key] if is_placed else Planned(entity)
        loaded = inherited if raw is None else self._loaded.entities.get(key, inherited)
        derived = Derived() if raw is None else self._derived
        new = dict(raw or {})
        parent = loaded.parent if derived.has_parent_of(entity) else self._world.parent_of(entity)
        if parent != loaded.parent and parent == inherited.parent:
            new.pop(key_in(new, "parent"), None)
        elif parent != loaded.parent:
            new[key_in(new, "parent")] = parent is not None and self._roster.keys[parent]
        try:
            have = self._components(entity, loaded, derived)
            spec = base.expansion.specs[key] if is_placed else None
            self._amend_components(new, entity, have, loaded, inherited, spec)
        except EngineError as error:
            raise EngineError(f"can't save {describe(self._world, entity)}: {error}") from None
        return new

    def _amend_components(
        self,
        new: Table,
        entity: int,
        have: dict[type, Any],
        loaded: Planned,
        base: Planned,
        spec: Spec | None,
    ) -> None:
        traits = self._inside.registry.traits
        given = {**spec.made, **spec.layers} if spec else {}
        typed = {
            self._classes.get(key_in(self._classes, key)): key for key in new if key.lower() not in _LINKS
        }
        for key in [
            key
            for key in new
            if key.lower() not in _LINKS and key_in(self._classes, key) not in self._classes
        ]:
            del new[key]
        for cls in dict.fromkeys([*given, *typed]):
            if cls and cls not in have and traits(cls).in_scenes:
                key = typed.get(cls, cls.__name__)
                if cls in given:
                    new[key] = False
                elif new[key] is not False:
                    del new[key]
        implied = {needed for cls in have for needed in getattr(cls, "__requires__", ())}
        implied |= {Transform} if entity in self._parents or self._world.parent_of(entity) else set()
        arguments = self._amender.encoder.arguments
        for cls, component in have.items():
            key = typed.get(cls, cls.__name__)
            raw = new.get(key)
            if raw is False and cls in implied and not arguments(component):
                continue
            inherited = (
                arguments(base.components[cls]) if cls in base.components else None if cls in given else {}
            )
            is_sound = isinstance(raw, dict) and cls in loaded.components
            gives = arguments(loaded.components[cls]) if is_sound else inherited or {}
            fields = self._amender.fields(raw if is_sound else {}, component, gives, inherited)  # type: ignore[arg-type]
            if fields or (raw == {} or (raw and cls not in given)) or not (cls in given or cls in implied):
                new[key] = fields
            else:
                new.pop(key, None)

    def _components(self, entity: int, loaded: Planned, derived: Derived) -> dict[type, Any]:
        found = {}
        for component in self._world.components(entity):
            cls = type(component)
            if (entity, cls) in derived.components and cls not in loaded.components:
                continue
            if self._inside.registry.traits(cls).in_scenes:
                if self._classes.get(cls.__name__) is not cls:
                    raise EngineError(f"two classes are named {cls.__name__}; rename yours")
                for rewrite in self._inside.scene_rewrites.get(cls, ()):
                    component = rewrite(self._world, entity, component)
                found[cls] = derived.as_loaded(entity, component, loaded.components.get(cls))
        return found


def _merged(table: Table, over: Any) -> Table:
    """An entity's table with the overrides of its own root in it."""
    merged = dict(table)
    for name, fields in over.items() if isinstance(over, dict) else ():
        key = key_in(merged, name)
        under = merged.get(key)
        if isinstance(under, dict) and isinstance(fields, dict):
            fields = under | {key_in(under, field): value for field, value in fields.items()}
        merged[key] = fields
    return merged
