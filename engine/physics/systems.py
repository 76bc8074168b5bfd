"""The systems, hooks and stored state of physics. Rapier is loaded when they first have work."""

from typing import TYPE_CHECKING

from engine.core.guards import ForkGuard
from engine.core.world import column_table, members, rows_of
from engine.maths.vec import Array
from engine.physics.components import Collider, Physics, RigidBody
from engine.plugin import service
from engine.transform.world import World

if TYPE_CHECKING:
    from engine.physics.simulation import Simulation

_RAPIER = ForkGuard("physics")


class _Slot:
    simulation: "Simulation | None" = None


def _simulation(state: bytes) -> "Simulation":
    from engine.physics.simulation import Simulation

    _RAPIER.check()
    return Simulation(state)


def simulation_of(world: World) -> "Simulation | None":
    """The world's Rapier world, made when its first collider or body appears."""
    slot = service(world, _Slot)
    if slot.simulation:
        _RAPIER.check()
    elif column_table(world, Collider).count or column_table(world, RigidBody).count:
        slot.simulation = _simulation(b"")
        slot.simulation.mirror.comings_and_goings = True
    return slot.simulation


def sync_physics(world: World, dt: float) -> None:
    """Tell Rapier of edits made since the last step, so that queries and snapshots see them."""
    if simulation := simulation_of(world):
        simulation.sync(world)


def step_physics(world: World, dt: float) -> None:
    """Move the characters and the bodies by one tick, and send the contact events."""
    if simulation := simulation_of(world):
        simulation.step(world, world.resource(Physics), dt)


def note_arrivals(cls: type, world: World, entities: Array) -> None:
    """Rapier knows nothing of these bodies or colliders, whatever their slots held before."""
    table = column_table(world, cls)
    table["known"][table.slots(rows_of(world, entities))] = 0
    if simulation := service(world, _Slot).simulation:
        simulation.mirror.comings_and_goings = True


def note_departures(world: World, entities: Array) -> None:
    if simulation := service(world, _Slot).simulation:
        simulation.mirror.note_leaving(entities)


def save_physics(world: World) -> bytes:
    simulation = service(world, _Slot).simulation
    return simulation.space.snapshot() if simulation else b""


def check_physics(state: bytes) -> None:
    if bytes(memoryview(state)):
        _simulation(state)


def restore_physics(world: World, state: bytes | None) -> None:
    slot = service(world, _Slot)
    slot.simulation = _simulation(state) if state else None
    if slot.simulation:
        slot.simulation.adopt(world)
    else:
        for cls in (Collider, RigidBody):
            note_arrivals(cls, world, members(world, cls).entities)
