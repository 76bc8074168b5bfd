"""Installing states, timers, fades and tweens."""

from functools import partial

from engine.ecs.base_world import internals
from engine.ecs.game_state import GameState, Timers
from engine.features.states.fading import Fade, advance_fade, draw_fade
from engine.features.states.states import OnlyIn, change_state, ring_timers
from engine.features.tween.angles import TweenedAngles
from engine.features.tween.tweens import Tweens, advance_tweens, end_tweens
from engine.graphics.components.gizmos import clear_frame_gizmos
from engine.plugin import Host, declare


def install(app: Host) -> None:
    declare(app.world, OnlyIn)
    declare(app.world, GameState, Timers, Fade, Tweens, TweenedAngles, component=False, in_scenes=False)
    internals(app.world).on_reset = partial(end_tweens, app.world)
    app.add_system(change_state, "settle")  # for a state that was set between ticks
    app.add_system(ring_timers, "input")
    app.add_system(advance_tweens, "motion")
    app.add_system(advance_fade, "end")
    app.add_system(change_state, "end")
    app.add_system(draw_fade, "frame", after=clear_frame_gizmos)
