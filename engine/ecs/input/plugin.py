"""Installing input."""

from functools import partial

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.devices.players import PLAYERS
from engine.ecs.effects import effects
from engine.ecs.input.input import Input, read_input, sum_up_input
from engine.ecs.schedule import Schedule


def install_input(world: BaseWorld, schedule: Schedule) -> None:
    """Give the world its Input resource, and the systems that feed it."""
    source = internals(world).input
    source.tick_systems = lambda: [entry.system for entry in schedule if entry.phase != "frame"]
    source.register_message = partial(internals(world).registry.add, component=False)
    resource = world.add_resource(Input(source))
    effects(world).protect(lambda: resource, "capture_mouse", shared_as="Input")
    effects(world).protect(lambda: resource, "sensitivity", "dead_zone")
    for number in range(PLAYERS):
        effects(world).protect(partial(resource.player, number), "capture_mouse", shared_as=f"Input {number}")
    effects(world).protect(lambda: source, "bindings", "game_bindings", "script")
    effects(world).protect(lambda: source.seats, "wanted", "pads")
    schedule.add(read_input, "input")
    schedule.add(sum_up_input, "frame")
