"""Bringing the world up to date with edits to its scene files, and leaving the rest of it alone."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.guards import collection_paused
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.storage.table import ComponentTable
from engine.ecs.watching import Sources
from engine.ecs.world import World
from engine.errors import EngineError
from engine.persistence.scenes.baseline import SceneBaseline
from engine.persistence.scenes.expand import EntityDescription
from engine.persistence.scenes.load import report_taken_names, spawn_planned
from engine.persistence.scenes.origins import Origin, OriginTracker
from engine.persistence.scenes.plan import ScenePlan, last_entity_id
from engine.persistence.scenes.scene_file import SceneFiles
from engine.persistence.scenes.toml import TomlValue, same_value


def reload_scenes(world: World) -> tuple[bool, list[str]]:
    """Reload each scene whose files have changed. Returns whether any was, and the errors that stand."""
    tracker = service(world, OriginTracker)
    has_reloaded = False
    for origin, baseline in tracker.scenes():
        if baseline.watched is None:
            baseline.watched = Sources()
        elif not baseline.watched.changed():
            continue
        baseline.error = ""
        try:
            _reload(world, origin, baseline)
            has_reloaded = True
        except EngineError as error:
            baseline.error = str(error)
    errors = [baseline.error for _, baseline in tracker.scenes() if baseline.error]
    return has_reloaded, errors


@collection_paused()
def _reload(world: World, origin: Origin, baseline: SceneBaseline) -> None:
    core = internals(world)
    path = Path(str(origin.file))
    living_ids = {key: entity for key, entity in origin.entities.items() if world.exists(entity)}
    outside_ids = {name: entity for name, entity in core.store.named.items() if name not in living_ids}
    new = ScenePlan(world, SceneFiles(watched=baseline.watched), living_ids, outside_ids).add_scene(path)
    report_taken_names(world, new)
    new.report.raise_if_any()
    old = ScenePlan(world, SceneFiles(baseline.texts), origin.entities, outside_ids, lenient=True)
    with suppress(EngineError):  # it was broken already when a saved game was loaded
        old.add_scene(path)

    with core.entities.announcing_at_end():
        _update_entities(world, old, new, living_ids)
    tracker = service(world, OriginTracker)
    with tracker.applying_settings(world, reloading=origin):
        new.settings.apply(world, old.settings, fresh=False)
    new_origin = tracker.add(world, path, new, replacing=origin)
    tracker.baselines[new_origin].settings = baseline.settings
    tracker.baselines[new_origin].foreign_changes = baseline.foreign_changes
    for hook in core.on_reload:
        hook(world)


def _update_entities(world: World, old: ScenePlan, new: ScenePlan, living_ids: dict[str, int]) -> None:
    """Make the changes that lie between two plans. `living_ids` has the scene's entities that still exist."""
    last_old_id = last_entity_id(world)
    staying = [key for key in new.entities if key in living_ids]
    reparented = []
    for key in staying:
        if key not in old.entities or old.entities[key].parent != new.entities[key].parent:
            reparented.append(key)

    for key in reparented:  # all are detached first, so that no cycle forms on the way
        world.set_parent(living_ids[key], None)
    spawn_planned(world, new, [key for key in new.entities if key not in living_ids])
    for key in staying:
        _update_components(world, key, old, new, last_old_id)
    for key in reparented:
        world.set_parent(living_ids[key], new.entities[key].parent)
    deleted = [key for key in old.entities if key in living_ids and key not in new.entities]
    world.despawn_many([living_ids[key] for key in deleted])


def _update_components(world: World, key: str, old: ScenePlan, new: ScenePlan, last_old_id: int) -> None:
    """Replace each component whose text has changed, or which refers to an entity that has just been made."""
    planned = new.entities[key]
    new_description = new.expansion.descriptions[key]
    old_description = old.expansion.descriptions.get(key) or EntityDescription(new_description.declaration)
    edited = []
    for cls, component in planned.components.items():
        is_edited = not same_value(as_written(new_description, cls), as_written(old_description, cls))
        if is_edited or max(new.references.get((planned.entity, cls), [0])) > last_old_id:
            edited.append(component)
    world.add(planned.entity, *edited)
    new_classes = new_description.component_classes()
    deleted = [cls for cls in old_description.component_classes() if cls not in new_classes]
    remove_components(world, planned.entity, deleted)


def as_written(description: EntityDescription, cls: type) -> list[TomlValue] | None:
    """All that the files say of a component, to compare. The folders count, since paths are relative."""
    if cls not in description.layers and cls not in description.from_model:
        return None
    written: list[TomlValue] = [repr(description.from_model.get(cls))]
    for layer in description.layers.get(cls, ()):
        written += [str(layer.file.folder), layer.raw]
    return written


def remove_components(world: World, entity: int, classes: list[type]) -> None:
    """A component that another needs goes back to its defaults, as it would be after a fresh load."""
    entities = internals(world).entities
    leaving = [entities.table(cls) for cls in classes if world.has(entity, cls)]
    rows = np.array([entities.row_of(entity)])

    def is_needed(table: ComponentTable) -> bool:
        if table.cls is Transform:
            return True
        return any(other not in leaving and other.slot_of[rows].any() for other in entities.dependants(table))

    while needed := list(filter(is_needed, leaving)):  # one that stays may need others in turn
        world.add(entity, *(table.cls() for table in needed))
        leaving = [table for table in leaving if table not in needed]
    if leaving:
        entities.remove_many(np.array([entity]), leaving)
