"""Keeping rolling balls on top of the ground.

Rapier's solver turns a contact's point with its body through a step. On a ball that turns far in one step,
the point so rises off the ground, and the ball falls into a gap that isn't there.
"""

from typing import NamedTuple

from engine import World
from engine.kernels import V3, FloatRows, Floats, Ints, Longs, entities_by_row, kernel, table_of, vec

from ..components import RigidBody
from ..records import LongRows
from . import float32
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


def find_rolling_balls(world: World, dt: float) -> RollingBalls:
    table = table_of(world, RigidBody)
    columns = table.columns_as(_BallColumns)
    does_any_turn, count = _list_quick_balls(columns, table.row_of, table.end, entities_by_row(world), dt)
    if not does_any_turn:
        return _NONE_TURN
    listed = sorted(columns.listed[:count].tolist()) if count else []
    return RollingBalls(True, [(entity, columns.ball_radius.item(slot)) for entity, slot in listed])


@kernel
def _list_quick_balls(
    balls: _BallColumns, row_of: Ints, end: int, entities: Longs, dt: float
) -> tuple[bool, int]:
    """List the entity and the slot of each. Returns whether any ball turns, and how many are listed."""
    does_any_turn = False
    count = 0
    least_spin = _LEAST_TURN / dt
    for slot in range(end):
        if not (row_of[slot] and balls.ball_radius[slot]):
            continue
        spin = vec.load(balls.angular_velocity, slot)
        does_any_turn |= spin != vec.ZERO
        if vec.dot(spin, spin) > least_spin * least_spin:
            balls.listed[count, 0] = entities[row_of[slot]]
            balls.listed[count, 1] = slot
            count += 1
    return does_any_turn, count


def lift_rolling_balls(scene: RapierScene, balls: RollingBalls, gravity: V3, dt: float) -> None:
    """Lift each quickly turning ball out of the ground. Call it between the step and the read back."""
    fastest_sinking = _SINKING_TICKS * vec.length(gravity) * dt
    for body, radius in balls.quick:
        if scene.bodies.is_dynamic(body):
            _lift_ball(scene, body, radius, fastest_sinking)


def _lift_ball(scene: RapierScene, body: int, radius: float, fastest_sinking: float) -> None:
    """It also loses its speed into the ground, unless that is over `fastest_sinking`."""
    bodies = scene.bodies
    center = bodies.position(body)
    only = scene.queries.filter(met_by=scene.first_collider(body), dynamic=False)
    result = scene.queries.nearest_point(center, radius, only)
    if result is None:
        return
    _, nearest = result
    has_sunk, position, sinking, velocity = _lifted(center, radius, nearest, bodies.velocity(body))
    if has_sunk:
        bodies.nudge_to(body, position)
        if 0 < sinking < fastest_sinking:
            bodies.set_velocity(body, velocity)


@kernel
def _lifted(center: V3, radius: float, on_ground: V3, velocity: V3) -> tuple[bool, V3, float, V3]:
    """Whether it has sunk, where it should be, its speed into the ground, and its velocity without that."""
    away = float32.sub(center, on_ground)
    distance = float32.length(away)
    normal = float32.rounded((away[0] / distance, away[1] / distance, away[2] / distance))
    position = float32.add(center, float32.scale(normal, radius - distance))
    sinking = -float32.dot(velocity, normal)
    return 0 < distance < radius, position, sinking, float32.add(velocity, float32.scale(normal, sinking))
