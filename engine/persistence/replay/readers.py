"""Matching the journal's cursors in a stored state to the systems that the schedule has now.

A plugin's system is stored with its plugin's name, as in "animation/animate". Saves from before plugins
could sleep have just "animate", and number a game's own system of that name along with it.
"""

from engine.ecs.journal import JournalCursor
from engine.ecs.plugin_loader import PluginLoader
from engine.ecs.schedule import PLUGIN_SEPARATOR, Schedule, unqualified_name, with_numbers
from engine.persistence.migrations import renames
from engine.persistence.world_state import WorldState


def readers_by_present_names(
    state: WorldState, schedule: Schedule, plugins: PluginLoader
) -> dict[str, JournalCursor]:
    """The state's readers, under the names that `Schedule.by_name` gives their systems."""
    readers = state.pending.readers
    if readers.keys() == schedule.by_name().keys():
        return readers
    is_old = not state.sleeping_plugins and not any(PLUGIN_SEPARATOR in name for name in readers)
    if not is_old:
        return _after_renames(readers, schedule)
    present_names = _present_names(schedule)
    if any(name not in present_names and _without_number(name) in present_names for name in readers):
        # A system had more namesakes than it has now. Only their plugins can tell which of them it was.
        plugins.wake_all()
        present_names = _present_names(schedule)
    return {present_names[name]: reader for name, reader in readers.items() if name in present_names}


def wake_as_stored(state: WorldState, plugins: PluginLoader) -> None:
    """Wake every plugin that was awake when the state was taken."""
    for slot in plugins.slots:
        if slot.name not in state.sleeping_plugins:
            plugins.wake(slot)


def _after_renames(readers: dict[str, JournalCursor], schedule: Schedule) -> dict[str, JournalCursor]:
    """Follow the engine's renames of plugins' systems, which are listed without the plugin's name."""
    systems = schedule.by_name()
    renamed = {}
    for name, reader in readers.items():
        plugin, separator, system = name.rpartition(PLUGIN_SEPARATOR)
        if plugin and name not in systems:
            name = plugin + separator + renames.current_name(system, renames.SYSTEMS)
        renamed[name] = reader
    return renamed


def _present_names(schedule: Schedule) -> dict[str, str]:
    """The name of each system now, by the name that an old save has for it."""
    return with_numbers((unqualified_name(entry), name) for name, entry in schedule.by_name().items())


def _without_number(name: str) -> str:
    stem, _, number = name.rpartition(" ")
    return stem if stem and number.isdigit() else name
