"""Changing the game's state from a plugin."""

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.game_state import GameState
from engine.errors import require


def enter_state(world: BaseWorld, state: str) -> None:
    """As setting `world.state`, except that the present state is left and entered afresh."""
    require(isinstance(state, str), f"a state is a name, not {state!r}")
    world.resource(GameState).wanted = state
    core = internals(world)
    if world.tick and not core.in_tick:
        core.on_edit()  # No replay could work this change out, so a recording must hold it.
