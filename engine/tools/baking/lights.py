"""The lights that a bake sees: the lamps that stand still, the suns, and the sky."""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine.compiler.runtime.arrays import FloatRows, FloatStacks
from engine.compiler.runtime.signatures import ArrayType
from engine.ecs.tables import row_of
from engine.ecs.world import World
from engine.graphics.components.daylight import shown_daylight
from engine.graphics.components.environment import Environment
from engine.graphics.components.lights import PointLight, SpotLight
from engine.graphics.quality import Quality
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.job import RenderJob
from engine.graphics.render.passes.lighting import set_suns_and_air
from engine.graphics.render.passes.probes import daylight_in
from engine.graphics.render.passes.sky import set_undrawn_sky_light
from engine.graphics.render.stats import Stats
from engine.graphics.render.view_block import ViewBlock
from engine.graphics.view import camera_view
from engine.maths.colors import to_linear
from engine.maths.vec import V3, Array

BAKED_LAMP = np.dtype(
    [
        ("position", "f8", 3),
        ("color", "f8", 3),  # Linear, times its intensity.
        ("range", "f8"),
        # A cone's strength is the square of `bias + dot(direction from the lamp, axis)`, clamped to 0 to 1.
        ("axis", "f8", 3),
        ("bias", "f8"),
    ],
    align=True,
)
BakedLamps: TypeAlias = Annotated[Array, ArrayType(BAKED_LAMP, 1)]
_SKY_SHAPE = (16, 32)


class StillLights(NamedTuple):
    lamps: BakedLamps
    toward_suns: FloatRows
    sun_colors: FloatRows
    sky: FloatStacks
    """The light from each direction, as a panorama. In the open, it gives what the ambient light does."""
    daylight: V3


class _UndrawnPass(CameraPass):
    """As much of a CameraPass as the lighting pass needs, with no GPU. So a bake has a picture's suns."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.job = RenderJob(world, (1, 1), Quality(), 0.0, (), Stats())
        self.environment = world.resource(Environment)
        self.daylight = shown_daylight(world)
        self.block = ViewBlock(camera_view(world, None, (1, 1)), 0.0)


def still_lights(world: World, moves: Array) -> StillLights:
    """`moves` says, for each row, whether it is left out."""
    undrawn = _UndrawnPass(world)
    set_suns_and_air(undrawn)
    block = undrawn.block.values
    sky = set_undrawn_sky_light(undrawn, _SKY_SHAPE)
    horizon = len(sky) // 2
    sky[:horizon] += block["ambient_up"]
    sky[horizon:] += block["ambient_down"]
    is_lit = block["sun_color"][:, :3].any(axis=1)
    toward_suns = block["sun_toward"][is_lit, :3].astype(float)
    sun_colors = block["sun_color"][is_lit, :3].astype(float)
    return StillLights(_still_lamps(world, moves), toward_suns, sun_colors, sky, daylight_in(block))


def _still_lamps(world: World, moves: Array) -> Array:
    lights: list[tuple[int, PointLight | SpotLight]] = []
    lights += [(entity, light) for entity, (light,) in world.query(PointLight)]
    lights += [(entity, light) for entity, (light,) in world.query(SpotLight)]
    lamps = []
    for entity, light in lights:
        if moves[row_of(world, entity)] or not (light.range > 0 and light.intensity > 0):
            continue
        matrix = world.drawn_matrix(entity)
        axis = np.zeros(3)
        bias = 1.0
        if isinstance(light, SpotLight):
            outer_cosine = math.cos(light.angle)
            sharpness = 1 / max(math.cos(light.angle * (1 - light.softness)) - outer_cosine, 1e-4)
            axis = -matrix[2, :3] * sharpness / max(float(np.linalg.norm(matrix[2, :3])), 1e-300)
            bias = -outer_cosine * sharpness
        lamps.append((matrix[3, :3], to_linear(light.color[:3]) * light.intensity, light.range, axis, bias))
    return np.array(lamps, BAKED_LAMP)
