"""The source of draws for Mesh components."""

from engine.ecs.base_world import column_table
from engine.ecs.extensions import service, timing
from engine.graphics.components.deformers import pose_arrays
from engine.graphics.components.mesh import Mesh, ShaderValues
from engine.graphics.render.instances import MATERIAL_NUMBERS, SHADER_VALUES, TINT
from engine.graphics.render.sources.draw_keys import MeshBatch, MeshDrawKeys
from engine.graphics.render.sources.draw_list import DrawList


def draw_meshes(draw_list: DrawList) -> None:
    world = draw_list.world
    meshes = column_table(world, Mesh)
    if not meshes.count:
        return
    mesh_keys = service(world, MeshDrawKeys)
    for sort_key, run in draw_list.pack_visible(meshes, mesh_keys.key_columns(meshes), mesh_keys.bounds):
        batch = mesh_keys.batch_of(sort_key)
        rows = draw_list.rows[run]
        keys = batch.posed_keys if _pose(draw_list, batch, run) else batch.rigid_keys
        if any("VALUES" in key.defines for key in keys):
            shader_values = column_table(world, ShaderValues)
            draw_list.extra[run, SHADER_VALUES] = shader_values["values"][shader_values.slots_of(rows)]
        if batch.is_varied:
            numbers = mesh_keys.families.numbers[meshes["material"][meshes.slots(rows)]]
            draw_list.placed[run, TINT] *= numbers[:, :4]
            draw_list.extra[run, MATERIAL_NUMBERS] = numbers[:, 4:]
        for key in keys:
            draw_list.add(key, run)


def _pose(draw_list: DrawList, batch: MeshBatch, run: slice) -> bool:
    """Have the batch's deformer pose a run of instances. Returns whether there was one, and it did."""
    if batch.deformer is None:
        return False
    world = draw_list.world
    rows = draw_list.rows[run]
    pose = batch.deformer.pose(world, rows, batch.model, timing(world).alpha)
    if pose is None:
        return False
    draw_list.set_poses(run, *pose_arrays(pose, batch.model, len(rows)))
    return True
