"""The pass that tells the shaders of the lamps, which are the point and spot lights."""

import math
from typing import NamedTuple

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Flags, FloatRows, Floats, Ints, SingleRows
from engine.ecs.base_world import column_table
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.tables import members
from engine.graphics.components.lights import MAX_SHADOWED_LAMPS, PointLight, SpotLight
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.light_colors import brightness, light_color
from engine.graphics.render.passes.lamp_records import AXIS, COLOR, LAMP, PLACE, LampRecords
from engine.graphics.render.passes.lamp_shadows import plan_lamp_shadows
from engine.graphics.render.passes.lighting import drawn_back
from engine.graphics.render.sources.volumes import CAMERA, KernelRecord, VolumeRecords, eye_of, misses
from engine.graphics.render.view_block import MAX_LAMPS_IN_BLOCK
from engine.maths import affine, vec
from engine.maths.vec import V3, Array

_NO_SHADOW = -1


class _LampColumns(NamedTuple):
    color: SingleRows
    intensity: Floats
    range: Floats
    shadows: Flags


class _ConeColumns(NamedTuple):
    angle: Floats
    softness: Floats


class _Lights(NamedTuple):
    """All the lights of one kind."""

    rows: Ints
    slots: Ints
    columns: _LampColumns
    are_spots: bool
    first_rank: int


def set_lamps(camera_pass: CameraPass) -> None:
    """Find the lamps that reach the view, plan their shadows, and put them in the block or in a grid."""
    world = camera_pass.world
    block = camera_pass.block
    spot_count = column_table(world, SpotLight).count
    total = column_table(world, PointLight).count + spot_count
    if total or camera_pass.job.expects_lamps:
        block.defines["LAMPS"] = 1
    if not total:
        return

    lamps, shadowed_in_world = _in_view_brightest_first(camera_pass, total)
    vectors = lamps["vectors"]
    shadowed = lamps["casts_shadows"].nonzero()[0][:MAX_SHADOWED_LAMPS]
    if shadowed.size and camera_pass.quality.shadow_cascades:
        vectors[shadowed, AXIS, 3] = plan_lamp_shadows(camera_pass, lamps.take(shadowed), shadowed_in_world)

    count = len(lamps)
    if count > MAX_LAMPS_IN_BLOCK:
        from engine.graphics.render.passes.lamp_grid import bind_lamp_grid

        needs_axes = spot_count or shadowed.size
        bind_lamp_grid(camera_pass, vectors if needs_axes else vectors[:, :AXIS], lamps["range"].copy())
    else:
        block.values["lamp_position"][:count] = vectors[:, PLACE]
        block.values["lamp_color"][:count] = vectors[:, COLOR]
        block.values["lamp_axis"][:count] = vectors[:, AXIS]
        block.values["lamp_count"] = count


def _in_view_brightest_first(camera_pass: CameraPass, total: int) -> tuple[Array, int]:
    """The records of the lamps whose ranges reach into the view, by how bright they are at the camera.

    With them comes the count of all the world's lamps that have shadows.
    """
    world = camera_pass.world
    world_matrices = column_table(world, Transform)["drawn"]
    cones = column_table(world, SpotLight).columns_as(_ConeColumns)
    volumes = camera_pass.volumes.records
    lamps = np.empty(total, LAMP)
    count = 0
    rank = 0
    for kind in (PointLight, SpotLight):
        table, _, rows, slots = members(world, kind)
        if table.count:
            lights = _Lights(rows, slots, table.columns_as(_LampColumns), kind is SpotLight, rank)
            listed, rank = _list_in_view(lights, cones, world_matrices, volumes, lamps[count:])
            count += listed
    return lamps.take((-lamps["brightness"][:count]).argsort(kind="stable")), rank


@kernel
def _list_in_view(
    lights: _Lights, cones: _ConeColumns, world_matrices: FloatRows, volumes: VolumeRecords, out: LampRecords
) -> tuple[int, int]:
    """Returns how many records it has filled in, and the next rank."""
    columns = lights.columns
    count = 0
    next_rank = lights.first_rank
    for row, slot in zip(lights.rows, lights.slots):  # noqa: B905
        rank = next_rank
        next_rank += int(columns.shadows[slot])
        position = affine.load(world_matrices, row)[3]
        offset = vec.sub(position, eye_of(volumes[CAMERA]))
        reach = max(columns.range[slot], 1e-6)
        if math.isnan(reach) or misses(volumes[CAMERA], offset, reach):
            continue
        color = light_color(columns.color, columns.intensity, slot)
        lamp = out[count]
        count += 1
        lamp.rank = rank
        lamp.entity_row = row
        lamp.position = position
        lamp.range = reach
        lamp.casts_shadows = columns.shadows[slot]
        lamp.brightness = abs(brightness(color)) / (1 + vec.dot(offset, offset))
        _set_vector(lamp, PLACE, offset, 1 / reach**2)
        if lights.are_spots:
            lamp.angle = cones.angle[slot]
            outer_cosine = math.cos(lamp.angle)
            inner_cosine = math.cos(lamp.angle * (1 - cones.softness[slot]))
            sharpness = 1 / max(inner_cosine - outer_cosine, 1e-4)
            _set_vector(lamp, COLOR, color, -outer_cosine * sharpness)
            _set_vector(lamp, AXIS, vec.scale(drawn_back(world_matrices, row), -sharpness), _NO_SHADOW)
        else:
            lamp.angle = math.pi
            _set_vector(lamp, COLOR, color, 1.0)
            _set_vector(lamp, AXIS, vec.ZERO, _NO_SHADOW)
    return count, next_rank


def _set_vector(lamp: KernelRecord, index: int, first_three: V3, fourth: float) -> None:
    for k in range(3):
        lamp.vectors[index, k] = first_three[k]
    lamp.vectors[index, 3] = fourth
