"""Lights. A world with none gets a three-light rig, so that nothing is black by accident.

In the engine's code, a "sun" is a directional light, and a "lamp" is a point or spot light.
"""

from dataclasses import KW_ONLY

from engine.ecs.component import ColumnComponent
from engine.ecs.hierarchy.transform import Spatial
from engine.ecs.reflect.kinds import Angle, Color

MAX_DIRECTIONAL_LIGHTS = 4
MAX_SHADOWED_LAMPS = 16


class AmbientLight(ColumnComponent):
    """Light from all around. Several add up; with none, a soft light in the sky's colours stands in."""

    color: Color = "white"
    """The colour of the light."""
    intensity: float = 0.2
    """Its brightness. At 1, a matte surface shows its own colour."""


class DirectionalLight(Spatial, ColumnComponent):
    """Parallel light that travels along the entity's forward. The four brightest are used."""

    color: Color = "white"
    """The colour of the light."""
    intensity: float = 1.0
    """Its brightness. At 1, a matte surface that faces it shows its own colour."""
    _: KW_ONLY
    shadows: bool = True
    """Whether it may cast shadows. Of those that may, only the brightest does."""
    shadow_distance: float = 60.0
    """How far from the camera its shadows reach, in metres."""


class PointLight(Spatial, ColumnComponent):
    """Light that spreads from the entity in all directions."""

    color: Color = "white"
    """The colour of the light."""
    intensity: float = 10.0
    """Its brightness at 1 m, which falls with the square of the distance."""
    range: float = 20.0
    """The distance in metres at which it has faded to nothing. A short one is cheaper to draw."""
    _: KW_ONLY
    shadows: bool = False
    """Whether it casts shadows, of everything but its own entity's Mesh.

    In one picture, only the 16 such point and spot lights that are brightest at the camera do.
    """


class SpotLight(Spatial, ColumnComponent):
    """A PointLight that is limited to a cone around the entity's forward."""

    color: Color = "white"
    """The colour of the light."""
    intensity: float = 20.0
    """Its brightness at 1 m, which falls with the square of the distance."""
    range: float = 30.0
    """The distance in metres at which it has faded to nothing."""
    angle: Angle = 0.5
    """The angle from the cone's axis to its edge, in radians."""
    _: KW_ONLY
    softness: float = 0.25
    """The share of `angle` over which the light fades at the edge."""
    shadows: bool = False
    """Whether it casts shadows, within the same limits as a PointLight."""
