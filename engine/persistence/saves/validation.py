"""Checking that what a file holds could be a world, before the real one is touched."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.ecs.base_world import internals
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect.fields import needs_arguments
from engine.ecs.world import World
from engine.errors import EngineError
from engine.maths.vec import Array
from engine.persistence.world_state import HandleRef, WorldState

_ID_LIMIT = 1 << 52
"""Some columns keep ids as floats, which are exact below this."""


class MissingComponent(NamedTuple):
    """The entities of a save that lack a component which one of theirs has come to require."""

    entities: Array
    cls: type


def check_consistent(state: WorldState, handles: list[HandleRef]) -> None:
    """Raise ValueError for a damaged state. Kernels trust the world's tables, and would crash on one."""
    is_consistent = (
        _has_valid_ids(state)
        and _refers_to_living_entities(state, handles)
        and _has_objects_of_the_right_classes(state)
        and _has_no_cycle_of_parents(state)
    )
    if not is_consistent:
        raise ValueError("its entities don't add up")
    for cls, table in state.tables.items():
        if hasattr(cls, "__check_stored__"):
            cls.__check_stored__(table.columns)


def missing_components(world: World, state: WorldState) -> list[MissingComponent]:
    """What `__requires__` asks for today and the state lacks. Raises if such a component has no default."""
    missing = []
    for cls in (*state.tables, *state.components):
        for required in map(internals(world).registry.current, getattr(cls, "__requires__", ())):
            entities = _entities_with(state, cls)
            lacking = entities[~np.isin(entities, _entities_with(state, required))]
            if not len(lacking):
                continue
            if needs_arguments(required):
                raise EngineError(
                    f"{cls.__name__} has come to require a {required.__name__}, which the save lacks; "
                    "give all its fields defaults"
                )
            missing.append(MissingComponent(lacking, required))
    return missing


def _has_valid_ids(state: WorldState) -> bool:
    return (
        _is_ascending(state.entities)
        and bool(state.entities.max(initial=0) <= state.last_id < _ID_LIMIT)
        and state.tick >= 0
        and state.parents.shape == state.entities.shape
        and all(_is_ascending(table.entities) and len(table.entities) for table in state.tables.values())
    )


def _refers_to_living_entities(state: WorldState, handles: list[HandleRef]) -> bool:
    """Both a child and its parent must have a Transform, and a handle's entity must have its component."""
    has_parent = state.parents != 0
    in_hierarchy = np.concatenate([state.entities[has_parent], state.parents[has_parent]])
    classes = (*state.tables, *state.components)
    return (
        _are_among(list(state.names), state.entities)
        and _are_among(in_hierarchy, _entities_with(state, Transform))
        and all(_are_among(_entities_with(state, cls), state.entities) for cls in classes)
        and all(_are_among([handle.entity], _entities_with(state, handle.cls)) for handle in handles)
    )


def _has_objects_of_the_right_classes(state: WorldState) -> bool:
    for cls, components in state.components.items():
        if not all(isinstance(component, cls) for component in components.values()):
            return False
    return all(isinstance(resource, cls) for cls, resource in state.resources.items())


def _has_no_cycle_of_parents(state: WorldState) -> bool:
    """Each round doubles the distance to the ancestor. Without a cycle, every entity soon passes its root."""
    past_the_root = len(state.entities)
    parents = np.where(state.parents != 0, state.entities.searchsorted(state.parents), past_the_root)
    ancestors = np.append(parents, past_the_root)
    for _ in range(len(state.entities).bit_length()):
        ancestors = ancestors[ancestors]
    return bool((ancestors == past_the_root).all())


def _entities_with(state: WorldState, cls: type) -> Array:
    if cls in state.tables:
        return state.tables[cls].entities
    return np.array(list(state.components.get(cls, ())), np.int64)


def _are_among(entities: ArrayLike, others: Array) -> bool:
    return bool(np.isin(np.asarray(entities, np.int64), others).all())


def _is_ascending(ids: Array) -> bool:
    """Whether they are a flat array of distinct ids in order, none below 1."""
    return ids.ndim == 1 and bool((np.diff(ids, prepend=0) > 0).all())
