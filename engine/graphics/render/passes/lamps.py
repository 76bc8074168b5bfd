"""The pass that tells the shaders of the lamps, which are the point and spot lights."""

import math
from typing import NamedTuple

import numpy as np

from engine.ecs.base_world import column_table
from engine.ecs.tables import members
from engine.ecs.world import World
from engine.graphics.components.lights import MAX_SHADOWED_LAMPS, PointLight, SpotLight
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.passes.lamp_grid import bind_lamp_grid
from engine.graphics.render.passes.lamp_shadows import ShadowedLamp, draw_lamp_shadows
from engine.graphics.render.passes.lighting import LUMA, drawn_backs, drawn_positions, light_colors
from engine.graphics.render.view_block import MAX_LAMPS_IN_BLOCK
from engine.maths.vec import Array

_NO_SHADOW = -1


class _LampArrays(NamedTuple):
    """Some lamps, with an item for each in every array.

    A cone's strength is `cone_bias + cos(angle off the axis) * sharpness`, clamped between 0 and 1.
    """

    keys: Array
    """The entity's id, negated for a spot light, since one entity may have both kinds."""
    entity_rows: Array
    colors: Array
    ranges: Array
    casts_shadows: Array
    angles: Array
    cone_biases: Array
    cone_axes: Array
    """Each is as long as the cone's sharpness."""


def set_lamps(camera_pass: CameraPass) -> None:
    """Find the lamps that reach the view, draw their shadows, and put them in the block or in a grid."""
    world = camera_pass.world
    block = camera_pass.block
    has_lamps = column_table(world, PointLight).count or column_table(world, SpotLight).count
    if has_lamps or camera_pass.job.expects_lamps:
        block.defines["LAMPS"] = 1
    if not has_lamps:
        return

    spot_lights = _spot_lights(world)
    lamps = _LampArrays(*map(np.concatenate, zip(_point_lights(world), spot_lights, strict=True)))
    positions = drawn_positions(world, lamps.entity_rows)
    offsets = positions - camera_pass.view.position
    in_view = _in_view_brightest_first(lamps, offsets, block.volume.planes)

    shadowed = in_view[lamps.casts_shadows[in_view]][:MAX_SHADOWED_LAMPS]
    shadow_rows = np.full(len(positions), _NO_SHADOW)
    if len(shadowed) and camera_pass.quality.shadow_cascades:
        shadowed_lamps = [_shadowed_lamp(lamps, positions, i) for i in shadowed]
        shadow_rows[shadowed] = draw_lamp_shadows(camera_pass, shadowed_lamps)

    # Each lamp becomes three vec4s: lamp_position, lamp_color and lamp_axis in shaders/common.glsl.
    columns = [offsets, lamps.ranges**-2, lamps.colors, lamps.cone_biases, lamps.cone_axes, shadow_rows]
    vectors = np.column_stack(columns)[in_view].reshape(-1, 3, 4)
    count = len(in_view)
    if count > MAX_LAMPS_IN_BLOCK:
        needs_axes = len(spot_lights.keys) or len(shadowed)
        bind_lamp_grid(camera_pass, vectors if needs_axes else vectors[:, :2], lamps.ranges[in_view])
    else:
        block.values["lamp_position"][:count] = vectors[:, 0]
        block.values["lamp_color"][:count] = vectors[:, 1]
        block.values["lamp_axis"][:count] = vectors[:, 2]
        block.values["lamp_count"] = count


def _point_lights(world: World) -> _LampArrays:
    lights = members(world, PointLight)
    table, entities, rows, slots = lights
    count = len(entities)
    return _LampArrays(
        keys=entities,
        entity_rows=rows,
        colors=light_colors(lights),
        ranges=table["range"][slots].clip(1e-6),
        casts_shadows=table["shadows"][slots],
        angles=np.full(count, math.pi),
        cone_biases=np.ones(count),
        cone_axes=np.zeros((count, 3)),
    )


def _spot_lights(world: World) -> _LampArrays:
    lights = members(world, SpotLight)
    table, entities, rows, slots = lights
    angles = table["angle"][slots]
    outer_cosines = np.cos(angles)
    inner_cosines = np.cos(angles * (1 - table["softness"][slots]))
    sharpness = 1 / (inner_cosines - outer_cosines).clip(1e-4)
    return _LampArrays(
        keys=-entities,
        entity_rows=rows,
        colors=light_colors(lights),
        ranges=table["range"][slots].clip(1e-6),
        casts_shadows=table["shadows"][slots],
        angles=angles,
        cone_biases=-outer_cosines * sharpness,
        cone_axes=-drawn_backs(world, rows) * sharpness[:, None],
    )


def _in_view_brightest_first(lamps: _LampArrays, offsets: Array, planes: Array) -> Array:
    """The indices of the lamps whose ranges reach into the view, by how bright they are at the camera."""
    distances_inside = offsets @ planes[:, :3].T + planes[:, 3]
    in_view = np.flatnonzero(distances_inside.min(axis=1) > -lamps.ranges)
    squared_distances = (offsets[in_view] ** 2).sum(axis=1)
    brightness = np.abs(lamps.colors[in_view] @ LUMA) / (1 + squared_distances)
    return in_view[np.argsort(-brightness, kind="stable")]


def _shadowed_lamp(lamps: _LampArrays, positions: Array, i: int) -> ShadowedLamp:
    return ShadowedLamp(
        key=lamps.keys.item(i),
        entity_row=lamps.entity_rows.item(i),
        position=positions[i],
        range=lamps.ranges.item(i),
        axis=lamps.cone_axes[i],
        angle=lamps.angles.item(i),
    )
