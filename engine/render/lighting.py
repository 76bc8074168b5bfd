"""The world's lights and air, into the view block."""

import warnings

import numpy as np

from engine.core.world import Members, column_table, members
from engine.errors import EngineWarning
from engine.maths.colors import to_linear
from engine.maths.vec import Array
from engine.render.sky import sky_colors
from engine.render.view_block import ViewBlock
from engine.transform.transform import Transform
from engine.transform.world import World
from engine.visuals.environment import Environment, Sky, Skybox
from engine.visuals.lights import (
    MAX_DIRECTIONAL_LIGHTS,
    MAX_LOCAL_LIGHTS,
    AmbientLight,
    DirectionalLight,
    PointLight,
    SpotLight,
)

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
_LUMA = np.array([0.2126, 0.7152, 0.0722])


def light_view(world: World, block: ViewBlock) -> float:
    """Fill in the lights. Returns how far the first sun's shadows reach, or 0 for none."""
    ambient = (
        _radiance(world, AmbientLight)[1].sum(axis=0) if column_table(world, AmbientLight).count else None
    )
    _surroundings(world.resource(Environment), ambient, block)
    if not any(
        column_table(world, cls).count for cls in (AmbientLight, DirectionalLight, PointLight, SpotLight)
    ):
        block.values["sun_toward"][:3], block.values["sun_color"][:3, :3] = _RIG_TOWARD, _RIG_COLOR
        block.defines |= _RIG_DEFINES
        return float(DirectionalLight.__defaults__["shadow_distance"])
    _lamps(world, block)
    return _suns(world, block)


def _radiance(world: World, cls: type) -> tuple[Members, Array]:
    lights = members(world, cls)
    table, slots = lights.table, lights.slots
    return lights, to_linear(table["color"][slots, :3]) * table["intensity"][slots, None]


def _backs(world: World, rows: Array) -> Array:
    back = column_table(world, Transform)["drawn"][rows, 6:9]
    unit: Array = back / np.linalg.norm(back, axis=1, keepdims=True).clip(1e-300)
    return unit


def _suns(world: World, block: ViewBlock) -> float:
    (table, _, rows, slots), colors = _radiance(world, DirectionalLight)
    if len(rows) > MAX_DIRECTIONAL_LIGHTS:
        message = f"only the {MAX_DIRECTIONAL_LIGHTS} brightest directional lights are used"
        warnings.warn(message, EngineWarning, stacklevel=1)
    order = np.argsort(-colors @ _LUMA, kind="stable")[:MAX_DIRECTIONAL_LIGHTS]
    order = order[np.argsort(~table["shadows"][slots[order]], kind="stable")]
    rows, slots, count = rows[order], slots[order], len(order)
    block.values["sun_toward"][:count] = np.column_stack([_backs(world, rows), np.ones(count)])
    block.values["sun_color"][:count, :3] = colors[order]
    block.defines["SUNS"] = count
    return float(table["shadow_distance"][slots[0]]) if count and table["shadows"][slots[0]] else 0.0


def _lamps(world: World, block: ViewBlock) -> None:
    points, spots = column_table(world, PointLight), column_table(world, SpotLight)
    if not (points.count or spots.count):
        return
    ((_, _, point_rows, point_slots), point_colors), ((_, _, spot_rows, spot_slots), spot_colors) = (
        _radiance(world, PointLight),
        _radiance(world, SpotLight),
    )
    colors = np.concatenate([point_colors, spot_colors])
    places = (
        column_table(world, Transform)["drawn"][np.concatenate([point_rows, spot_rows]), 9:]
        - block.view.position
    )
    ranges = np.concatenate([points["range"][point_slots], spots["range"][spot_slots]]).clip(1e-6)
    # The shader's cone is clamp(bias + cos(angle off the axis) * sharpness), which is 1 for a point.
    outer = np.cos(spots["angle"][spot_slots])
    sharpness = 1 / (np.cos(spots["angle"][spot_slots] * (1 - spots["softness"][spot_slots])) - outer).clip(
        1e-4
    )
    biases = np.concatenate([np.ones(len(point_rows)), -outer * sharpness])
    axes = np.concatenate([np.zeros((len(point_rows), 3)), -_backs(world, spot_rows) * sharpness[:, None]])
    planes = block.volume.planes
    near = np.flatnonzero((places @ planes[:, :3].T + planes[:, 3]).min(axis=1) > -ranges)
    brightness = colors[near] @ _LUMA / (1 + (places[near] ** 2).sum(axis=1))
    chosen = near[np.argsort(-brightness, kind="stable")[:MAX_LOCAL_LIGHTS]]
    count, values = len(chosen), block.values
    values["lamp_position"][:count] = np.column_stack([places, ranges**-2])[chosen]
    values["lamp_color"][:count] = np.column_stack([colors, biases])[chosen]
    values["lamp_axis"][:count, :3] = axes[chosen]
    values["lamp_count"] = count
    block.defines["LAMPS"] = 1


def _surroundings(environment: Environment, ambient: Array | None, block: ViewBlock) -> None:
    values, background = block.values, environment.background
    mirrored = sky = sky_colors(background)
    if isinstance(background, Sky | Skybox):  # a little of the sky's colour, at a steady brightness
        above, below = (
            c / (c @ _LUMA + 1e-4) * 0.4 + 0.6 for c in (sky[:2].mean(axis=0) + 0.01, sky[2] + 0.01)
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
    if environment.tone_mapping:
        block.defines["TONE_MAPPING"] = 1
    if fog := environment.fog:
        values["fog_color"][:3] = sky[1] if fog.color is None else to_linear(fog.color[:3])
        values["fog_start"], values["fog_per_metre"] = fog.start, 1 / (fog.end - fog.start)
        block.defines["FOG"] = 1
