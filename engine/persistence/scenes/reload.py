"""Bringing the world up to date with edits to its scene files, and leaving the rest of it alone."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.guards import collection_paused
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.watching import Sources
from engine.ecs.world import World
from engine.errors import EngineError
from engine.persistence.scenes.expand import Spec
from engine.persistence.scenes.load import check_names, spawn_planned
from engine.persistence.scenes.origins import Baseline, Origin, Origins
from engine.persistence.scenes.plan import Plan
from engine.persistence.scenes.source import Files
from engine.persistence.scenes.toml import same


def reload_scenes(world: World) -> tuple[bool, list[str]]:
    """Returns whether it changed the world, and the errors that stand."""
    origins, changed = service(world, Origins), False
    for origin, baseline in origins.scenes():
        if baseline.watched is None or baseline.watched.changed():
            baseline.watched, baseline.error = baseline.watched or Sources(), ""
            try:
                changed |= _reload(world, origin, baseline)
            except EngineError as error:
                baseline.error = str(error)
    return changed, [baseline.error for _, baseline in origins.scenes() if baseline.error]


@collection_paused()
def _reload(world: World, origin: Origin, baseline: Baseline) -> bool:
    inside, path = internals(world), Path(str(origin.file))
    kept = {key: entity for key, entity in origin.entities.items() if world.exists(entity)}
    outside = {name: entity for name, entity in inside.store.named.items() if name not in kept}
    plan = Plan(world, Files(watched=baseline.watched), kept, outside).add_scene(path)
    check_names(world, plan)
    plan.report.raise_any()
    before = Plan(world, Files(baseline.texts), origin.entities, outside, lenient=True)
    with suppress(EngineError):  # it was broken already when a saved game was loaded
        before.add_scene(path)
    with inside.entities.announcing_at_end():
        _commit(world, before, plan, kept)
    origins = service(world, Origins)
    with origins.covering(world, origin):
        plan.settings.apply(world, before.settings, fresh=False)
    renewed = origins.baselines[origins.add(world, path, plan, replacing=origin)]
    renewed.resources = baseline.resources
    renewed.bindings = baseline.bindings
    renewed.covered = baseline.covered
    for hook in inside.on_reload:
        hook(world)
    return True


def _commit(world: World, before: Plan, plan: Plan, kept: dict[str, int]) -> None:
    last_id = internals(world).store.rows.directory.last_id
    staying = [key for key in plan.entities if key in kept]
    moved = [
        k for k in staying if k not in before.entities or before.entities[k].parent != plan.entities[k].parent
    ]
    for key in moved:
        world.set_parent(kept[key], None)
    spawn_planned(world, plan, [key for key in plan.entities if key not in kept])
    for key in staying:
        entity, spec = kept[key], plan.expansion.specs[key]
        was = before.expansion.specs.get(key) or Spec(spec.origin)
        edited = [
            component
            for cls, component in plan.entities[key].components.items()
            if not same(_written(spec, cls), _written(was, cls))
            or max(plan.mentions.get((entity, cls), [0])) > last_id
        ]
        world.add(entity, *edited)
        remove_components(
            world, entity, [cls for cls in {**was.made, **was.layers} if _written(spec, cls) is None]
        )
    for key in moved:
        world.set_parent(kept[key], plan.entities[key].parent)
    world.despawn_many([kept[key] for key in before.entities if key in kept and key not in plan.entities])


def _written(spec: Spec, cls: type) -> list[Any] | None:
    """What the files say of a component."""
    if cls not in spec.layers and cls not in spec.made:
        return None
    layers = [[str(layer.source.folder), layer.raw] for layer in spec.layers.get(cls, ())]
    return [repr(spec.made.get(cls)), *layers]


def remove_components(world: World, entity: int, classes: list[type]) -> None:
    """A component that another needs goes back to its defaults, as it would be after a fresh load."""
    entities = internals(world).entities
    going = [entities.table(cls) for cls in classes if world.has(entity, cls)]
    rows = np.array([entities.row_of(entity)])
    while needed := [
        table
        for table in going
        if table.cls is Transform
        or any(other not in going and other.slot_of[rows].any() for other in entities.dependants(table))
    ]:
        world.add(entity, *(table.cls() for table in needed))
        going = [table for table in going if table not in needed]
    if going:
        entities.remove_many(np.array([entity]), going)
