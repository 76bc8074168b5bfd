"""Installing motion."""

from engine.motion.controllable import Controllable, control
from engine.motion.orbit import Orbit, anchor_orbits, orbit
from engine.plugin import Host, declare


def install(app: Host) -> None:
    declare(app.world, Orbit, Controllable)
    app.add_system(anchor_orbits, "settle")
    app.each(control, "motion")
    app.add_system(orbit, "motion")
