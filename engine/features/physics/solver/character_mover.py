"""Moving one character through the scenery.

On the ground, a character is lifted by a step's height, slid across, and set down again, all by shape
casts. Rapier's own controller drops steps when pressed against a floor or a wall, and sticks to platforms.
"""

import math
from itertools import product
from typing import NamedTuple, TypeAlias

from engine.kernels import V3, kernel, vec

from .adapter import CharacterProbe, ShapeHit
from .scene import RapierScene

SKIN = 0.01
"""The gap that a character keeps from what it touches."""
_PLATFORM_REACH = 10 * SKIN
"""A character rides a platform that is no farther than this under its feet."""
_NUDGE = 5e-4
"""After a hit it backs off by this much, so that the next cast doesn't start in contact."""
_DOWN = (0.0, -1.0, 0.0)
_MOST_SLIDES = 4
LEAST_STEP_SQUARED = 1e-12
_CEILING_NORMAL_Y = -0.7
"""A surface whose normal's Y is under this ends a jump."""
_OPPOSED_WALLS = -0.1
"""Two walls form a wedge if the dot product of their level normals is under this."""
_DUCKING_GAIN = 0.1
"""It stays low if that takes it farther by this share of its step."""
_LEDGE_PROBE_HEIGHT = 0.1
_LEDGE_PROBE_INSET = 0.03
"""A ray looks for the top of a ledge from this far above its edge, and this far in."""


class MovePlan(NamedTuple):
    """What one character tries in this tick."""

    x_speed: float
    y_speed: float
    """It has this tick's gravity already."""
    z_speed: float
    carried_x: float
    """In the air, the velocity of the platform that it left."""
    carried_z: float
    is_grounded: bool
    is_walking: bool
    """It is grounded, and not jumping."""
    has_room: bool
    """It is walking, and nothing but the floor is near."""
    floor_normal_y: float
    """It can stand on a surface whose normal's Y is at least this."""
    step_height: float
    strength_index: int
    mass: float


MoveOutcome: TypeAlias = tuple[V3, float, V3, bool]
"""A character's offset, its vertical speed, the platform's velocity that it keeps, and its `grounded`."""


def lift_height(step_height: float) -> float:
    """How far a walker is lifted, and how far below its feet it then looks for the floor."""
    return step_height + 3 * SKIN


class CharacterMover:
    """Works out the characters' moves in one tick. A `place` is an offset from where the character starts."""

    def __init__(self, scene: RapierScene, strengths: list[float | None], dt: float) -> None:
        self._scene = scene
        self._strengths = strengths
        self._dt = dt
        self._highest_hit = -math.inf
        """The Y of the highest point that the present slide has hit."""

    def move(self, probe: CharacterProbe, plan: MovePlan) -> MoveOutcome:
        """The probe has been put at the character's start."""
        scene = self._scene
        dt = self._dt
        self._probe = probe
        self._plan = plan
        depenetration = vec.ZERO if plan.has_room else probe.depenetrate()

        y_speed = plan.y_speed
        ride = vec.ZERO
        if scene.platforms:
            fall = 0.0 if plan.is_grounded else abs(y_speed * dt)
            ride = self._platform_step(_PLATFORM_REACH + fall)
        carried = plan.carried_x, 0.0, plan.carried_z
        if plan.is_grounded:  # Whoever leaves a platform keeps its velocity.
            carried = ride[0] / dt, 0.0, ride[2] / dt
            y_speed += ride[1] / dt

        if plan.is_walking:
            stride = plan.x_speed * dt, 0.0, plan.z_speed * dt
            offset, is_grounded = self._walk(stride, ride, plan.has_room and ride == vec.ZERO)
            is_stopped = is_grounded
        else:
            # The flight is worked out as the platform sees it, and the platform's rise is added after.
            step = (plan.x_speed + carried[0]) * dt, y_speed * dt - ride[1], (plan.z_speed + carried[2]) * dt
            offset, is_grounded, is_stopped = self._fly(step)
            offset = offset[0], offset[1] + ride[1], offset[2]

        if is_stopped:
            y_speed = 0.0
        if is_grounded:
            carried = vec.ZERO
        return vec.add(offset, depenetration), y_speed, carried, is_grounded

    def _platform_step(self, reach: float) -> V3:
        """How far a platform that is within `reach` underfoot is about to carry the character."""
        floor = self._probe.cast(vec.ZERO, _DOWN, reach)
        if floor is None:
            return vec.ZERO
        owner = self._scene.colliders.owner(floor.collider)
        return self._probe.ride(owner) if owner in self._scene.platforms else vec.ZERO

    def _walk(self, stride: V3, ride: V3, is_in_the_open: bool) -> tuple[V3, bool]:
        """Where it ends, and whether that is on the ground. `ride` is how far a platform carries it."""
        step = stride[0] + ride[0], 0.0, stride[2] + ride[2]
        rise = ride[1]
        reach = lift_height(self._plan.step_height)
        ceiling = None if is_in_the_open else self._probe.cast(vec.ZERO, vec.Y, reach)
        # If the high lift sets it down on something that it can't stand on, it tries again with a low one.
        lifts = (ceiling.distance, 0.0) if ceiling else (reach, 2 * SKIN)
        for lift in lifts:
            if is_in_the_open and vec.dot(step, step) > LEAST_STEP_SQUARED:
                place = step[0], lift, step[2]
            else:
                place = self._slide_lifted(lift, step)
            x, y, z = place
            floor = self._probe.cast(place, _DOWN, y + reach)
            if floor is None:
                return (x, rise, z), False
            y -= floor.distance
            can_stand = self._can_stand_on(floor)
            if can_stand or y <= 0:
                return (x, y + rise, z), can_stand
        return (0.0, rise, 0.0), True

    def _fly(self, step: V3) -> tuple[V3, bool, bool]:
        """Where it ends, whether it has landed, and whether its fall or its jump is over."""
        end, normals = self._slide(vec.ZERO, step)
        if step[1] > 0:
            has_hit_ceiling = any(normal[1] < _CEILING_NORMAL_Y for normal in normals)
            return end, False, has_hit_ceiling
        floor = self._probe.cast(end, _DOWN, 2 * SKIN)
        if floor is None:
            return end, False, False
        has_barely_fallen = end[1] > step[1] / 10
        has_landed = floor.normal[1] >= self._plan.floor_normal_y or (
            has_barely_fallen and _form_a_wedge(normals)
        )
        return end, has_landed, has_landed

    def _slide_lifted(self, lift: float, step: V3) -> V3:
        """Slide when lifted, unless that meets a lintel which it can pass under."""
        self._highest_hit = -math.inf
        high_end, normals = self._slide((0.0, lift, 0.0), step)
        if normals and self._highest_hit > self._probe.vertical_span()[1]:
            low_end, _ = self._slide((0.0, _NUDGE, 0.0), step, pushes=False)
            if vec.dot(vec.sub(low_end, high_end), step) > _DUCKING_GAIN * vec.dot(step, step):
                return low_end
        return high_end

    def _slide(self, place: V3, wanted: V3, *, pushes: bool = True) -> tuple[V3, list[V3]]:
        """Move by `wanted` along walls, pushing dynamic bodies. Returns the end, and the hits' normals."""
        normals: list[V3] = []
        step = wanted
        while len(normals) < _MOST_SLIDES and vec.dot(step, wanted) > LEAST_STEP_SQUARED:
            hit = self._probe.cast(place, vec.normalize(step), vec.length(step))
            if hit is None:
                return vec.add(place, step), normals
            normals.append(hit.normal)
            self._highest_hit = max(self._highest_hit, hit.point[1])
            if pushes:
                self._push(hit.collider, hit.normal, wanted)
            place, step = _deflect(place, step, hit.distance, hit.normal, wanted, self._plan.floor_normal_y)
        return place, normals

    def _push(self, collider: int, normal: V3, step: V3) -> None:
        """Strike a dynamic body as in a collision with no bounce, unless the character stands on it."""
        bodies = self._scene.bodies
        body = self._scene.colliders.owner(collider)
        if not (body and bodies.is_dynamic(body) and normal[1] < self._plan.floor_normal_y):
            return
        relative_velocity = vec.sub(bodies.velocity(body), vec.scale(step, 1 / self._dt))
        closing_speed = max(vec.dot(relative_velocity, normal), 0.0)
        mass = self._plan.mass
        body_mass = bodies.mass(body)
        impulse = closing_speed * body_mass * mass / (body_mass + mass)
        strength = self._strengths[self._plan.strength_index]
        if strength is not None:
            impulse = min(impulse, strength * self._dt)
        bodies.apply_impulse(body, vec.scale(normal, -impulse))

    def _can_stand_on(self, hit: ShapeHit) -> bool:
        """Whether this is a gentle slope, or the edge of a low step."""
        normal = hit.normal
        if normal[1] >= self._plan.floor_normal_y:
            return True
        x, y, z = hit.point
        if not y - self._probe.vertical_span()[0] <= self._plan.step_height:
            return False
        inset = vec.scale((normal[0], 0.0, normal[2]), _LEDGE_PROBE_INSET)
        origin = vec.sub((x, y + _LEDGE_PROBE_HEIGHT, z), inset)
        top = self._scene.queries.cast_ray(origin, _DOWN, 2 * _LEDGE_PROBE_HEIGHT, self._probe.obstacles)
        return top is not None and top.normal[1] >= self._plan.floor_normal_y


@kernel
def _deflect(
    place: V3, step: V3, travelled: float, normal: V3, wanted: V3, floor_normal_y: float
) -> tuple[V3, V3]:
    """The place where a step meets a surface, and the rest of the step as it slides along that."""
    direction = vec.normalize(step)
    step = vec.scale(direction, vec.length(step) - travelled)
    if normal[1] >= floor_normal_y:
        step = step[0], max(step[1], 0.0), step[2]  # A landing doesn't slide downhill.
    elif wanted[1] == 0 or step[1] - normal[1] * vec.dot(step, normal) > max(step[1], 0):
        # Sliding would take it up a slope that is too steep, so that counts as an upright wall.
        normal = vec.normalize((normal[0], 0.0, normal[2]))
    place = vec.add(place, vec.add(vec.scale(direction, travelled), vec.scale(normal, _NUDGE)))
    return place, vec.sub(step, vec.scale(normal, vec.dot(step, normal)))


def _form_a_wedge(normals: list[V3]) -> bool:
    """Whether any two of these surfaces face each other, so that a character can rest between them."""
    return any(a[0] * b[0] + a[2] * b[2] < _OPPOSED_WALLS for a, b in product(normals, normals))
