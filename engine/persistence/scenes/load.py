"""Loading a scene or a prefab: plan it all, and touch the world only if nothing is wrong."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from engine.assets.paths import locate
from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.files import PathLike
from engine.ecs.guards import collection_paused
from engine.ecs.world import World
from engine.persistence.migrations.scene_fields import upgrade_entities
from engine.persistence.scenes.expand import Given
from engine.persistence.scenes.origins import Origins
from engine.persistence.scenes.plan import UNNAMED, Plan, is_unnamed
from engine.persistence.scenes.settings import Settings
from engine.persistence.scenes.source import Files, Source


@collection_paused()
def load_scene(world: World, path: Path, *, replace: bool, text: str | None = None) -> None:
    """`text` stands in for the file's own."""
    inside, origins = internals(world), service(world, Origins)
    files = Files(inside.effects.unwritten() if text is None else {path: text})
    plan = Plan(world, files, {}, {} if replace else inside.store.named).add_scene(path)
    if not replace:
        check_names(world, plan)
    plan.report.raise_any()
    if replace:
        world.clear()
        origins.all = []
        inside.resources = {
            c: r for c, r in inside.resources.items() if not inside.registry.traits(c).per_level
        }
    with inside.entities.announcing_at_end():
        spawn_planned(world, plan, [*plan.entities])
    with origins.covering(world):
        plan.settings.apply(world, Settings(), fresh=replace)
    origins.add(world, path, plan)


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
    inside = internals(world)
    if parent is not None:
        inside.entities.row_of(parent)
    inside.entities.complete(components)
    plan, key = Plan(world, Files(inside.effects.unwritten()), {}, inside.store.named), name or UNNAMED
    place_from_code(plan, key, locate(path), json.loads(json.dumps(overrides or {}, default=list)))
    plan.build()
    check_names(world, plan)
    plan.report.raise_any()
    root = plan.entities[key]
    root.components |= {type(component): component for component in components}
    root.parent = parent or root.parent
    with inside.entities.announcing_at_end():
        spawn_planned(world, plan, [*plan.entities])
    service(world, Origins).add(world, None, plan)
    return root.entity


def place_from_code(plan: Plan, key: str, prefab: Path, overrides: Any) -> None:
    call = Source(Path("spawn_prefab").absolute(), "", {})
    table = {"prefab": str(prefab), "overrides": overrides}
    upgrade_entities([table], call.folder)
    plan.expansion.add_entity(key, Given(table, call, ("entities", key), ""))


def check_names(world: World, plan: Plan) -> None:
    inside = internals(world)
    for name in plan.entities.keys() & inside.store.named.keys():
        holder, where = inside.store.named[name], plan.expansion.specs[name].origin
        if holder != plan.entities[name].entity and not inside.entities.is_leaving(holder):
            plan.report.add(where.source, where.keys, f"the world has an entity named {name!r} already")


def spawn_planned(world: World, plan: Plan, names: list[str]) -> None:
    """These must be all of the plan's new entities, in its order, to get the ids that it gave them."""
    later = []
    for name in names:
        planned = plan.entities[name]
        ready = planned.parent is not None and planned.parent < planned.entity
        parent = planned.parent if ready else None
        world.spawn(*planned.components.values(), name=None if is_unnamed(name) else name, parent=parent)
        later += [] if ready or planned.parent is None else [planned]
    for planned in later:
        world.set_parent(planned.entity, planned.parent)
