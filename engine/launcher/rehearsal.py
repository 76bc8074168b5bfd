"""Playing a game at build time, so that each of its systems is compiled and each of its levels is read."""

from contextlib import suppress

from engine.app.app import App
from engine.compiled.run import Unready
from engine.compiled.system import Each
from engine.flow.states import Transitions
from engine.plugin import service
from engine.ui.screens import skip_first

TICKS, NOTE = 60, "note: "


def rehearse(app: App) -> None:
    """A fault in its first ticks is the game's. One in a state that is entered out of turn may not be."""
    waiting = [entry.system for entry in app.schedule if isinstance(entry.system, Each)]
    _prepare(app, waiting)
    skip_first(app.screens)
    app.step(TICKS)
    for state in dict.fromkeys(state for _, state in service(app.world, Transitions).hooks):
        _prepare(app, waiting)
        try:
            app.world.state = state
            app.step(2)
        except Exception as error:
            print(f"{NOTE}entering the state {state!r} gave {error!r}")
    waiting += [e.system for e in app.schedule if isinstance(e.system, Each) and e.system not in waiting]
    _prepare(app, waiting)
    for system in (each for each in waiting if not each.is_ready):
        print(f"{NOTE}{system.__name__} will compile when it first runs, since a resource of its is missing")


def _prepare(app: App, systems: list[Each]) -> None:
    for system in systems:
        with suppress(Unready):
            system.prepare(app.world, always=True)
