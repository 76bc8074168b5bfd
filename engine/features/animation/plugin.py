"""Installing animation."""

import numpy as np

from engine import App
from engine.ecs.base_world import column_table
from engine.ecs.hierarchy.ancestors import poses_of
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.spatial.roles import declare_role
from engine.ecs.tables import members, rows_of
from engine.ecs.world import World
from engine.features.animation.animator import AnimationLayer, Animator, ClipEnded, ClipMarker
from engine.features.animation.queries import animated_pose, animated_reach
from engine.features.animation.sockets import Socket, as_offset, draw_sockets, leave, seat_sockets, take_over
from engine.features.animation.turning import JointTurn, steer
from engine.graphics.components.deformers import add_deformer
from engine.maths import linear
from engine.plugin import declare, on_add, on_remove, on_scene_save


def install(app: App) -> None:
    world = app.world
    declare(world, Animator, AnimationLayer, JointTurn, Socket)
    declare(world, ClipEnded, ClipMarker, component=False)
    declare_role(world, Socket, "placer")
    on_scene_save(world, Transform, as_offset)
    on_remove(world, Socket, leave)
    on_add(world, Socket, take_over)
    add_deformer(world, Animator, reach=animated_reach, pose=animated_pose)
    app.add_system(seat_sockets, "settle")
    app.add_system(animate, "motion")
    app.add_system(draw_sockets, "frame")


def animate(world: World, dt: float) -> None:
    """Advance every clip by one tick, turn joints toward their targets, and carry what is in Sockets."""
    if column_table(world, Animator).count:
        from engine.features.animation.playing import advance_clips

        advance_clips(world, Animator, dt)
        if column_table(world, AnimationLayer).count:
            advance_clips(world, AnimationLayer, dt)
        if column_table(world, JointTurn).count:
            _turn_joints(world, dt)
        seat_sockets(world, dt)


def _turn_joints(world: World, dt: float) -> None:
    from engine.features.animation.batches import rig_batches
    from engine.features.animation.posing import joints, nodes_named, pose

    (table, _, rows, slots), t = members(world, JointTurn), column_table(world, Transform)
    targets = t.slots_of(rows_of(world, table["target"][slots]))
    is_back = np.abs(table["rotation"][slots, 3]) > 1 - 1e-9
    table["_steered"][slots] = steered = (targets != 0) | (table["_steered"][slots] & ~is_back)
    for batch in rig_batches(world, rows[steered]):
        own, aims = slots[steered][batch.among], targets[steered][batch.among]
        nodes, which = np.unique(nodes_named(world, batch, table, own).clip(0), return_inverse=True)
        maps = pose(world, batch, joints(nodes), turned=False).maps[np.arange(len(own)), which]
        from_rest = linear.matmul(linear.inverse(batch.rig.skeleton.rest[nodes, :3, :3])[which], maps[:, :3])
        facings = linear.matmul(table["forward"][own][:, None], from_rest).reshape(-1, 3)
        settings = table["limit"], table["half_life"]
        steer(
            batch.rows, own, aims, maps[:, 3].copy(), facings, *settings, poses_of(t), dt, table["rotation"]
        )
    table["_before"][slots], table["_last"][slots] = table["_last"][slots], table["rotation"][slots]
