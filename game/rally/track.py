"""Places on the track, which is the Spline of that name in rally.toml. They are in metres from the start."""

from engine import Road, Transform, Vec3, World, maths, spline_direction, spline_point
from game import ASSETS

FILES = ASSETS / "rally"
GATE = 102.0
CRATES = 226.0
HALF_SPAN = 10.5
"""Half of the bridge's length."""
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
