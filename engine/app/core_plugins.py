"""What every App has, whichever plugins it is given."""

from engine.assets.plugin import install_assets
from engine.ecs.base_world import internals
from engine.ecs.changes import install_changes
from engine.ecs.each.random import install_random
from engine.ecs.extensions import declare
from engine.ecs.hierarchy.plugin import install_hierarchy
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.input.plugin import install_input
from engine.ecs.scenery.scenery import Scenery
from engine.ecs.schedule import Schedule, run_esper_processors
from engine.ecs.spatial.roles import check_movers
from engine.ecs.transient import Transient
from engine.ecs.world import World
from engine.graphics.components.gizmos import clear_frame_gizmos
from engine.graphics.components.plugin import install_components
from engine.persistence.saves.transient import GameLoaded
from engine.persistence.scenes.origins import install_origins


def install_core(world: World, schedule: Schedule) -> None:
    """The systems that come before those of any plugin."""
    declare(world, Transient)
    declare(world, GameLoaded, component=False, in_checksum=False)
    schedule.add(run_esper_processors, "update")
    schedule.add(check_movers, "settle", while_any=[Transform])
    schedule.add(clear_frame_gizmos, "frame")
    install_changes(world, schedule)
    install_random(world)
    install_origins(world)
    install_hierarchy(schedule)
    install_input(world, schedule)
    install_assets(world)
    internals(world).resources[Scenery] = Scenery(world)


def install_graphics(world: World, schedule: Schedule) -> None:
    """These come after those of the standard plugins, so that they see where each tick has left things."""
    install_components(world, schedule)
