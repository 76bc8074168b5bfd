"""The world's suns, ambient light and air, into the view block."""

import warnings
from typing import Any

import numpy as np

from engine.ecs.base_world import column_table
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.tables import Members, members
from engine.ecs.world import World
from engine.errors import EngineWarning
from engine.graphics.components.environment import Environment, Panorama, Sky, Skybox
from engine.graphics.components.lights import (
    MAX_DIRECTIONAL_LIGHTS,
    AmbientLight,
    DirectionalLight,
    PointLight,
    SpotLight,
)
from engine.graphics.render.passes.sky import sky_colors, sky_light_of
from engine.graphics.render.shot import CameraPass
from engine.graphics.render.view_block import ViewBlock
from engine.maths.colors import to_linear
from engine.maths.vec import Array

# XNA's key, fill and back lights, at strengths that keep yellow yellow and a cube's faces apart.
_RIG_TOWARD = np.array([(0.527, 0.574, 0.628, 1), (-0.720, -0.342, -0.604, 0), (-0.455, 0.766, -0.455, 1)])
_RIG_COLOR = to_linear([(1, 0.961, 0.808), (0.965, 0.761, 0.408), (0.323, 0.361, 0.394)]) * [
    [0.8],
    [0.3],
    [2.5],
]
# As constants in the shader, they cost a software renderer nothing to read.
_RIG_DEFINES = {"SUNS": 3} | {
    name: f"vec4[]({', '.join(f'vec4{(*row, 0.0)[:4]}' for row in rows.tolist())})"
    for name, rows in (("RIG_TOWARD", _RIG_TOWARD), ("RIG_COLOR", _RIG_COLOR))
}
_SOFT_AMBIENT = 0.24
LUMA = np.array([0.2126, 0.7152, 0.0722])


def set_suns_and_air(shot: CameraPass) -> None:
    world, block, job = shot.world, shot.block, shot.job
    ambient = (
        radiance(world, AmbientLight)[1].sum(axis=0) if column_table(world, AmbientLight).count else None
    )
    is_sky_lit = sky_light_of(shot.environment) > 0
    _surroundings(shot.environment, np.zeros(3) if is_sky_lit and ambient is None else ambient, block)
    if is_sky_lit or any(
        column_table(world, cls).count for cls in (AmbientLight, DirectionalLight, PointLight, SpotLight)
    ):
        shot.shadow_reach = _suns(world, block)
    else:
        block.values["sun_toward"][:3], block.values["sun_color"][:3, :3] = _RIG_TOWARD, _RIG_COLOR
        block.defines |= {"SUNS": 3} if job.expects_lamps else _RIG_DEFINES
        shot.shadow_reach = float(DirectionalLight.__defaults__["shadow_distance"])


def keep_shaders(shot: CameraPass) -> None:
    """A first lamp puts the default lights out. Their shaders stay, so that none is compiled in play."""
    if shot.job.expects_lamps:
        kept, defines = shot.keep(("defines", shot.quality), dict[str, Any]), shot.block.defines
        if "CASCADES" in kept and "CASCADES" not in defines:
            shot.block.values["shadow_offset"] = 0, 0, -1, 1e-9  # in front of everything, and faded out
        defines["SUNS"] = max(int(str(each.get("SUNS", 0))) for each in (kept, defines))
        kept |= dict(shot.block.only("SUNS", "CASCADES", "SOFTNESS"))
        defines |= kept


def radiance(world: World, cls: type) -> tuple[Members, Array]:
    lights = members(world, cls)
    table, slots = lights.table, lights.slots
    return lights, to_linear(table["color"][slots, :3]) * table["intensity"][slots, None]


def backs(world: World, rows: Array) -> Array:
    back = column_table(world, Transform)["drawn"][rows, 6:9]
    unit: Array = back / np.linalg.norm(back, axis=1, keepdims=True).clip(1e-300)
    return unit


def _suns(world: World, block: ViewBlock) -> float:
    (table, _, rows, slots), colors = radiance(world, DirectionalLight)
    if len(rows) > MAX_DIRECTIONAL_LIGHTS:
        message = f"only the {MAX_DIRECTIONAL_LIGHTS} brightest directional lights are used"
        warnings.warn(message, EngineWarning, stacklevel=1)
    order = np.argsort(-colors @ LUMA, kind="stable")[:MAX_DIRECTIONAL_LIGHTS]
    order = order[np.argsort(~table["shadows"][slots[order]], kind="stable")]
    rows, slots, count = rows[order], slots[order], len(order)
    block.values["sun_toward"][:count] = np.column_stack([backs(world, rows), np.ones(count)])
    block.values["sun_color"][:count, :3] = colors[order]
    block.defines["SUNS"] = count
    return float(table["shadow_distance"][slots[0]]) if count and table["shadows"][slots[0]] else 0.0


def _surroundings(environment: Environment, ambient: Array | None, block: ViewBlock) -> None:
    values, background = block.values, environment.background
    mirrored = sky = sky_colors(background)
    if isinstance(
        background, Sky | Skybox | Panorama
    ):  # a little of the sky's colour, at a steady brightness
        above, below = (
            c / (c @ LUMA + 1e-4) * 0.4 + 0.6 for c in (sky[:2].mean(axis=0) + 0.01, sky[2] + 0.01)
        )
    else:
        above = below = np.ones(3)
        mirrored = np.outer((1.5, 2.6, 0.5), above * _SOFT_AMBIENT if ambient is None else ambient)
    values["ambient_up"][:3] = above * _SOFT_AMBIENT if ambient is None else ambient
    values["ambient_down"][:3] = below * _SOFT_AMBIENT * 0.55 if ambient is None else ambient
    for name, color in zip(("sky_zenith", "sky_horizon", "sky_ground"), mirrored, strict=True):
        values[name][:3] = color
    values["picture_exposure"] = environment.exposure
    if environment.exposure != 1:
        block.defines["EXPOSURE"] = 1
    if environment.tone_mapping != "none":
        block.defines["FILMIC" if environment.tone_mapping == "filmic" else "TONE_MAPPING"] = 1
    if fog := environment.fog:
        values["fog_color"][:3] = sky[1] if fog.color is None else to_linear(fog.color[:3])
        values["fog_start"], values["fog_per_metre"] = fog.start, 1 / (fog.end - fog.start)
        block.defines["FOG"] = 1
