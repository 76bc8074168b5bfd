"""Installing animation, and its system for each tick."""

from engine import App, Transform, World
from engine.kernels import table_of
from engine.plugin import add_deformer, declare, declare_role, on_add, on_remove, on_scene_save, timing

from .animator import AnimationLayer, Animator, ClipEnded, ClipMarker
from .deformer import animated_pose, animated_reach
from .ik import FeetOnGround, Reach
from .overrides import PoseOverride, remember_overrides
from .prefabs import join_placed_models
from .sockets import Socket, inherit_offsets, pin, remember_offsets, seat, transform_for_scene
from .turning import JointTurn


def install(app: App) -> None:
    world = app.world
    declare(world, Animator, AnimationLayer, FeetOnGround, JointTurn, PoseOverride, Reach, Socket)
    declare(world, ClipEnded, ClipMarker, component=False)
    declare_role(world, Socket, "placer")
    on_scene_save(world, Transform, transform_for_scene)
    on_remove(world, Socket, remember_offsets)
    on_add(world, Animator, join_placed_models)
    on_add(world, Socket, inherit_offsets)
    add_deformer(world, Animator, reach=animated_reach, pose=animated_pose)
    add_deformer(world, PoseOverride, reach=animated_reach, pose=animated_pose)
    app.add_system(seat_sockets, "settle", while_any=[Socket])
    app.add_system(settle_reaches, "settle", while_any=[Reach])
    app.add_system(remember_overrides, "remember", while_any=[PoseOverride])
    app.add_system(animate, "motion", while_any=[Animator])
    app.add_system(place_limbs, "camera", while_any=[FeetOnGround, Reach])
    app.add_system(pin_drawn_sockets, "frame", while_any=[Socket])


def animate(world: World, dt: float) -> None:
    """Advance every clip by one tick, turn joints toward their targets, and carry what is in Sockets."""
    # Imported here, so that a game that has no Animator yet launches without it.
    from .playing import advance_clips

    advance_clips(world, Animator, dt)
    if table_of(world, AnimationLayer).count:
        advance_clips(world, AnimationLayer, dt)
    if table_of(world, JointTurn).count:
        from .steering import turn_joints

        turn_joints(world, dt)
    if table_of(world, Socket).count:
        seat_sockets(world, dt)


def seat_sockets(world: World, dt: float) -> None:
    """Put each Socket's entity at its joint."""
    from .carriers import carried_sockets

    seat(world, carried_sockets(world, alpha=1.0))


def pin_drawn_sockets(world: World, dt: float) -> None:
    """Have this frame show each Socket's entity at its joint.

    Between ticks a joint moves along an arc, which the usual blend of two Transforms would cut across.
    """
    from .carriers import carried_sockets

    pin(world, carried_sockets(world, timing(world).alpha))


def place_limbs(world: World, dt: float) -> None:
    """Find the ground and the targets, once physics has moved the characters and before cameras follow."""
    has_sockets = table_of(world, Socket).count
    if table_of(world, FeetOnGround).count:
        from .footing import place_feet

        place_feet(world, dt)
        if has_sockets:  # One of them may be a target, as a sword's grip is for the other hand.
            seat_sockets(world, dt)
    if table_of(world, Reach).count:
        from .reaching import aim_reaches

        if aim_reaches(world, dt, is_tick=True) and has_sockets:
            seat_sockets(world, dt)


def settle_reaches(world: World, dt: float) -> None:
    """Aim the Reaches that are new, or whose targets have been moved since they were last aimed."""
    from .reaching import aim_reaches

    if aim_reaches(world, dt, is_tick=False) and table_of(world, Socket).count:
        seat_sockets(world, dt)
