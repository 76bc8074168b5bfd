"""Noting which agents need a route, and giving as many as a tick's share of searching allows."""

import math
from typing import Annotated, Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Flags, FloatRows, Floats, Ints, Longs
from engine.compiler.runtime.signatures import ArrayType
from engine.features.navigation.components import CORNERS
from engine.features.navigation.solver.ground import (
    Ground,
    Links,
    flat_distance,
    height_at,
    holds,
    nearest,
    nearest_in_reach,
    patch_at,
    put,
    record,
    sees,
    triple,
)
from engine.features.navigation.solver.search import LONGEST_LEG, Search, advance, begin, has_reached, trace
from engine.maths import vec
from engine.maths.vec import V3

IDLE, GOING, GOING_ON, THERE = range(4)
"""An agent's stage. GOING_ON holds only the start of its route."""
STEPS = 2000
"""Of searching, in a tick."""
_A_ROUTE, _A_DETOUR = 3, 200
"""The steps that count for writing a route, and for finding the nearest place that can be reached."""
_HASTE = 1.15
"""It cuts a search to a quarter, for a way that is about 1% longer."""
_NEAR = 10.0
"""A hasty search serves only those within this of its focus. Reaching others would take it far longer."""
_FAR = 3.0
"""A wish that has moved this far is another wish, and the old route is no use."""
_FARTHEST_STEP_ASIDE = 50.0
_OFF_LINK = 0.3
JOB = record(is_on="f8", goal=("f8", 3), focus=("f8", 3), haste="f8", steps="f8")
"""All that is stored of a search. Its labels can be made again by taking so many steps."""
Job: TypeAlias = Annotated[NDArray[Any], ArrayType(JOB, 1)]
REQUEST = record(x="f8", since="i8", walker="i8")
"""Of an agent that waits: its goal's X, to sift by, and its `waiting`."""
Requests: TypeAlias = Annotated[NDArray[Any], ArrayType(REQUEST, 1)]
WALKER = record(
    place=("f8", 3), wish=("f8", 3), bulk="f8", slot="i4", patch="i4", row="i4", turn="i4", nearby=("i4", 12)
)
"""An agent in this tick. `bulk` is the radius of its target, and `turn` says in which ticks it looks
ahead. `nearby` is room to list the bodies that it could reach in one step."""
Walkers: TypeAlias = Annotated[NDArray[Any], ArrayType(WALKER, 1)]


class Agents(NamedTuple):
    """The Agent columns, by slot."""

    speed: Floats
    radius: Floats
    height: Floats
    destination: FloatRows
    reach: Floats
    acceleration: Floats
    turn_speed: Floats
    velocity: FloatRows
    arrived: Flags
    blocked: Flags
    on_link: Flags
    patch: Ints
    asked: FloatRows
    goal: FloatRows
    stage: Longs
    waiting: Longs
    route: FloatRows
    corners: Longs
    next: Longs
    best: Floats
    stalled: Floats
    leapt: Floats


def _is_same(a: V3, b: V3, seen_from: V3, ground: Ground) -> bool:
    """Whether a route to one serves for the other, for now. No wall fits between them."""
    slack = min(0.1 * flat_distance(a, seen_from) + 0.01, 2 * ground.grid.radius)
    return flat_distance(a, b) <= slack and abs(a[1] - b[1]) < ground.grid.height / 2


def ask(own: Agents, slot: int, tick: int) -> None:
    own.waiting[slot] = own.waiting[slot] or tick + 1


def _patch_under(ground: Ground, guess: int, place: V3) -> int:
    """-1 unless it is on the surface, or easing over a step."""
    slack, guess = ground.grid.height / 5, guess * (guess < len(ground.patches))
    is_over = ground.patches[guess].island >= 0 and holds(ground.patches[guess], place[0], place[2])
    if not (is_over and abs(height_at(ground, guess, place[0], place[2]) - place[1]) <= slack):
        guess = patch_at(ground, place, slack)
    return guess


def _way_back(ground: Ground, bare: Ground, place: V3) -> tuple[int, V3]:
    """The patch and the place for one that is off the surface.

    One that an obstacle has covered steps out of it, but through no wall and over no ledge. If there is no
    such way, it has the patch -1, and waits where it is.
    """
    slack = ground.grid.height / 5
    under, spot = nearest(bare, place, math.inf, -1)
    if under < 0:
        return under, place
    guess = patch_at(ground, spot, slack)
    if guess >= 0:
        return guess, spot
    return nearest_in_reach(ground, bare, under, spot, _FARTHEST_STEP_ASIDE)


def _has_left_its_link(own: Agents, s: int, place: V3) -> bool:
    """Whether something else, such as a teleport, has moved it since the last tick."""
    return vec.length(vec.sub(place, place_on_link(own, s, own.leapt[s]))) > _OFF_LINK


def corner_of(own: Agents, s: int, k: int) -> V3:
    return own.route[s, 4 * k], own.route[s, 4 * k + 1], own.route[s, 4 * k + 2]


def place_on_link(own: Agents, s: int, share: float) -> V3:
    """On a parabola over the line between two corners."""
    k = own.next[s]
    arc = own.route[s, 4 * k + 3] - 1
    level = vec.lerp(corner_of(own, s, k - 1), corner_of(own, s, k), share)
    return vec.add(level, (0.0, 4 * arc * share * (1 - share), 0.0))


@kernel
def note_wishes(
    walkers: Walkers, own: Agents, ground: Ground, bare: Ground, has_changed: bool, tick: int, queue: Requests
) -> int:
    """Put each agent on the surface, and list those that wait for a route. Returns how many do."""
    count = 0
    for i in range(len(walkers)):
        walker = walkers[i]
        s, place, wish = walker.slot, triple(walker.place), triple(walker.wish)
        if own.on_link[s]:
            if not _has_left_its_link(own, s, place):
                continue
            own.on_link[s] = False
            own.stage[s] = IDLE
            vec.store(own.velocity, s, vec.ZERO)
        number = _patch_under(ground, own.patch[s], place)
        if number < 0:
            number, place = _way_back(ground, bare, place)
            put(walker.place, place)
        walker.patch = number
        if number < 0 or not abs(wish[0]) + abs(wish[1]) + abs(wish[2]) < 1e12:
            own.stage[s] = own.waiting[s] = own.corners[s] = own.arrived[s] = own.blocked[s] = 0
            if number < 0:
                vec.store(own.velocity, s, vec.ZERO)
            continue
        is_new = own.stage[s] == IDLE or vec.length(vec.sub(wish, vec.load(own.asked, s))) > _FAR
        is_stale = has_changed and (own.stage[s] != THERE or own.blocked[s])
        if (
            is_new
            or is_stale
            or not (own.waiting[s] or _is_same(wish, vec.load(own.asked, s), place, ground))
        ):
            vec.store(own.asked, s, wish)
            vec.store(own.goal, s, wish)
            own.corners[s] *= not is_new
            own.stage[s], own.arrived[s], own.blocked[s] = GOING, False, False
            ask(own, s, tick)
        if own.waiting[s]:
            queue[count].x, queue[count].since, queue[count].walker = own.goal[s, 0], own.waiting[s], i
            count += 1
    return count


def _give(own: Agents, s: int, found: FloatRows, count: int) -> None:
    for k in range(4 * min(count, CORNERS)):
        own.route[s, k] = found[k // 4, k % 4]
    own.corners[s], own.next[s], own.waiting[s], own.best[s] = min(count, CORNERS), 0, 0, math.inf
    own.stage[s] = GOING_ON if count > CORNERS else GOING if count else THERE


def _take_up(job: Any, walkers: Walkers, queue: Requests, own: Agents) -> bool:
    """Make a job for whoever has waited longest. It is hasty if it serves a few while many others wait."""
    first, since, sharing = -1, 1 << 62, 0
    for k in range(len(queue)):
        if 0 < queue[k].since < since:
            first, since = k, queue[k].since
    if first < 0:
        return False
    for k in range(len(queue)):
        sharing += queue[k].x == queue[first].x
    walker = walkers[queue[first].walker]
    put(job.goal, vec.load(own.goal, walker.slot))
    put(job.focus, triple(walker.place))
    job.is_on, job.steps = 1.0, 0.0
    job.haste = _HASTE if sharing < min(30, len(queue) / 5) else 1.0
    return True


@kernel
def give_routes(
    walkers: Walkers,
    queue: Requests,
    own: Agents,
    ground: Ground,
    links: Links,
    has_one_way: bool,
    snap: float,
    search: Search,
    jobs: Job,
    is_begun: bool,
    found: FloatRows,
) -> None:
    """Search for whoever has waited longest, and serve all who share that goal."""
    job, left = jobs[0], STEPS
    while left > 0:
        if not job.is_on:
            if not _take_up(job, walkers, queue, own):
                return
            is_begun, left = False, left - 1 - len(queue) // 100
        asked = triple(job.goal)
        last, goal = nearest(ground, asked, snap, -1)
        if last >= 0 and not is_begun:
            begin(search, last, goal, triple(job.focus), job.haste)
            advance(ground, links, search, -1, int(job.steps))
        island, detour = -1, goal
        for k in range(len(queue)):
            if not queue[k].since or abs(queue[k].x - asked[0]) > 2 * ground.grid.radius:
                continue
            walker = walkers[queue[k].walker]
            s, patch, place = walker.slot, walker.patch, triple(walker.place)
            if not _is_same(vec.load(own.goal, s), asked, place, ground):
                continue
            if job.haste > 1 and flat_distance(place, triple(job.focus)) > _NEAR:
                continue
            if left <= 0:
                return
            count, left, home = 0, left - _A_ROUTE, ground.patches[patch].island
            if (
                last >= 0
                and flat_distance(place, goal) < LONGEST_LEG
                and ground.patches[patch].cost == 1
                and sees(ground, patch, place, goal, True)
            ):
                vec.store(found, 0, goal)
                found[0, 3], count = 0.0, 1
            elif last >= 0 and (has_one_way or home == ground.patches[last].island):
                steps = advance(ground, links, search, patch, left + _A_ROUTE)
                left, job.steps = left - steps, job.steps + steps
                if has_reached(search, patch):
                    count = trace(ground, search, patch, place, found)
                elif search.progress[0].waiting:
                    return
            if count or own.blocked[s]:
                if not own.blocked[s]:
                    vec.store(own.asked, s, asked)
                _give(own, s, found, count)
                queue[k].since = 0
            else:
                if island != home:
                    island, detour, left = home, nearest(ground, asked, math.inf, home)[1], left - _A_DETOUR
                vec.store(own.goal, s, detour)
                own.blocked[s], queue[k].x = True, detour[0]
        job.is_on = 0.0
