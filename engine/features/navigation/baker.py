"""Baking a world's walkable surface, and keeping it true to the settings, obstacles, areas and links."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from engine import EngineError, World
from engine.kernels import members
from engine.plugin import (
    QueryFilter,
    family_of,
    find_resource,
    layer_set,
    scenery_triangles,
    service,
)

from .bake_input import Bake, SurfaceModifiers, layers_of
from .components import Agent, Navigation, Obstacle
from .modifiers import modifiers_of
from .state import Navigator

if TYPE_CHECKING:
    from .solver.surface import Surface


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
    checked_layers = None if layers is None else layer_set(layers)
    settings = Navigation(radius, height, step_height, max_slope, cell=cell, layers=checked_layers)
    _bake(world, settings)
    world.add_resource(settings)


def bake_if_asked(world: World, dt: float) -> None:
    """Bake for a Navigation resource that is new, or has been edited."""
    settings = find_resource(world, Navigation)
    bake = service(world, Navigator).bake
    if settings is not None and (bake is None or not bake.suits(settings)):
        _bake(world, settings)


def forget_bake(world: World) -> None:
    """Have the next tick or query bake again, since the scenery may have been edited."""
    settings = find_resource(world, Navigation)
    if settings is not None:
        settings._bake = 0


def surface_of(world: World) -> "Surface":
    """The world's surface, brought up to date."""
    if find_resource(world, Navigation) is None:
        raise EngineError(
            "nothing has been baked: call bake_navigation, or give the scene a Navigation resource"
        )
    bake_if_asked(world, 0.0)
    navigator = service(world, Navigator)
    assert navigator.bake
    modifiers = modifiers_of(world)

    # If an exception cuts the update short, the navigator must not be left with half a surface.
    surface = navigator.surface
    navigator.surface = None
    if surface is not None and surface.bake.stamp == navigator.bake.stamp:
        surface.update(modifiers)
    else:
        surface = _new_surface(navigator.bake, modifiers)
    navigator.surface = surface
    return surface


def _bake(world: World, settings: Navigation) -> None:
    """Gather the scenery's triangles, and make a new Surface unless they and the settings are unchanged."""
    replace(settings)  # Making a copy checks the numbers again.
    layers = layers_of(settings)
    scenery = scenery_triangles(world, QueryFilter(layers, _left_out_of_bakes(world)))
    if not len(scenery.indices):
        raise _no_scenery_error(layers)
    bake = Bake(
        points=scenery.points,
        triangles=scenery.indices,
        solid=scenery.behind,
        radius=settings.radius,
        height=settings.height,
        step_height=settings.step_height,
        max_slope=settings.max_slope,
        cell=settings.cell,
        layers=layers,
    )
    navigator = service(world, Navigator)
    if navigator.surface is None or navigator.surface.bake.stamp != bake.stamp:
        navigator.surface = _new_surface(bake, modifiers_of(world))
    navigator.bake = bake
    settings._bake = bake.stamp


def _no_scenery_error(layers: tuple[int, ...] | None) -> EngineError:
    where = "" if layers is None else f" in the layers {list(layers)}"
    return EngineError(
        f'there is nothing to walk on{where}: give the ground a Collider, from the plugin "physics", before '
        "baking. A bake leaves out sensors, Agents, Obstacles, and bodies that are not fixed"
    )


def _left_out_of_bakes(world: World) -> set[int]:
    """The Agents and the Obstacles, and their descendants."""
    entities: set[int] = set()
    for component in (Agent, Obstacle):
        for entity in members(world, component).entities.tolist():
            entities.update(family_of(world, entity))
    return entities


def _new_surface(bake: Bake, modifiers: SurfaceModifiers) -> "Surface":
    from .solver.surface import Surface

    return Surface(bake, modifiers)
