"""Keeping a world's surface true to its bake, obstacles, areas and links."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.ecs.base_world import column_table, internals
from engine.ecs.hierarchy.placement import family_of
from engine.ecs.spatial.layers import layer_set
from engine.ecs.spatial.queries import scenery_triangles
from engine.ecs.spatial.solids import QueryFilter
from engine.ecs.tables import members
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.features.navigation.bake_input import Bake, Extras
from engine.features.navigation.components import Agent, Navigation, NavigationArea, NavigationLink, Obstacle
from engine.maths.vec import Array
from engine.plugin import describe, service

if TYPE_CHECKING:
    from engine.features.navigation.solver.surface import Surface

_GRAIN = 1024
"""Extras are rounded to this part of a metre, so that one that trembles changes nothing."""


class Navigator:
    """A service. Only `bake`, `job` and `seen` are state."""

    def __init__(self) -> None:
        self.bake: Bake | None = None
        self.job = np.zeros(9)
        """The search that agents are waiting for, as the numbers of a JOB."""
        self.seen = 0
        """The stamp of the surface that agents last walked on."""
        self.searched = 0
        """The revision of the surface on which that search's labels were made, if they are here."""
        self.surface: Surface | None = None


def bake_navigation(
    world: World,
    radius: float = 0.4,
    height: float = 1.8,
    step_height: float = 0.35,
    max_slope: float = 0.8,
    *,
    cell: float | None = None,
    layers: Sequence[int] | None = None,
) -> None:
    """Find where agents can walk, on the scenery's colliders as they now stand. See Navigation."""
    chosen = None if layers is None else layer_set(layers)
    settings = Navigation(radius, height, step_height, max_slope, cell=cell, layers=chosen)
    _bake(world, settings)
    world.add_resource(settings)


def _bake(world: World, own: Navigation) -> None:
    replace(own)  # which checks it again
    layers = None if own.layers is None else layer_set(own.layers)
    scenery = scenery_triangles(world, QueryFilter(layers, _left_out_of_bakes(world)))
    require(len(scenery.indices), "there is nothing to walk on: give the ground a Collider before baking")
    numbers = own.radius, own.height, own.step_height, own.max_slope, own.cell
    bake = Bake(scenery.points, scenery.indices, scenery.behind, *numbers, layers)
    navigator = service(world, Navigator)
    if not (navigator.surface and navigator.surface.bake.stamp == bake.stamp):
        navigator.surface = _surface(bake, _extras(world))
    navigator.bake = bake
    own._bake = bake.stamp


def _left_out_of_bakes(world: World) -> set[int]:
    """The Agents and the Obstacles, and their descendants."""
    entities: set[int] = set()
    for component in (Agent, Obstacle):
        for entity in members(world, component).entities.tolist():
            entities.update(family_of(world, entity))
    return entities


def forget_bake(world: World) -> None:
    """The scenery may have been edited, so the next tick or question bakes again."""
    if own := internals(world).resources.get(Navigation):
        own._bake = 0


def _surface(bake: Bake, extras: Extras) -> "Surface":
    from engine.features.navigation.solver.surface import Surface

    return Surface(bake, extras)


def bake_if_asked(world: World, dt: float) -> None:
    """Bake for a Navigation resource that is new, or has new numbers."""
    own, bake = internals(world).resources.get(Navigation), service(world, Navigator).bake
    if own and not (bake and bake.suits(own)):
        _bake(world, own)


def surface_of(world: World) -> "Surface":
    if Navigation not in internals(world).resources:
        raise EngineError(
            "nothing has been baked: call bake_navigation, or give the scene a Navigation resource"
        )
    bake_if_asked(world, 0.0)
    navigator, extras = service(world, Navigator), _extras(world)
    surface, navigator.surface = navigator.surface, None  # until it is whole again
    assert navigator.bake
    if surface and surface.bake.stamp == navigator.bake.stamp:
        surface.update(extras)
    else:
        surface = _surface(navigator.bake, extras)
    navigator.surface = surface
    return surface


def _extras(world: World) -> Extras:
    found = [np.zeros((0, width)) for width in (12, 13, 9)]
    for i, cls in enumerate((Obstacle, NavigationArea, NavigationLink)):
        if column_table(world, cls).count:
            found[i] = _describe(world, cls)
    return Extras(*found)


def _describe(world: World, cls: type) -> Array:
    table, entities, _, slots = members(world, cls)
    if cls is not NavigationArea:
        entities, slots = entities[table["active"][slots]], slots[table["active"][slots]]
    m = world.world_matrices(entities)[:, :, :3]
    point = (table["end" if cls is NavigationLink else "center"][slots, :, None] * m[:, :3]).sum(axis=1) + m[
        :, 3
    ]
    if cls is NavigationLink:
        parts = [m[:, 3], point, *(table[name][slots] for name in ("arc", "cost", "both_ways"))]
    else:
        parts = [(m[:, :3] * table["size"][slots, :, None]).reshape(-1, 9), point]
        parts += [table["cost"][slots]] if cls is NavigationArea else []
    numbers = np.column_stack(parts)
    is_bad = ~(abs(numbers) < 1e9).all(axis=1) | (cls is not Obstacle and table["cost"][slots] < 1)
    for entity in entities[is_bad].tolist():
        raise EngineError(
            f"the {cls.__name__} of {describe(world, entity)} needs finite numbers, and any cost is 1 or more"
        )
    return np.rint(numbers * _GRAIN) / _GRAIN + 0.0  # type: ignore[no-any-return]


def save_navigation(world: World) -> Any:
    navigator = service(world, Navigator)
    if not (navigator.bake and Navigation in internals(world).resources):
        return None
    return {"bake": navigator.bake, "job": navigator.job.tolist(), "seen": navigator.seen, "format": 3}


def navigation_in_brief(world: World) -> Any:
    """The resource holds the bake's stamp."""
    saved = save_navigation(world)
    return saved and [saved["job"], saved["seen"]]


def restore_navigation(world: World, saved: Any) -> None:
    navigator = service(world, Navigator)
    navigator.bake, navigator.seen = (saved["bake"], saved["seen"]) if saved else (None, 0)
    own = internals(world).resources.get(Navigation)
    if (
        own
        and own.layers is not None
        and navigator.bake
        and navigator.bake.layers is None
        and saved.get("format", 2) == 2
    ):
        navigator.bake = replace(navigator.bake, layers=layer_set(own.layers))  # which it didn't hold then
    navigator.job[:], navigator.searched = saved["job"] if saved else 0.0, 0
