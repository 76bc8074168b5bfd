"""Installing the hierarchy."""

from engine.plugin import Host
from engine.transform.hierarchy import remember_poses, update_hierarchy


def install(app: Host) -> None:
    app.add_system(remember_poses, "remember")
    app.add_system(update_hierarchy, "hierarchy")
