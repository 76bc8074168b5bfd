"""Changing the game's state, and sending the events whose time has come."""

import re
import warnings
from dataclasses import dataclass

from engine.ecs.base_world import internals
from engine.ecs.game_state import GameState, Timers, Transitions
from engine.ecs.reflect.checks import Checked
from engine.ecs.world import World
from engine.errors import EngineError, EngineWarning
from engine.plugin import service

_MOST_CHANGES = 100
_LIKENESS = 0.82


@dataclass
class OnlyIn(Checked):
    """The entity is despawned when this state ends."""

    state: str


def change_state(world: World, dt: float) -> None:
    """Leave the old state, despawn what was only in it, and enter the new one."""
    inside, changes = internals(world), 0
    own = inside.resources.get(GameState)
    while own and own.wanted is not None:
        new, own.wanted, changes = own.wanted, None, changes + 1
        if changes > _MOST_CHANGES:
            raise EngineError(f"the states {own.name!r} and {new!r} keep entering each other")
        _warn_if_mistyped(world, new)
        _call(world, "exit", own.name)
        world.despawn_many([entity for entity, (only,) in world.query(OnlyIn) if only.state == own.name])
        inside.entities.flush()  # so that the new state may use their names
        own.name = new
        _call(world, "enter", new)
        inside.entities.flush()


def _warn_if_mistyped(world: World, state: str) -> None:
    """A state need not be declared, so only one that is nearly another's name is suspect.

    Names that differ in their numbers alone, as levels' do, are not.
    """
    named = service(world, Transitions).named
    if state in named:
        return
    from difflib import get_close_matches

    others = {name.casefold(): name for name in named if _letters(name) != _letters(state)}
    for nearest in get_close_matches(state.casefold(), others, 1, _LIKENESS):
        message = f"nothing runs in the state {state!r}; did you mean {others[nearest]!r}?"
        warnings.warn(message, EngineWarning, stacklevel=1)


def _letters(name: str) -> str:
    return re.sub(r"\d", "", name)


def _call(world: World, way: str, state: str) -> None:
    for hook in service(world, Transitions).hooks.get((way, state), ()):
        hook(world)


def ring_timers(world: World, dt: float) -> None:
    """Send the events that are due in this tick."""
    timers = internals(world).resources.get(Timers)
    while timers and timers.waiting and timers.waiting[0][0] <= world.tick:
        world.emit(timers.waiting.pop(0)[1])
