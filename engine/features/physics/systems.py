"""The systems, hooks and stored state of physics. Rapier is loaded when they first have work."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from engine.ecs.base_world import column_table, internals
from engine.ecs.guards import ForkGuard
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.tables import members, rows_of
from engine.ecs.world import World
from engine.features.physics.components import Collider, Contacts, Physics, RigidBody
from engine.features.physics.joint import Joint
from engine.maths.vec import Array
from engine.plugin import service

if TYPE_CHECKING:
    from engine.features.physics.solver.simulation import Simulation

_RAPIER = ForkGuard("physics")


class _Slot:
    simulation: "Simulation | None" = None


def _simulation(state: tuple[str, bytes] | None) -> "Simulation":
    from engine.features.physics.solver.simulation import Simulation

    _RAPIER.check()
    return Simulation(state)


def simulation_of(world: World) -> "Simulation | None":
    """The world's Rapier world, made when its first collider or body appears."""
    slot = service(world, _Slot)
    if slot.simulation:
        _RAPIER.check()
    elif column_table(world, Collider).count or column_table(world, RigidBody).count:
        slot.simulation = _simulation(None)
    return slot.simulation


def sync_physics(world: World, dt: float) -> None:
    """Tell Rapier of edits made since the last step, so that queries and snapshots see them."""
    if simulation := simulation_of(world):
        simulation.behind = True
        if not internals(world).in_tick:
            simulation.sync(world)


def catch_up_physics(world: World, dt: float) -> None:
    """In a tick, that waits until here, when the poses have been looked at anyway."""
    if simulation := simulation_of(world):
        simulation.sync(world)


def step_physics(world: World, dt: float) -> None:
    """Move the characters and the bodies by one tick, and send the contact events."""
    if simulation := simulation_of(world):
        simulation.step(world, world.resource(Physics), dt)


def note_arrivals(cls: type, world: World, entities: Array) -> None:
    """Rapier knows nothing of these, whatever their slots held before."""
    table = column_table(world, cls)
    table["known"][table.slots(rows_of(world, entities))] = 0
    note_change(world, entities)


def note_departures(world: World, entities: Array) -> None:
    note_change(world, entities)
    if simulation := service(world, _Slot).simulation:
        simulation.mirror.note_leaving(entities)


def note_change(world: World, entities: Array) -> None:
    column_table(world, Transform)["stirred"][rows_of(world, entities)] = True
    if simulation := service(world, _Slot).simulation:
        simulation.behind = True


def save_physics(world: World) -> tuple[str, bytes] | None:
    """Rapier's version and its snapshot. They let a game go on bit for bit, but the components are enough."""
    simulation = service(world, _Slot).simulation
    return simulation.snapshot() if simulation else None


def physics_without(world: World, state: Any, entities: Array) -> Any:
    """Rapier's snapshot can't do without some of its colliders, and theirs may be most of its size."""
    rows = rows_of(world, entities)
    return (
        None
        if any(column_table(world, cls).slots_of(rows).any() for cls in (Collider, RigidBody, Joint))
        else state
    )


def hidden_motion(world: World) -> Any:
    simulation = service(world, _Slot).simulation
    return simulation and simulation.hidden_motion()


def restore_physics(world: World, state: Any) -> None:
    slot = service(world, _Slot)
    slot.simulation = None
    with suppress(ValueError, TypeError):
        if state is not None and len(state):
            simulation = _simulation(state)
            if simulation.adopt(world):
                slot.simulation = simulation
    if slot.simulation is None:
        for cls in (Collider, RigidBody, Joint):
            note_arrivals(cls, world, members(world, cls).entities)
        if contacts := internals(world).resources.get(Contacts):  # those that still touch won't begin again
            contacts.parted += sorted(contacts.touching)
            contacts.touching.clear()
