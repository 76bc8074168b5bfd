"""The systems behind `world.state`, `world.emit(after=...)`, `App.on_enter` and `App.on_exit`.

They belong to the core. They are installed as the plugin "states" so that a game which has no states and no
timers doesn't pay for them in each tick.
"""

import re
import warnings
from dataclasses import dataclass

from engine.app.app import App
from engine.ecs.base_world import internals
from engine.ecs.extensions import declare, find_resource, service
from engine.ecs.game_state import GameState, Timers, Transitions
from engine.ecs.reflect.checks import Checked
from engine.ecs.world import World
from engine.errors import EngineError, EngineWarning

_MAX_CHANGES_IN_A_ROW = 100
"""With more, the hooks of some states must be entering each other for ever."""
_TYPO_SIMILARITY = 0.82
"""How alike two names must be, by difflib's ratio, for one to be taken as a misspelling of the other."""


@dataclass
class OnlyIn(Checked):
    """The entity is despawned when this state ends."""

    state: str
    """The name of the state."""


def install(app: App) -> None:
    declare(app.world, OnlyIn)
    declare(app.world, GameState, Timers, component=False, in_scenes=False)
    app.add_system(change_state, "settle", while_any=[GameState])  # for a state that was set between ticks
    app.add_system(ring_timers, "input", while_any=[Timers])
    app.add_system(change_state, "end", while_any=[GameState])


def change_state(world: World, dt: float) -> None:
    """Go to the state that is wanted, and on to any that its hooks ask for."""
    state = find_resource(world, GameState)
    changes = 0
    while state and state.wanted is not None:
        new_name = state.wanted
        state.wanted = None
        changes += 1
        if changes > _MAX_CHANGES_IN_A_ROW:
            raise EngineError(f"the states {state.name!r} and {new_name!r} keep entering each other")
        _warn_if_mistyped(world, new_name)
        _leave(world, state.name)
        state.name = new_name
        _enter(world, new_name)


def _leave(world: World, state: str) -> None:
    _call_hooks(world, "exit", state)
    world.despawn_many([entity for entity, (only_in,) in world.query(OnlyIn) if only_in.state == state])
    internals(world).entities.flush()  # They must go now, so that the new state may use their names.


def _enter(world: World, state: str) -> None:
    _call_hooks(world, "enter", state)
    internals(world).entities.flush()


def _call_hooks(world: World, transition: str, state: str) -> None:
    for hook in service(world, Transitions).hooks.get((transition, state), ()):
        hook(world)


def _warn_if_mistyped(world: World, state: str) -> None:
    """A state need not be declared, so only one that is nearly another's name is suspect.

    Names that differ in their numbers alone, such as "level 1" and "level 2", are not.
    """
    known_names = service(world, Transitions).named
    if state in known_names:
        return
    from difflib import get_close_matches

    stem = _without_digits(state)
    candidates = {name.casefold(): name for name in known_names if _without_digits(name) != stem}
    matches = get_close_matches(state.casefold(), candidates, n=1, cutoff=_TYPO_SIMILARITY)
    if matches:
        message = f"nothing runs in the state {state!r}; did you mean {candidates[matches[0]]!r}?"
        warnings.warn(message, EngineWarning, stacklevel=1)


def _without_digits(name: str) -> str:
    return re.sub(r"\d", "", name)


def ring_timers(world: World, dt: float) -> None:
    """Send the events that are due in this tick."""
    timers = find_resource(world, Timers)
    while timers and timers.waiting:
        due_tick, event = timers.waiting[0]
        if due_tick > world.tick:
            return
        del timers.waiting[0]
        world.emit(event)
