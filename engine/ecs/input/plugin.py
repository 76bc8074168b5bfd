"""Installing input."""

from engine.ecs.base_world import internals
from engine.ecs.extensions import Host
from engine.ecs.input.input import Input, read_input, source_of, sum_up_input


def install(app: Host) -> None:
    inside = internals(app.world)
    state = app.world.resource(Input)
    feed = source_of(state)
    feed.effects = inside.effects
    feed.in_frame = lambda: inside.in_frame
    feed.in_tick = lambda: inside.in_tick
    inside.effects.protect(lambda: state, "capture_mouse", "sensitivity", "dead_zone")
    inside.effects.protect(lambda: feed, "bound", "given", "script")
    inside.effects.protect(lambda: feed.seats, "wanted", "pads")
    app.add_system(read_input, "input")
    app.add_system(sum_up_input, "frame")
