"""Finding what play has changed, by comparing the world with the components that a scene gave it."""

import os
from collections.abc import Mapping
from enum import Enum
from pathlib import PurePath

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.component import ColumnComponent, stored_value
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect.aliases import FieldValue, Instance
from engine.ecs.reflect.fields import attributes, fields_of, is_built_in, needs_arguments
from engine.ecs.reflect.kinds import FilePath
from engine.ecs.reflect.shapes import is_immutable
from engine.ecs.world import World
from engine.persistence.scenes.derived import DerivedState
from engine.persistence.scenes.plan import PlannedEntity

POSE_FIELDS = frozenset({"position", "rotation"})
_ABSENT = object()
_MAX_DEPTH = 50
"""Values that nest deeper count as different, since they may refer to themselves."""


def values_of(record: Instance) -> dict[str, FieldValue]:
    """What a component or a resource holds, in a form that compares alike on an entity and off one.

    The private attributes of the game's own classes count, since a constructor may work them out from the
    fields. Those of the engine's classes are only its systems' notes.
    """
    cls = type(record)
    if not (isinstance(record, ColumnComponent) or is_built_in(cls)) and (state := attributes(record)):
        return dict(state)
    if not isinstance(record, ColumnComponent):
        return {name: getattr(record, name) for name in fields_of(cls) if hasattr(record, name)}
    values = {}
    for name in fields_of(cls) if is_built_in(cls) else record.__columns__:
        column = record.__columns__[name]
        value = stored_value(record, name)
        values[name] = value if column.pooled or column.is_entity else np.array(value, column.dtype)
    return values


def differing_fields(loaded: object, other: object) -> set[str]:
    """The names of the fields in which `other` is not as the object that a scene gave."""
    old = values_of(loaded)
    new = values_of(other)
    return {name for name in old | new if not _is_same(old.get(name, _ABSENT), new.get(name, _ABSENT))}


def _is_same(loaded: Instance, other: Instance, depth: int = 0) -> bool:
    if loaded is other:
        return True
    if depth > _MAX_DEPTH:
        return False
    if isinstance(loaded, FilePath | PurePath) and isinstance(other, str | PurePath):
        return _is_same_file(PurePath(loaded), PurePath(other))
    if isinstance(loaded, np.ndarray) or isinstance(other, np.ndarray):
        return _is_same_array(loaded, other)
    if isinstance(loaded, list | tuple) and isinstance(other, list | tuple):
        pairs = zip(loaded, other, strict=False)
        return len(loaded) == len(other) and all(_is_same(*pair, depth + 1) for pair in pairs)
    if isinstance(loaded, Mapping) and isinstance(other, Mapping):
        has_same_keys = loaded.keys() == other.keys()
        return has_same_keys and all(_is_same(item, other[key], depth + 1) for key, item in loaded.items())
    if type(loaded) is type(other) and _has_parts(loaded):
        return _is_same(values_of(loaded), values_of(other), depth + 1)
    return bool(loaded == other or (loaded != loaded and other != other))  # NaN is not equal to itself


def _is_same_array(loaded: Instance, other: Instance) -> bool:
    """Comparing the bits is quicker, and takes NaN for NaN."""
    are_alike = type(loaded) is type(other) and (loaded.dtype, loaded.shape) == (other.dtype, other.shape)
    return (are_alike and loaded.tobytes() == other.tobytes()) or np.array_equal(loaded, other)


def _has_parts(value: object) -> bool:
    if isinstance(value, Enum | type):
        return False
    return isinstance(value, ColumnComponent) or is_immutable(type(value)) or bool(attributes(value))


def _is_same_file(loaded: PurePath, other: PurePath) -> bool:
    """Once a patch has removed a file, a save may find it elsewhere, as in the game's earlier folder."""
    return loaded == other or (loaded.name == other.name and not os.path.exists(loaded))


def with_implied(components: Mapping[type, object]) -> dict[type, object]:
    """The components that a file names, and the default ones that a load adds since those require them."""
    complete = dict(components)
    pending = list(components)
    while pending:
        for required in getattr(pending.pop(), "__requires__", ()):
            if required not in complete and not needs_arguments(required):
                complete[required] = required()
                pending.append(required)
    return complete


class PlayedEntity:
    """One living entity, beside what its scene gave it. Ask before the entity is patched."""

    def __init__(self, world: World, loaded: PlannedEntity, derived: DerivedState) -> None:
        self._world = world
        self._derived = derived
        self.entity = loaded.entity
        self.loaded = with_implied(loaded.components)
        self.live = {type(component): component for component in world.components(self.entity)}
        if Transform in self.live:  # a hierarchy implies one
            self.loaded.setdefault(Transform, Transform())
        self.is_reparented = world.parent_of(self.entity) != loaded.parent
        self._settled = self._settled_fields()

    def _settled_fields(self) -> set[tuple[type, str]]:
        settled: set[tuple[type, str]] = set()
        for cls, component in self.live.items():
            if hasattr(component, "__settled_fields__") and cls in self.loaded:
                settled.update(component.__settled_fields__(self.loaded[Transform], self.live[Transform]))
        return settled

    def changed_fields(self, cls: type) -> set[str]:
        """Of a component that is both `loaded` and `live`. What the engine reports in it doesn't count."""
        component = self.live[cls]
        for rewrite in internals(self._world).scene_rewrites.get(cls, ()):
            component = rewrite(self._world, self.entity, component)
        changed = differing_fields(self.loaded[cls], component)
        if is_built_in(cls):
            changed -= {name for name, field in fields_of(cls).items() if field.is_output}
        changed = {name for name in changed if (cls, name) not in self._settled}
        if cls is Transform and self.is_reparented:  # the file's pose is in another parent's space
            changed |= POSE_FIELDS
        return changed

    def has_changed(self, cls: type) -> bool:
        """Whether play has added, removed or edited a component. What features derive doesn't count."""
        if cls not in self.live:
            return True
        if cls not in self.loaded:
            is_in_scenes = internals(self._world).registry.traits(cls).in_scenes
            return is_in_scenes and (self.entity, cls) not in self._derived.components
        return bool(self.changed_fields(cls) - self._derived.fields_of(self.entity, cls))

    def is_changed(self) -> bool:
        """Whether play has changed its parent or any of its components."""
        if self.is_reparented and not self._derived.includes_parent_of(self.entity):
            return True
        return any(map(self.has_changed, self.loaded | self.live))
