"""Packing a world's state into the document of a save."""

from engine.ecs.devices.frame import frame_to_json
from engine.ecs.devices.players import without_player
from engine.ecs.devices.source import MESSAGE
from engine.ecs.world import World
from engine.errors import EngineError
from engine.persistence.save_document import Packed, SaveDocument
from engine.persistence.saves.packing import Packer
from engine.persistence.saves.pending import pack_journal
from engine.persistence.saves.tables import pack_table
from engine.persistence.world_state import WorldState, describe_part


def pack_state(world: World, state: WorldState, packer: Packer) -> SaveDocument:
    """The keys that hold the state. Objects are numbered as they are packed, so a load keeps this order."""

    def cannot_save(error: EngineError, part: type | str, entity: int = 0) -> EngineError:
        return EngineError(f"can't save {describe_part(world, part, entity)}: {error}")

    def pack_named(part: type | str, value: object, entity: int = 0) -> tuple[str, Packed]:
        """A value with the name of its class, or of the plugin's state that it is."""
        try:
            name = part if isinstance(part, str) else packer.class_name(part)
            return name, packer.pack(value)
        except EngineError as error:
            raise cannot_save(error, part, entity) from None

    document: SaveDocument = {
        "tick": state.tick,
        "last_id": state.last_id,
        "entities": packer.pack_array(state.entities),
        "parents": packer.pack_array(state.parents),
        "names": list(state.names.items()),
    }

    document["tables"] = []
    for cls, table in state.tables.items():
        try:
            document["tables"].append((packer.class_name(cls), *pack_table(table, packer)))
        except EngineError as error:
            raise cannot_save(error, cls) from None

    document["components"] = []
    for cls, components in state.components.items():
        for entity, component in components.items():
            name, packed = pack_named(cls, component, entity)
            document["components"].append((name, entity, packed))

    document["resources"] = [pack_named(cls, resource) for cls, resource in state.resources.items()]

    document["events"] = []
    for (happening, cls), stamped_events in state.pending.entries.items():
        if happening == "sent":
            document["events"].append(pack_named(cls, stamped_events))
    document["journal"] = pack_journal(state.pending, packer)

    document["random"] = state.random
    document["input"] = frame_to_json(state.input)
    document["states"] = [pack_named(name, data) for name, data in state.plugin_states.items()]

    document["waiting"] = []
    for control, value in state.queued_input:
        is_message = without_player(control) == MESSAGE
        document["waiting"].append((control, packer.pack(value) if is_message else value))
    document["asleep"] = sorted(state.sleeping_plugins)
    return document
