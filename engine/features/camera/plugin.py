"""Installing the camera rigs."""

from collections.abc import Iterator

from engine import App, Camera, Transform, World
from engine.kernels import row_of, table_of
from engine.plugin import declare, declare_role, expect_bindings, mark_derived, on_scene_save

from .boom import Boom, swing_booms
from .follow import Follow, follow_targets
from .free_look import FreeLook, fly
from .look_at import LookAt, aim
from .shaking import Shake, shake, steady, without_wobble
from .turntable import Turntable, turn_tables


def install(app: App) -> None:
    declare(app.world, Boom, Follow, FreeLook, Turntable, LookAt)
    declare(app.world, Shake, cosmetic=True, cosmetic_pose=True)
    for rig in (Boom, Follow, FreeLook, Turntable):
        declare_role(app.world, rig, "placer")
    declare_role(app.world, LookAt, "aimer")
    on_scene_save(app.world, Transform, without_wobble)
    mark_derived(app.world, set_by_rigs)
    expect_bindings(app.world, read_by_rigs)
    app.add_system(snap_turntables, "settle", while_any=[Turntable])
    app.add_system(snap_follows, "settle", while_any=[Follow])
    app.add_system(snap_booms, "settle", while_any=[Boom])
    app.add_system(snap_look_ats, "settle", while_any=[LookAt])
    app.add_system(steady, "remember", while_any=[Shake])
    app.add_system(fly, "camera", while_any=[FreeLook])
    app.add_system(turn_tables, "camera", while_any=[Turntable])
    app.add_system(follow_targets, "camera", while_any=[Follow])
    app.add_system(swing_booms, "camera", while_any=[Boom])
    app.add_system(aim, "aim", while_any=[LookAt])
    app.add_system(shake, "aim", while_any=[Shake])


# These four put new rigs, and those whose targets have teleported, in place.


def snap_turntables(world: World, dt: float) -> None:
    turn_tables(world, 0.0)


def snap_follows(world: World, dt: float) -> None:
    follow_targets(world, 0.0)


def snap_booms(world: World, dt: float) -> None:
    swing_booms(world, 0.0)


def snap_look_ats(world: World, dt: float) -> None:
    aim(world, 0.0)


def set_by_rigs(world: World) -> Iterator[tuple[object, ...]]:
    """The fields that rigs have set, and will set again when a scene is loaded."""
    rigs: tuple[type[Boom | Follow | Turntable], ...] = Boom, Follow, Turntable
    for cls in rigs:
        for entity, (rig,) in world.query(cls):
            has_target = bool(rig.target and world.exists(rig.target))
            is_placed = rig._seen is not None and (has_target or cls is Turntable)
            if not is_placed:
                continue
            yield entity, Transform, "position"
            if not (isinstance(rig, Follow) and rig.aim is None):
                yield entity, Transform, "rotation"
            if cls is Turntable and has_target:
                yield entity, Turntable, "center"
                yield entity, Turntable, "distance"
                if world.has(entity, Camera):
                    yield entity, Camera, "height"
    looks = table_of(world, LookAt)
    for entity, (look,) in world.query(LookAt):
        # The column tells a target that has gone, for which the entity holds still, from none at all.
        has_lost_target = look.target is None and looks["target"][looks.slot_of[row_of(world, entity)]]
        if look._seen and not has_lost_target:
            yield entity, Transform, "rotation"


def read_by_rigs(world: World) -> Iterator[str]:
    """The bindings that the world's rigs read."""
    for _, (free_look,) in world.query(FreeLook):
        yield from ("move", "strafe", "rise", "boost", "look_sideways", "look_up", free_look.roll_axis)
        if free_look.mouse == "drag":
            yield "drag_to_look"
    for _, (boom,) in world.query(Boom):
        yield from (boom.yaw_axis, boom.pitch_axis)
        if boom.zoom:
            yield "zoom"
        if boom.mouse == "drag":
            yield "drag_to_look"
    if world.count(Turntable):
        yield from ("look_sideways", "look_up", "zoom", "drag_to_look", "drag_to_pan", "reframe")
