"""Making the edits that lie between two plans of a scene, wherever play has not had its own way.

The engine's components take part through these optional members:

| member | for |
| --- | --- |
| `__settled_fields__(placed, pose)` | fields that have changed by themselves, which `played` passes over |
| `__follow_pose__(pose, fields)` | a component that keeps its own copy of its entity's pose |
| `__merged_fields__(loaded, edited)` | new values for fields that can take both play's edits and the file's |
| `__anchored__` | a component that takes hold of other entities as they stand when it is added |
"""

import copy
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace
from typing import NamedTuple

from engine.ecs.base_world import internals
from engine.ecs.component import ColumnComponent, stored_value
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect.aliases import Instance
from engine.ecs.reflect.fields import fields_of, from_fields, has_fields
from engine.ecs.reflect.shapes import is_immutable
from engine.ecs.transient import Transient
from engine.ecs.world import World
from engine.errors import EngineError
from engine.maths.vec import Array
from engine.persistence.scenes.decode import construct
from engine.persistence.scenes.derived import DerivedState
from engine.persistence.scenes.entity_keys import is_unnamed
from engine.persistence.scenes.origins import LostEntity, Origin
from engine.persistence.scenes.past import PastPlan
from engine.persistence.scenes.plan import ScenePlan
from engine.persistence.scenes.played import POSE_FIELDS, PlayedEntity, differing_fields, with_implied
from engine.persistence.scenes.reload import as_written, remove_components
from engine.persistence.scenes.settings import SceneSettings
from engine.persistence.scenes.toml import same_value
from engine.persistence.world_state import is_state


class Versions(NamedTuple):
    """A scene as it was and as it is. Both plans give the same id to an entity that both have."""

    old: PastPlan
    new: ScenePlan
    old_ids: dict[str, int]
    """The entities that the world has had from it, by their keys in `old`."""
    returned: set[int]
    """Those of them that `old` has taken from another version or another scene."""


class EntityPatch:
    """Patches the entities of one origin."""

    def __init__(self, world: World, origin: Origin, versions: Versions, derived: DerivedState) -> None:
        self._world = world
        self._origin = origin
        self._old = versions.old
        self._new = versions.new
        self._returned = versions.returned
        self._derived = derived
        self._old_keys = {entity: key for key, entity in versions.old_ids.items()}
        self._new_keys = {planned.entity: key for key, planned in self._new.entities.items()}
        earlier = {lost.entity: lost for lost in (origin.lost or {}).values()}
        self._lost_before = {entity: lost for entity, lost in earlier.items() if entity not in self._old_keys}
        self._played: dict[int, PlayedEntity] = {}
        self._moved: set[int] = set()
        """Those to which the patch has given another pose or another parent."""
        self.names: dict[int, str] = {}
        """The key of each entity that is new or has been renamed. The caller gives out those names."""
        self.lost: dict[str, LostEntity] = {}
        """By key, those that the file has lost, and that play had despawned or has kept."""

    def apply(self) -> bool:
        """Returns whether the edits bear on any entity."""
        world = self._world
        staying = []
        for entity, key in self._new_keys.items():
            if entity in self._old_keys and world.exists(entity):
                if key != self._old_keys[entity] or entity in self._returned:
                    self.names[entity] = key
                if self._old_keys[entity] in self._old.entities:
                    staying.append(entity)

        # Whatever play has done is found before anything is changed.
        leaving = self._leaving()
        edited = [entity for entity in staying if self._is_edited(entity)]
        reparented = [entity for entity in staying if self._is_reparented_by_file(entity)]
        places = {entity: self._played_place(entity) for entity in reparented}
        anchored = self._untouched_anchored(staying)
        self._note_lost(leaving)
        orphans = {
            key: self._unplayed_pose(lost)
            for key, lost in self.lost.items()
            if self._is_child(lost.entity, leaving)
        }

        self._spawn_gained()
        refused = self._reparent(reparented)
        for entity in edited:
            self._update_components(entity, keeps_pose=entity in refused)
        for entity in sorted(places.keys() - refused, key=self._depth_of):  # a parent's move would shift it
            for name, value in places[entity].items():
                setattr(world.get(entity, Transform), name, value)
        for entity in sorted(self._moved):
            world.teleport(entity)
        self._anchor_again(anchored)
        self._despawn(leaving)
        self._note_orphans(orphans)
        return bool(edited or reparented or leaving or self.names)

    # What the file and play have done

    def _play_of(self, entity: int) -> PlayedEntity:
        if entity not in self._played:
            loaded = self._old.entities[self._old_keys[entity]]
            self._played[entity] = PlayedEntity(self._world, loaded, self._derived)
        return self._played[entity]

    def _is_edited(self, entity: int) -> bool:
        old = self._old.expansion.descriptions[self._old_keys[entity]]
        new = self._new.expansion.descriptions[self._new_keys[entity]]
        classes = {*old.layers, *old.from_model, *new.layers, *new.from_model}
        return entity in self._returned or any(self._is_component_edited(entity, cls) for cls in classes)

    def _is_component_edited(self, entity: int, cls: type) -> bool:
        """Whether the files say anything else of it. For most, this spares comparing fields."""
        old = self._old.expansion.descriptions[self._old_keys[entity]]
        new = self._new.expansion.descriptions[self._new_keys[entity]]
        return (
            entity in self._returned
            or not same_value(as_written(old, cls), as_written(new, cls))
            or self._old.references.get((entity, cls)) != self._new.references.get((entity, cls))
        )

    def _is_reparented_by_file(self, entity: int) -> bool:
        old_parent = self._old.entities[self._old_keys[entity]].parent
        new_parent = self._new.entities[self._new_keys[entity]].parent
        return new_parent != old_parent and not self._play_of(entity).is_reparented

    def _played_place(self, entity: int) -> dict[str, Array]:
        """What play has changed of its pose, in world space, since that must not shift with a new parent."""
        played = self._play_of(entity)
        if Transform not in played.live:
            return {}
        names = sorted(played.changed_fields(Transform) & POSE_FIELDS)
        return {f"world_{name}": getattr(played.live[Transform], f"world_{name}") for name in names}

    # Entities that the file has gained

    def _spawn_gained(self) -> None:
        """One that can't be there is spawned bare and despawned, so that it has an id and stays gone."""
        world = self._world
        gained = {entity: key for entity, key in self._new_keys.items() if entity not in self._old_keys}
        absent = {entity for entity in gained if self._is_absent(entity)}
        for entity, key in gained.items():
            if entity in absent:
                world.spawn()
                continue
            is_name_free = not is_unnamed(key) and key not in internals(world).store.named
            world.spawn(*self._new.entities[key].components.values(), name=key if is_name_free else None)
            self.names[entity] = key
        for entity, key in gained.items():
            if entity not in absent:
                world.set_parent(entity, self._new.entities[key].parent)
        world.despawn_many(sorted(absent))

    def _is_absent(self, gained: int) -> bool:
        """Whether it, or a gained ancestor, is Transient, was left out by code, or has a despawned parent."""
        entity: int | None = gained
        while entity in self._new_keys and entity not in self._old_keys:
            key = self._new_keys[entity]
            planned = self._new.entities[key]
            if key in self._old.entities or Transient in planned.components:
                return True
            entity = planned.parent
        return entity is not None and not self._world.exists(entity)

    # Entities that stay

    def _reparent(self, entities: list[int]) -> set[int]:
        """Returns those that stay where they were, as play has despawned the parent or put it under them."""
        world = self._world
        old_parents = {entity: world.parent_of(entity) for entity in entities}
        refused: set[int] = set()
        while stuck := self._try_to_reparent([entity for entity in entities if entity not in refused]):
            refused.add(stuck)
            for entity in entities:
                world.set_parent(entity, None)
            for entity, parent in old_parents.items():
                world.set_parent(entity, parent)
        self._moved.update(entity for entity in old_parents.keys() - refused if world.has(entity, Transform))
        return refused

    def _depth_of(self, entity: int) -> int:
        depth = 0
        ancestor = self._world.parent_of(entity)
        while ancestor is not None:
            depth += 1
            ancestor = self._world.parent_of(ancestor)
        return depth

    def _try_to_reparent(self, entities: list[int]) -> int | None:
        """Returns the first that can't have its new parent, if there is one."""
        for entity in entities:  # all are detached first, so that no cycle forms on the way
            self._world.set_parent(entity, None)
        for entity in entities:
            try:
                self._world.set_parent(entity, self._new.entities[self._new_keys[entity]].parent)
            except EngineError:
                return entity
        return None

    def _update_components(self, entity: int, *, keeps_pose: bool) -> None:
        world = self._world
        played = self._play_of(entity)
        old_key = self._old_keys[entity]
        from_code = (self._origin.from_code or {}).get(old_key, ())
        old_classes = self._old.expansion.descriptions[old_key].component_classes()
        wanted = with_implied(self._new.entities[self._new_keys[entity]].components)
        if Transform in played.live:
            wanted.setdefault(Transform, Transform())

        gained = []
        edits = {}
        for cls, component in wanted.items():
            if cls.__name__ in from_code:
                continue
            if cls in played.loaded and cls in played.live:
                if not self._is_component_edited(entity, cls):
                    continue
                names = differing_fields(played.loaded[cls], component) - played.changed_fields(cls)
                if hasattr(cls, "__merged_fields__"):
                    live: Instance = played.live[cls]
                    merged = live.__merged_fields__(played.loaded[cls], component)
                    wanted[cls] = _with_fields(copy.copy(component), SimpleNamespace(**merged), merged)
                    names |= merged.keys()
                edits[cls] = {name for name in names if f"{cls.__name__}.{name}" not in from_code}
            elif cls not in played.loaded and cls not in played.live and cls not in old_classes:
                gained.append(component)
        lost = [cls for cls in played.loaded if cls not in wanted and cls.__name__ not in from_code]
        lost = [cls for cls in lost if not played.has_changed(cls)]

        if keeps_pose:
            edits.pop(Transform, None)
        if edits.get(Transform):
            self._moved.add(entity)
            for component in played.live.values():
                if hasattr(component, "__follow_pose__"):
                    component.__follow_pose__(wanted[Transform], edits[Transform])
        for cls, names in edits.items():
            updated = _with_fields(played.live[cls], wanted[cls], names)
            if updated is not played.live[cls]:
                world.add(entity, updated)
        if gained:
            world.add(entity, *gained)
        if lost:
            remove_components(world, entity, lost)

    def _untouched_anchored(self, staying: list[int]) -> list[tuple[int, type]]:
        """The components with `__anchored__`, such as Joints, that hold their ends as the scene had them."""
        anchored = []
        for entity in staying:
            for cls in self._old.entities[self._old_keys[entity]].components:
                if getattr(cls, "__anchored__", False) and not self._play_of(entity).has_changed(cls):
                    ends = [entity, *self._old.references.get((entity, cls), ())]
                    if all(map(self._is_in_place, ends)):
                        anchored.append((entity, cls))
        return anchored

    def _is_in_place(self, entity: int) -> bool:
        if self._old_keys.get(entity) not in self._old.entities or not self._world.exists(entity):
            return False
        played = self._play_of(entity)
        return Transform not in played.live or not played.has_changed(Transform)

    def _anchor_again(self, anchored: list[tuple[int, type]]) -> None:
        """Each takes hold of its ends as they stand when it is added. So if they have moved, add it again."""
        for entity, cls in anchored:
            ends = [entity, *self._new.references.get((entity, cls), ())]
            is_affected = self._is_edited(entity) or not self._moved.isdisjoint(ends)
            if is_affected and self._world.has(entity, cls):
                self._world.add(entity, copy.copy(self._world.get(entity, cls)))

    # Entities that the file has lost

    def _leaving(self) -> set[int]:
        """One that play has changed stays, and keeps what is under it."""
        world = self._world
        lost = {entity for entity in self._old_keys if entity not in self._new_keys and world.exists(entity)}
        leaving = set(lost)
        kept = [entity for entity in lost if self._is_changed_by_play(entity)]
        while kept:
            entity = kept.pop()
            leaving.discard(entity)
            kept += [child for child in world.children_of(entity) if child in leaving]
        return leaving | set(filter(self._has_nothing_to_show, lost))

    def _has_nothing_to_show(self, entity: int) -> bool:
        key = self._old_keys[entity]
        return key in self._old.entities and self._old.shows_outdated_node(key)

    def _is_changed_by_play(self, entity: int) -> bool:
        """Giving it a child counts. One that the old text no longer gives has nothing to be compared with."""
        if self._old_keys[entity] not in self._old.entities:
            return False
        for child in self._world.children_of(entity):
            if self._old_keys.get(child) in self._old.entities:
                if self._play_of(child).is_reparented:
                    return True
            elif child in self._lost_before:
                if self._lost_before[child].parent != entity:
                    return True
            elif child not in self._old_keys and child not in self._derived.entities:
                return True
        return self._play_of(entity).is_changed()

    def _is_child(self, entity: int, parents: set[int]) -> bool:
        return self._world.exists(entity) and self._world.parent_of(entity) in parents

    def _note_lost(self, leaving: set[int]) -> None:
        """Keep what a later patch needs to put back those that don't leave now."""
        world = self._world
        self.lost = {
            key: lost for key, lost in (self._origin.lost or {}).items() if lost.entity in self._lost_before
        }
        kept = []
        for entity, key in self._old_keys.items():
            if entity in self._new_keys or entity in leaving:
                continue
            self.lost[key] = LostEntity(entity)
            if world.exists(entity) and key in self._old.entities:
                kept.append(self._old.entities[key])
        if not kept:
            return

        named = {planned.entity for planned in kept}
        for (entity, _), others in self._old.references.items():
            if entity not in self._new_keys and entity not in leaving:
                named.update(others)
        all_ids = (self._origin.outside or {}) | self._origin.entities
        ids = {key: entity for key, entity in all_ids.items() if entity in named}
        for planned in kept:
            transform = self._play_of(planned.entity).loaded.get(Transform)
            pose = _pose_of(transform, fields_of(Transform)) if transform else None
            lost = LostEntity(planned.entity, self._origin.texts, ids, planned.parent, pose)
            self.lost[self._old_keys[planned.entity]] = lost

    def _unplayed_pose(self, lost: LostEntity) -> list[str]:
        """The fields of its Transform that play has not changed."""
        pose = lost.pose or {}
        if self._old_keys.get(lost.entity) in self._old.entities:
            changed = self._play_of(lost.entity).changed_fields(Transform)
            return [name for name in pose if name not in changed]
        live = _pose_of(self._world.get(lost.entity, Transform), fields_of(Transform))
        return [name for name in pose if live.get(name) == pose[name]]

    def _note_orphans(self, orphans: Mapping[str, list[str]]) -> None:
        """Going to an ancestor was the patch's doing. `orphans` has each one's `_unplayed_pose`, by key."""
        for key, names in orphans.items():
            lost = self.lost[key]
            pose = (lost.pose or {}) | _pose_of(self._world.get(lost.entity, Transform), names)
            self.lost[key] = replace(lost, parent=self._world.parent_of(lost.entity), pose=pose)

    def _despawn(self, leaving: set[int]) -> None:
        """A child that stays goes to its nearest ancestor that does, and keeps its place in the world."""
        world = self._world
        for entity in sorted(leaving):
            ancestor: int | None = entity
            while ancestor in leaving:
                ancestor = world.parent_of(ancestor)
            for child in world.children_of(entity):
                if child not in leaving and (child in self._old_keys or child not in self._derived.entities):
                    with suppress(EngineError):  # no Transform can hold a shear
                        world.set_parent(child, ancestor, keep_world=True)
                    world.set_parent(child, ancestor)
        world.despawn_many(sorted(leaving))


def _pose_of(transform: object, names: Iterable[str]) -> dict[str, tuple[float, ...]]:
    return {name: tuple(map(float, getattr(transform, name))) for name in names}


def patch_resources(world: World, old: SceneSettings, new: SceneSettings) -> None:
    """Only the resources that saves hold are patched. The others are as the running game has set them."""
    resources = internals(world).resources
    for cls in filter(is_state, old.resources | new.resources):
        if cls not in resources:
            if cls not in old.resources:
                world.add_resource(construct(cls, new.resources[cls]))
            continue
        old_values = old.resources.get(cls, {})
        new_values = new.resources.get(cls, {})
        loaded = _resource_from(cls, old_values, resources[cls])
        played = differing_fields(loaded, resources[cls])
        if cls not in new.resources and getattr(cls, "__always_saved__", False) and not played:
            del resources[cls]  # its mere presence has an effect
            continue
        wanted = _resource_from(cls, new_values, resources[cls])
        resources[cls] = _with_fields(resources[cls], wanted, differing_fields(loaded, wanted) - played)


def _resource_from(cls: type, values: Mapping[str, object], live: object) -> object:
    """The resource as a file gives it. If the file gives too little to make one, the live one stands in."""
    try:
        return construct(cls, values)
    except EngineError:
        return live


def _with_fields(live: Instance, source: Instance, names: Iterable[str]) -> object:
    """`live` with these fields as `source` has them. It is edited in place unless its class forbids that."""
    cls = type(live)
    is_column = isinstance(live, ColumnComponent)
    values = {name: stored_value(source, name) for name in names if hasattr(source, name)}
    if not values:
        return live
    if is_immutable(cls) or not (is_column or has_fields(cls)):
        return from_fields(cls, {name: values.get(name, getattr(live, name)) for name in fields_of(cls)})
    if hasattr(cls, "__dataclass_params__") and cls.__dataclass_params__.frozen:
        live = copy.copy(live)
    for name, value in values.items():
        object.__setattr__(live, name, value)
    return live
