"""Reading a world's Obstacles, NavigationAreas and NavigationLinks, which modify its baked surface."""

import numpy as np

from engine import EngineError, World
from engine.kernels import Array, Table, members, table_of
from engine.plugin import describe

from .bake_input import AREA_BOX, LINK_ENDS, OBSTACLE_BOX, SurfaceModifiers
from .components import NavigationArea, NavigationLink, Obstacle

_STEPS_PER_METRE = 1024
"""Their numbers are rounded to this fineness, so that one that trembles doesn't cause a bake in each tick."""
_LARGEST_NUMBER = 1e9
_NO_MODIFIERS = SurfaceModifiers(np.zeros(0, OBSTACLE_BOX), np.zeros(0, AREA_BOX), np.zeros(0, LINK_ENDS))


def modifiers_of(world: World) -> SurfaceModifiers:
    return SurfaceModifiers(_obstacles(world), _areas(world), _links(world))


def _obstacles(world: World) -> Array:
    if not table_of(world, Obstacle).count:
        return _NO_MODIFIERS.obstacles
    table, entities, slots = _active(world, Obstacle)
    numbers = np.column_stack(_boxes(world, table, entities, slots))
    _check(world, Obstacle, entities, _are_finite(numbers))
    return _rounded_records(numbers, OBSTACLE_BOX)


def _areas(world: World) -> Array:
    if not table_of(world, NavigationArea).count:
        return _NO_MODIFIERS.areas
    table, entities, _, slots = members(world, NavigationArea)
    costs = table["cost"][slots]
    numbers = np.column_stack([*_boxes(world, table, entities, slots), costs])
    _check(world, NavigationArea, entities, _are_finite(numbers) & (costs >= 1))
    return _rounded_records(numbers, AREA_BOX)


def _links(world: World) -> Array:
    if not table_of(world, NavigationLink).count:
        return _NO_MODIFIERS.links
    table, entities, slots = _active(world, NavigationLink)
    matrices = world.world_matrices(entities)
    starts = matrices[:, 3, :3]
    ends = _to_world(table["end"][slots], matrices)
    costs = table["cost"][slots]
    numbers = np.column_stack([starts, ends, table["arc"][slots], costs, table["both_ways"][slots]])
    _check(world, NavigationLink, entities, _are_finite(numbers) & (costs >= 1))
    return _rounded_records(numbers, LINK_ENDS)


def _active(world: World, component: type) -> tuple[Table, Array, Array]:
    """A component's table, and the entities and the slots of those that are active."""
    table, entities, _, slots = members(world, component)
    is_active = table["active"][slots]
    return table, entities[is_active], slots[is_active]


def _boxes(world: World, table: Table, entities: Array, slots: Array) -> tuple[Array, Array]:
    """The nine numbers of each box's axes, and its centre."""
    matrices = world.world_matrices(entities)
    axes = matrices[:, :3, :3] * table["size"][slots, :, None]
    return axes.reshape(-1, 9), _to_world(table["center"][slots], matrices)


def _to_world(points: Array, matrices: Array) -> Array:
    """Transform each point by its own matrix."""
    in_world: Array = (points[:, :, None] * matrices[:, :3, :3]).sum(axis=1) + matrices[:, 3, :3]
    return in_world


def _are_finite(numbers: Array) -> Array:
    """For each row, whether all its numbers are below _LARGEST_NUMBER in size. NaN is not."""
    return np.asarray((abs(numbers) < _LARGEST_NUMBER).all(axis=1))


def _check(world: World, component: type, entities: Array, is_valid: Array) -> None:
    if not is_valid.all():
        name = describe(world, int(entities[~is_valid][0]))
        raise EngineError(
            f"the {component.__name__} of {name} needs finite numbers, and any cost is 1 or more"
        )


def _rounded_records(numbers: Array, dtype: np.dtype[np.void]) -> Array:
    """One record for each row. Adding 0.0 turns -0.0 into 0.0, so that equal records have equal bytes."""
    rounded = np.rint(numbers * _STEPS_PER_METRE) / _STEPS_PER_METRE + 0.0
    return np.frombuffer(rounded.tobytes(), dtype)
