"""Keeping rolling balls on top of the ground.

Rapier's solver turns a contact's point with its body through a step. On a ball that turns far in one step,
the point so rises off the ground, and the ball falls into a gap that isn't there.
"""

from typing import NamedTuple

from engine import World
from engine.kernels import V3, FloatRows, Floats, Ints, Longs, kernel, row_of, vec

from ..records import LongRows
from . import float32
from .columns import PhysicsColumns, physics_columns
from .scene import RapierScene

_LEAST_TURN = 0.2
"""In radians a step. A ball that turns by less sinks by no more than a millimetre."""
_SINKING_TICKS = 1.5
"""A ball that comes in faster than gravity makes it in this many ticks is about to bounce."""


class _BallColumns(NamedTuple):
    ball_radius: Floats
    angular_velocity: FloatRows
    listed: LongRows


class RollingBalls(NamedTuple):
    """How the balls turn as a step begins."""

    does_any_turn: bool
    quick: list[tuple[int, float]]
    """The entity and the radius of each that turns far enough to sink."""


_NONE_TURN = RollingBalls(False, [])
_SLOWLY_TURNING = RollingBalls(True, [])


def find_rolling_balls(columns: PhysicsColumns, dt: float) -> RollingBalls:
    table = columns.body_table
    balls = table.columns_as(_BallColumns)
    does_any_turn, count = _list_quick_balls(balls, table.row_of, table.end, columns.bodies.entities, dt)
    if not count:
        return _SLOWLY_TURNING if does_any_turn else _NONE_TURN
    listed = sorted(balls.listed[:count].tolist())
    return RollingBalls(True, [(entity, balls.ball_radius.item(slot)) for entity, slot in listed])


@kernel
def _list_quick_balls(
    balls: _BallColumns, rows: Ints, end: int, entities: Longs, dt: float
) -> tuple[bool, int]:
    """List the entity and the slot of each. Returns whether any ball turns, and how many are listed."""
    does_any_turn = False
    count = 0
    least_spin = _LEAST_TURN / dt
    for slot in range(end):
        if not (rows[slot] and balls.ball_radius[slot]):
            continue
        spin = vec.load(balls.angular_velocity, slot)
        does_any_turn |= spin != vec.ZERO
        if vec.dot(spin, spin) > least_spin * least_spin:
            balls.listed[count, 0] = entities[rows[slot]]
            balls.listed[count, 1] = slot
            count += 1
    return does_any_turn, count


def lift_rolling_balls(world: World, scene: RapierScene, balls: RollingBalls, gravity: V3, dt: float) -> None:
    """Lift each quickly turning ball out of the ground. Call it between the step and the read back."""
    fastest_sinking = _SINKING_TICKS * vec.length(gravity) * dt
    for body, radius in balls.quick:
        if scene.bodies.is_dynamic(body):
            _lift_ball(world, scene, body, radius, fastest_sinking)


def _lift_ball(world: World, scene: RapierScene, body: int, radius: float, fastest_sinking: float) -> None:
    """It also loses the speed at which it and the ground close, unless that is over `fastest_sinking`."""
    bodies = scene.bodies
    center = bodies.position(body)
    only = scene.queries.filter(met_by=scene.first_collider(body), dynamic=False)
    result = scene.queries.nearest_point(center, radius, only)
    if result is None:
        return
    ground, nearest = result
    ground_velocity = _ground_velocity(world, scene, scene.colliders.owner(ground), nearest)
    has_sunk, position, sinking, velocity = _lifted(
        center, radius, bodies.velocity(body), nearest, ground_velocity
    )
    if has_sunk:
        bodies.nudge_to(body, position)
        if 0 < sinking < fastest_sinking:
            bodies.set_velocity(body, velocity)


def _ground_velocity(world: World, scene: RapierScene, body: int, point: V3) -> V3:
    """How a point of a kinematic or fixed body has moved in this step. Body 0 is the scenery."""
    if not body:
        return vec.ZERO
    columns = physics_columns(world)
    slot = columns.bodies.slot_of[row_of(world, body)]
    velocity = vec.of(columns.motions.kinematic_velocity[slot])
    spin = vec.of(columns.motions.kinematic_spin[slot])
    arm = vec.sub(point, scene.bodies.position(body))
    return vec.add(velocity, vec.cross(spin, arm))


@kernel
def _lifted(
    center: V3, radius: float, velocity: V3, on_ground: V3, ground_velocity: V3
) -> tuple[bool, V3, float, V3]:
    """Whether it has sunk, where it should be, its speed into the ground, and its velocity without that."""
    away = float32.sub(center, on_ground)
    distance = float32.length(away)
    normal = float32.rounded((away[0] / distance, away[1] / distance, away[2] / distance))
    position = float32.add(center, float32.scale(normal, radius - distance))
    sinking = -float32.dot(float32.sub(velocity, ground_velocity), normal)
    return 0 < distance < radius, position, sinking, float32.add(velocity, float32.scale(normal, sinking))
