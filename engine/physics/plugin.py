"""Installing physics."""

from functools import partial

from engine.physics import systems
from engine.physics.components import (
    Character,
    Collider,
    ContactBegan,
    ContactEnded,
    Contacts,
    Physics,
    RigidBody,
)
from engine.plugin import Host, add_state, declare, on_add, on_remove


def install(app: Host) -> None:
    world = app.world
    declare(world, Collider, RigidBody, Character)
    declare(world, Physics, ContactBegan, ContactEnded, component=False)
    declare(world, Contacts, component=False, in_scenes=False)
    for cls in (Collider, RigidBody):
        on_add(world, cls, partial(systems.note_arrivals, cls))
        on_remove(world, cls, systems.note_departures)
    add_state(
        world,
        "physics",
        save=systems.save_physics,
        restore=systems.restore_physics,
        without=systems.physics_without,
        in_checksum=systems.hidden_motion,
    )
    app.add_system(systems.sync_physics, "settle")
    app.add_system(systems.step_physics, "physics")
