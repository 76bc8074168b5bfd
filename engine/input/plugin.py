"""Installing input."""

from engine.core.world import internals
from engine.input.input import Input, feed_of, read_input, sum_up_input
from engine.plugin import Host


def install(app: Host) -> None:
    inside = internals(app.world)
    feed = feed_of(app.world.resource(Input))
    feed.in_frame, feed.is_repeating = lambda: inside.in_frame, lambda: inside.repeating
    feed.in_tick = lambda: inside.in_tick
    app.add_system(read_input, "input")
    app.add_system(sum_up_input, "frame")
