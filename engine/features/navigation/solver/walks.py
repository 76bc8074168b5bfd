"""Moving over the navmesh in straight lines, from patch to patch through their portals.

Each function takes the patch that the line starts in.
"""

from engine.kernels import V3, kernel, vec

from .navmesh import (
    EPSILON,
    MINUS_X,
    MINUS_Z,
    NO_PATCH,
    PLUS_X,
    PLUS_Z,
    NavMesh,
    clamp_to_patch,
    contains,
    height_at,
    point_on_patch,
)
from .records import Record

_PAST_THE_END = 2.0
"""As a share of a line, any number above 1."""
_HEIGHT_TOLERANCE = 0.1


def _neighbour_at(navmesh: NavMesh, patch: Record, side: int, along: float, tolerance: float) -> int:
    """The patch beyond a point of one side, or NO_PATCH if that point is in no portal."""
    for index in range(patch.first_portal[side], patch.first_portal[side + 1]):
        portal = navmesh.portals[index]
        if portal.low - tolerance <= along < portal.high + tolerance:
            neighbour: int = portal.neighbour
            return neighbour
    return NO_PATCH


def _exit_share(low: float, high: float, start: float, offset: float, inverse_offset: float) -> float:
    """The share of a line after which it leaves the range from `low` to `high`, on one axis."""
    if abs(offset) > 1e-9:
        bound = high if offset > 0 else low
        return (bound - start) * inverse_offset
    return _PAST_THE_END


def _last_patch(navmesh: NavMesh, patch_index: int, start: V3, end: V3, same_cost: bool) -> int:
    """The patch in which a line ends, or NO_PATCH if it leaves the navmesh. This is Detour's raycast."""
    dx = end[0] - start[0]
    dz = end[2] - start[2]
    inverse_dx = 1 / dx
    inverse_dz = 1 / dz
    length = abs(dx) + abs(dz)
    x_side = MINUS_X if dx < 0 else PLUS_X
    z_side = MINUS_Z if dz < 0 else PLUS_Z
    cost = navmesh.patches[patch_index].cost
    while patch_index >= 0:
        patch = navmesh.patches[patch_index]
        if same_cost and patch.cost != cost:
            return NO_PATCH
        exit_x = _exit_share(patch.x0, patch.x1, start[0], dx, inverse_dx)
        exit_z = _exit_share(patch.z0, patch.z1, start[2], dz, inverse_dz)
        share = min(exit_x, exit_z)
        if (1 - share) * length < EPSILON / 2:
            return patch_index

        # At a corner of the patch, the line may leave by either side.
        patch_index = NO_PATCH
        if (exit_x - share) * length < EPSILON:
            patch_index = _neighbour_at(navmesh, patch, x_side, start[2] + dz * share, EPSILON / 4)
        if patch_index < 0 and (exit_z - share) * length < EPSILON:
            patch_index = _neighbour_at(navmesh, patch, z_side, start[0] + dx * share, EPSILON / 4)
    return NO_PATCH


@kernel
def _is_clear(navmesh: NavMesh, patch_index: int, start: V3, end: V3, same_cost: bool) -> bool:
    last = _last_patch(navmesh, patch_index, start, end, same_cost)
    if last < 0:
        return False
    height_error = abs(height_at(navmesh, last, end[0], end[2]) - end[1])
    return height_error < navmesh.grid.max_climb + _HEIGHT_TOLERANCE


def can_walk_straight(navmesh: NavMesh, patch_index: int, start: V3, end: V3) -> bool:
    """Whether a straight walk stays on the navmesh and ends at `end`, not on a storey above or below it."""
    return _is_clear(navmesh, patch_index, start, end, False)


def is_shortcut(navmesh: NavMesh, patch_index: int, start: V3, end: V3) -> bool:
    """As `can_walk_straight`, if the walk also enters no patch of another cost."""
    return _is_clear(navmesh, patch_index, start, end, True)


@kernel
def walk_part_way(navmesh: NavMesh, patch_index: int, start: V3, end: V3, share: float) -> tuple[int, V3]:
    """The patch and the point after `share` of a straight walk. It is NO_PATCH if the walk is blocked."""
    point = vec.lerp(start, end, share)
    last = _last_patch(navmesh, patch_index, start, point, False)
    if last < 0:
        return NO_PATCH, point
    return last, point_on_patch(navmesh, last, point[0], point[2])


def slide(navmesh: NavMesh, patch_index: int, start: V3, dx: float, dz: float) -> tuple[int, float, float]:
    """Move along X and then along Z, each as far as the navmesh goes. Returns the patch, x and z."""
    patch_index, x, z = _slide_on_axis(navmesh, patch_index, start[0] + dx, start[2], along_z=False)
    return _slide_on_axis(navmesh, patch_index, x, z + dz, along_z=True)


def _slide_on_axis(
    navmesh: NavMesh, patch_index: int, x: float, z: float, along_z: bool
) -> tuple[int, float, float]:
    """Cross portals until a patch contains (x, z), or stop at a side that has none."""
    while not contains(navmesh.patches[patch_index], x, z):
        patch = navmesh.patches[patch_index]
        if along_z:
            neighbour = _neighbour_at(navmesh, patch, MINUS_Z if z < patch.z0 else PLUS_Z, x, 0.0)
        else:
            neighbour = _neighbour_at(navmesh, patch, MINUS_X if x < patch.x0 else PLUS_X, z, 0.0)
        if neighbour < 0:
            x, z = clamp_to_patch(patch, x, z)
            break
        patch_index = neighbour
    return patch_index, x, z
