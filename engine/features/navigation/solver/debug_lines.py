"""The navmesh and the agents' routes as line segments. Each array of them has the shape (N, 2, 3)."""

import numpy as np

from engine import World
from engine.kernels import Array, FloatRows, Longs, kernel, members, vec

from ..components import ROUTE_CORNERS, Agent
from .agent_state import SETTLED, agent_columns
from .navmesh import (
    FLAT,
    SIDES,
    NavMesh,
    faces_negative,
    point_on_patch,
    point_on_side,
    side_extent,
    side_position,
)
from .surface import Surface

_SEGMENTS_PER_METRE = 2
"""On a patch that isn't flat, so that the lines follow the ground."""


def boundary_lines(surface: Surface) -> Array:
    """The edges of the navmesh, which are the stretches of patches' sides that lead nowhere."""
    return _side_lines(surface, wants_boundary=True)


def portal_lines(surface: Surface) -> Array:
    return _side_lines(surface, wants_boundary=False)


def route_lines(world: World) -> Array:
    """What is left of each agent's route."""
    table, entities, _, slots = members(world, Agent)
    agents = agent_columns(table)
    corners = agents.route[slots]["point"]
    indices = np.arange(ROUTE_CORNERS)
    next_corners = agents.next_corner[slots, None]
    corner_counts = np.where(agents.stage[slots] == SETTLED, 0, agents.corner_count[slots])
    is_ahead = (indices >= next_corners) & (indices < corner_counts[:, None])

    # The leg to the next corner starts at the agent, and each later one at the corner before.
    positions = world.world_matrices(entities)[:, None, 3, :3]
    leg_starts = np.where((indices == next_corners)[..., None], positions, np.roll(corners, 1, axis=1))
    lines: Array = np.stack([leg_starts, corners], axis=2)[is_ahead]
    return lines


def _side_lines(surface: Surface, wants_boundary: bool) -> Array:
    patches = surface.patches_in_use()
    count = _write_side_lines(surface.navmesh, patches, wants_boundary, np.empty((0, 3)))
    points = np.empty((count, 3))
    _write_side_lines(surface.navmesh, patches, wants_boundary, points)
    return points.reshape(-1, 2, 3)


@kernel
def _write_side_lines(navmesh: NavMesh, patches: Longs, wants_boundary: bool, points: FloatRows) -> int:
    """Write the ends of the segments of the boundary, or of the portals. It counts any that don't fit too."""
    count = 0
    for index in patches:
        patch = navmesh.patches[index]
        for side in range(SIDES):
            gap_start, side_end = side_extent(patch, side)
            for portal_index in range(patch.first_portal[side], patch.first_portal[side + 1]):
                portal = navmesh.portals[portal_index]
                if wants_boundary:
                    count = _write_line(navmesh, index, side, gap_start, portal.low, points, count)
                elif faces_negative(side):  # Both of a portal's patches have it, and only one need draw it.
                    count = _write_line(navmesh, index, side, portal.low, portal.high, points, count)
                gap_start = portal.high
            if wants_boundary:
                count = _write_line(navmesh, index, side, gap_start, side_end, points, count)
    return count


def _write_line(
    navmesh: NavMesh, patch_index: int, side: int, low: float, high: float, points: Array, count: int
) -> int:
    """Write a stretch of one side. Returns the new count of points."""
    if high <= low:
        return count
    patch = navmesh.patches[patch_index]
    segments = 1 if patch.first_height == FLAT else int((high - low) * _SEGMENTS_PER_METRE) + 1
    for segment in range(segments):
        for end in range(segment, segment + 2):
            x, z = point_on_side(side, side_position(patch, side), low + (high - low) * end / segments)
            if count < len(points):
                vec.store(points, count, point_on_patch(navmesh, patch_index, x, z))
            count += 1
    return count
