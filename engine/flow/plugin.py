"""Installing states, timers, fades and tweens."""

from functools import partial

from engine.core.course import GameState, Timers
from engine.core.world import internals
from engine.flow.fading import Fade, advance_fade, draw_fade
from engine.flow.states import OnlyIn, change_state, ring_timers
from engine.flow.tween_angles import TweenedAngles
from engine.flow.tweens import Tweens, advance_tweens, end_tweens
from engine.plugin import Host, declare
from engine.visuals.gizmos import clear_frame_gizmos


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
