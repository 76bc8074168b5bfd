"""Installing states, timers and fades."""

from engine import App
from engine.ecs.game_state import GameState, Timers
from engine.features.states.fading import Fade, advance_fade, draw_fade
from engine.features.states.states import OnlyIn, change_state, ring_timers
from engine.graphics.components.gizmos import clear_frame_gizmos
from engine.plugin import declare


def install(app: App) -> None:
    declare(app.world, OnlyIn)
    declare(app.world, GameState, Timers, Fade, component=False, in_scenes=False)
    app.add_system(change_state, "settle")  # for a state that was set between ticks
    app.add_system(ring_timers, "input")
    app.add_system(advance_fade, "end")
    app.add_system(change_state, "end")
    app.add_system(draw_fade, "frame", after=clear_frame_gizmos)
