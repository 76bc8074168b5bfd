"""Installing input."""

from engine.core.world import internals
from engine.input.input import Input, feed_of, read_input, sum_up_input
from engine.plugin import Host


def install(app: Host) -> None:
    inside = internals(app.world)
    feed_of(app.world.resource(Input)).in_frame = lambda: inside.in_frame
    app.add_system(read_input, "input")
    app.add_system(sum_up_input, "frame")
