"""Installing motion."""

from engine import App
from engine.ecs.input.input import expect_bindings
from engine.features.movement.controllable import Controllable, axes_read, control, control_bodies
from engine.features.movement.orbiting import Orbit, anchor_orbits, orbit
from engine.features.physics.components import RigidBody
from engine.plugin import declare


def install(app: App) -> None:
    declare(app.world, Orbit, Controllable)
    expect_bindings(app.world, axes_read)
    app.add_system(anchor_orbits, "settle")
    app.each(control, "motion", without=[RigidBody])
    app.add_system(control_bodies, "motion")
    app.add_system(orbit, "motion")
