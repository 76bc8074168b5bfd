"""Where the sun is at an hour, and the colours of the sky and its light when the sun is that high."""

import math
from bisect import bisect_right
from typing import NamedTuple

from engine.ecs.reflect.clock_times import HOURS_A_DAY
from engine.ecs.reflect.color_names import parse_color
from engine.graphics.components.daylight import Daylight
from engine.graphics.render.light_colors import linear_color
from engine.maths import vec
from engine.maths.vec import V3


class DayColors(NamedTuple):
    """The look of one moment. All are linear."""

    zenith: V3
    horizon: V3
    glow: V3
    """What is added to the sky low down, on the sun's side."""
    ambient: V3
    """The light on a surface that faces up, in the shade."""
    direct: V3
    """The light of the sun, or of the moon while the sun is down."""


class SkyAxes(NamedTuple):
    """Directions that turn with the sky, so the stars are fixed among them. The moon is opposite the sun."""

    sun: V3
    ahead: V3
    """Where the sun will be in six hours."""
    pole: V3


def _light(color: str, intensity: float = 1.0) -> V3:
    return vec.scale(linear_color(*parse_color(color)[:3]), intensity)


def _colors(zenith: str, horizon: str, glow: str, ambient: V3, direct: V3) -> DayColors:
    return DayColors(_light(zenith), _light(horizon), _light(glow), ambient, direct)


_MOON = "#a9c2ff"
# By the sine of the sun's height. At the horizon there is no direct light, so that it can pass from the sun
# to the moon without a jump, and never comes from below.
_BY_HEIGHT = {
    -0.35: _colors("#050a1c", "#16223f", "#000000", _light("#8fa8ee", 0.17), _light(_MOON, 0.3)),
    -0.20: _colors("#0a1330", "#27305a", "#2a1420", _light("#94a4ea", 0.19), _light(_MOON, 0.22)),
    -0.09: _colors("#18275a", "#6a5580", "#a8442c", _light("#aaa4e4", 0.26), _light(_MOON, 0.04)),
    0.00: _colors("#2f4c8c", "#c98f86", "#f07828", _light("#dcbcd0", 0.30), vec.ZERO),
    0.06: _colors("#3a5ea4", "#e4b08e", "#dc8428", _light("#e6cfd4", 0.32), _light("#ff9a52", 1.0)),
    0.18: _colors("#3f6fbc", "#dcd0c0", "#8c6428", _light("#dcdcee", 0.32), _light("#ffd09a", 1.15)),
    0.38: _colors("#3d78cc", "#c8dcee", "#38301c", _light("#d2e0fa", 0.33), _light("#fff0da", 1.0)),
    0.80: _colors("#3574d4", "#c4def5", "#000000", _light("#d2e2ff", 0.33), _light("#fffaf0", 0.85)),
}
_HEIGHTS = list(_BY_HEIGHT)
NOON = _BY_HEIGHT[_HEIGHTS[-1]]
_FULL_NIGHT = -0.2
"""The sine of the sun's height from which all light counts as the night's."""


def sky_axes(daylight: Daylight, hour: float) -> SkyAxes:
    """The sun goes round a great circle, which leans from the zenith by as much as `noon_height` leaves."""
    east = math.cos(daylight.yaw), 0.0, -math.sin(daylight.yaw)
    south = math.sin(daylight.yaw), 0.0, math.cos(daylight.yaw)
    noon = _turned(south, vec.Y, daylight.noon_height)
    since_sunrise = (hour / HOURS_A_DAY - 0.25) * math.tau
    sun = _turned(east, noon, since_sunrise)
    ahead = _turned(east, noon, since_sunrise + math.pi / 2)
    return SkyAxes(sun, ahead, vec.cross(sun, ahead))


def _turned(start: V3, quarter_on: V3, angle: float) -> V3:
    return vec.add(vec.scale(start, math.cos(angle)), vec.scale(quarter_on, math.sin(angle)))


def darkness(height: float) -> float:
    """How far night has come, from 0 to 1. `height` is the sine of the sun's."""
    return min(max(height / _FULL_NIGHT, 0.0), 1.0)


def day_colors(daylight: Daylight, height: float) -> DayColors:
    """`height` is the sine of the sun's."""
    above = min(max(bisect_right(_HEIGHTS, height), 1), len(_HEIGHTS) - 1)
    low = _HEIGHTS[above - 1]
    high = _HEIGHTS[above]
    share = min(max((height - low) / (high - low), 0.0), 1.0)
    pairs = zip(_BY_HEIGHT[low], _BY_HEIGHT[high], strict=True)
    colors = DayColors(*[vec.lerp(lower, higher, share) for lower, higher in pairs])
    ambient_strength = 1 + (daylight.moonlight - 1) * darkness(height)
    direct_strength = daylight.sunlight if height > 0 else daylight.moonlight
    return colors._replace(
        ambient=vec.scale(colors.ambient, ambient_strength), direct=vec.scale(colors.direct, direct_strength)
    )
