"""The pass that gives the shaders a level's baked light. shaders/probes.glsl looks it up."""

import math

import moderngl
import numpy as np

from engine.assets.probe_grid import ProbeGrid, load_grid
from engine.graphics.components.lights import MAX_DIRECTIONAL_LIGHTS
from engine.graphics.components.probes import LightProbes
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.programs import UNITS
from engine.graphics.render.skins import WIDTH
from engine.maths import vec
from engine.maths.vec import V3

_WORDS_IN_TEXEL = 4
_TEXELS_IN_PROBE = 4
_PEAK_WORD = 11
_LEAST_DAYLIGHT = 1e-4


def set_baked_light(camera_pass: CameraPass) -> None:
    """The suns and the sky's light must be in the block. Of several grids, the nearest is used."""
    all_probes = [probes for _, (probes,) in camera_pass.world.query(LightProbes)]
    baked = [(load_grid(probes.file), probes.intensity) for probes in all_probes if probes.file]
    if not baked:
        return
    eye = camera_pass.view.position.tolist()
    grid, intensity = baked[0] if len(baked) == 1 else min(baked, key=lambda pair: _distance(pair[0], eye))

    gpu = camera_pass.gpu
    if grid not in gpu.made_from:
        gpu.made_from[grid] = _probe_texture(gpu.context, grid)
    camera_pass.commands.bind_texture(UNITS["probe_list"], gpu.made_from[grid])
    block = camera_pass.block
    block.values["probe_origin"] = vec.sub(grid.origin, eye)
    block.values["probes_per_metre"] = 1 / grid.spacing
    block.values["probe_intensity"] = intensity
    daylights = zip(daylight_in(block.values), grid.daylight, strict=True)
    block.values["probe_daylight"] = [now / then if then > _LEAST_DAYLIGHT else 1 for now, then in daylights]
    block.defines["PROBES"] = f"ivec3{grid.counts}"


def daylight_in(block: np.void) -> V3:
    """About how much light the suns and the sky of a ViewBlock give to level ground."""
    sky = vec.lerp(block["sky_zenith"].tolist(), block["sky_horizon"].tolist(), 0.5)
    light = vec.add(block["ambient_up"].tolist(), vec.scale(sky, float(block["sky_light"])))
    towards = block["sun_toward"].tolist()
    colors = block["sun_color"].tolist()
    for sun in range(MAX_DIRECTIONAL_LIGHTS):
        light = vec.add(light, vec.scale(colors[sun], max(towards[sun][1], 0.0)))
    return light


def _distance(grid: ProbeGrid, point: V3) -> float:
    """From a point to the box around a grid."""
    low = np.array(grid.origin)
    high = low + (np.array(grid.counts) - 1) * grid.spacing
    return math.dist(np.clip(point, low, high), point)


def _probe_texture(context: moderngl.Context, grid: ProbeGrid) -> moderngl.Texture:
    """The records as they are, but for one word of each: a float32 peak, with the openness in a byte."""
    probes = grid.probes
    words = probes.view("<u4").reshape(len(probes), -1).copy()
    peak_bits = probes["peak"].astype(np.float32).view(np.uint32)
    words[:, _PEAK_WORD] = peak_bits | np.rint(probes["openness"] * 255).astype(np.uint32)
    rows = math.ceil(len(probes) * _TEXELS_IN_PROBE / WIDTH)
    texels = np.zeros(rows * WIDTH * _WORDS_IN_TEXEL, np.uint32)
    texels[: words.size] = words.ravel()
    texture = context.texture((WIDTH, rows), _WORDS_IN_TEXEL, texels, dtype="u4")
    texture.filter = moderngl.NEAREST, moderngl.NEAREST
    return texture
