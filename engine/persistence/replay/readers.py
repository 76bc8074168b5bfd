"""Giving each system its place in the journal back, whichever plugins were awake when that was stored.

A state holds each tick system's Reader by name, and systems of one name are numbered in the schedule's order.
So a game's `animate` is "animate" while the animation plugin sleeps, and may be "animate 2" once it wakes.
"""

from collections import Counter

from engine.ecs.journal import Reader
from engine.ecs.plugin_loader import PluginLoader
from engine.ecs.schedule import Schedule
from engine.persistence.world_state import WorldState


def readers_by_present_names(
    state: WorldState, schedule: Schedule, plugins: PluginLoader
) -> dict[str, Reader]:
    """The state's readers, under the names that `Schedule.by_name` gives their systems now."""
    readers = state.pending.readers
    if all(slot.is_awake != (slot.name in state.sleeping_plugins) for slot in plugins.slots):
        return readers
    present_names = _present_names(state, schedule, plugins)
    if any(name not in present_names and _without_number(name) in present_names for name in readers):
        # A system had more namesakes than it has now. Only their plugins can tell which of them it was.
        wake_as_stored(state, plugins)
        present_names = _present_names(state, schedule, plugins)
    return {present_names[name]: reader for name, reader in readers.items() if name in present_names}


def wake_as_stored(state: WorldState, plugins: PluginLoader) -> None:
    """Wake every plugin that was awake when the state was taken."""
    for slot in plugins.slots:
        if slot.name not in state.sleeping_plugins:
            plugins.wake(slot)


def _present_names(state: WorldState, schedule: Schedule, plugins: PluginLoader) -> dict[str, str]:
    """The name of each system now, by the name that it would have if only the state's plugins were awake."""
    sleeping_ranks = {slot.rank for slot in plugins.slots if slot.name in state.sleeping_plugins}
    counts = Counter[str]()
    present_names = {}
    for present_name, entry in schedule.by_name().items():
        plugin_rank, _ = entry.number
        if plugin_rank in sleeping_ranks:
            continue
        name = _without_number(present_name)
        counts[name] += 1
        stored_name = name if counts[name] == 1 else f"{name} {counts[name]}"
        present_names[stored_name] = present_name
    return present_names


def _without_number(name: str) -> str:
    stem, _, number = name.rpartition(" ")
    return stem if stem and number.isdigit() else name
