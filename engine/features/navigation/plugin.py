"""Installing navigation, and its systems."""

from engine import App, EngineError, World
from engine.kernels import Flags, Ints, entities_by_row, kernel, members, parents_by_row, table_of
from engine.plugin import (
    add_solids,
    add_state,
    declare,
    declare_role,
    describe,
    on_assets_patched,
    on_scene_reload,
)

from .bake_input import Bake
from .baker import bake_if_asked, forget_bake
from .capsules import AgentCapsules
from .components import Agent, Navigation, NavigationArea, NavigationLink, Obstacle
from .state import check_state, restore_state, save_state, state_for_checksum, state_without


def move_agents(world: World, dt: float) -> None:
    """Find routes for the Agents that need one, and move them all by one tick."""
    if table_of(world, Agent).count:
        from .tick import tick_agents

        tick_agents(world, dt)


def check_obstacles(world: World, dt: float) -> None:
    """Raise if an active Obstacle is on an Agent, or on one of its descendants."""
    agents = table_of(world, Agent)
    if not agents.count:
        return
    obstacles, _, rows, slots = members(world, Obstacle)
    if row := _first_carrier(rows, slots, obstacles["active"], parents_by_row(world), agents.slot_of):
        carrier = describe(world, entities_by_row(world).item(row))
        raise EngineError(
            f"{carrier} is an Agent that carries an active Obstacle, "
            "from which it would flee for ever; agents keep clear of each other without one"
        )


@kernel
def _first_carrier(rows: Ints, slots: Ints, is_active: Flags, parents: Ints, agent_slot_of: Ints) -> int:
    """The row of an Agent that has one of these Obstacles on it or below it, or 0."""
    for i, slot in enumerate(slots):
        row: int = rows[i] if is_active[slot] else 0
        while row and not agent_slot_of[row]:
            row = parents[row]
        if row:
            return row
    return 0


def install(app: App) -> None:
    world = app.world
    declare(world, Agent, Obstacle, NavigationArea, NavigationLink)
    declare(world, Navigation, component=False, per_level=True)
    declare(world, Bake, component=False, in_scenes=False)
    declare_role(world, Agent, "agent", refuses=["vehicle", "placer"])
    declare_role(world, Obstacle, "mover")
    add_solids(world, AgentCapsules())
    add_state(
        world,
        "navigation",
        save=save_state,
        restore=restore_state,
        check=check_state,
        without=state_without,
        in_checksum=state_for_checksum,
    )
    on_scene_reload(world, forget_bake)
    on_assets_patched(world, forget_bake)
    app.add_system(check_obstacles, "settle", while_any=[Obstacle])
    app.add_system(bake_if_asked, "settle", while_any=[Navigation])
    app.add_system(move_agents, "motion", while_any=[Agent])
