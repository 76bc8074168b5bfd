"""Following routes, keeping apart, and moving over the surface."""

import math
from typing import Annotated, Any, TypeAlias

from numpy.typing import NDArray

from engine.maths import affine, quat, vec
from engine.maths.arrays import Ints, Longs
from engine.maths.jit import inline, unsigned
from engine.maths.vec import V3
from engine.navigation.ground import (
    Ground,
    flat_distance,
    height_at,
    kernel,
    put,
    record,
    sees,
    slide,
    triple,
)
from engine.navigation.planning import GOING, GOING_ON, THERE, Agents, Walkers, ask
from engine.transform.chain import Poses, world_map

LOOKS = 16
"""An agent looks along its route once in so many ticks, unless it is at a corner."""
SIGHT, FORESIGHT = 1.2, 1.0
"""It steers around those within so many metres of touching, whom it would touch within so many seconds."""
_RIGHT_BIAS = 0.65
"""It passes on the right unless the other is this share of their two radii to the right of its way."""
_SQUEEZE_AFTER, _SQUEEZE_RATE, _RELIEF = 0.4, 0.2, 0.9
"""After so many seconds stalled, it needs less room by this share a second. Each bit of progress eases that."""
_NUDGE = 1.5
"""One that has arrived goes back if it is pushed this much farther from its goal."""
_PATIENCE, _LONG_PATIENCE = 0.4, 3.0
"""Seconds without getting nearer after which it settles against those who have arrived: where a round
huddle of so many would reach, and farther out, where settling early would make a tail."""
BODY = record(
    x="f4", z="f4", y="f4", radius="f4", height="f4", vx="f4", vz="f4", speed="f4", way_x="f4", way_z="f4",
    stalled="f4", patience="f4", left="f4", goal_x="f4", goal_z="f4", stage="i4", walker="i4",
)  # fmt: skip
"""What others see of an agent: its velocity `v`, the `speed` and `way` that it wants, and the distance `left` to its next corner.
A Character's `walker` is -1."""
Bodies: TypeAlias = Annotated[NDArray[Any], (BODY, 1)]


@inline
def _corner(own: Agents, s: int, k: int) -> V3:
    return own.route[s, 4 * k], own.route[s, 4 * k + 1], own.route[s, 4 * k + 2]


@inline
def _leap(own: Agents, walker: Any, dt: float) -> None:
    """Along a parabola over the line between two corners."""
    s, k = walker.slot, own.next[walker.slot]
    start, end, arc = _corner(own, s, k - 1), _corner(own, s, k), own.route[s, 4 * k + 3] - 1
    share = min(own.leapt[s] + own.speed[s] * dt / (vec.length(vec.sub(end, start)) + abs(arc) + 1e-9), 1.0)
    place = vec.add(vec.lerp(start, end, share), (0.0, 4 * arc * share * (1 - share), 0.0))
    vec.store(own.velocity, s, vec.mul(vec.sub(place, triple(walker.place)), 1 / dt))
    put(walker.place, place)
    own.leapt[s], own.on_link[s], walker.patch = share, share < 1, -1
    own.route[s, 4 * k + 3] *= share < 1


@kernel
def guide(
    walkers: Walkers, own: Agents, ground: Ground, tick: int, dt: float, counts: Ints, bodies: Bodies
) -> None:
    """Move each agent on along its route, and note the velocity that it wants."""
    counts[:] = 0
    for i in range(len(walkers)):
        s = walkers[i].slot
        counts[_bucket(own.goal[s, 0], own.goal[s, 2], 1.0, len(counts) - 3)] += own.stage[s] == THERE
    for i in range(len(walkers)):
        walker, body = walkers[i], bodies[i]
        s, patch, place = walker.slot, walker.patch + 0, triple(walker.place)
        way, speed, left = vec.ZERO, 0.0, 0.0
        if own.on_link[s]:
            _leap(own, walker, dt)
        elif own.corners[s] and own.stage[s] != THERE:
            k, last, looks = own.next[s], own.corners[s] - 1, (tick + walker.turn) % LOOKS == 0
            left = flat_distance(place, _corner(own, s, k))
            if k < last and own.route[s, 4 * k + 7]:
                if left < own.radius[s] / 2:
                    own.on_link[s], own.leapt[s], own.waiting[s], k = True, 0.0, 0, k + 1
                    own.route[s, 4 * k - 4], own.route[s, 4 * k - 3], own.route[s, 4 * k - 2] = place
            elif k < last and (looks or left < own.speed[s] * 4 * dt + own.radius[s] * (own.stalled[s] > 0)):
                if left < own.speed[s] * dt or sees(ground, patch, place, _corner(own, s, k + 1), True):
                    k, looks = k + 1, False
            if looks and not own.on_link[s] and not sees(ground, patch, place, _corner(own, s, k), False):
                if (
                    k
                    and not own.route[s, 4 * k + 3]
                    and sees(ground, patch, place, _corner(own, s, k - 1), False)
                ):
                    k -= 1
                else:
                    ask(own, s, tick)
            if own.stage[s] == GOING_ON and k >= last - 1 and not own.on_link[s]:
                ask(own, s, tick)
            corner, is_last = _corner(own, s, k), k == last and own.stage[s] == GOING
            left = flat_distance(place, corner)
            if k != own.next[s] or left < own.best[s] - own.radius[s] / 4:
                own.stalled[s] *= _RELIEF
                own.next[s], own.best[s] = k, left
            else:
                own.stalled[s] += dt
            reach = max(own.reach[s], walker.bulk + 1.25 * own.radius[s] * (walker.bulk > 0), 1e-3)
            if is_last and left <= reach and not (own.on_link[s] or own.waiting[s]):
                own.stage[s], own.arrived[s], own.best[s] = THERE, not own.blocked[s], left
            elif not own.on_link[s]:
                speed = min(own.speed[s], left / dt)
                if is_last:
                    speed = min(speed, math.sqrt(own.acceleration[s] * max(left - 0.5 * reach, 0.0)))
                elif k < last:  # slow enough to take the corner
                    before, after = vec.sub(corner, place), vec.sub(_corner(own, s, k + 1), corner)
                    bend = 1.001 - vec.dot(before, after) / (vec.length(before) * vec.length(after) + 1e-12)
                    speed = min(speed, math.sqrt(own.acceleration[s] * (left + 0.4 * own.radius[s] / bend)))
                way = vec.mul(vec.sub(corner, place), 1 / (left + 1e-12))
        elif own.corners[s] and flat_distance(place, _corner(own, s, own.next[s])) > own.best[s] + _NUDGE:
            own.stage[s], own.arrived[s], own.corners[s] = GOING, False, 0
            ask(own, s, tick)
        body.x, body.y, body.z = triple(walker.place)
        body.radius, body.height, body.stalled = own.radius[s], own.height[s], own.stalled[s]
        body.vx, body.vz, body.speed = own.velocity[s, 0], own.velocity[s, 2], speed
        body.way_x, body.way_z = way[0], way[2]
        body.left, body.goal_x, body.goal_z = left, own.goal[s, 0], own.goal[s, 2]
        settled = counts[_bucket(own.goal[s, 0], own.goal[s, 2], 1.0, len(counts) - 3)]
        is_near = flat_distance(place, vec.load(own.goal, s)) < own.radius[s] * (
            2.5 + 1.2 * math.sqrt(settled)
        )
        body.patience = _PATIENCE if is_near else _LONG_PATIENCE
        body.stage, body.walker = own.stage[s], i


@inline
def _bucket(x: float, z: float, per: float, mask: int) -> int:
    """Cells that follow along X have buckets that follow."""
    return (math.floor(x * per) + math.floor(z * per) * _stride(mask)) & mask


@inline
def _stride(mask: int) -> int:
    return int(math.sqrt(mask)) | 3


@kernel
def sort_bodies(bodies: Bodies, starts: Ints, keys: Ints, out: Bodies) -> float:
    """Sort them into buckets of cells, whose width it returns. There are 2^n buckets, and `starts` has 2 more."""
    widest, mask = 0.0, len(starts) - 3
    for i in range(len(bodies)):
        widest = max(widest, bodies[i].radius)
    width = 2 * widest + SIGHT
    starts[:] = 0
    for i in range(len(bodies)):
        keys[i] = _bucket(bodies[i].x, bodies[i].z, 1 / width, mask)
        starts[keys[i] + 2] += 1
    for k in range(2, len(starts)):
        starts[k] += starts[k - 1]
    for i in range(len(bodies)):
        out[starts[keys[i] + 1]] = bodies[i]
        starts[keys[i] + 1] += 1
    return width


@inline
def _sidestep(me: Any, other: Any, beside: float, gap: float, room: float, is_oncoming: bool) -> float:
    """How hard to turn right, so as to miss another that is ahead and `beside` so far to the right."""
    onward, across = other.vx * me.way_x + other.vz * me.way_z, other.vz * me.way_x - other.vx * me.way_z
    closing, free = me.speed - onward, max(gap - room, 0.0)
    miss = beside + across * min(free / max(closing, 0.1), FORESIGHT)
    if closing <= 0 or abs(miss) >= 1.1 * room or free >= closing * FORESIGHT:
        return 0.0
    side = 1.0 if is_oncoming or miss < _RIGHT_BIAS * room * (other.stage != THERE) else -1.0
    weight = 1.0 if is_oncoming else 0.2 if other.speed else 1.35
    return side * (1.1 + side * miss / room) * (1 - free / SIGHT) * min(closing / me.speed, 1.5) * weight  # type: ignore[no-any-return]


@inline
def _heed(me: Any, other: Any, dx: float, dz: float) -> tuple[float, float, float, bool]:
    """What another at (dx, dz) does to an agent.

    That is a turn to the right, a limit to its speed, a shove as a share of the offset, and whether it settles.
    Of two that meet, the one with farther to go is leaving the crush, and leads. Otherwise the one in front does.
    The weights came from a search for the quickest passage through a door with the least overlap.
    """
    gap, room, is_fixed = math.sqrt(dx * dx + dz * dz), me.radius + other.radius, other.walker < 0
    shares_goal = not is_fixed and abs(me.goal_x - other.goal_x) + abs(me.goal_z - other.goal_z) < room
    if not me.speed:
        stands_firm = shares_goal and me.stage == THERE and other.patience < _LONG_PATIENCE
        share = 1.0 if is_fixed else 0.4 if not other.speed else 0.0 if stands_firm else 0.5
        return 0.0, 0.0, share * max(room * (1.0 if is_fixed else 0.9) - gap, 0.0) / gap, False
    is_home, is_at_goal = (
        shares_goal and other.stage == THERE,
        (me.goal_x - me.x) ** 2 + (me.goal_z - me.z) ** 2 < room**2,
    )
    settles = shares_goal and (is_home or is_at_goal) and gap < 1.15 * room and me.stalled > me.patience
    ahead, beside = dx * me.way_x + dz * me.way_z, dz * me.way_x - dx * me.way_z
    is_oncoming, turn, limit = me.way_x * other.way_x + me.way_z * other.way_z < 0, 0.0, me.speed
    leads = me.left > other.left if is_oncoming else dx * other.way_x + dz * other.way_z < -ahead
    pushes = (is_oncoming or not other.speed) and not (is_fixed or (is_home and me.patience < _LONG_PATIENCE))
    if pushes and not is_home:
        room *= 1 - min(max(max(me.stalled, other.stalled) - _SQUEEZE_AFTER, 0.0) * _SQUEEZE_RATE, 0.9)
    if 0 < ahead < me.left + room:
        turn = _sidestep(me, other, beside, gap, room, is_oncoming)
        if abs(beside) < 0.8 * room and (is_oncoming or not leads or not other.speed):
            limit = max(other.vx * me.way_x + other.vz * me.way_z, 0.0) + (gap - room) * 16
            limit = max(limit, me.speed * (0.5 if leads or not other.speed else 0.32) * pushes)
    share = 1.0 if is_fixed else 0.35 if other.speed else 0.15
    return turn, limit, share * max(room - gap, 0.0) / gap, settles


@kernel
def move(
    first: int,
    end: int,
    bodies: Bodies,
    starts: Ints,
    width: float,
    walkers: Walkers,
    own: Agents,
    ground: Ground,
    dt: float,
) -> None:
    """Each agent answers the others as they were when the tick began, so the order doesn't matter."""
    mask = len(starts) - 3
    for b in range(first, end):
        me = bodies[b]
        if me.walker < 0 or walkers[me.walker].patch < 0 or own.on_link[walkers[me.walker].slot]:
            continue
        walker, home = walkers[me.walker], _bucket(me.x, me.z, 1 / width, mask)
        s, place, sight = walker.slot, triple(walker.place), SIGHT if me.speed else 0.0
        turn, speed, px, pz, settles = 0.0, me.speed + 0.0, 0.0, 0.0, False
        for row in range(-1, 2):
            low = (home + row * _stride(mask) - 1) & mask
            for start, stop in (
                (starts[low], starts[min(low + 3, mask + 1)]),
                (starts[0], starts[max(low + 2 - mask, 0)]),
            ):
                for k in range(unsigned(start), unsigned(stop)):
                    other = bodies[k]
                    dx, dz, near = other.x - me.x, other.z - me.z, me.radius + other.radius + sight
                    if (
                        dx * dx + dz * dz < near * near
                        and k != b
                        and -other.height < other.y - me.y < me.height
                    ):
                        if dx == 0 and dz == 0:  # any way apart will do, if each pair has its own
                            sign, pair = 1e-3 if k > b else -1e-3, min(k, b) * 7 + max(k, b) * 13
                            dx, dz = sign * (pair % 17 - 8.5), sign * (pair % 19 - 9.5)
                        dodge, limit, shove, is_home = _heed(me, other, dx, dz)
                        turn, speed, settles = turn + dodge, min(speed, limit), settles | is_home
                        px, pz = px - dx * shove, pz - dz * shove
        if settles and not own.waiting[s]:
            own.stage[s], own.arrived[s], own.best[s], speed, turn = (
                THERE,
                not own.blocked[s],
                me.left,
                0.0,
                0.0,
            )
        speed = max(speed, 0.0)
        turn = min(max(turn, -1.0), 1.0) * me.speed
        vx, vz = _capped(me.way_x * speed - me.way_z * turn, me.way_z * speed + me.way_x * turn, me.speed)
        was = vec.load(own.velocity, s)
        ax, az = _capped(vx - was[0], vz - was[2], own.acceleration[s] * dt)
        vx, vz = was[0] + ax, was[2] + az
        dx, dz = _capped(vx * dt + px, vz * dt + pz, max(own.speed[s], 2.0) * dt * (1.0 if sight else 2.0))
        patch, x, z = slide(ground, walker.patch + 0, place, dx, dz)
        most = (2 * flat_distance(place, (x, 0.0, z)) + dt) * max(ground.grid.slope, 0.6)  # which eases steps
        y = height_at(ground, patch, x, z)
        y -= math.copysign(min(max(abs(y - place[1]) - most, 0.0), ground.grid.height / 6), y - place[1])
        if abs(x - place[0] - dx) > 1e-9:
            vx = (x - place[0]) / dt
        if abs(z - place[2] - dz) > 1e-9:
            vz = (z - place[2]) / dt
        vec.store(
            own.velocity,
            s,
            (vx * (sight > 0 or abs(vx) > 0.01), (y - place[1]) / dt, vz * (sight > 0 or abs(vz) > 0.01)),
        )
        put(walker.place, (x, y, z))
        own.patch[s] = patch


@inline
def _capped(x: float, z: float, most: float) -> tuple[float, float]:
    share = min(most / math.sqrt(x * x + z * z + 1e-30), 1.0)
    return x * share, z * share


@kernel
def gather(rows: Ints, slots: Ints, entities: Longs, own: Agents, poses: Poses, walkers: Walkers) -> int:
    """Returns -1, or the index of an agent with a number that makes no sense."""
    for i, row in enumerate(rows):
        walker, s = walkers[i], slots[i]
        place = world_map(poses, row)[3] if poses.parent[row] else vec.load(poses.position, row)
        put(walker.place, place)
        put(walker.wish, vec.load(own.destination, s))
        walker.slot, walker.row, walker.turn, walker.bulk = s, row, entities[i] % LOOKS, 0.0
        total = (
            vec.length(place)
            + own.speed[s]
            + own.radius[s]
            + own.acceleration[s]
            + vec.length(vec.load(own.velocity, s))
        )
        if not (total < 1e9 and min(own.speed[s], own.radius[s], own.acceleration[s]) >= 0):
            return i
    return -1


@kernel
def place_walkers(walkers: Walkers, own: Agents, poses: Poses, dt: float) -> None:
    """Write each one's position, and turn it toward its velocity."""
    for i in range(len(walkers)):
        s, row, place = walkers[i].slot, walkers[i].row, triple(walkers[i].place)
        way = own.velocity[s, 0], 0.0, own.velocity[s, 2]
        pace = vec.length(way)
        if poses.parent[row]:
            above = world_map(poses, poses.parent[row])
            place, way = affine.apply_back(above, place), affine.turn_back(above, way)
        vec.store(poses.position, row, place)
        if own.turn_speed[s] > 0 and pace > 0.1 * own.speed[s] and own.stage[s] != THERE:
            turn, length = quat.load(poses.rotation, row), math.sqrt(way[0] * way[0] + way[2] * way[2])
            # The half angle to the way from -Z, with no trigonometry.
            goal = (
                quat.unit((0.0, -way[0], 0.0, length - way[2]))
                if length - way[2] > 1e-9 * length
                else (0.0, 1.0, 0.0, 0.0)
            )
            sign = 1.0 if quat.dot(turn, goal) >= 0 else -1.0
            gap = math.sqrt(max(2 - 2 * sign * quat.dot(turn, goal), 1e-30))
            share = min(own.turn_speed[s] * min(pace / own.speed[s], 1.0) * dt / (2 * gap), 1.0)
            blend = (
                turn[0] * (1 - share),
                turn[1] * (1 - share) + sign * goal[1] * share,
                turn[2] * (1 - share),
                turn[3] * (1 - share) + sign * goal[3] * share,
            )
            quat.store(poses.rotation, row, quat.unit(blend))
