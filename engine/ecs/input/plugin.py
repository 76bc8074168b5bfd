"""Installing input."""

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.input.input import Input, read_input, source_of, sum_up_input
from engine.ecs.schedule import Schedule


def install_input(world: BaseWorld, schedule: Schedule) -> None:
    inside = internals(world)
    state = world.resource(Input)
    feed = source_of(state)
    feed.effects = inside.effects
    feed.in_frame = lambda: inside.in_frame
    feed.in_tick = lambda: inside.in_tick
    inside.effects.protect(lambda: state, "capture_mouse", "sensitivity", "dead_zone")
    inside.effects.protect(lambda: feed, "bound", "given", "script")
    inside.effects.protect(lambda: feed.seats, "wanted", "pads")
    schedule.add(read_input, "input")
    schedule.add(sum_up_input, "frame")
