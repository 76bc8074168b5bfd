"""Finding the ground under feet.

Scenery answers for a whole crowd at once, but knows nothing that moves. So physics is asked too, foot by
foot, for those that may be on a lift or a crate: Characters, and solid things that Scenery doesn't hold up.
It is also asked for one whose own collider is part of Scenery.
"""

from typing import NamedTuple

import numpy as np

from engine import Scenery, World, raycast
from engine.kernels import (
    Array,
    Flags,
    FloatRows,
    Floats,
    Ints,
    entities_by_row,
    parents_by_row,
    table_of,
)
from engine.plugin import body_components, components_in_role, have_colliders

_GENERATIONS = 3
"""A model's body, or the platform that carries it, may be the entity, its parent or its grandparent."""
_SUPPORTED = 0.55
"""Ground that is within this share of a ray's length is no lower than the origin, which is at a half."""


class FootRays(NamedTuple):
    """A ray for each foot of some entities, which passes the level of the entity's origin halfway."""

    first: Ints
    """Where each entity's rays start. It has one more entry, where the last one's end."""
    origins: FloatRows
    directions: FloatRows
    lengths: Floats


class GroundHits(NamedTuple):
    """What FootRays met."""

    distances: Floats
    """It is infinite for a ray that met nothing, and 0 for one that began inside a solid."""
    normals: FloatRows
    is_character: Flags
    """By entity, whether physics knows if it is in the air."""
    is_airborne: Flags
    """By entity, whether physics says that it is."""


def find_ground(world: World, rows: Array, rays: FootRays) -> GroundHits:
    """Every entity has at least one ray."""
    distances, normals = world.resource(Scenery).surface(rays.origins, rays.directions, rays.lengths)
    hits = GroundHits(np.asarray(distances), normals, np.zeros(rows.size, bool), np.zeros(rows.size, bool))
    if not body_components(world):  # No physics is awake.
        return hits
    own_bodies = rows.copy()
    is_solid = np.zeros(rows.size, bool)
    generation = rows
    for _ in range(_GENERATIONS):
        is_solid |= have_colliders(world, generation)
        for component in components_in_role(world, "character"):
            table = table_of(world, component)
            slots = table.slot_of.take(generation)
            is_found = (slots != 0) & ~hits.is_character
            own_bodies[is_found] = generation[is_found]
            hits.is_character[is_found] = True
            hits.is_airborne[is_found] = ~table["grounded"][slots[is_found]]
        generation = parents_by_row(world).take(generation)
        if not generation.any():
            break
    if not is_solid.any():
        return hits

    is_near = (hits.distances > 0) & (hits.distances <= _SUPPORTED * rays.lengths)
    is_supported = np.logical_or.reduceat(is_near, rays.first[:-1])
    is_inside = np.logical_or.reduceat(hits.distances == 0, rays.first[:-1])
    is_scenery = have_colliders(world, rows)
    for component in body_components(world):
        for body_rows in (rows, parents_by_row(world).take(rows)):
            is_scenery &= table_of(world, component).slot_of.take(body_rows) == 0
    needs_physics = (
        is_solid & (hits.is_character | is_inside | is_scenery | ~is_supported) & ~hits.is_airborne
    )
    for i in needs_physics.nonzero()[0].tolist():
        body = entities_by_row(world).item(own_bodies[i])
        for ray in range(rays.first[i], rays.first[i + 1]):
            if not rays.lengths[ray] > 0:
                continue
            if is_scenery[i] and _meets_first(world, body, rays, ray):
                hits.distances[ray] = np.inf
            _ask_physics(world, body, rays, ray, hits)
    return hits


def _meets_first(world: World, body: int, rays: FootRays, ray: int) -> bool:
    hit = raycast(world, rays.origins[ray], rays.directions[ray], rays.lengths.item(ray))
    return hit is not None and hit.entity == body


def _ask_physics(world: World, body: int, rays: FootRays, ray: int, hits: GroundHits) -> None:
    """Take what physics finds, other than the entity's own body or another Character, if that is nearer."""
    length = rays.lengths.item(ray)
    hit = raycast(world, rays.origins[ray], rays.directions[ray], length, ignore=body)
    if hit and not hit.distance and hit.entity == world.parent_of(body):
        hit = raycast(world, rays.origins[ray], rays.directions[ray], length, ignore=hit.entity)
    if not hit or any(world.has(hit.entity, each) for each in components_in_role(world, "character")):
        return
    if hit.distance < hits.distances[ray] or not hits.distances[ray]:
        hits.distances[ray] = hit.distance
        hits.normals[ray] = hit.normal
