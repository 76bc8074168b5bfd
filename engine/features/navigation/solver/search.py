"""A* over patches, backward from a goal, so that one search serves everyone who is going there.

As in Theta*, a patch's label names the last corner that is in plain sight, and not the patch before, so
costs are those of taut paths. A search can be stopped and taken up again.
"""

import math
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows
from engine.compiler.runtime.signatures import ArrayType
from engine.features.navigation.solver.ground import (
    Ground,
    Links,
    flat_distance,
    follow,
    on_ground,
    put,
    record,
    sees,
    triple,
)
from engine.maths import vec
from engine.maths.vec import V3, Array

LONGEST_LEG = 30.0
"""Sight is not tested farther than this."""
_INSET = 1e-3
LABEL = record(entry=("f8", 3), rank="f8", search="i8", root="i4", portal="i4", is_final="?")
"""The way comes in at `entry`, by `portal`, straight from the corner `root`. With no portal, all of it sees
that."""
CORNER = record(point=("f8", 3), cost="f8", leap="f8", next="i4", patch="i4")
"""Each patch has three. `leap` is 0, or 1 more than the arc of the link to the `next`."""
WAITING = record(rank="f8", patch="i8")
PROGRESS = record(focus=("f8", 3), haste="f8", search="i8", waiting="i8", steps="i8")
Labels: TypeAlias = Annotated[NDArray[Any], ArrayType(LABEL, 1)]
Corners: TypeAlias = Annotated[NDArray[Any], ArrayType(CORNER, 1)]
Heap: TypeAlias = Annotated[NDArray[Any], ArrayType(WAITING, 1)]
Progress: TypeAlias = Annotated[NDArray[Any], ArrayType(PROGRESS, 1)]


class Search(NamedTuple):
    labels: Labels
    corners: Corners
    heap: Heap
    progress: Progress


def room_to_search(ground: Ground, links: Array) -> Search:
    """Pages that are never written cost nothing."""
    count, heap = len(ground.patches), np.zeros(len(ground.portals) + len(links) + 1, WAITING)
    return Search(np.zeros(count, LABEL), np.zeros(3 * count, CORNER), heap, np.zeros(1, PROGRESS))


def _push(search: Search, rank: float, patch: int) -> None:
    heap, at = search.heap, search.progress[0].waiting
    search.progress[0].waiting += 1
    while at and heap[(at - 1) // 2].rank > rank:
        heap[at], at = heap[(at - 1) // 2], (at - 1) // 2
    heap[at].rank, heap[at].patch = rank, patch


def _pop(search: Search) -> int:
    search.progress[0].waiting -= 1
    heap, last, at, first = search.heap, search.progress[0].waiting, 0, search.heap[0].patch
    while 2 * at + 1 < last:
        child = 2 * at + 1
        child += child + 1 < last and heap[child + 1].rank < heap[child].rank
        if heap[child].rank >= heap[last].rank:
            break
        heap[at], at = heap[child], child
    heap[at] = heap[last]
    return first  # type: ignore[no-any-return]


def _through(portal: Any, a: V3, b: V3) -> tuple[float, float]:
    """The (x, z) of a portal at which the way from one point to another is shortest."""
    across, along = (2, 0) if portal.along_x else (0, 2)
    near, far = abs(a[across] - portal.at), abs(b[across] - portal.at)
    place = a[along] + (b[along] - a[along]) * near / (near + far + 1e-12)
    place = min(max(place, portal.low + _INSET), portal.high - _INSET)
    return (place, portal.at) if portal.along_x else (portal.at, place)


def _mark(search: Search, number: int, point: V3, patch: int, cost: float, after: int, leap: float) -> int:
    corner = search.corners[number]
    put(corner.point, point)
    corner.patch, corner.cost, corner.next, corner.leap = patch, cost, after, leap
    return number


def _label(search: Search, number: int, entry: V3, rank: float, root: int, portal: int) -> None:
    label = search.labels[number]
    put(label.entry, entry)
    label.rank, label.root, label.portal, label.search, label.is_final = (
        rank,
        root,
        portal,
        search.progress[0].search,
        False,
    )
    _push(search, rank, number)


def _rank_of(search: Search, number: int) -> float:
    label = search.labels[number]
    return (
        math.inf
        if label.search != search.progress[0].search
        else -1.0
        if label.is_final
        else label.rank - 1e-9
    )


def _bend(ground: Ground, search: Search, number: int, point: V3) -> tuple[bool, V3]:
    """Whether the way from a point of a patch to its root has to bend, and where. If not, the root."""
    label = search.labels[number]
    root = triple(search.corners[label.root].point)
    if label.portal < 0 or (
        flat_distance(point, root) < LONGEST_LEG and sees(ground, number, point, root, True)
    ):
        return False, root
    x, z = _through(ground.portals[label.portal], root, point)
    bend = on_ground(ground, number, x, z)
    is_known = x == label.entry[0] and z == label.entry[2]
    return True, bend if is_known or sees(ground, number, bend, root, True) else triple(label.entry)


@kernel
def begin(search: Search, number: int, goal: V3, focus: V3, haste: float) -> None:
    """Start from a goal in patch `number`. The search leans toward `focus`.

    With a `haste` above 1 it leans harder, and ends sooner with a way that may be a little longer.
    """
    progress = search.progress[0]
    put(progress.focus, focus)
    progress.haste = haste
    progress.search, progress.waiting, progress.steps = progress.search + 1, 0, 0
    _label(search, number, goal, 0.0, _mark(search, 3 * number, goal, number, 0.0, -1, 0.0), -1)


def has_reached(search: Search, number: int) -> bool:
    return number >= 0 and _rank_of(search, number) < -0.5


@kernel
def _offer(
    ground: Ground, search: Search, own: int, other: int, point: V3, portal: int, links: Links, link: int
) -> None:
    """Label `other` as entered from a point of `own`, by a portal or else by a link, if that is better."""
    after, price = search.labels[own].root, ground.patches[own].cost
    root, entry = search.corners[after], point if link < 0 else triple(links[link].start)
    leap = 0.0 if link < 0 else vec.length(vec.sub(entry, point)) * links[link].cost
    rest = leap + flat_distance(entry, triple(search.progress[0].focus)) * search.progress[0].haste
    bends, bend = _bend(ground, search, own, point)
    before = root.cost + vec.length(vec.sub(bend, triple(root.point))) * price
    cost = before + vec.length(vec.sub(point, bend)) * price
    if cost + rest < _rank_of(search, other):
        if bends:
            after = _mark(search, 3 * other, bend, own, before, after, 0.0)
        if link >= 0 or ground.patches[other].cost != price:
            after, portal = _mark(search, 3 * other + 1, point, own, cost, after, 0.0), -1
        if link >= 0:
            after = _mark(search, 3 * other + 2, entry, other, cost + leap, after, 1 + links[link].arc)
        _label(search, other, entry, cost + rest, after, portal)


@kernel
def advance(ground: Ground, links: Links, search: Search, wanted: int, most: int) -> int:
    """Go on until a patch is reached, nothing is left, or `most` steps are taken. Returns the steps."""
    progress, steps = search.progress[0], 0
    focus = triple(progress.focus)
    while progress.waiting and steps < most and not has_reached(search, wanted):
        own = _pop(search)
        label, patch = search.labels[own], ground.patches[own]
        if label.is_final:
            continue
        label.is_final, steps, link = True, steps + 1, patch.link
        root, cost = triple(search.corners[label.root].point), search.corners[label.root].cost
        for k in range(patch.sides[0], patch.sides[4]):
            portal = ground.portals[k]
            best = _rank_of(search, portal.to)
            if best > 0:
                x, z = _through(portal, root, focus)
                point = on_ground(ground, own, x, z)
                rest = flat_distance(point, focus) * progress.haste
                if cost + vec.length(vec.sub(point, root)) * patch.cost + rest < best:
                    _offer(ground, search, own, portal.to, point, k, links, -1)
        while link >= 0:
            _offer(
                ground,
                search,
                own,
                links[link].source,
                triple(links[link].end),
                -1,
                links,
                link,
            )
            link = links[link].next
    progress.steps += steps
    return steps


@kernel
def trace(ground: Ground, search: Search, number: int, start: V3, out: FloatRows) -> int:
    """The corners after a point in a patch that was reached. It counts those that don't fit too.

    Each is a point; then 0, or 1 more than the arc of the link that leads to it; then its patch.
    """
    (bends, bend), count, at, leap = _bend(ground, search, number, start), 0, search.labels[number].root, 0.0
    if bends:
        vec.store(out, 0, bend)
        out[0, 3], out[0, 4], count = 0.0, number, 1
    while at >= 0:
        corner = search.corners[at]
        if count < len(out):
            vec.store(out, count, triple(corner.point))
            out[count, 3], out[count, 4] = leap, corner.patch
        count, at, leap = count + 1, corner.next, corner.leap
    return count


@kernel
def tighten(ground: Ground, path: FloatRows) -> int:
    """Drop the corners that aren't needed, and slide the rest along their legs. Returns how many are left."""
    count = len(path)
    for _ in range(3):
        kept = 1
        for i in range(1, count - 1):
            before, own, after, patch = (
                vec.load(path, kept - 1),
                vec.load(path, i),
                vec.load(path, i + 1),
                int(path[i, 4]),
            )
            cost, is_free = ground.patches[patch].cost, path[i, 3] == 0 and path[i + 1, 3] == 0
            is_free &= (
                ground.patches[int(path[kept - 1, 4])].cost
                == cost
                == ground.patches[int(path[i + 1, 4])].cost
            )
            if is_free and sees(ground, int(path[kept - 1, 4]), before, after, True):
                continue
            for toward, seen in ((after, before), (before, after)):
                start, first, low, share = own, patch, 0.0, 0.5
                for _ in range(12 * is_free):
                    number, point = follow(ground, first, start, toward, low + share)
                    if (
                        number >= 0
                        and ground.patches[number].cost == cost
                        and sees(ground, number, point, seen, True)
                    ):
                        own, patch, low = point, number, low + share
                    share /= 2
            vec.store(path, kept, own)
            path[kept, 3], path[kept, 4], kept = path[i, 3], patch, kept + 1
        for k in range(5):
            path[kept, k] = path[count - 1, k]
        count = kept + 1
    return count
