"""Lighting a view by a Daylight, and drawing its sky.

All that the hour changes is a number in the block or a uniform, so no texture or shader is made for it.
"""

import numpy as np

from engine.graphics.components.daylight import Daylight
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.day_colors import NOON, DayColors, darkness, day_colors, sky_axes
from engine.graphics.render.light_colors import brightness
from engine.maths import vec
from engine.maths.vec import V3

_STEPS_AN_HOUR = 100
"""The light turns in steps of 0.15 degrees, too small to see in the shading. Between them, the texels of its
shadow map hold still. If it turned in each frame, the edge of every shadow would crawl."""
_BOUNCE = (0.11, 0.10, 0.08)
"""The share of the direct light on the ground that comes back up."""
_AMBIENT_FROM_BELOW = 0.4
"""As a share of that from above."""


def add_daylight(camera_pass: CameraPass, daylight: Daylight) -> None:
    """Add to the lights that the block has already, and give it the sky's colours."""
    height = sky_axes(daylight, daylight.hour).sun[1]
    colors = day_colors(daylight, height)
    _add_sun_or_moon(camera_pass, daylight, colors.direct)

    values = camera_pass.block.values
    environment = camera_pass.environment
    strength = 1.0 if environment.sky_light == "auto" else environment.sky_light
    bounced = np.multiply(colors.direct, _BOUNCE) * abs(height)
    from_below = np.multiply(colors.ambient, _AMBIENT_FROM_BELOW) + bounced
    values["ambient_up"] += np.multiply(colors.ambient, strength)
    values["ambient_down"] += from_below * strength
    values["sky_zenith"] = colors.zenith
    values["sky_horizon"] = colors.horizon
    values["sky_ground"] = from_below
    if environment.fog:
        _color_fog(camera_pass, colors, has_own_color=environment.fog.color is not None)


def _add_sun_or_moon(camera_pass: CameraPass, daylight: Daylight, color: V3) -> None:
    """It goes first, since only the first directional light casts shadows."""
    toward = sky_axes(daylight, round(daylight.hour * _STEPS_AN_HOUR) / _STEPS_AN_HOUR).sun
    if toward[1] < 0:
        toward = vec.scale(toward, -1.0)
    block = camera_pass.block
    for name, first in (("sun_toward", (*toward, 1.0)), ("sun_color", (*color, 0.0))):
        suns = block.values[name]
        suns[1:] = suns[:-1]
        suns[0] = first
    block.defines["SUNS"] = int(block.defines["SUNS"]) + 1
    camera_pass.shadow_distance = daylight.shadow_distance


def _color_fog(camera_pass: CameraPass, colors: DayColors, *, has_own_color: bool) -> None:
    """A fog's own colour is that of noon, and darkens with the sky."""
    values = camera_pass.block.values
    if has_own_color:
        values["fog_color"] *= brightness(colors.horizon) / brightness(NOON.horizon)
    else:
        values["fog_color"] = colors.horizon


def draw_day_sky(camera_pass: CameraPass, daylight: Daylight) -> None:
    """Draw shaders/day_sky.frag, into whatever `CommandList.draw_into` has chosen."""
    axes = sky_axes(daylight, daylight.hour)
    height = axes.sun[1]
    program = camera_pass.gpu.programs.named("day_sky", camera_pass.block.defines_among("BLOOM"))
    uniforms = {
        "to_sun": axes.sun,
        "to_ahead": axes.ahead,
        "to_pole": axes.pole,
        "sunset_glow": day_colors(daylight, height).glow,
        "darkness": darkness(height),
    }
    camera_pass.commands.set_uniforms(program, uniforms)
    camera_pass.commands.draw_fullscreen(program)
