"""Installing navigation."""

from engine import App
from engine.ecs.base_world import column_table
from engine.ecs.tables import members
from engine.ecs.world import World
from engine.features.navigation import baker as baking
from engine.features.navigation.bake_input import Bake
from engine.features.navigation.components import Agent, Navigation, NavigationArea, NavigationLink, Obstacle
from engine.features.physics.capsules import Capsules, CapsuleSources
from engine.features.physics.components import Collider
from engine.plugin import add_state, declare, on_scene_reload, service


def move_agents(world: World, dt: float) -> None:
    """Find routes for the Agents that need one, and move them all by one tick."""
    if column_table(world, Agent).count:
        from engine.features.navigation.agents import walk_agents

        walk_agents(world, dt)


def _capsules(world: World) -> Capsules | None:
    if not column_table(world, Agent).count:
        return None
    table, entities, rows, slots = members(world, Agent)
    bare = column_table(world, Collider).slots_of(rows) == 0
    return Capsules(
        entities[bare], rows[bare], *(table[name][slots[bare]] for name in ("radius", "height", "layer"))
    )


def install(app: App) -> None:
    world = app.world
    declare(world, Agent, Obstacle, NavigationArea, NavigationLink)
    declare(world, Navigation, component=False, per_level=True)
    declare(world, Bake, component=False, in_scenes=False)
    service(world, CapsuleSources).append(_capsules)
    add_state(
        world,
        "navigation",
        save=baking.save_navigation,
        restore=baking.restore_navigation,
        in_checksum=baking.navigation_in_brief,
    )
    on_scene_reload(world, baking.forget_bake)
    app.add_system(baking.bake_if_asked, "settle")
    app.add_system(move_agents, "motion")
