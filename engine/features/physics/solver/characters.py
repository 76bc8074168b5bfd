"""Moving characters through the scenery.

On the ground, a character is lifted by a step's height, slid across, and set down again, all by shape
casts. Rapier's own controller drops steps when pressed against a floor or a wall, and sticks to platforms.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rp

from engine.ecs.base_world import column_table
from engine.ecs.tables import members
from engine.ecs.world import World
from engine.features.physics.components import Character, RigidBody
from engine.features.physics.solver.poses import shift
from engine.features.physics.solver.rapier_sync import NOWHERE, RapierSync
from engine.maths import functions, vec
from engine.maths.vec import V3

SKIN = 0.01
"""The gap that a character keeps from what it touches."""
_NUDGE = 5e-4
DOWN = (0.0, -1.0, 0.0)
_NO_SENSORS = rp.QueryFilterFlags.EXCLUDE_SENSORS


class _Build(NamedTuple):
    """A character's settings."""

    max_slope: float
    step_height: float
    strength: float
    mass: float


def move_characters(world: World, mirror: RapierSync, gravity: float, dt: float) -> None:
    (table, entities, rows, slots), bodies = members(world, Character), column_table(world, RigidBody)
    settings = [table[name][slots].tolist() for name in ("max_slope", "step_height")]
    limits = [math.inf if limit is None else limit for limit in table.pools["strength"].values]
    strengths = [limits[code] for code in table["strength"][slots].tolist()]
    builds = map(_Build, *settings, strengths, bodies["mass"][bodies.slots(rows)].tolist())
    states = (table[name][slots].tolist() for name in ("_carried", "grounded"))
    asked = bodies["asked"][bodies.slots(rows)] / dt
    bodies["asked"][bodies.slots(rows)] = 0
    velocities = (table["velocity"][slots] + asked).tolist()
    mover = _Mover(mirror, dt)
    results = []
    for entity, build, (x, y, z), carried, grounded in zip(
        entities.tolist(), builds, velocities, *states, strict=True
    ):
        y += gravity * dt
        walks = grounded and y <= 0
        mover.begin(entity, build, (x * dt, 0.0, z * dt) if walks else None)
        ride = (
            mover.ride(10 * SKIN if grounded else 10 * SKIN + abs(y * dt)) if mirror.platforms else vec.ZERO
        )
        if grounded:  # whoever leaves a platform keeps its velocity
            carried, y = (ride[0] / dt, 0.0, ride[2] / dt), y + ride[1] / dt
        if walks:
            moved, grounded = mover.walk((x * dt, 0.0, z * dt), ride)
            stopped = grounded
        else:
            step = (x + carried[0]) * dt, y * dt - ride[1], (z + carried[2]) * dt
            moved, grounded, stopped = mover.fly(step)
            moved = moved[0], moved[1] + ride[1], moved[2]
        left = vec.ZERO if grounded else carried
        results.append((*vec.add(moved, mover.pushed), 0.0 if stopped else y, *left, grounded))
    done = np.array(results)
    table["velocity"][slots, 1], table["_carried"][slots], table["grounded"][slots] = (
        done[:, 3],
        done[:, 4:7],
        done[:, 7],
    )
    bodies["sweep"][bodies.slots(rows)] = done[:, :3] / dt
    shift(world, rows, done[:, :3].copy())


class _Mover:
    """One character's moves in one tick. Places are offsets from where it starts."""

    def __init__(self, mirror: RapierSync, dt: float) -> None:
        self._mirror, self._space, self._queries, self._dt = mirror, mirror.space, mirror.queries(), dt
        self._colliders, self._highest = mirror.space.colliders, -math.inf
        self._controller = rp.KinematicCharacterController(
            offset=rp.CharacterLength.absolute(SKIN / 2), autostep=None, snap_to_ground=None
        )

    def begin(self, entity: int, build: _Build, stride: V3 | None) -> None:
        """`stride` is its step, if it is walking."""
        form = self._mirror.forms.get(entity) or self._mirror.forms.setdefault(entity, self._form(entity))
        body, offset, self._shape, self._solid, self._half = form
        self._character, self._level, self._start = (
            build,
            functions.cos(build.max_slope),
            body.next_position * offset,
        )
        self._is_open = stride is not None and self._has_room(stride)
        self.pushed = vec.ZERO if self._is_open else self._clear()
        if self.pushed != vec.ZERO:
            self._start = self._pose(self.pushed)

    def _form(self, entity: int) -> tuple[Any, ...]:
        collider = self._colliders[self._mirror.colliders[entity]]
        solid = rp.QueryFilter(_NO_SENSORS, collider.collision_groups, None, self._mirror.bodies[entity])
        capsule = collider.shape.as_capsule()
        half = capsule and (capsule.radius, capsule.radius + capsule.half_height, capsule.radius)
        return self._mirror.body(entity), collider.position_wrt_parent or NOWHERE, collider.shape, solid, half

    def _has_room(self, stride: V3) -> bool:
        """Whether nothing but the floor is near. One question then answers for all but the last cast."""
        turn, lift = self._start.rotation, self._character.step_height + 6 * SKIN
        if self._half and turn.i == turn.k == 0:
            (x, y, z), (wide, tall, deep) = self._start.translation.to_tuple(), self._half
        else:
            box = self._shape.compute_aabb(self._start)
            (x, y, z), (wide, tall, deep) = box.center.to_tuple(), box.half_extents.to_tuple()
        room = rp.SharedShape.cuboid(
            wide + abs(stride[0]) + 2 * SKIN, tall + (lift + 0.7 * SKIN) / 2, deep + abs(stride[2]) + 2 * SKIN
        )
        found: list[rp.ColliderHandle] = []
        place = rp.Isometry3((x, y + (lift - 0.7 * SKIN) / 2, z))
        self._queries.intersect_shape(place, room, found.append, self._solid)
        return not found

    def walk(self, step: V3, carried: V3) -> tuple[V3, bool]:
        """Where it ends, and whether that is on the ground."""
        reach, self._is_open = self._character.step_height + 3 * SKIN, self._is_open and carried == vec.ZERO
        step, rise = (step[0] + carried[0], 0.0, step[2] + carried[2]), carried[1]
        ceiling = None if self._is_open else self._cast(vec.ZERO, vec.Y, reach)
        for lift in (ceiling[1].time_of_impact if ceiling else reach, 0.0 if ceiling else 2 * SKIN):
            goes_straight = self._is_open and vec.dot(step, step) > 1e-12
            x, y, z = (step[0], lift, step[2]) if goes_straight else self._stride(lift, step)
            floor = self._cast((x, y, z), DOWN, y + reach)
            if floor is None:
                return (x, rise, z), False
            y -= floor[1].time_of_impact
            stands = self._can_stand_on(floor[1])
            if stands or y <= 0:
                return (x, y + rise, z), stands
        return (0.0, rise, 0.0), True

    def _stride(self, lift: float, step: V3) -> V3:
        """Slide when lifted, unless that meets a lintel which it can pass under."""
        self._highest = -math.inf
        high, normals = self._slide((0.0, lift, 0.0), step)
        if normals and self._highest > self._shape.compute_aabb(self._start).maxs.y:
            low = self._slide((0.0, _NUDGE, 0.0), step, pushes=False)[0]
            if vec.dot(vec.sub(low, high), step) > 0.1 * vec.dot(step, step):
                return low
        return high

    def fly(self, step: V3) -> tuple[V3, bool, bool]:
        """Where it ends, whether it has landed, and whether its fall or its jump is over."""
        end, normals = self._slide(vec.ZERO, step)
        if step[1] > 0:
            return end, False, any(normal[1] < -0.7 for normal in normals)
        floor = self._cast(end, DOWN, 2 * SKIN)
        wedged = end[1] > step[1] / 10 and any(
            a[0] * b[0] + a[2] * b[2] < -0.1 for a in normals for b in normals
        )
        landed = floor is not None and (floor[1].normal1.y >= self._level or wedged)
        return end, landed, landed

    def _pose(self, place: V3) -> rp.Isometry3:
        return rp.Isometry3(place) * self._start  # type: ignore[no-any-return]

    def _cast(self, place: V3, way: V3, distance: float) -> tuple[rp.ColliderHandle, rp.ShapeCastHit] | None:
        options = rp.ShapeCastOptions(distance, SKIN, False)
        return self._queries.cast_shape(self._pose(place), way, self._shape, options, self._solid)

    def _slide(self, place: V3, step: V3, pushes: bool = True) -> tuple[V3, list[V3]]:
        """Move along walls, pushing dynamic bodies. Returns the end, and the normals that it met."""
        normals: list[V3] = []
        wanted = step
        while len(normals) < 4 and vec.dot(step, wanted) > 1e-12:
            way, distance = vec.normalize(step), vec.length(step)
            found = self._cast(place, way, distance)
            if found is None:
                return vec.add(place, step), normals
            normal, gone = found[1].normal1.to_tuple(), found[1].time_of_impact
            normals.append(normal)
            self._highest = max(self._highest, found[1].witness1.y)
            if pushes:
                self._push(found[0], normal, wanted)
            step = vec.scale(way, distance - gone)
            is_floor = normal[1] >= self._level
            if not is_floor and (
                wanted[1] == 0 or step[1] - normal[1] * vec.dot(step, normal) > max(step[1], 0)
            ):
                normal = vec.normalize(
                    (normal[0], 0.0, normal[2])
                )  # too steep to climb, so it counts as upright
            elif is_floor:
                step = step[0], max(step[1], 0.0), step[2]  # a landing doesn't slide downhill
            place = vec.add(place, vec.add(vec.scale(way, gone), vec.scale(normal, _NUDGE)))
            step = vec.sub(step, vec.scale(normal, vec.dot(step, normal)))
        return place, normals

    def _push(self, handle: rp.ColliderHandle, normal: V3, step: V3) -> None:
        """Strike a dynamic body as in a collision with no bounce."""
        owner = self._space.colliders[handle].parent
        if (
            owner is not None
            and (body := self._space.rigid_bodies[owner]).is_dynamic
            and normal[1] < self._level
        ):
            closing = vec.dot(vec.sub(body.linvel.to_tuple(), vec.scale(step, 1 / self._dt)), normal)
            mass = self._character.mass
            blow = max(closing, 0.0) * body.mass * mass / (body.mass + mass)
            body.apply_impulse(vec.scale(normal, -min(blow, self._character.strength * self._dt)))

    def _clear(self) -> V3:
        """Where it has to be to get out of whatever has moved into it. Rapier's controller finds that."""
        sets = self._space.rigid_bodies, self._colliders, self._queries
        return self._controller.move_shape(
            1e-9, *sets, self._shape, self._start, vec.ZERO, self._solid
        ).translation.to_tuple()

    def _can_stand_on(self, hit: rp.ShapeCastHit) -> bool:
        """Whether this is a gentle slope, or the edge of a low step."""
        normal = hit.normal1.to_tuple()
        if normal[1] >= self._level:
            return True
        x, y, z = hit.witness1.to_tuple()
        inside = vec.sub((x, y + 0.1, z), vec.scale((normal[0], 0.0, normal[2]), 0.03))
        top = self._queries.cast_ray_and_get_normal(rp.Ray(inside, DOWN), 0.2, True, self._solid)
        low = y - self._shape.compute_aabb(self._start).mins.y <= self._character.step_height
        return low and top is not None and top[1].normal.y >= self._level

    def ride(self, reach: float) -> V3:
        """How far a platform that is within `reach` underfoot is about to carry this place."""
        floor = self._cast(vec.ZERO, DOWN, reach)
        owner = self._mirror.owner(self._colliders[floor[0]]) if floor else 0
        if owner not in self._mirror.platforms:
            return vec.ZERO
        platform = self._mirror.body(owner)
        aboard = platform.position.inverse().transform_point(self._start.translation)
        return vec.sub(
            *(vec.of(at.transform_point(aboard)) for at in (platform.next_position, platform.position))
        )
