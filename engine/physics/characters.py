"""Moving characters through the scenery.

On the ground, a character is lifted by a step's height, slid across, and set down again, all by shape
casts. Rapier's own controller drops steps when pressed against a floor or a wall, and sticks to platforms.
"""

import math

import rapier3d as rp

from engine.maths import vec
from engine.maths.vec import V3
from engine.physics.components import Character, RigidBody
from engine.physics.mirror import Mirror
from engine.transform.transform import Transform
from engine.transform.world import World

SKIN = 0.01
"""The gap that a character keeps from what it touches."""
_NUDGE = 5e-4
DOWN = (0.0, -1.0, 0.0)


def move_characters(world: World, mirror: Mirror, gravity: float, dt: float) -> bool:
    """Returns whether there were any."""
    characters = world.query(Character, Transform, RigidBody)
    for entity, (character, transform, body) in characters:
        mover = _Mover(mirror, entity, character, body.mass, dt)
        x, y, z = character.velocity.tolist()
        y += gravity * dt
        if character.grounded and y <= 0:
            moved, character.grounded = mover.walk((x * dt, 0.0, z * dt))
            stopped = character.grounded
        else:
            moved, character.grounded, stopped = mover.fly((x * dt, y * dt, z * dt))
        transform.move(vec.add(moved, mover.pushed), "world")
        character.velocity = x, 0.0 if stopped else y, z
    return bool(characters)


class _Mover:
    """One character's moves in one tick. Places are offsets from where it starts."""

    def __init__(self, mirror: Mirror, entity: int, character: Character, mass: float, dt: float) -> None:
        self._space, self._character, self._mass, self._dt = mirror.space, character, mass, dt
        collider, body = mirror.space.colliders[mirror.colliders[entity]], mirror.bodies[entity]
        self._shape = collider.shape
        self._start = mirror.space.rigid_bodies[body].next_position * (
            collider.position_wrt_parent or rp.Isometry3()
        )
        self._solid = rp.QueryFilter(
            groups=collider.collision_groups, exclude_rigid_body=body
        ).exclude_sensors()
        self._level = math.cos(character.max_slope)
        self.pushed = self._clear()
        self._start = self._pose(self.pushed)

    def walk(self, step: V3) -> tuple[V3, bool]:
        """Where it ends, and whether that is on the ground."""
        carried, reach = self._ride(), self._character.step_height + 3 * SKIN
        step, rise = (step[0] + carried[0], 0.0, step[2] + carried[2]), carried[1]
        ceiling = self._cast(vec.ZERO, vec.Y, reach)
        for lift in (ceiling[1].time_of_impact if ceiling else reach, 0.0 if ceiling else 2 * SKIN):
            x, y, z = self._slide((0.0, lift, 0.0), step)[0]
            floor = self._cast((x, y, z), DOWN, y + reach)
            if floor is None:
                return (x, rise, z), False
            y -= floor[1].time_of_impact
            stands = self._can_stand_on(floor[1])
            if stands or y <= 0:
                return (x, y + rise, z), stands
        return (0.0, rise, 0.0), True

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
        return rp.Isometry3(self._start.translation + place, self._start.rotation)

    def _cast(self, place: V3, way: V3, distance: float) -> tuple[rp.ColliderHandle, rp.ShapeCastHit] | None:
        options = rp.ShapeCastOptions(distance, SKIN, stop_at_penetration=False)
        return self._space.query_pipeline.cast_shape(
            self._pose(place), way, self._shape, options, self._solid
        )

    def _slide(self, place: V3, step: V3) -> tuple[V3, list[V3]]:
        """Move along walls, pushing dynamic bodies. Returns the end, and the normals that it met."""
        normals: list[V3] = []
        wanted = step
        while len(normals) < 4 and vec.dot(step, wanted) > 1e-12:
            way, distance = vec.unit(step), vec.length(step)
            found = self._cast(place, way, distance)
            if found is None:
                return vec.add(place, step), normals
            normal, gone = found[1].normal1.to_tuple(), found[1].time_of_impact
            normals.append(normal)
            self._push(found[0], normal, wanted)
            step = vec.mul(way, distance - gone)
            is_floor = normal[1] >= self._level
            if not is_floor and (
                wanted[1] == 0 or step[1] - normal[1] * vec.dot(step, normal) > max(step[1], 0)
            ):
                normal = vec.unit((normal[0], 0.0, normal[2]))  # too steep to climb, so it counts as upright
            elif is_floor:
                step = step[0], max(step[1], 0.0), step[2]  # a landing doesn't slide downhill
            place = vec.add(place, vec.add(vec.mul(way, gone), vec.mul(normal, _NUDGE)))
            step = vec.sub(step, vec.mul(normal, vec.dot(step, normal)))
        return place, normals

    def _push(self, handle: rp.ColliderHandle, normal: V3, step: V3) -> None:
        """Strike a dynamic body as in a collision with no bounce."""
        owner = self._space.colliders[handle].parent
        if (
            owner is not None
            and (body := self._space.rigid_bodies[owner]).is_dynamic
            and normal[1] < self._level
        ):
            closing = vec.dot(vec.sub(body.linvel.to_tuple(), vec.mul(step, 1 / self._dt)), normal)
            body.apply_impulse(
                vec.mul(normal, -max(closing, 0.0) * body.mass * self._mass / (body.mass + self._mass))
            )

    def _clear(self) -> V3:
        """Where it has to be to get out of whatever has moved into it. Rapier's controller finds that."""
        controller = rp.KinematicCharacterController(
            offset=rp.CharacterLength.absolute(SKIN / 2), autostep=None, snap_to_ground=None
        )
        sets = self._space.rigid_bodies, self._space.colliders, self._space.query_pipeline
        return controller.move_shape(
            1e-9, *sets, self._shape, self._start, vec.ZERO, self._solid
        ).translation.to_tuple()

    def _can_stand_on(self, hit: rp.ShapeCastHit) -> bool:
        """Whether this is a gentle slope, or the edge of a low step."""
        (x, y, z), normal = vec.of(hit.witness1), hit.normal1.to_tuple()
        if normal[1] >= self._level:
            return True
        inside = vec.sub((x, y + 0.1, z), vec.mul((normal[0], 0.0, normal[2]), 0.03))
        top = self._space.query_pipeline.cast_ray_and_get_normal(rp.Ray(inside, DOWN), 0.2, True, self._solid)
        low = y - self._shape.compute_aabb(self._start).mins.y <= self._character.step_height
        return low and top is not None and top[1].normal.y >= self._level

    def _ride(self) -> V3:
        """How far the kinematic body underfoot is about to carry this place."""
        floor = self._cast(vec.ZERO, DOWN, 10 * SKIN)
        owner = self._space.colliders[floor[0]].parent if floor else None
        if owner is None or not self._space.rigid_bodies[owner].is_kinematic:
            return vec.ZERO
        platform = self._space.rigid_bodies[owner]
        aboard = platform.position.inverse().transform_point(self._start.translation)
        return vec.sub(
            *(vec.of(at.transform_point(aboard)) for at in (platform.next_position, platform.position))
        )
