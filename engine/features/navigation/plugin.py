"""Installing navigation."""

from engine import App, EngineError
from engine.ecs.base_world import column_table
from engine.ecs.spatial.roles import declare_role
from engine.ecs.spatial.solids import add_solids
from engine.ecs.tables import entities_by_row, members, parents_by_row, table_of
from engine.ecs.world import World
from engine.features.navigation import baker as baking
from engine.features.navigation.bake_input import Bake
from engine.features.navigation.components import Agent, Navigation, NavigationArea, NavigationLink, Obstacle
from engine.plugin import add_state, declare, describe, on_scene_reload

from .capsules import AgentCapsules


def move_agents(world: World, dt: float) -> None:
    """Find routes for the Agents that need one, and move them all by one tick."""
    if column_table(world, Agent).count:
        from engine.features.navigation.agents import walk_agents

        walk_agents(world, dt)


def check_obstacles(world: World, dt: float) -> None:
    """Raise for an Agent with an active Obstacle on or under it."""
    agents = table_of(world, Agent)
    if not (agents.count and table_of(world, Obstacle).count):
        return
    obstacles, _, rows, slots = members(world, Obstacle)
    rows = rows[obstacles["active"][slots]]
    while len(rows):
        carriers = entities_by_row(world)[rows[agents.slot_of[rows] != 0]]
        if len(carriers):
            raise EngineError(
                f"{describe(world, int(carriers[0]))} is an Agent that carries an active Obstacle, "
                "from which it would flee for ever; agents keep clear of each other without one"
            )
        rows = parents_by_row(world)[rows]
        rows = rows[rows != 0]


def install(app: App) -> None:
    world = app.world
    declare(world, Agent, Obstacle, NavigationArea, NavigationLink)
    declare(world, Navigation, component=False, per_level=True)
    declare(world, Bake, component=False, in_scenes=False)
    declare_role(world, Agent, "agent", refuses=["vehicle", "placer"])
    add_solids(world, AgentCapsules())
    add_state(
        world,
        "navigation",
        save=baking.save_navigation,
        restore=baking.restore_navigation,
        in_checksum=baking.navigation_in_brief,
    )
    on_scene_reload(world, baking.forget_bake)
    app.add_system(check_obstacles, "settle")
    app.add_system(baking.bake_if_asked, "settle")
    app.add_system(move_agents, "motion")
