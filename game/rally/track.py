"""Places on the track, which is the Spline of that name in rally.toml. They are in metres from the start."""

from engine import (
    Collider,
    Road,
    Transform,
    Vec3,
    World,
    maths,
    scatter_matrices,
    spline_direction,
    spline_nearest,
    spline_point,
)
from game import ASSETS

FILES = ASSETS / "rally"
GATE = 102.0
CRATES = 226.0
HALF_SPAN = 10.5
"""Half of the bridge's length."""
SOLID_WITHIN = 60.0
"""A car that strays is put back before it gets so many metres from the track."""
LAND = 1
"""The land's collision layer. The bridge ignores it, since its ends lie in the ground."""


def bridge_at(world: World) -> float:
    """The bridge is in the middle of the road's gap."""
    start, end = world.get(world.find("track"), Road).gaps[0]
    return float(start + end) / 2


def pose_at(world: World, metres: float, offset: Vec3 = (0, 0, 0)) -> Transform:
    """A Transform that is level, and faces along the track. `offset` is in that space."""
    track = world.find("track")
    facing = maths.facing(spline_direction(world, track, metres) * (1, 0, 1))
    return Transform(spline_point(world, track, metres) + maths.rotate(offset, facing), facing)


def make_pines_solid(world: World) -> None:
    """Give a trunk to each pine that a car can reach.

    A Collider on the Scatter would do, but its one large mesh makes each snapshot several times as slow.
    """
    track = world.find("track")
    pines = scatter_matrices(world, world.find("pines"))
    feet = pines[:, 3, :3]
    on_track = spline_point(world, track, spline_nearest(world, track, feet))
    pines = pines[maths.distance(feet, on_track) < SOLID_WITHIN]
    world.spawn_many(
        len(pines),
        Transform.many(position=pines[:, 3, :3], scale=maths.length(pines[:, 1, :3])),
        Collider("cylinder", size=(0.08, 1, 0.08), center=(0, 0.4, 0)),
    )
