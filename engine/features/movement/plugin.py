"""Installing Orbit and Controllable."""

from engine import App
from engine.plugin import body_components, declare, declare_role, expect_bindings

from .controllable import Controllable, axes_read, control, control_bodies
from .orbiting import Orbit, anchor_orbits, orbit


def install(app: App) -> None:
    declare(app.world, Orbit, Controllable)
    declare_role(app.world, Orbit, "placer")
    declare_role(app.world, Controllable, "controllable")
    expect_bindings(app.world, axes_read)
    app.add_system(anchor_orbits, "settle", while_any=[Orbit])
    app.each(control, "motion", while_any=[Controllable], without=body_components)
    app.add_system(control_bodies, "motion", while_any=[Controllable])
    app.add_system(orbit, "motion", while_any=[Orbit])
