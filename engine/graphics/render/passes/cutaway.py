"""Telling the shaders where a camera's Cutaway is, and which instances it spares.

shaders/cutaway.glsl does the fading. It follows from this frame's poses alone, and has no state.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.assets.loading import resolve_model
from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import IntRows, Ints, Longs
from engine.ecs.base_world import column_table
from engine.ecs.extensions import timing
from engine.ecs.hierarchy.placement import drawn_affine_of, family_of
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.tables import parents_by_row, row_of
from engine.ecs.world import World
from engine.graphics.components.camera import CameraBlend
from engine.graphics.components.camera_layout import own_seat
from engine.graphics.components.cutaway import Cutaway
from engine.graphics.components.mesh import Mesh, Sprite
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.instances import PLACED_WIDTH, SPARED
from engine.graphics.render.sources.packing import InstanceRows
from engine.maths import affine, vec
from engine.maths.affine import Affine
from engine.maths.vec import V3


class _Figure(NamedTuple):
    """Where a target is."""

    center: V3
    half_height: float


class _SparingRule(NamedTuple):
    """What decides whether an instance may fade. The slots are by row, and the layers by slot."""

    target_row: int
    parents: Ints
    limits_layers: bool
    layers: Longs
    mesh_slots: Ints
    mesh_layers: Longs
    sprite_slots: Ints
    sprite_layers: Longs
    batch_rows: Longs
    batch_layers: Longs
    """That of each of `batch_rows`."""


def set_cutaway(camera_pass: CameraPass) -> None:
    """The camera's draws must have been gathered."""
    world = camera_pass.world
    cutaway, weight = _cutaway_of(world, camera_pass.view.camera)
    if cutaway is None:
        return
    cutaway.__post_init__()  # Its fields may have been set.
    if not (cutaway.radius > 0 and cutaway.opacity < 1):
        return
    center, half_height = _figure_of(world, cutaway.target)
    block = camera_pass.block
    block.values["cutaway_center"] = center - camera_pass.view.position
    block.values["cutaway_radius"] = cutaway.radius
    block.values["cutaway_half_height"] = half_height
    block.values["cutaway_strength"] = weight * (1 - cutaway.opacity)
    block.defines["CUTAWAY"] = 1
    _mark_spared(camera_pass, cutaway)


def _mark_spared(camera_pass: CameraPass, cutaway: Cutaway) -> None:
    world = camera_pass.world
    meshes = column_table(world, Mesh)
    sprites = column_table(world, Sprite)
    draw_list = camera_pass.batch.draw_list
    rule = _SparingRule(
        row_of(world, cutaway.target),
        parents_by_row(world),
        cutaway.layers is not None,
        np.array(cutaway.layers or (), np.int64),
        meshes.slot_of,
        meshes["layer"],
        sprites.slot_of,
        sprites["layer"],
        np.array([*draw_list.batch_layers], np.int64),
        np.array([*draw_list.batch_layers.values()], np.int64),
    )
    draws = draw_list.solid + draw_list.see_through
    spans = np.array([(draw.start, draw.start + draw.instance_count) for draw in draws], np.int32)
    if _mark(spans.reshape(-1, 2), rule, draw_list.arrays):
        camera_pass.batch.note_edit()


def _cutaway_of(world: World, camera: int | None) -> tuple[Cutaway | None, float]:
    """A view's Cutaway, and its share of the view. In a blend of cameras, it is that of the heaviest."""
    if camera is None:
        return None, 0.0
    if not world.has(camera, CameraBlend):
        own = world.get(camera, Cutaway) if world.has(camera, Cutaway) else None
        return (own, 1.0) if own and world.has(own.target, Transform) else (None, 0.0)
    mix = world.get(camera, CameraBlend).weights(timing(world).alpha, own_seat(world))
    mix.append((camera, 1 - math.fsum(weight for _, weight in mix)))
    cutaways = [(world.get(each, Cutaway), weight) for each, weight in mix if world.has(each, Cutaway)]
    cutaways = [(cutaway, weight) for cutaway, weight in cutaways if world.has(cutaway.target, Transform)]
    if not cutaways:
        return None, 0.0
    heaviest, _ = max(cutaways, key=lambda pair: pair[1])
    return heaviest, math.fsum(weight for cutaway, weight in cutaways if cutaway.target == heaviest.target)


def _figure_of(world: World, target: int) -> _Figure:
    """It goes by the largest Mesh of the family, in its default pose, so a swinging sword doesn't move it."""
    meshes = column_table(world, Mesh)
    models = meshes.pools["model"].values
    figure = None
    largest = 0.0
    for member in family_of(world, target):
        if slot := meshes.slot_of[row_of(world, member)]:
            low, high = resolve_model(models[meshes["model"][slot]]).bounds.tolist()
            size, center, half_height = _measure(tuple(low), tuple(high), drawn_affine_of(world, member))
            if size > largest:
                largest = size
                figure = _Figure(center, half_height)
    return figure or _Figure(drawn_affine_of(world, target)[3], 0.0)


@kernel
def _measure(low: V3, high: V3, matrix: Affine) -> tuple[float, V3, float]:
    """The sum of a placed box's three sides, and the center and half height of the figure in it."""
    x_axis, y_axis, z_axis, _ = matrix
    width, height, depth = vec.sub(high, low)
    size = width * vec.length(x_axis) + height * vec.length(y_axis) + depth * vec.length(z_axis)
    half_height = (width * abs(x_axis[1]) + height * abs(y_axis[1]) + depth * abs(z_axis[1])) / 2
    box_center = vec.lerp(low, high, 0.5)
    # What a figure holds out doesn't shift it sideways.
    middle = min(max(0.0, low[0]), high[0]), box_center[1], min(max(0.0, low[2]), high[2])
    x, _, z = affine.transform_point(matrix, middle)
    return size, (x, affine.transform_point(matrix, box_center)[1], z), half_height


@kernel
def _mark(spans: IntRows, rule: _SparingRule, instances: InstanceRows) -> bool:
    """Mark as SPARED just the instances that may not fade. Returns whether any changed."""
    placed = with_width(instances.placed, PLACED_WIDTH)
    has_changed = False
    for span in range(len(spans)):
        for instance in range(spans[span, 0], spans[span, 1]):
            alpha = placed[instance, SPARED]
            marked = abs(alpha) if _may_fade(rule, instances.entity_rows[instance]) else -abs(alpha)
            if marked != alpha:
                placed[instance, SPARED] = marked
                has_changed = True
    return has_changed


def _may_fade(rule: _SparingRule, row: int) -> bool:
    ancestor = row
    while ancestor != 0:
        if ancestor == rule.target_row:
            return False
        ancestor = rule.parents[ancestor]
    if not rule.limits_layers:
        return True
    layer = 0
    if rule.mesh_slots[row]:
        layer = rule.mesh_layers[rule.mesh_slots[row]]
    elif rule.sprite_slots[row]:
        layer = rule.sprite_layers[rule.sprite_slots[row]]
    else:
        for index in range(len(rule.batch_rows)):
            if rule.batch_rows[index] == row:
                layer = rule.batch_layers[index]
    is_listed = False
    for each in rule.layers:
        is_listed |= each == layer
    return is_listed
