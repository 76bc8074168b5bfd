"""Installing the hierarchy."""

from engine.ecs.extensions import Host
from engine.ecs.hierarchy.propagation import remember_poses, update_hierarchy


def install(app: Host) -> None:
    app.add_system(remember_poses, "remember")
    app.add_system(update_hierarchy, "hierarchy")
