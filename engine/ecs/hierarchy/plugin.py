"""Installing the hierarchy."""

from engine.ecs.hierarchy.propagation import remember_poses, update_hierarchy
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.schedule import Schedule


def install_hierarchy(schedule: Schedule) -> None:
    schedule.add(remember_poses, "remember", while_any=[Transform])
    schedule.add(update_hierarchy, "hierarchy", while_any=[Transform])
