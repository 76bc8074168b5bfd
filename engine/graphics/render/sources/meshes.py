"""The source of draws for Mesh components."""

from itertools import compress
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import Flags, IntRows, Ints, SingleRows
from engine.ecs.base_world import column_table
from engine.ecs.extensions import timing
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.storage.column_table import ColumnTable
from engine.graphics.components.deformers import pose_arrays
from engine.graphics.components.mesh import Mesh, ShaderValues
from engine.graphics.render.instances import (
    EXTRA_WIDTH,
    JOINTS_TEXEL,
    MESH_GLOW,
    MORPHS_TEXEL,
    SHADER_VALUES,
)
from engine.graphics.render.sources.culling import Candidates, KeyColumns
from engine.graphics.render.sources.draw_keys import MeshDrawKeys, MeshGroup, Posing
from engine.graphics.render.sources.draw_list import Components, DrawList
from engine.graphics.render.sources.packing import InstanceRows
from engine.graphics.render.sources.volumes import CAMERA
from engine.maths.vec import Array

if TYPE_CHECKING:
    from engine.graphics.render.sources.hiding import HiddenSections

_Run: TypeAlias = tuple[MeshGroup, int, int]
"""A group, with the start and the count of its instances."""


class _MeshColumns(NamedTuple):
    candidates: Candidates
    keys: KeyColumns
    glow: Array


def _columns_of(meshes: ColumnTable) -> _MeshColumns:
    candidates = Candidates(
        meshes.row_of, meshes["visible"], meshes["shadows"], meshes["layer"], meshes["color"]
    )
    return _MeshColumns(candidates, meshes.columns_as(KeyColumns), meshes["glow"])


def draw_meshes(draw_list: DrawList, keys: MeshDrawKeys) -> None:
    meshes = column_table(draw_list.world, Mesh)
    if not meshes.count:
        return
    candidates, columns, glow = meshes.cached(_columns_of)
    components = Components(meshes.end, candidates, columns, keys.bounds, True, keys.families.numbers)
    runs = draw_list.pack_visible(Mesh, components, keys.group_of)
    hiding_groups = _point_at_hidden(draw_list, meshes, keys.hidden, runs) if keys.hidden else []
    has_glow = _any_glows(glow, meshes.end)
    posed = _pose_all(draw_list, runs)
    for group, start, count in runs:
        if group.has_values:
            _write_shader_values(draw_list, slice(start, start + count))
        is_posed = group.posing in posed
        is_hiding = group in hiding_groups
        is_glowing = False
        if has_glow and group.viewer == CAMERA:
            is_glowing = _write_glow(start, start + count, meshes.slot_of, glow, draw_list.arrays)
        parts = group.rigid_parts
        if is_posed or is_hiding or is_glowing:
            parts = group.parts(posed=is_posed, hiding=is_hiding, glowing=is_glowing)
        draw_list.append_draws(draw_list.draws[group.viewer], parts, start, count, group.viewer)


def _point_at_hidden(
    draw_list: DrawList, meshes: ColumnTable, hidden: "HiddenSections", runs: list[_Run]
) -> list[MeshGroup]:
    """Tell instances where their hidden sections are listed. Returns the groups in which any are hidden."""
    hidden.check_names(draw_list.world, meshes)
    spans = np.array([run[1:] for run in runs], np.int32).reshape(-1, 2)
    are_hiding = np.empty(len(runs), np.bool_)
    _find_hiding_runs(spans, meshes.slot_of, meshes["hide"], draw_list.rows, are_hiding)
    groups = []
    for group, start, count in compress(runs, are_hiding.tolist()):
        if len(group.model.nodes) == 1 and not group.model.nodes[0].name:
            continue  # It is a primitive or a Geometry.
        if hidden.point_at(group.model, meshes, slice(start, start + count), draw_list.arrays):
            groups.append(group)
    if groups:
        draw_list.start_with_hidden_bits(hidden.bits)
    return groups


@kernel
def _find_hiding_runs(spans: IntRows, slot_of: Ints, hides: Ints, entity_rows: Ints, out: Flags) -> None:
    """For each run's start and count, whether any instance hides a node. Most runs of a level have none."""
    for run in range(len(spans)):
        is_hiding = False
        for instance in range(spans[run, 0], spans[run, 0] + spans[run, 1]):
            is_hiding |= hides[slot_of[entity_rows[instance]]] != 0
        out[run] = is_hiding


@kernel
def _any_glows(glow: SingleRows, end: int) -> bool:
    """Whether any of these slots glows. It has no branches, so that it runs several slots at a time."""
    glow = with_width(glow, 4)
    count = 0
    for slot in range(end):
        count += (glow[slot, 0] > 0) | (glow[slot, 1] > 0) | (glow[slot, 2] > 0)
    return count > 0


@kernel
def _write_glow(first: int, end: int, slot_of: Ints, glow: SingleRows, instances: InstanceRows) -> bool:
    """If any of these instances glows, give each its MESH_GLOW and return true."""
    glow = with_width(glow, 4)
    extra = with_width(instances.extra, EXTRA_WIDTH)
    is_glowing = False
    for instance in range(first, end):
        is_glowing |= _as_bytes(glow, slot_of[instances.entity_rows[instance]]) != 0
    if is_glowing:
        for instance in range(first, end):
            extra[instance, MESH_GLOW] = _as_bytes(glow, slot_of[instances.entity_rows[instance]])
    return is_glowing


def _as_bytes(colors: Array, slot: int) -> int:
    """A colour as the number 0xRRGGBB."""
    packed = 0
    for k in range(3):
        channel = min(colors[slot, k], 1.0) if colors[slot, k] > 0.0 else 0.0
        packed = packed << 8 | int(channel * 255.0 + 0.5)
    return packed


def _write_shader_values(draw_list: DrawList, run: slice) -> None:
    shader_values = column_table(draw_list.world, ShaderValues)
    draw_list.extra[run, SHADER_VALUES] = shader_values["values"][shader_values.slots_of(draw_list.rows[run])]


def _pose_all(draw_list: DrawList, runs: list[_Run]) -> list[Posing]:
    """Pose whatever any viewer sees. Returns the posings whose deformers gave a pose."""
    spans: dict[Posing, list[tuple[int, int]]] = {}
    for group, start, count in runs:
        if group.posing:
            spans.setdefault(group.posing, []).append((start, start + count))
    return [posing for posing in spans if _pose(draw_list, posing, spans[posing])]


def _pose(draw_list: DrawList, posing: Posing, spans: list[tuple[int, int]]) -> bool:
    world = draw_list.world
    row_count = column_table(world, Transform).end
    rows = np.empty(row_count, np.int32)
    places = np.empty(row_count, np.int32)
    texels = draw_list.pose_texels, posing.joint_texels, posing.morph_texels
    count = _point_at_poses(np.array(spans, np.int32), texels, draw_list.arrays, rows, places)
    pose = posing.deformer.pose(world, rows[:count].copy(), posing.model, timing(world).alpha)
    if pose is None:
        return False
    draw_list.add_poses(*pose_arrays(pose, posing.model, count))
    return True


@kernel
def _point_at_poses(
    spans: IntRows, texels: tuple[int, int, int], instances: InstanceRows, rows: Ints, places: Ints
) -> int:
    """List in `rows` the distinct entities of some spans of instances, and return how many there are.

    Each instance is told where its entity's pose will be. `texels` has the first free texel, and how many one
    entity's joints take, and its weights. `places` is by row, and may hold anything at first.
    """
    first_texel, joint_texels, morph_texels = texels
    extra = with_width(instances.extra, EXTRA_WIDTH)
    count = 0
    for span in range(len(spans)):
        for instance in range(spans[span, 0], spans[span, 1]):
            row = instances.entity_rows[instance]
            if not (0 <= places[row] < count and rows[places[row]] == row):
                places[row] = count
                rows[count] = row
                count += 1
    for span in range(len(spans)):
        for instance in range(spans[span, 0], spans[span, 1]):
            place = places[instances.entity_rows[instance]]
            extra[instance, JOINTS_TEXEL] = first_texel + place * joint_texels
            extra[instance, MORPHS_TEXEL] = first_texel + count * joint_texels + place * morph_texels
    return count
