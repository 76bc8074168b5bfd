"""Moving one character through the scenery.

On the ground, a character is lifted by a step's height, slid across, and set down again, all by shape
casts. Rapier's own controller drops steps when pressed against a floor or a wall, and sticks to platforms.
"""

import math
from itertools import product
from typing import NamedTuple

import rapier3d as rp

from engine.kernels import V3, vec
from engine.maths import cos

from .scene import CharacterShape, RapierScene, offset_of

SKIN = 0.01
"""The gap that a character keeps from what it touches."""
_NUDGE = 5e-4
"""After a hit it backs off by this much, so that the next cast doesn't start in contact."""
_DOWN = (0.0, -1.0, 0.0)
_MOST_SLIDES = 4
_LEAST_STEP_SQUARED = 1e-12
_CEILING_NORMAL_Y = -0.7
"""A surface whose normal's Y is under this ends a jump."""
_OPPOSED_WALLS = -0.1
"""Two walls form a wedge if the dot product of their level normals is under this."""
_DUCKING_GAIN = 0.1
"""It stays low if that takes it farther by this share of its step."""
_LEDGE_PROBE_HEIGHT = 0.1
_LEDGE_PROBE_INSET = 0.03
"""A ray looks for the top of a ledge from this far above its edge, and this far in."""


class CharacterSettings(NamedTuple):
    """The fields of a Character, and its body's mass, as plain numbers."""

    max_slope: float
    step_height: float
    strength: float
    mass: float


class CharacterMover:
    """Works out the characters' moves in one tick. Call `begin` for each, and then `walk` or `fly`.

    A `place` is an offset from where the character starts.
    """

    depenetration: V3
    """How far `begin` moved the start, to get out of whatever had moved into the character."""

    def __init__(self, scene: RapierScene, dt: float) -> None:
        self._scene = scene
        self._queries = scene.queries()
        self._colliders = scene.space.colliders
        self._dt = dt
        self.has_platforms = bool(scene.platforms)
        self._highest_hit = -math.inf
        """The Y of the highest point that the present slide has hit."""
        self._controller = rp.KinematicCharacterController(
            offset=rp.CharacterLength.absolute(SKIN / 2), autostep=None, snap_to_ground=None
        )

    def begin(self, entity: int, settings: CharacterSettings, stride: V3 | None) -> None:
        """Turn to this character. `stride` is its step, if it is walking."""
        shapes = self._scene.character_shapes
        if entity not in shapes:
            shapes[entity] = self._read_shape(entity)
        body, offset, self._shape, self._obstacles, self._capsule_half_size = shapes[entity]
        self._settings = settings
        self._floor_normal_y = cos(settings.max_slope)
        self._start: rp.Isometry3 = body.next_position * offset
        self._is_in_the_open = stride is not None and self._has_room(stride)
        self.depenetration = vec.ZERO if self._is_in_the_open else self._find_depenetration()
        if self.depenetration != vec.ZERO:
            self._start = self._pose_at(self.depenetration)

    def platform_step(self, reach: float) -> V3:
        """How far a platform that is within `reach` underfoot is about to carry the character."""
        floor = self._cast(vec.ZERO, _DOWN, reach)
        if floor is None:
            return vec.ZERO
        handle, _ = floor
        owner = self._scene.owner(self._colliders[handle])
        if owner not in self._scene.platforms:
            return vec.ZERO
        platform = self._scene.body(owner)
        on_platform = platform.position.inverse().transform_point(self._start.translation)
        start = platform.position.transform_point(on_platform)
        end = platform.next_position.transform_point(on_platform)
        return vec.sub(end.to_tuple(), start.to_tuple())

    def walk(self, stride: V3, ride: V3) -> tuple[V3, bool]:
        """Where it ends, and whether that is on the ground. `ride` is how far a platform carries it."""
        is_in_the_open = self._is_in_the_open and ride == vec.ZERO
        step = stride[0] + ride[0], 0.0, stride[2] + ride[2]
        rise = ride[1]
        reach = self._settings.step_height + 3 * SKIN
        ceiling = None if is_in_the_open else self._cast(vec.ZERO, vec.Y, reach)
        # If the high lift sets it down on something that it can't stand on, it tries again with a low one.
        lifts = (ceiling[1].time_of_impact, 0.0) if ceiling else (reach, 2 * SKIN)
        for lift in lifts:
            if is_in_the_open and vec.dot(step, step) > _LEAST_STEP_SQUARED:
                place = step[0], lift, step[2]
            else:
                place = self._slide_lifted(lift, step)
            x, y, z = place
            floor = self._cast(place, _DOWN, y + reach)
            if floor is None:
                return (x, rise, z), False
            _, hit = floor
            y -= hit.time_of_impact
            can_stand = self._can_stand_on(hit)
            if can_stand or y <= 0:
                return (x, y + rise, z), can_stand
        return (0.0, rise, 0.0), True

    def fly(self, step: V3) -> tuple[V3, bool, bool]:
        """Where it ends, whether it has landed, and whether its fall or its jump is over."""
        end, normals = self._slide(vec.ZERO, step)
        if step[1] > 0:
            has_hit_ceiling = any(normal[1] < _CEILING_NORMAL_Y for normal in normals)
            return end, False, has_hit_ceiling
        floor = self._cast(end, _DOWN, 2 * SKIN)
        if floor is None:
            return end, False, False
        _, hit = floor
        has_barely_fallen = end[1] > step[1] / 10
        has_landed = hit.normal1.y >= self._floor_normal_y or (has_barely_fallen and _form_a_wedge(normals))
        return end, has_landed, has_landed

    def _read_shape(self, entity: int) -> CharacterShape:
        scene = self._scene
        collider = scene.collider(entity)
        obstacles = rp.QueryFilter(
            rp.QueryFilterFlags.EXCLUDE_SENSORS,
            collider.collision_groups,
            exclude_rigid_body=scene.body_handles[entity],
        )
        half_size = None
        if capsule := collider.shape.as_capsule():
            half_size = capsule.radius, capsule.radius + capsule.half_height, capsule.radius
        return CharacterShape(scene.body(entity), offset_of(collider), collider.shape, obstacles, half_size)

    def _has_room(self, stride: V3) -> bool:
        """Whether nothing but the floor is near. This one query then replaces all casts but the last."""
        rotation = self._start.rotation
        if self._capsule_half_size and rotation.i == rotation.k == 0:  # An upright capsule's box is known.
            x, y, z = self._start.translation.to_tuple()
            half_width, half_height, half_depth = self._capsule_half_size
        else:
            box = self._shape.compute_aabb(self._start)
            x, y, z = box.center.to_tuple()
            half_width, half_height, half_depth = box.half_extents.to_tuple()
        above = self._settings.step_height + 6 * SKIN
        below = 0.7 * SKIN  # This stops short of the floor.
        room = rp.SharedShape.cuboid(
            half_width + abs(stride[0]) + 2 * SKIN,
            half_height + (above + below) / 2,
            half_depth + abs(stride[2]) + 2 * SKIN,
        )
        pose = rp.Isometry3((x, y + (above - below) / 2, z))
        intruders: list[rp.ColliderHandle] = []
        self._queries.intersect_shape(pose, room, intruders.append, self._obstacles)
        return not intruders

    def _find_depenetration(self) -> V3:
        """Rapier's controller finds that, when it is asked to move the character nowhere in no time."""
        bodies = self._scene.space.rigid_bodies
        movement = self._controller.move_shape(
            1e-9, bodies, self._colliders, self._queries, self._shape, self._start, vec.ZERO, self._obstacles
        )
        return movement.translation.to_tuple()

    def _pose_at(self, place: V3) -> rp.Isometry3:
        pose: rp.Isometry3 = rp.Isometry3(place) * self._start
        return pose

    def _cast(
        self, place: V3, direction: V3, distance: float
    ) -> tuple[rp.ColliderHandle, rp.ShapeCastHit] | None:
        options = rp.ShapeCastOptions(distance, SKIN, False)
        return self._queries.cast_shape(
            self._pose_at(place), direction, self._shape, options, self._obstacles
        )

    def _slide_lifted(self, lift: float, step: V3) -> V3:
        """Slide when lifted, unless that meets a lintel which it can pass under."""
        self._highest_hit = -math.inf
        high_end, normals = self._slide((0.0, lift, 0.0), step)
        if normals and self._highest_hit > self._shape.compute_aabb(self._start).maxs.y:
            low_end, _ = self._slide((0.0, _NUDGE, 0.0), step, pushes=False)
            if vec.dot(vec.sub(low_end, high_end), step) > _DUCKING_GAIN * vec.dot(step, step):
                return low_end
        return high_end

    def _slide(self, place: V3, wanted: V3, *, pushes: bool = True) -> tuple[V3, list[V3]]:
        """Move by `wanted` along walls, pushing dynamic bodies. Returns the end, and the hits' normals."""
        normals: list[V3] = []
        step = wanted
        while len(normals) < _MOST_SLIDES and vec.dot(step, wanted) > _LEAST_STEP_SQUARED:
            direction = vec.normalize(step)
            distance = vec.length(step)
            result = self._cast(place, direction, distance)
            if result is None:
                return vec.add(place, step), normals
            handle, hit = result
            normal = hit.normal1.to_tuple()
            travelled = hit.time_of_impact
            normals.append(normal)
            self._highest_hit = max(self._highest_hit, hit.witness1.y)
            if pushes:
                self._push(handle, normal, wanted)

            step = vec.scale(direction, distance - travelled)
            if normal[1] >= self._floor_normal_y:
                step = step[0], max(step[1], 0.0), step[2]  # A landing doesn't slide downhill.
            elif wanted[1] == 0 or step[1] - normal[1] * vec.dot(step, normal) > max(step[1], 0):
                # Sliding would take it up a slope that is too steep, so that counts as an upright wall.
                normal = vec.normalize((normal[0], 0.0, normal[2]))
            place = vec.add(place, vec.add(vec.scale(direction, travelled), vec.scale(normal, _NUDGE)))
            step = vec.sub(step, vec.scale(normal, vec.dot(step, normal)))
        return place, normals

    def _push(self, handle: rp.ColliderHandle, normal: V3, step: V3) -> None:
        """Strike a dynamic body as in a collision with no bounce, unless the character stands on it."""
        body = self._scene.body_of(self._colliders[handle])
        if body is None or not body.is_dynamic or not normal[1] < self._floor_normal_y:
            return
        relative_velocity = vec.sub(body.linvel.to_tuple(), vec.scale(step, 1 / self._dt))
        closing_speed = max(vec.dot(relative_velocity, normal), 0.0)
        mass = self._settings.mass
        impulse = closing_speed * body.mass * mass / (body.mass + mass)
        body.apply_impulse(vec.scale(normal, -min(impulse, self._settings.strength * self._dt)))

    def _can_stand_on(self, hit: rp.ShapeCastHit) -> bool:
        """Whether this is a gentle slope, or the edge of a low step."""
        normal = hit.normal1.to_tuple()
        if normal[1] >= self._floor_normal_y:
            return True
        x, y, z = hit.witness1.to_tuple()
        if not y - self._shape.compute_aabb(self._start).mins.y <= self._settings.step_height:
            return False
        inset = vec.scale((normal[0], 0.0, normal[2]), _LEDGE_PROBE_INSET)
        probe = rp.Ray(vec.sub((x, y + _LEDGE_PROBE_HEIGHT, z), inset), _DOWN)
        result = self._queries.cast_ray_and_get_normal(probe, 2 * _LEDGE_PROBE_HEIGHT, True, self._obstacles)
        if result is None:
            return False
        _, top = result
        return top.normal.y >= self._floor_normal_y


def _form_a_wedge(normals: list[V3]) -> bool:
    """Whether any two of these surfaces face each other, so that a character can rest between them."""
    return any(a[0] * b[0] + a[2] * b[2] < _OPPOSED_WALLS for a, b in product(normals, normals))
