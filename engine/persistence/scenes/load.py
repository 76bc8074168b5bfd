"""Loading a scene or a prefab: plan it all, and touch the world only if nothing is wrong."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from engine.assets.paths import locate
from engine.compiler.runtime import not_compiled
from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.files import PathLike
from engine.ecs.guards import collection_paused
from engine.ecs.reflect.fields import fields_of
from engine.ecs.world import World
from engine.persistence.migrations.scene_fields import upgrade_entities
from engine.persistence.scenes.entity_keys import UNNAMED, is_unnamed
from engine.persistence.scenes.expand import WrittenValue
from engine.persistence.scenes.origins import OriginTracker
from engine.persistence.scenes.plan import ScenePlan
from engine.persistence.scenes.scene_file import SceneFile, SceneFiles
from engine.persistence.scenes.settings import SceneSettings
from engine.persistence.scenes.toml import TomlTable, key_in, table_or_empty


@collection_paused()
def load_scene(world: World, path: Path, *, replace: bool, text: str | None = None) -> None:
    """Add a scene to the world, or `replace` what is there. `text` stands in for the file's own."""
    core = internals(world)
    tracker = service(world, OriginTracker)
    # A replay saves scenes only in memory, and those `unwritten` texts stand in for the files on disk.
    files = SceneFiles(core.effects.unwritten() if text is None else {path: text})
    outside_ids = {} if replace else core.store.named
    plan = ScenePlan(world, files, existing_ids={}, outside_ids=outside_ids).add_scene(path)
    if not replace:
        report_taken_names(world, plan)
    plan.report.raise_if_any()

    if replace:
        _clear_level(world)
        tracker.origins = []
    else:  # the game may have despawned a scene to make way for this one
        tracker.unload_scenes(lambda origin: origin.is_emptied(world))
    with core.entities.announcing_at_end():
        spawn_planned(world, plan, plan.entities)
    with tracker.applying_settings(world):
        plan.settings.apply(world, SceneSettings(), fresh=replace)
    origin = tracker.add(world, path, plan)
    if text is not None:
        tracker.stand_ins[origin.first_file] = plan.files.opened[path].text


def _clear_level(world: World) -> None:
    """Remove every entity, and the resources that belong to one level."""
    world.clear()
    core = internals(world)
    traits = core.registry.traits
    core.resources = {cls: resource for cls, resource in core.resources.items() if not traits(cls).per_level}


@not_compiled("use commands.spawn(...), or emit an event and spawn the prefab in a plain system")
def spawn_prefab(
    world: World,
    path: PathLike,
    *components: object,
    name: str | None = None,
    parent: int | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> int:
    """Place a scene file, or a model file's tree of nodes, under a new entity with these components.

    With a `name`, its entities are named "name/theirs". `overrides` changes their fields, in the
    form of a scene file: `{"wheel": {"Mesh": {"color": "red"}}}`.
    """
    core = internals(world)
    # These two raise for a dead parent and for unfit components, before anything has been spawned.
    if parent is not None:
        core.entities.row_of(parent)
    core.entities.complete(components)

    key = name or UNNAMED
    files = SceneFiles(core.effects.unwritten())
    plan = ScenePlan(world, files, existing_ids={}, outside_ids=core.store.named)
    stand_in = add_instance(plan, key, locate(path), _as_toml(overrides or {}))
    plan.expansion.given[key] = [type(component) for component in components]
    plan.build()
    report_taken_names(world, plan)
    plan.report.raise_if_any()

    root = plan.entities[key]
    root.components |= {type(component): component for component in components}
    if parent is not None:
        root.parent = parent
    with core.entities.announcing_at_end():
        spawn_planned(world, plan, plan.entities)
    service(world, OriginTracker).add(world, None, plan, from_code=_set_by_code(plan, stand_in))
    return root.entity


def _set_by_code(plan: ScenePlan, stand_in: SceneFile) -> dict[str, tuple[str, ...]]:
    """For an Origin's `from_code`."""
    from_code = {}
    for key, description in plan.expansion.descriptions.items():
        names = [cls.__name__ for cls in plan.expansion.given.get(key, ())]
        for cls, layers in description.layers.items():
            if layers[-1].file is stand_in:
                fields = [key_in(fields_of(cls), name) for name in table_or_empty(layers[-1].raw)]
                names += [f"{cls.__name__}.{name}" for name in fields]
        if names:
            from_code[key] = tuple(names)
    return from_code


def _as_toml(overrides: Mapping[str, object]) -> TomlTable:
    """A deep copy, with lists in place of tuples and arrays."""
    table: TomlTable = json.loads(json.dumps(overrides, default=list))
    return table


def add_instance(plan: ScenePlan, key: str, prefab: Path, overrides: TomlTable) -> SceneFile:
    """Place a prefab that no file places. Returns the stand-in, named `spawn_prefab`, that mistakes cite."""
    stand_in = SceneFile(Path("spawn_prefab").absolute(), "", {})
    table: TomlTable = {"prefab": str(prefab), "overrides": overrides}
    upgrade_entities([table], stand_in.folder)
    plan.expansion.add_entity(key, WrittenValue(table, stand_in, ("entities", key), scope=""))
    return stand_in


def report_taken_names(world: World, plan: ScenePlan) -> None:
    """Note a mistake for each planned entity whose name belongs to another entity of the world."""
    core = internals(world)
    for name in plan.entities.keys() & core.store.named.keys():
        holder = core.store.named[name]
        if holder != plan.entities[name].entity and not core.entities.is_leaving(holder):
            where = plan.expansion.descriptions[name].declaration
            plan.report.add(where.file, where.keys, f"the world has an entity named {name!r} already")


def spawn_planned(world: World, plan: ScenePlan, keys: Iterable[str]) -> None:
    """`keys` must be those of all the plan's new entities, in its order, to get the ids that it gave them."""
    awaiting_parent = []
    for key in keys:
        planned = plan.entities[key]
        parent = planned.parent
        if parent is not None and parent >= planned.entity:
            awaiting_parent.append(planned)
            parent = None
        world.spawn(*planned.components.values(), name=None if is_unnamed(key) else key, parent=parent)
    for planned in awaiting_parent:
        world.set_parent(planned.entity, planned.parent)
