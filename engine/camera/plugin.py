"""Installing cameras and their rigs."""

from engine.camera.boom import Boom, swing_booms
from engine.camera.camera import Camera, CameraBlend, blend_cameras, with_named_target
from engine.camera.follow import Follow, follow_targets
from engine.camera.free_look import FreeLook, fly
from engine.camera.look_at import LookAt, aim
from engine.camera.shake import Shake, shake, steady, without_wobble
from engine.camera.turntable import Turntable, turn_tables
from engine.plugin import Host, declare, on_scene_save
from engine.transform.transform import Transform
from engine.transform.world import World


def install(app: Host) -> None:
    declare(app.world, Camera, Boom, Follow, FreeLook, Turntable, LookAt, Shake)
    declare(app.world, CameraBlend, component=False, in_scenes=False)
    on_scene_save(app.world, Camera, with_named_target)
    on_scene_save(app.world, Transform, without_wobble)
    app.add_system(snap_rigs, "settle")
    app.add_system(steady, "remember")
    for system in (fly, turn_tables, follow_targets, swing_booms):
        app.add_system(system, "camera")
    for system in (aim, shake, blend_cameras):
        app.add_system(system, "aim")


def snap_rigs(world: World, dt: float) -> None:
    """Put new rigs, and those whose targets have teleported, in place."""
    for rig in (turn_tables, follow_targets, swing_booms, aim):
        rig(world, 0.0)
