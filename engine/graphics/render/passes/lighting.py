"""The pass that writes the directional lights, the ambient light, the fog and the exposure into the block."""

import warnings
from typing import NamedTuple

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Flags, FloatRows, Floats, Ints, SingleRows
from engine.ecs.base_world import column_table, internals
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.tables import members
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
from engine.graphics.components.probes import LightProbes
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.light_colors import brightness, light_color, linear_color
from engine.graphics.render.passes.sky import SkyColors, is_plain_color, sky_colors, sky_light_strength
from engine.graphics.render.view_block import BlockArray, ViewBlock
from engine.maths import affine, vec
from engine.maths.colors import to_linear
from engine.maths.vec import V3, Array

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


class _SunColumns(NamedTuple):
    color: SingleRows
    intensity: Floats
    shadows: Flags
    shadow_distance: Floats


class _Ambient(NamedTuple):
    """What decides the ambient light, and the colours that shiny things reflect."""

    slots: Ints
    color: SingleRows
    intensity: Floats
    """These three are those of the world's ambient lights."""
    sky: SkyColors
    has_plain_background: bool
    is_sky_lit: bool


def set_suns_and_air(camera_pass: CameraPass) -> None:
    """Write all the lighting into the block, apart from lamps, shadows and the background's textures."""
    world = camera_pass.world
    block = camera_pass.block
    environment = camera_pass.environment
    daylight = camera_pass.daylight
    is_sky_lit = daylight is not None or sky_light_strength(environment) > 0
    sky = sky_colors(environment.background)
    lights, _, _, slots = members(world, AmbientLight)
    is_plain = is_plain_color(environment.background)
    _write_ambient(
        _Ambient(slots, lights["color"], lights["intensity"], sky, is_plain, is_sky_lit), block.array
    )
    _set_tone_mapping(block, environment)
    _set_fog(block, environment, sky)
    if is_sky_lit or _has_lights(world):
        _set_suns(camera_pass)
    else:
        _set_default_rig(camera_pass)
    if daylight:
        from engine.graphics.render.passes.daylight import add_daylight

        add_daylight(camera_pass, daylight)


def set_probes(camera_pass: CameraPass) -> None:
    """Have baked light replace the ambient light, if the world has any."""
    table = internals(camera_pass.world).store.tables.get(LightProbes)
    if table is not None and table.count:
        from engine.graphics.render.passes.probes import set_baked_light

        set_baked_light(camera_pass)


def keep_shaders(camera_pass: CameraPass) -> None:
    """Go on using the shaders for the most suns and shadows that this camera has had.

    A game's first lamp puts the default rig out. Without this, new shaders would be compiled in mid-play.
    """
    if not camera_pass.job.expects_lamps:
        return
    block = camera_pass.block
    kept = camera_pass.kept
    if kept.quality is not camera_pass.quality and kept.quality != camera_pass.quality:
        kept.quality = camera_pass.quality
        kept.most_defines = {}
    earlier = kept.most_defines
    if "CASCADES" in earlier and "CASCADES" not in block.defines:
        block.values["shadow_offset"] = 0, 0, -1, 1e-9  # every point is in front of the map, and faded out
    # Spare suns are black.
    block.defines["SUNS"] = max(int(earlier.get("SUNS", 0)), int(block.defines["SUNS"]))
    for name in ("SUNS", "CASCADES", "SOFTNESS"):
        if name in block.defines:
            earlier[name] = block.defines[name]
    block.defines |= earlier


def drawn_back(world_matrices: Array, row: int) -> V3:
    """The unit +Z of an entity in this frame. A light shines the opposite way."""
    x, y, z = affine.load(world_matrices, row)[2]
    length = max(vec.length((x, y, z)), 1e-300)
    return x / length, y / length, z / length


def _has_lights(world: World) -> bool:
    return bool(
        column_table(world, DirectionalLight).count
        or column_table(world, AmbientLight).count
        or column_table(world, PointLight).count
        or column_table(world, SpotLight).count
    )


def _set_suns(camera_pass: CameraPass) -> None:
    world = camera_pass.world
    table, _, rows, slots = members(world, DirectionalLight)
    room = MAX_DIRECTIONAL_LIGHTS - 1 if camera_pass.daylight else MAX_DIRECTIONAL_LIGHTS
    if table.count > room:
        message = f"only the {room} brightest directional lights are used"
        warnings.warn(message, EngineWarning, stacklevel=1)
    suns = table.columns_as(_SunColumns)
    world_matrices = column_table(world, Transform)["drawn"]
    block = camera_pass.block
    chosen = np.empty(min(len(slots), room), np.int32)
    camera_pass.shadow_distance = _write_suns(rows, slots, suns, world_matrices, chosen, block.array)
    block.defines["SUNS"] = chosen.size


@kernel
def _write_suns(
    rows: Ints, slots: Ints, suns: _SunColumns, world_matrices: FloatRows, chosen: Ints, blocks: BlockArray
) -> float:
    """Write as many of the brightest directional lights as `chosen` has room for.

    Only the first can cast shadows, so those that may go first. Returns how far its shadows reach, or 0.
    """
    block = blocks[0]
    for rank in range(len(chosen)):
        chosen[rank] = _brightest_left(slots, suns, chosen, rank)
    shadow_distance = 0.0
    count = 0
    for casts_shadows in (True, False):
        for index in chosen:
            slot = slots[index]
            if suns.shadows[slot] != casts_shadows:
                continue
            if casts_shadows and count == 0:
                shadow_distance = suns.shadow_distance[slot]
            toward = drawn_back(world_matrices, rows[index])
            color = light_color(suns.color, suns.intensity, slot)
            for k in range(3):
                block.sun_toward[count, k] = toward[k]
                block.sun_color[count, k] = color[k]
            block.sun_toward[count, 3] = 1.0  # full highlights
            count += 1
    return shadow_distance


def _brightest_left(slots: Array, suns: _SunColumns, chosen: Array, chosen_count: int) -> int:
    """The index in `slots` of the brightest that hasn't been chosen. Of equals, it is the first."""
    best = -1
    best_brightness = 0.0
    for index in range(len(slots)):
        is_chosen = False
        for rank in range(chosen_count):
            is_chosen |= chosen[rank] == index
        its_brightness = brightness(light_color(suns.color, suns.intensity, slots[index]))
        if not is_chosen and (best < 0 or its_brightness > best_brightness):
            best = index
            best_brightness = its_brightness
    return best


def _set_default_rig(camera_pass: CameraPass) -> None:
    block = camera_pass.block
    count = len(_RIG_TOWARD)
    block.values["sun_toward"][:count] = _RIG_TOWARD
    block.values["sun_color"][:count] = _RIG_COLOR
    block.defines["SUNS"] = count
    if not camera_pass.job.expects_lamps:  # otherwise the same shader must be able to draw without the rig
        block.defines |= _RIG_AS_CONSTANTS
    camera_pass.shadow_distance = float(DirectionalLight.__defaults__["shadow_distance"])


@kernel
def _write_ambient(ambient: _Ambient, blocks: BlockArray) -> None:
    """Write the ambient light, and the three colours that shiny things reflect."""
    block = blocks[0]
    zenith, horizon, ground = ambient.sky
    from_above = vec.ZERO
    for slot in ambient.slots:
        from_above = vec.add(from_above, light_color(ambient.color, ambient.intensity, slot))
    from_below = from_above
    if not len(ambient.slots) and not ambient.is_sky_lit:  # the default stands in
        if ambient.has_plain_background:
            from_above = _DEFAULT_AMBIENT, _DEFAULT_AMBIENT, _DEFAULT_AMBIENT
            from_below = from_above
        else:
            from_above = vec.scale(_faint_tint(vec.scale(vec.add(zenith, horizon), 0.5)), _DEFAULT_AMBIENT)
            from_below = vec.scale(_faint_tint(ground), _DEFAULT_AMBIENT)
        from_below = vec.scale(from_below, _DEFAULT_AMBIENT_FROM_BELOW)
    if ambient.has_plain_background:
        zenith = vec.scale(from_above, _STAND_IN_SKY[0])
        horizon = vec.scale(from_above, _STAND_IN_SKY[1])
        ground = vec.scale(from_above, _STAND_IN_SKY[2])
    block.ambient_up = from_above
    block.ambient_down = from_below
    block.sky_zenith = zenith
    block.sky_horizon = horizon
    block.sky_ground = ground


def _faint_tint(color: V3) -> V3:
    """White with a little of a colour's hue. It is about as bright however dark the colour is."""
    color = vec.add(color, (0.01, 0.01, 0.01))  # so that black has no hue
    return vec.add(vec.scale(color, 0.4 / (brightness(color) + 1e-4)), (0.6, 0.6, 0.6))


def _set_tone_mapping(block: ViewBlock, environment: Environment) -> None:
    if environment.exposure != 1:
        block.values["picture_exposure"] = environment.exposure
        block.defines["EXPOSURE"] = 1
    if environment.tone_mapping == "filmic":
        block.defines["FILMIC"] = 1
    elif environment.tone_mapping == "soft":
        block.defines["TONE_MAPPING"] = 1


def _set_fog(block: ViewBlock, environment: Environment, sky: SkyColors) -> None:
    fog = environment.fog
    if fog is None:
        return
    _, horizon, _ = sky
    block.values["fog_color"] = horizon if fog.color is None else linear_color(*fog.color[:3])
    block.values["fog_start"] = fog.start
    block.values["fog_per_metre"] = 1 / (fog.end - fog.start)
    block.defines["FOG"] = 1
