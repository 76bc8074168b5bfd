"""Smooth curves, what travels along them, and the roads and fences that lie along them.

- `components.py` has the components, `curve.py` the maths, and `placed.py` a curve as it stands in the world.
- `following.py` carries entities along curves.
- `derived.py` keeps what follows from a Road or a Fence, which `levelling.py`, `road_mesh.py` and
  `fence_copies.py` work out, with `stretches.py` and `ground.py`.
- `solids.py` offers that to terrain and physics, and `drawing.py` draws it.
"""

from .components import Fence, FollowSpline, Road, Spline
from .following import follow_splines
from .placed import spline_direction, spline_length, spline_nearest, spline_point
from .plugin import install

__all__ = [
    "Fence",
    "FollowSpline",
    "Road",
    "Spline",
    "follow_splines",
    "install",
    "spline_direction",
    "spline_length",
    "spline_nearest",
    "spline_point",
]
