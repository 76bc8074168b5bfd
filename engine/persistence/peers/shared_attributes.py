"""What ticks set outside the state, such as the music, for a guest that has missed those ticks."""

from contextlib import suppress
from copy import copy
from pathlib import PurePath
from typing import TypeAlias

from engine.ecs.base_world import internals
from engine.ecs.effect_gate import ProtectedAttribute
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.persistence.peers.strict_unpacking import StrictUnpacker
from engine.persistence.save_document import Packed
from engine.persistence.saves.packing import Packer

SharedValues: TypeAlias = dict[ProtectedAttribute, object]


def pack_shared(world: World, packer: Packer) -> list[tuple[str, str, Packed]]:
    """One that no tick of the match has set goes as it was when it was first sent."""
    gate = internals(world).effects
    left = gate.speculation.left_by_ticks if gate.speculation else {}
    packed = []
    for (owner, name), attribute in gate.shared.items():
        with suppress(EngineError):  # music from outside the game is no reason to turn a player away
            packed.append((owner, name, packer.pack(left.setdefault(attribute, attribute.read()))))
    return packed


def read_shared(
    world: World, packed: list[tuple[str, str, Packed]], unpacker: StrictUnpacker
) -> SharedValues:
    """It changes no attribute, and raises for a value that one wouldn't take."""
    parts = internals(world)
    parts.plugins.wake_for_names([owner for owner, _, _ in packed])
    values: SharedValues = {}
    for owner_name, name, packed_value in packed:
        attribute = parts.effects.shared[owner_name, name]
        owner = attribute.find_owner()
        value = unpacker.unpack(packed_value)
        require(isinstance(value, int | float | str | PurePath | None), f"its {name} is no plain value")
        unpacker.guard.check_files(type(owner), {name: value})
        setattr(copy(owner), name, value)
        values[attribute] = value
    return values


def take_up_shared(world: World, values: SharedValues) -> None:
    """Where this machine's ticks have set the same, what its player has chosen since then stays."""
    speculation = internals(world).effects.speculation
    left = speculation.left_by_ticks if speculation else {}
    for attribute, value in values.items():
        if attribute not in left or left[attribute] != value:
            left[attribute] = value
            attribute.write(value)
