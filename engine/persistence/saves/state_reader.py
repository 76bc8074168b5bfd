"""Unpacking the document of a save into a state for today's game."""

from operator import itemgetter

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.component import ColumnComponent
from engine.ecs.devices.frame import frame_from_json
from engine.ecs.devices.played_bindings import parse_described
from engine.ecs.devices.players import player_of, without_player
from engine.ecs.devices.source import BINDINGS, MESSAGE
from engine.ecs.journal import Entries, Pending
from engine.ecs.reflect.aliases import FieldValue
from engine.ecs.reflect.kinds import NUMBER, VEC2
from engine.ecs.schedule import Schedule
from engine.ecs.world import World
from engine.errors import require
from engine.persistence.migrations import renames, save_format_1
from engine.persistence.save_document import SaveDocument
from engine.persistence.saves.pending import unpack_journal
from engine.persistence.saves.tables import table_from_components, unpack_table, upgrade_table
from engine.persistence.saves.unpacking import Unpacker
from engine.persistence.world_state import StoredTable, WorldState


class StateReader:
    """Reads one document. It may wake plugins, and changes nothing else in the world.

    What a migration drops is unpacked all the same, so that later objects get the numbers that they had.
    """

    def __init__(self, world: World, schedule: Schedule, document: SaveDocument, unpacker: Unpacker) -> None:
        self._internals = internals(world)
        self._schedule = schedule
        self._document = document
        self._unpacker = unpacker
        self._upgrader = unpacker.upgrader
        self._tables: dict[type, StoredTable] = {}
        self._components: dict[type, dict[int, object]] = {}

    def read(self) -> WorldState:
        """The parts are unpacked in the order in which `pack_state` packed them."""
        document = self._document
        self._read_tables()
        self._read_components()
        self._gather_column_components()
        resources = self._resources()
        pending = self._pending()
        plugin_states = self._plugin_states()
        queued_input = self._queued_input()
        random_state: FieldValue = document["random"]
        np.random.PCG64(0).state = random_state  # this raises if it is damaged
        return WorldState(
            tick=int(document["tick"]),
            last_id=int(document["last_id"]),
            entities=self._unpacker.ids(document["entities"]),
            parents=self._unpacker.ids(document["parents"]),
            names={int(entity): str(name) for entity, name in document["names"]},
            tables=self._tables,
            components=self._components,
            resources=resources,
            pending=pending,
            random=random_state,
            input=frame_from_json(document["input"]),
            queued_input=queued_input,
            plugin_states=plugin_states,
            sleeping_plugins=frozenset(document.get("asleep", ())),
        )

    def _read_tables(self) -> None:
        for name, entities, columns, pools in self._document["tables"]:
            table = unpack_table((entities, columns, pools), self._unpacker)
            cls = self._upgrader.current_class(name)
            if cls is None:
                continue
            saved_outline = self._document["classes"].get(name, {})
            upgraded = upgrade_table(name, cls, table, saved_outline, self._upgrader)
            if isinstance(upgraded, StoredTable):
                self._tables[cls] = upgraded
            elif upgraded:
                self._components.setdefault(cls, {}).update(upgraded)

    def _read_components(self) -> None:
        for name, entity, packed in self._document["components"]:
            component = self._unpacker.unpack(packed)
            if cls := self._upgrader.current_class(name):
                self._components.setdefault(cls, {})[int(entity)] = component

    def _gather_column_components(self) -> None:
        """Make tables of the column components that were built one by one, as their classes changed."""
        for cls in list(self._components):
            if issubclass(cls, ColumnComponent):
                require(cls not in self._tables, f"a migration makes two classes into {cls.__name__}")
                self._tables[cls] = table_from_components(cls, self._components.pop(cls))

    def _resources(self) -> dict[type, object]:
        resources: dict[type, object] = {}
        for name, packed in self._document["resources"]:
            cls = self._upgrader.current_class(name)
            resource = self._unpacker.unpack(packed)
            if cls:
                resources[cls] = resource
        return resources

    def _pending(self) -> Pending:
        events: Entries = {}
        for name, packed in self._document["events"]:
            stamped_events = [(int(stamp), event) for stamp, event in self._unpacker.unpack(packed)]
            if cls := self._upgrader.current_class(name):
                merged = events.setdefault(("sent", cls), [])  # a migration may make two classes into one
                merged += stamped_events
                merged.sort(key=itemgetter(0))
        if "journal" not in self._document:
            has_run = self._document["tick"] > 0
            return save_format_1.pending_without_journal(events, self._schedule, has_run=has_run)
        return unpack_journal(self._document["journal"], events, self._unpacker, self._schedule.by_name())

    def _plugin_states(self) -> dict[str, object]:
        """The data of each plugin's state under its present name, without those that a migration drops."""
        states: dict[str, object] = {}
        for saved_name, packed in self._document["states"]:
            data = self._unpacker.unpack(packed)
            if name := self._upgrader.current_state(
                renames.current_state(saved_name, self._internals.states)
            ):
                states[name] = data
        if self._document["format"] == 1:
            save_format_1.upgrade_states(states)
        return states

    def _queued_input(self) -> list[tuple[str, FieldValue]]:
        queued = []
        for control, packed in self._document["waiting"]:
            player_of(str(control))  # this raises if there is no such player
            if without_player(str(control)) == MESSAGE:
                value = self._unpacker.unpack(packed)
            elif control == BINDINGS:
                value = str(packed)
                parse_described(value)  # this raises if it is damaged
            elif control == "motion":
                value = VEC2.check(packed)
            else:
                value = NUMBER.check(packed)
            queued.append((str(control), value))
        return queued
