"""The pass that writes the directional lights, the ambient light, the fog and the exposure into the block."""

import warnings

import numpy as np

from engine.ecs.base_world import column_table
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.tables import Members, members
from engine.ecs.world import World
from engine.errors import EngineWarning
from engine.graphics.components.environment import Environment
from engine.graphics.components.lights import (
    MAX_DIRECTIONAL_LIGHTS,
    AmbientLight,
    DirectionalLight,
    PointLight,
    SpotLight,
)
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.passes.sky import is_plain_color, sky_colors, sky_light_strength
from engine.graphics.render.view_block import ViewBlock
from engine.maths.colors import to_linear
from engine.maths.vec import Array

LUMA = np.array([0.2126, 0.7152, 0.0722])
"""How much red, green and blue each count toward a linear colour's brightness."""

# Parts of a row of Transform's "drawn" column, which is the three axes of a matrix and then its origin.
_Z_AXIS = slice(6, 9)
_ORIGIN = slice(9, 12)

_DEFAULT_AMBIENT = 0.24
_DEFAULT_AMBIENT_FROM_BELOW = 0.55
"""As a share of that from above."""
_STAND_IN_SKY = (1.5, 2.6, 0.5)
"""In front of a plain colour, metals reflect the ambient light times these: overhead, level and underfoot."""

# The rig that lights a world with no lights: XNA's key, fill and back lights, at strengths that keep yellow
# yellow and a cube's faces apart. Each direction is followed by the strength of that light's highlights.
_RIG_TOWARD = np.array([(0.527, 0.574, 0.628, 1), (-0.720, -0.342, -0.604, 0), (-0.455, 0.766, -0.455, 1)])
_RIG_HUES = to_linear([(1, 0.961, 0.808), (0.965, 0.761, 0.408), (0.323, 0.361, 0.394)])
_RIG_STRENGTHS = np.array([0.8, 0.3, 2.5])
_RIG_COLOR = np.column_stack([_RIG_HUES * _RIG_STRENGTHS[:, None], np.zeros(3)])


def _glsl_array(vectors: Array) -> str:
    items = ", ".join(f"vec4({x}, {y}, {z}, {w})" for x, y, z, w in vectors.tolist())
    return f"vec4[]({items})"


_RIG_AS_CONSTANTS = {"RIG_TOWARD": _glsl_array(_RIG_TOWARD), "RIG_COLOR": _glsl_array(_RIG_COLOR)}
"""A software renderer reads constants for nothing, and uniforms slowly."""


def set_suns_and_air(camera_pass: CameraPass) -> None:
    """Write all the lighting into the block, apart from lamps, shadows and the background's textures."""
    world = camera_pass.world
    block = camera_pass.block
    environment = camera_pass.environment
    is_sky_lit = sky_light_strength(environment) > 0
    sky = sky_colors(environment.background)
    _set_ambient(block, environment, sky, _ambient_light(world, is_sky_lit))
    _set_tone_mapping(block, environment)
    _set_fog(block, environment, sky)
    if is_sky_lit or _has_lights(world):
        _set_suns(camera_pass)
    else:
        _set_default_rig(camera_pass)


def keep_shaders(camera_pass: CameraPass) -> None:
    """Go on using the shaders for the most suns and shadows that this camera has had.

    A game's first lamp puts the default rig out. Without this, new shaders would be compiled in mid-play.
    """
    if not camera_pass.job.expects_lamps:
        return
    block = camera_pass.block
    earlier = camera_pass.cached(("defines", camera_pass.quality), dict[str, int | str])
    if "CASCADES" in earlier and "CASCADES" not in block.defines:
        block.values["shadow_offset"] = 0, 0, -1, 1e-9  # every point is in front of the map, and faded out
    block.defines["SUNS"] = max(
        int(earlier.get("SUNS", 0)), int(block.defines["SUNS"])
    )  # spare suns are black
    for name in ("SUNS", "CASCADES", "SOFTNESS"):
        if name in block.defines:
            earlier[name] = block.defines[name]
    block.defines |= earlier


def light_colors(lights: Members) -> Array:
    """Each light's linear colour, times its intensity."""
    table, _, _, slots = lights
    colors: Array = to_linear(table["color"][slots, :3]) * table["intensity"][slots, None]
    return colors


def drawn_positions(world: World, rows: Array) -> Array:
    """Where these entities are in this frame."""
    return column_table(world, Transform)["drawn"][rows, _ORIGIN]


def drawn_backs(world: World, rows: Array) -> Array:
    """The unit +Z of these entities in this frame. A light shines the opposite way."""
    backs = column_table(world, Transform)["drawn"][rows, _Z_AXIS]
    units: Array = backs / np.linalg.norm(backs, axis=1, keepdims=True).clip(1e-300)
    return units


def _has_lights(world: World) -> bool:
    return any(
        column_table(world, cls).count for cls in (AmbientLight, DirectionalLight, PointLight, SpotLight)
    )


def _set_suns(camera_pass: CameraPass) -> None:
    """Write the brightest directional lights. Only the first can cast shadows, so one that may goes first."""
    lights = members(camera_pass.world, DirectionalLight)
    table, _, rows, slots = lights
    if len(rows) > MAX_DIRECTIONAL_LIGHTS:
        message = f"only the {MAX_DIRECTIONAL_LIGHTS} brightest directional lights are used"
        warnings.warn(message, EngineWarning, stacklevel=1)
    colors = light_colors(lights)
    casts_shadows = table["shadows"][slots]
    brightest = np.argsort(-colors @ LUMA, kind="stable")[:MAX_DIRECTIONAL_LIGHTS]
    chosen = brightest[np.argsort(~casts_shadows[brightest], kind="stable")]

    block = camera_pass.block
    count = len(chosen)
    block.values["sun_toward"][:count, :3] = drawn_backs(camera_pass.world, rows[chosen])
    block.values["sun_toward"][:count, 3] = 1  # full highlights
    block.values["sun_color"][:count, :3] = colors[chosen]
    block.defines["SUNS"] = count
    if count and casts_shadows[chosen[0]]:
        camera_pass.shadow_distance = float(table["shadow_distance"][slots[chosen[0]]])


def _set_default_rig(camera_pass: CameraPass) -> None:
    block = camera_pass.block
    count = len(_RIG_TOWARD)
    block.values["sun_toward"][:count] = _RIG_TOWARD
    block.values["sun_color"][:count] = _RIG_COLOR
    block.defines["SUNS"] = count
    if not camera_pass.job.expects_lamps:  # otherwise the same shader must be able to draw without the rig
        block.defines |= _RIG_AS_CONSTANTS
    camera_pass.shadow_distance = float(DirectionalLight.__defaults__["shadow_distance"])


def _ambient_light(world: World, is_sky_lit: bool) -> Array | None:
    """The sum of the world's ambient lights, or None if the default should stand in for them."""
    if column_table(world, AmbientLight).count:
        total: Array = light_colors(members(world, AmbientLight)).sum(axis=0)
        return total
    return np.zeros(3) if is_sky_lit else None


def _set_ambient(block: ViewBlock, environment: Environment, sky: Array, ambient: Array | None) -> None:
    """Write the ambient light, and the three colours that shiny things reflect."""
    has_plain_background = is_plain_color(environment.background)
    if ambient is not None:
        from_above = ambient
        from_below = ambient
    elif has_plain_background:
        from_above = np.full(3, _DEFAULT_AMBIENT)
        from_below = from_above * _DEFAULT_AMBIENT_FROM_BELOW
    else:
        zenith, horizon, ground = sky
        from_above = _faint_tint((zenith + horizon) / 2) * _DEFAULT_AMBIENT
        from_below = _faint_tint(ground) * _DEFAULT_AMBIENT * _DEFAULT_AMBIENT_FROM_BELOW
    values = block.values
    values["ambient_up"] = from_above
    values["ambient_down"] = from_below
    reflected = np.outer(_STAND_IN_SKY, from_above) if has_plain_background else sky
    values["sky_zenith"], values["sky_horizon"], values["sky_ground"] = reflected


def _faint_tint(color: Array) -> Array:
    """White with a little of a colour's hue. It is about as bright however dark the colour is."""
    color = color + 0.01  # so that black has no hue
    tint: Array = color / (color @ LUMA + 1e-4) * 0.4 + 0.6
    return tint


def _set_tone_mapping(block: ViewBlock, environment: Environment) -> None:
    block.values["picture_exposure"] = environment.exposure
    if environment.exposure != 1:
        block.defines["EXPOSURE"] = 1
    if environment.tone_mapping == "filmic":
        block.defines["FILMIC"] = 1
    elif environment.tone_mapping == "soft":
        block.defines["TONE_MAPPING"] = 1


def _set_fog(block: ViewBlock, environment: Environment, sky: Array) -> None:
    fog = environment.fog
    if fog is None:
        return
    _, horizon, _ = sky
    block.values["fog_color"] = horizon if fog.color is None else to_linear(fog.color[:3])
    block.values["fog_start"] = fog.start
    block.values["fog_per_metre"] = 1 / (fog.end - fog.start)
    block.defines["FOG"] = 1
