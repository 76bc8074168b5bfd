"""Pulling a path taut. A search's paths are nearly so, and this takes out the slack that is left."""

from engine.kernels import V3, kernel

from .navmesh import NavMesh
from .records import Record, read_point
from .search import WALKED, PathCorners
from .walks import is_shortcut, walk_part_way

_PASSES = 3
_BISECTIONS = 12


@kernel
def pull_taut(navmesh: NavMesh, path: PathCorners) -> int:
    """Drop the corners that aren't needed, and slide the rest along their legs. Returns how many are left."""
    count = len(path)
    for _ in range(_PASSES):
        count = _pull_once(navmesh, path[:count])
    return count


def _pull_once(navmesh: NavMesh, path: PathCorners) -> int:
    kept_count = 1
    for index in range(1, len(path) - 1):
        previous = path[kept_count - 1]
        corner = path[index]
        following = path[index + 1]
        patch_index = corner.patch
        point = read_point(corner.point)
        if _can_move(navmesh, previous, corner, following):
            before = read_point(previous.point)
            after = read_point(following.point)
            if is_shortcut(navmesh, previous.patch, before, after):
                continue
            patch_index, point = _slide_corner(navmesh, patch_index, point, after, before)
            patch_index, point = _slide_corner(navmesh, patch_index, point, before, after)
        path[kept_count].point = point
        path[kept_count].jump = corner.jump
        path[kept_count].patch = patch_index
        kept_count += 1
    path[kept_count] = path[len(path) - 1]
    return kept_count + 1


def _can_move(navmesh: NavMesh, previous: Record, corner: Record, following: Record) -> bool:
    """A corner is fixed if it is an end of a link, or if the cost changes on either of its legs."""
    patches = navmesh.patches
    is_walked: bool = corner.jump == WALKED and following.jump == WALKED
    return (
        is_walked
        and patches[previous.patch].cost == patches[corner.patch].cost == patches[following.patch].cost
    )


def _slide_corner(navmesh: NavMesh, patch_index: int, start: V3, toward: V3, in_sight: V3) -> tuple[int, V3]:
    """The patch and the point farthest along one leg from which the end of the other is still in sight."""
    cost = navmesh.patches[patch_index].cost
    best_patch = patch_index
    best_point = start
    best_share = 0.0
    step = 0.5
    for _ in range(_BISECTIONS):
        patch, point = walk_part_way(navmesh, patch_index, start, toward, best_share + step)
        if (
            patch >= 0
            and navmesh.patches[patch].cost == cost
            and is_shortcut(navmesh, patch, point, in_sight)
        ):
            best_patch = patch
            best_point = point
            best_share += step
        step /= 2
    return best_patch, best_point
