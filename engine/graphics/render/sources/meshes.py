"""The source of draws for Mesh components."""

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import IntRows, Ints
from engine.ecs.base_world import column_table
from engine.ecs.extensions import timing
from engine.ecs.hierarchy.transform import Transform
from engine.graphics.components.deformers import pose_arrays
from engine.graphics.components.mesh import Mesh, ShaderValues
from engine.graphics.render.instances import EXTRA_WIDTH, JOINTS_TEXEL, MORPHS_TEXEL, SHADER_VALUES
from engine.graphics.render.sources.culling import Candidates, KeyColumns
from engine.graphics.render.sources.draw_keys import MeshDrawKeys, MeshGroup, Posing
from engine.graphics.render.sources.draw_list import Components, DrawList
from engine.graphics.render.sources.packing import InstanceRows


def draw_meshes(draw_list: DrawList, keys: MeshDrawKeys) -> None:
    meshes = column_table(draw_list.world, Mesh)
    if not meshes.count:
        return
    candidates = Candidates(
        meshes.row_of, meshes["visible"], meshes["shadows"], meshes["layer"], meshes["color"]
    )
    columns = meshes.columns_as(KeyColumns)
    components = Components(meshes.end, candidates, columns, keys.bounds, True, keys.families.numbers)
    runs = draw_list.pack_visible(Mesh, components, keys.group_of)
    posed = _pose_all(draw_list, runs)
    for group, start, count in runs:
        if group.has_values:
            _write_shader_values(draw_list, slice(start, start + count))
        parts = group.posed_parts if group.posing in posed else group.rigid_parts
        draw_list.append_draws(draw_list.draws[group.viewer], parts, start, count, group.viewer)


def _write_shader_values(draw_list: DrawList, run: slice) -> None:
    shader_values = column_table(draw_list.world, ShaderValues)
    draw_list.extra[run, SHADER_VALUES] = shader_values["values"][shader_values.slots_of(draw_list.rows[run])]


def _pose_all(draw_list: DrawList, runs: list[tuple[MeshGroup, int, int]]) -> list[Posing]:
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
