"""Lights. A world with none gets a three-light rig, so that nothing is black by accident."""

from dataclasses import KW_ONLY

from engine.ecs.component import ColumnComponent
from engine.ecs.hierarchy.transform import Spatial
from engine.ecs.reflect.kinds import Angle, Color

MAX_DIRECTIONAL_LIGHTS = 4
MAX_SHADOWED_LAMPS = 16


class AmbientLight(ColumnComponent):
    """Light from all around. Several add up; with none, a soft light in the sky's colours stands in."""

    color: Color = "white"
    intensity: float = 0.2


class DirectionalLight(Spatial, ColumnComponent):
    """Parallel light that travels along the entity's forward.

    At intensity 1, a matte surface that faces it shows its own colour. The four brightest are
    used. The brightest with `shadows` casts them, out to `shadow_distance` from the camera.
    """

    color: Color = "white"
    intensity: float = 1.0
    _: KW_ONLY
    shadows: bool = True
    shadow_distance: float = 60.0


class PointLight(Spatial, ColumnComponent):
    """Light in all directions: `intensity` at 1 m, falling with the square of the distance.

    It fades to nothing at `range`, so a short one is cheaper. With `shadows`, all but its own entity's
    Mesh cast them. In one picture, the 16 such lamps that are brightest at the camera do.
    """

    color: Color = "white"
    intensity: float = 10.0
    range: float = 20.0
    _: KW_ONLY
    shadows: bool = False


class SpotLight(Spatial, ColumnComponent):
    """A PointLight limited to `angle` radians from the entity's forward.

    `softness` is the share of that angle over which it fades.
    """

    color: Color = "white"
    intensity: float = 20.0
    range: float = 30.0
    angle: Angle = 0.5
    _: KW_ONLY
    softness: float = 0.25
    shadows: bool = False
