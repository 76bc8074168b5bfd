"""Installing physics."""

from functools import partial

from engine import App
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.spatial.bodies import add_bodies
from engine.ecs.spatial.roles import declare_role
from engine.ecs.spatial.solids import add_solids
from engine.features.physics import systems
from engine.features.physics.components import (
    Character,
    Collider,
    ContactBegan,
    ContactEnded,
    Contacts,
    Physics,
    RigidBody,
)
from engine.features.physics.joint import Joint, JointBroke
from engine.features.physics.joint_poses import as_it_stands, at_its_pivot
from engine.features.physics.vehicle import Vehicle, Wheel, as_mounted
from engine.plugin import add_state, declare, on_add, on_remove, on_scene_save

from .bodies import RigidBodies
from .conflicts import check_bodies
from .solids import Colliders


def install(app: App) -> None:
    world = app.world
    declare(world, Collider, RigidBody, Character, Joint, Vehicle, Wheel)
    declare(world, Physics, ContactBegan, ContactEnded, JointBroke, component=False)
    declare(world, Contacts, component=False, in_scenes=False)
    declare_role(world, Character, "character", refuses=["vehicle", "ground", "placer"])
    declare_role(world, Vehicle, "vehicle", refuses=["controllable", "aimer"])
    declare_role(world, Wheel, "placer")
    add_solids(world, Colliders())
    add_bodies(world, RigidBodies())
    for cls in (Collider, RigidBody):
        on_add(world, cls, partial(systems.note_arrivals, cls))
        on_remove(world, cls, systems.note_departures)
    on_add(world, Joint, partial(systems.note_arrivals, Joint))
    on_add(world, Character, systems.note_change)
    on_remove(world, Character, systems.note_change)
    on_scene_save(world, Transform, as_mounted)
    on_scene_save(world, Transform, at_its_pivot)
    on_scene_save(world, Joint, as_it_stands)
    add_state(
        world,
        "physics",
        save=systems.save_physics,
        restore=systems.restore_physics,
        without=systems.physics_without,
        in_checksum=systems.hidden_motion,
    )
    app.add_system(check_bodies, "settle")
    app.add_system(systems.sync_physics, "settle")
    app.add_system(systems.catch_up_physics, "remember")
    app.add_system(systems.step_physics, "physics")
