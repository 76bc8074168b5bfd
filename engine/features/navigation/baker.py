"""Baking a world's walkable surface, and keeping it true to the settings, obstacles, areas and links."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from engine import EngineError, Transient, World
from engine.kernels import Array, members, rows_of
from engine.plugin import (
    QueryFilter,
    Shell,
    Triangles,
    all_shells,
    family_of,
    find_resource,
    have_colliders,
    layer_set,
    scenery_triangles,
    service,
)

from .bake_input import AgentSize, Bake, SurfaceModifiers, digest, layers_of
from .components import Agent, Navigation, Obstacle
from .modifiers import modifiers_of
from .state import Navigator

if TYPE_CHECKING:
    from .solver.surface import Surface

_SPARE_SURFACES = 8
"""How many surfaces are kept beyond those that agents walk on, for queries and for agents who come back."""
_shell_digests: WeakKeyDictionary[Shell, int] = WeakKeyDictionary()


def bake_navigation(
    world: World,
    radius: float = 0.4,
    height: float = 1.8,
    step_height: float = 0.35,
    max_slope: float = 0.8,
    *,
    cell: float | None = None,
    layers: Sequence[int] | None = None,
    one_size: bool = False,
) -> None:
    """Find where agents can walk, on the scenery's colliders as they now stand. See Navigation."""
    checked_layers = None if layers is None else layer_set(layers)
    settings = Navigation(
        radius, height, step_height, max_slope, cell=cell, layers=checked_layers, one_size=one_size
    )
    _bake(world, settings, earlier=None)
    world.add_resource(settings)


def bake_if_asked(world: World, dt: float) -> None:
    """Bake for a Navigation resource that is new, or has been edited, and after a Tiles has changed."""
    settings = find_resource(world, Navigation)
    bake = service(world, Navigator).bake
    if settings is None:
        return
    if bake is None or not bake.suits(settings):
        _bake(world, settings, earlier=bake)
    elif bake.shells_stamp != _shells_stamp(world):
        _bake(world, settings, earlier=bake, may_be_empty=True)


def _shells_stamp(world: World) -> int:
    """A hash of the solid Shells that navigation follows. It depends on their triangles alone."""
    stamp = 0
    for entity, shell in all_shells(world).items():
        if shell.renews_navigation and have_colliders(world, rows_of(world, np.array([entity])))[0]:
            if shell not in _shell_digests:
                _shell_digests[shell] = digest(shell.triangles.points, shell.triangles.indices)
            stamp += _shell_digests[shell]
    return stamp


def forget_bake(world: World) -> None:
    """Have the next tick or query bake again, since the scenery may have been edited."""
    settings = find_resource(world, Navigation)
    if settings is not None:
        settings._bake = 0


def surface_of(world: World) -> "Surface":
    """The world's surface for the Navigation's own size, brought up to date."""
    if find_resource(world, Navigation) is None:
        raise EngineError(
            "nothing has been baked: call bake_navigation, or give the scene a Navigation resource"
        )
    bake_if_asked(world, 0.0)
    navigator = service(world, Navigator)
    assert navigator.bake
    return _renew_surface(navigator, navigator.bake, modifiers_of(world))


def surface_for_size(world: World, usual: "Surface", size: AgentSize) -> "Surface":
    """The surface for a fitted size, baked or brought up to date. `usual` is what `surface_of` gave."""
    if size == usual.size:
        return usual
    navigator = service(world, Navigator)
    surfaces = navigator.other_surfaces
    surface = surfaces.pop(size, None)  # It is put back only once it is whole.
    if surface is None or not surface.follow_usual():
        surface = usual.resized(size)
    else:
        surface.update(usual.modifiers)
    surfaces[size] = surface
    unused = [other for other in surfaces if other not in navigator.other_routings]
    for other in unused[:-_SPARE_SURFACES]:
        del surfaces[other]
    return surface


def surfaces_for_agents(world: World, usual: "Surface", radii: Array, heights: Array) -> list["Surface"]:
    """The surfaces that agents with these radii and heights walk on, once each, in order of size."""
    from .solver.sizes import fit_sizes

    if world.resource(Navigation).one_size:
        return [usual]
    sizes = np.empty((len(radii), 2))
    fit_sizes(radii, heights, usual.navmesh, sizes)
    return [surface_for_size(world, usual, size) for size in group_by_size(sizes)]


def group_by_size(sizes: Array) -> dict[AgentSize, Array]:
    """The indices of the rows that have each radius and height, in order of size."""
    groups = {}
    remaining = np.arange(len(sizes))
    while len(remaining):
        size = AgentSize(*sizes[remaining[0]].tolist())
        matches = (sizes[remaining, 0] == size.radius) & (sizes[remaining, 1] == size.height)
        groups[size] = remaining[matches]
        remaining = remaining[~matches]
    return {size: groups[size] for size in sorted(groups)}


def _bake(world: World, settings: Navigation, earlier: Bake | None, *, may_be_empty: bool = False) -> None:
    """Gather the scenery's triangles, and bring the Surface up to date with them and the settings.

    After a load, `earlier` stands in for the Transient scenery that the game has yet to build again.
    With `may_be_empty`, `earlier` also stays if no scenery is left, as while a game lays a level anew.
    """
    replace(settings)  # Making a copy checks the numbers again.
    layers = layers_of(settings)
    left_out = _families_with(world, Agent, Obstacle)
    transients = _families_with(world, Transient)
    scenery = scenery_triangles(world, QueryFilter(layers, left_out | transients))
    transient = None
    if transients:
        transient = scenery_triangles(
            world, QueryFilter(layers, left_out | set(world.entities()) - transients)
        )
    outlives_transients = False
    if earlier and earlier.outlives_transients and not (transient and len(transient.indices)):
        transient = _transient_part(earlier)
        outlives_transients = True
    if transient:
        scenery = Triangles(
            np.concatenate([scenery.points, transient.points]),
            np.concatenate([scenery.indices, transient.indices + np.int32(len(scenery.points))]),
            np.concatenate([scenery.behind, transient.behind]),
        )
    navigator = service(world, Navigator)
    if not len(scenery.indices):
        if earlier and may_be_empty:
            navigator.bake = replace(earlier, shells_stamp=_shells_stamp(world))
            return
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
        transient_count=len(transient.indices) if transient else 0,
        outlives_transients=outlives_transients,
        shells_stamp=_shells_stamp(world),
    )
    if navigator.surface is None or navigator.surface.bake.stamp != bake.stamp:
        _renew_surface(navigator, bake, modifiers_of(world))
    navigator.bake = bake
    settings._bake = bake.stamp


def _no_scenery_error(layers: tuple[int, ...] | None) -> EngineError:
    where = "" if layers is None else f" in the layers {list(layers)}"
    return EngineError(
        f'there is nothing to walk on{where}: give the ground a Collider, from the plugin "physics", before '
        "baking. A bake leaves out sensors, Agents, Obstacles, and bodies that are not fixed"
    )


def _transient_part(bake: Bake) -> Triangles:
    first = len(bake.triangles) - bake.transient_count
    used, indices = np.unique(bake.triangles[first:], return_inverse=True)
    return Triangles(bake.points[used], indices.reshape(-1, 3).astype(np.int32), bake.solid[first:])


def _families_with(world: World, *components: type) -> set[int]:
    """The entities that have any of these, and their descendants."""
    entities: set[int] = set()
    for component in components:
        for entity in members(world, component).entities.tolist():
            entities.update(family_of(world, entity))
    return entities


def _renew_surface(navigator: Navigator, bake: Bake, modifiers: SurfaceModifiers) -> "Surface":
    """If it has to be made anew, those of the other sizes are dropped, to be baked when they are needed."""
    # If an exception cuts the update short, the navigator must not be left with half a surface.
    surface = navigator.surface
    navigator.surface = None
    if surface is not None and (surface.bake.stamp == bake.stamp or surface.take_scenery(bake)):
        surface.update(modifiers)
    else:
        from .solver.surface import Surface

        navigator.other_surfaces.clear()
        surface = Surface(bake, modifiers)
    navigator.surface = surface
    return surface
