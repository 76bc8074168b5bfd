"""A* over the patches. It runs backward from the goal, so one search serves everyone who is going there.

As in Theta*, a patch's label names the last corner that is in plain sight, and not the patch before. So
costs are those of taut paths, and no corridor has to be funnelled afterward. A search can be paused.
"""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine.kernels import V3, Array, ArrayType, kernel, vec

from .navmesh import NO_LINK, NO_PORTAL, SIDES, Links, NavMesh, point_on_patch
from .records import Record, clamp, flat_distance, read_point, record
from .walks import is_shortcut

LONGEST_LEG = 30.0
"""In metres. No straight walk that is longer than this is tested."""
_PORTAL_INSET = 1e-3
"""A path keeps this far from the ends of a portal."""
_LEAST_GAIN = 1e-9
"""A label is replaced only by one whose estimate is lower by this much."""
_CLOSED = -1.0
"""The estimate to beat of a patch whose label is final. No path can."""
_NO_CORNER = -1

WALKED = 0.0
"""The `jump` of a leg that is walked. That of a leg over a link is 1 more than the link's arc."""

# Each patch has room for three corners, which the path from it may need on its way into the next patch.
_CORNERS_PER_PATCH = 3
_BEND = 0
"""Where the path turns to leave the next patch. In the goal's patch, this is the goal."""
_BORDER = 1
"""Where it enters the next patch, if that has another cost or is entered by a link."""
_LINK_START = 2

LABEL = record(  # The best known path from a patch to the goal.
    exit=("f8", 3),  # where it leaves the patch
    estimate="f8",  # its cost from there, plus the heuristic
    search_id="i8",  # The label is valid only if this is the present search's.
    corner="i4",  # the corner that it goes straight to from `exit`
    portal="i4",  # the portal that it leaves by, or NO_PORTAL if all of the patch can see `corner`
    is_closed="?",  # It is final.
)
CORNER = record(
    point=("f8", 3),
    cost="f8",  # from here to the goal
    jump="f8",  # of the leg to the next corner: see WALKED
    next="i4",  # toward the goal, or _NO_CORNER
    patch="i4",
)
HEAP_ENTRY = record(estimate="f8", patch="i8")
PROGRESS = record(
    focus=("f8", 3),  # the point that the heuristic measures to
    heuristic_weight="f8",
    search_id="i8",  # It counts up, so that the labels never need clearing.
    heap_size="i8",
)
PATH_CORNER = record(
    point=("f8", 3),
    jump="f8",  # of the leg that leads to it: see WALKED
    patch="i8",
)
Labels: TypeAlias = Annotated[Array, ArrayType(LABEL, 1)]
Corners: TypeAlias = Annotated[Array, ArrayType(CORNER, 1)]
Heap: TypeAlias = Annotated[Array, ArrayType(HEAP_ENTRY, 1)]
Progress: TypeAlias = Annotated[Array, ArrayType(PROGRESS, 1)]
PathCorners: TypeAlias = Annotated[Array, ArrayType(PATH_CORNER, 1)]


class Search(NamedTuple):
    """The state of one search. `begin_search` reuses it for the next."""

    labels: Labels
    """One for each patch."""
    corners: Corners
    heap: Heap
    """The open list, as a binary heap."""
    progress: Progress
    """An array of one, so that kernels can change it."""


def new_search(navmesh: NavMesh, links: Array) -> Search:
    """It is as large as any search could need, since pages of memory that are never written cost nothing."""
    return Search(
        labels=np.zeros(len(navmesh.patches), LABEL),
        corners=np.zeros(_CORNERS_PER_PATCH * len(navmesh.patches), CORNER),
        heap=np.zeros(len(navmesh.portals) + len(links) + 1, HEAP_ENTRY),
        progress=np.zeros(1, PROGRESS),
    )


@kernel
def begin_search(search: Search, goal_patch: int, goal: V3, focus: V3, heuristic_weight: float) -> None:
    """Start from a goal. The search leans toward `focus`.

    With a weight above 1 it leans harder, and ends sooner with a path that may be a little longer.
    """
    progress = search.progress[0]
    progress.focus = focus
    progress.heuristic_weight = heuristic_weight
    progress.search_id += 1
    progress.heap_size = 0
    corner = _CORNERS_PER_PATCH * goal_patch + _BEND
    _set_corner(search.corners[corner], goal, goal_patch, 0.0, _NO_CORNER, WALKED)
    _open(search, goal_patch, goal, 0.0, corner, NO_PORTAL)


@kernel
def continue_search(
    navmesh: NavMesh, links: Links, search: Search, wanted_patch: int, most_steps: int
) -> int:
    """Go on until a patch is reached, nothing is left, or the steps run out. Returns the steps taken."""
    steps = 0
    while not is_exhausted(search) and steps < most_steps and not has_reached(search, wanted_patch):
        patch_index = _pop(search)
        if not search.labels[patch_index].is_closed:
            search.labels[patch_index].is_closed = True
            _expand(navmesh, links, search, patch_index)
            steps += 1
    return steps


def has_reached(search: Search, patch_index: int) -> bool:
    """Whether the path from a patch is final."""
    return patch_index >= 0 and _estimate_to_beat(search, patch_index) <= _CLOSED


def is_exhausted(search: Search) -> bool:
    """Whether every patch that leads to the goal has been reached."""
    return not search.progress[0].heap_size


@kernel
def trace_path(navmesh: NavMesh, search: Search, patch_index: int, start: V3, path: PathCorners) -> int:
    """Write the corners that follow `start`, whose patch has been reached, into room for at least one.

    Returns how many there are, counting any that don't fit.
    """
    count = 0
    must_bend, bend = _first_bend(navmesh, search, patch_index, start)
    if must_bend:
        path[0].point = bend
        path[0].jump = WALKED
        path[0].patch = patch_index
        count = 1
    jump = WALKED
    index = search.labels[patch_index].corner
    while index >= 0:
        corner = search.corners[index]
        if count < len(path):
            path[count].point = read_point(corner.point)
            path[count].jump = jump
            path[count].patch = corner.patch
        count += 1
        jump = corner.jump
        index = corner.next
    return count


def _expand(navmesh: NavMesh, links: Array, search: Search, patch_index: int) -> None:
    """Offer the path from a patch to each neighbour, and to the start of each link that ends in it."""
    patch = navmesh.patches[patch_index]
    focus = read_point(search.progress[0].focus)
    corner = search.corners[search.labels[patch_index].corner]
    corner_point = read_point(corner.point)
    corner_cost = corner.cost
    for index in range(patch.first_portal[0], patch.first_portal[SIDES]):
        portal = navmesh.portals[index]
        to_beat = _estimate_to_beat(search, portal.neighbour)
        if to_beat <= 0:
            continue
        x, z = _best_crossing(portal, corner_point, focus)
        point = point_on_patch(navmesh, patch_index, x, z)
        # No path is cheaper than a straight line, so this check saves most tests of sight.
        least_cost = corner_cost + vec.distance(point, corner_point) * patch.cost
        if least_cost + _heuristic(search, point) < to_beat:
            _relax(navmesh, links, search, patch_index, portal.neighbour, point, index, NO_LINK)

    index = patch.first_link
    while index >= 0:
        link = links[index]
        _relax(navmesh, links, search, patch_index, link.start_patch, read_point(link.end), NO_PORTAL, index)
        index = link.next


@kernel
def _relax(
    navmesh: NavMesh,
    links: Links,
    search: Search,
    patch_index: int,
    neighbour: int,
    point: V3,
    portal: int,
    link: int,
) -> None:
    """Label `neighbour` with the path that enters a patch at `point`, by a portal or a link, if better."""
    exit_point = point
    link_cost = 0.0
    if link >= 0:
        exit_point = read_point(links[link].start)
        link_cost = vec.distance(exit_point, point) * links[link].cost

    corner = search.labels[patch_index].corner
    cost_per_metre = navmesh.patches[patch_index].cost
    must_bend, bend = _first_bend(navmesh, search, patch_index, point)
    bend_to_corner = vec.distance(bend, read_point(search.corners[corner].point))
    cost_from_bend = search.corners[corner].cost + bend_to_corner * cost_per_metre
    cost = cost_from_bend + vec.distance(point, bend) * cost_per_metre
    estimate = cost + (link_cost + _heuristic(search, exit_point))
    if not estimate < _estimate_to_beat(search, neighbour):
        return

    first = _CORNERS_PER_PATCH * neighbour
    if must_bend:
        _set_corner(search.corners[first + _BEND], bend, patch_index, cost_from_bend, corner, WALKED)
        corner = first + _BEND
    if link >= 0 or navmesh.patches[neighbour].cost != cost_per_metre:
        _set_corner(search.corners[first + _BORDER], point, patch_index, cost, corner, WALKED)
        corner = first + _BORDER
        portal = NO_PORTAL
    if link >= 0:
        jump = 1 + links[link].arc
        _set_corner(
            search.corners[first + _LINK_START], exit_point, neighbour, cost + link_cost, corner, jump
        )
        corner = first + _LINK_START
    _open(search, neighbour, exit_point, estimate, corner, portal)


def _first_bend(navmesh: NavMesh, search: Search, patch_index: int, point: V3) -> tuple[bool, V3]:
    """Whether the path from a point of a patch must bend before its label's corner, and where.

    If it needn't, the point that is returned is that corner.
    """
    label = search.labels[patch_index]
    corner = read_point(search.corners[label.corner].point)
    if label.portal < 0:
        return False, corner
    if flat_distance(point, corner) < LONGEST_LEG and is_shortcut(navmesh, patch_index, point, corner):
        return False, corner
    x, z = _best_crossing(navmesh.portals[label.portal], corner, point)
    bend = point_on_patch(navmesh, patch_index, x, z)
    is_the_exit = x == label.exit[0] and z == label.exit[2]  # from which the corner is known to be in sight
    if is_the_exit or is_shortcut(navmesh, patch_index, bend, corner):
        return True, bend
    return True, read_point(label.exit)


def _best_crossing(portal: Record, a: V3, b: V3) -> tuple[float, float]:
    """The (x, z) on a portal by which the way from one point to another is shortest."""
    if portal.runs_along_x:
        return _best_along(portal, a[0], a[2], b[0], b[2]), portal.position
    return portal.position, _best_along(portal, a[2], a[0], b[2], b[0])


def _best_along(portal: Record, a_along: float, a_across: float, b_along: float, b_across: float) -> float:
    from_a = abs(a_across - portal.position)
    from_b = abs(b_across - portal.position)
    along = a_along + (b_along - a_along) * from_a / (from_a + from_b + 1e-12)
    return clamp(along, portal.low + _PORTAL_INSET, portal.high - _PORTAL_INSET)


def _heuristic(search: Search, point: V3) -> float:
    weight: float = search.progress[0].heuristic_weight
    return flat_distance(point, read_point(search.progress[0].focus)) * weight


def _estimate_to_beat(search: Search, patch_index: int) -> float:
    """A new label for a patch must have a lower estimate than this."""
    label = search.labels[patch_index]
    if label.search_id != search.progress[0].search_id:
        return math.inf
    if label.is_closed:
        return _CLOSED
    estimate: float = label.estimate
    return estimate - _LEAST_GAIN


def _set_corner(
    corner: Record, point: V3, patch_index: int, cost: float, following: int, jump: float
) -> None:
    corner.point = point
    corner.patch = patch_index
    corner.cost = cost
    corner.next = following
    corner.jump = jump


def _open(
    search: Search, patch_index: int, exit_point: V3, estimate: float, corner: int, portal: int
) -> None:
    """Label a patch, and put it on the open list."""
    label = search.labels[patch_index]
    label.exit = exit_point
    label.estimate = estimate
    label.corner = corner
    label.portal = portal
    label.search_id = search.progress[0].search_id
    label.is_closed = False
    _push(search, estimate, patch_index)


def _push(search: Search, estimate: float, patch_index: int) -> None:
    heap = search.heap
    hole = search.progress[0].heap_size
    search.progress[0].heap_size += 1
    while hole:
        parent = (hole - 1) // 2
        if not heap[parent].estimate > estimate:
            break
        heap[hole] = heap[parent]
        hole = parent
    heap[hole].estimate = estimate
    heap[hole].patch = patch_index


def _pop(search: Search) -> int:
    """Take the patch with the lowest estimate off the open list."""
    heap = search.heap
    best_patch: int = heap[0].patch
    search.progress[0].heap_size -= 1
    last = search.progress[0].heap_size
    hole = 0
    while 2 * hole + 1 < last:
        child = 2 * hole + 1
        # The flag is added, since a branch on it would be mispredicted half of the time.
        child += child + 1 < last and heap[child + 1].estimate < heap[child].estimate
        if heap[child].estimate >= heap[last].estimate:
            break
        heap[hole] = heap[child]
        hole = child
    heap[hole] = heap[last]
    return best_patch
