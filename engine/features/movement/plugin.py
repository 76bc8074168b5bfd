"""Installing motion."""

from engine.ecs.input.input import expect_bindings
from engine.features.movement.controllable import Controllable, axes_read, control, control_bodies
from engine.features.movement.orbit import Orbit, anchor_orbits, orbit
from engine.features.physics.components import RigidBody
from engine.plugin import Host, declare


def install(app: Host) -> None:
    declare(app.world, Orbit, Controllable)
    expect_bindings(app.world, axes_read)
    app.add_system(anchor_orbits, "settle")
    app.each(control, "motion", without=[RigidBody])
    app.add_system(control_bodies, "motion")
    app.add_system(orbit, "motion")
