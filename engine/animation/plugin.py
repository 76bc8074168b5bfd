"""Installing animation."""

import numpy as np

from engine.animation.animator import AnimationLayer, Animator, ClipEnded, ClipMarker
from engine.animation.queries import AnimatedShapes
from engine.animation.sockets import Socket, as_offset, draw_sockets, leave, seat_sockets, take_over
from engine.animation.turning import JointTurn, steer
from engine.core.world import column_table, members, rows_of
from engine.maths import linear
from engine.plugin import Host, declare, on_add, on_remove, on_scene_save, service
from engine.transform.chain import poses_of
from engine.transform.transform import Transform
from engine.transform.world import World
from engine.visuals.mesh import Deformers


def install(app: Host) -> None:
    world = app.world
    declare(world, Animator, AnimationLayer, JointTurn, Socket)
    declare(world, ClipEnded, ClipMarker, component=False)
    on_scene_save(world, Transform, as_offset)
    on_remove(world, Socket, leave)
    on_add(world, Socket, take_over)
    service(world, Deformers).append(AnimatedShapes())
    app.add_system(seat_sockets, "settle")
    app.add_system(animate, "motion")
    app.add_system(draw_sockets, "frame")


def animate(world: World, dt: float) -> None:
    """Advance every clip by one tick, turn joints toward their targets, and carry what is in Sockets."""
    if column_table(world, Animator).count:
        from engine.animation.playing import advance_clips

        advance_clips(world, Animator, dt)
        if column_table(world, AnimationLayer).count:
            advance_clips(world, AnimationLayer, dt)
        if column_table(world, JointTurn).count:
            _turn_joints(world, dt)
        seat_sockets(world, dt)


def _turn_joints(world: World, dt: float) -> None:
    from engine.animation.cast import troupes
    from engine.animation.posing import joints, nodes_named, pose

    (table, _, rows, slots), t = members(world, JointTurn), column_table(world, Transform)
    targets = t.slots_of(rows_of(world, table["target"][slots]))
    is_back = np.abs(table["rotation"][slots, 3]) > 1 - 1e-9
    table["_steered"][slots] = steered = (targets != 0) | (table["_steered"][slots] & ~is_back)
    for troupe in troupes(world, rows[steered]):
        own, aims = slots[steered][troupe.among], targets[steered][troupe.among]
        nodes, which = np.unique(nodes_named(world, troupe, table, own).clip(0), return_inverse=True)
        maps = pose(world, troupe, joints(nodes), turned=False).maps[np.arange(len(own)), which]
        from_rest = linear.matmul(linear.inverse(troupe.rig.skeleton.rest[nodes, :3, :3])[which], maps[:, :3])
        facings = linear.matmul(table["forward"][own][:, None], from_rest).reshape(-1, 3)
        settings = table["limit"], table["half_life"]
        steer(
            troupe.rows, own, aims, maps[:, 3].copy(), facings, *settings, poses_of(t), dt, table["rotation"]
        )
    table["_before"][slots], table["_last"][slots] = table["_last"][slots], table["rotation"][slots]
