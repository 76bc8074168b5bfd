"""Installing physics."""

from functools import partial

from engine import App, Transform
from engine.plugin import (
    add_bodies,
    add_solids,
    add_state,
    declare,
    declare_role,
    on_add,
    on_assets_patched,
    on_remove,
    on_scene_save,
)

from .bodies import RigidBodies
from .components import Character, Collider, ContactBegan, ContactEnded, Contacts, Physics, RigidBody
from .conflicts import check_bodies
from .joint import Joint, JointBroke
from .joint_poses import joint_pose_to_save, joint_to_save
from .solids import Colliders
from .stored_shape import StoredShape
from .systems import (
    SimulationHolder,
    catch_up_physics,
    note_added,
    note_components_changed,
    physics_checksum_data,
    physics_without,
    renew_shapes,
    restore_physics,
    save_physics,
    step_physics,
    sync_physics,
)
from .vehicle import Vehicle, Wheel, wheel_pose_to_save


def install(app: App) -> None:
    """Add the classes, hooks, stored state and systems of physics to an app."""
    world = app.world
    declare(world, Collider, RigidBody, Character, Joint, Vehicle, Wheel)
    declare(world, Physics, ContactBegan, ContactEnded, JointBroke, component=False)
    declare(world, Contacts, StoredShape, component=False, in_scenes=False)

    declare_role(world, Character, "character", refuses=["vehicle", "ground", "placer"])
    declare_role(world, Vehicle, "vehicle", refuses=["controllable", "aimer"])
    declare_role(world, Wheel, "placer")
    add_solids(world, Colliders())
    add_bodies(world, RigidBodies())

    for cls in (Collider, RigidBody, Joint):
        on_add(world, cls, partial(note_added, cls))
    on_add(world, Character, note_components_changed)
    for component in (Collider, RigidBody, Character):
        on_remove(world, component, note_components_changed)

    on_scene_save(world, Transform, wheel_pose_to_save)
    on_scene_save(world, Transform, joint_pose_to_save)
    on_scene_save(world, Joint, joint_to_save)
    on_assets_patched(world, renew_shapes)
    add_state(
        world,
        "physics",
        save=save_physics,
        restore=restore_physics,
        without=physics_without,
        in_checksum=physics_checksum_data,
    )

    app.add_system(check_bodies, "settle", while_any=[RigidBody])
    in_use = [Collider, RigidBody, SimulationHolder]  # The last collider's contacts end after it has gone.
    app.add_system(sync_physics, "settle", while_any=in_use)
    app.add_system(catch_up_physics, "remember", while_any=in_use)
    app.add_system(step_physics, "physics", while_any=in_use)
