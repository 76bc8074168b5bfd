"""The systems, hooks and stored state of physics. Rapier is loaded when they first have work."""

from contextlib import suppress
from typing import TYPE_CHECKING

from engine import EngineError, World
from engine.kernels import Array, members, rows_of, table_of
from engine.plugin import ForkGuard, find_resource, service, timing

from .components import Collider, Contacts, Physics, RigidBody
from .joint import Joint

if TYPE_CHECKING:
    from .records import Clearances
    from .solver.adapter import RapierSnapshot
    from .solver.simulation import Simulation

_FORK_GUARD = ForkGuard("physics")
_MIRRORED_COMPONENTS = (Collider, RigidBody, Joint)
"""Rapier has an object of its own for each of these."""


class SimulationHolder:
    """The service that holds a world's Simulation, if it has one yet."""

    simulation: "Simulation | None" = None
    saved_clearances: "Clearances | None" = None
    """What the last restored state held in place of Rapier's snapshot."""


def simulation_of(world: World) -> "Simulation | None":
    """The world's Simulation, which is made when its first collider or body appears."""
    holder = service(world, SimulationHolder)
    if holder.simulation:
        _FORK_GUARD.check()
    elif table_of(world, Collider).count or table_of(world, RigidBody).count:
        holder.simulation = _new_simulation(world, None, None)
    return holder.simulation


def _new_simulation(
    world: World, snapshot: "RapierSnapshot | None", earlier: "Simulation | None"
) -> "Simulation":
    from .solver.simulation import Simulation

    _FORK_GUARD.check()
    return Simulation(world, snapshot, earlier)


# Systems


def sync_physics(world: World, dt: float) -> None:
    """Between ticks, tell Rapier of the edits since the last step, so that queries and snapshots see them.

    Its phase also runs as each tick begins. Then it only notes that a sync is due, for `catch_up_physics` or
    an earlier query to do.
    """
    if simulation := simulation_of(world):
        simulation.needs_sync = True
        if not timing(world).in_tick:
            simulation.sync(world)


def catch_up_physics(world: World, dt: float) -> None:
    """Early in a tick, tell Rapier of the edits. That is cheap here, as every pose has just been compared."""
    if simulation := simulation_of(world):
        simulation.sync(world)


def step_physics(world: World, dt: float) -> None:
    """Move the characters and the bodies by one tick, and send the contact events."""
    if simulation := simulation_of(world):
        try:
            simulation.step(world, world.resource(Physics), dt)
        except BaseException as error:
            if type(error).__name__ != "PanicException":  # It is no Exception, and it can't be imported.
                raise
            message = f"Rapier has failed, as it may after loading a damaged state: {error}"
            raise EngineError(message) from None


# Hooks


def note_added(component: type, world: World, entities: Array) -> None:
    """Rapier has been told nothing of these components, whatever their slots held before."""
    table = table_of(world, component)
    table["last_synced"][table.slots(rows_of(world, entities))] = 0
    note_components_changed(world, entities)


def note_components_changed(world: World, entities: Array) -> None:
    """These entities are gaining or losing a component of physics, so the next query must sync first."""
    if simulation := service(world, SimulationHolder).simulation:
        simulation.note_components_changed(entities)


def renew_shapes(world: World) -> None:
    """A save was made with the shapes of files that have been edited since."""
    holder = service(world, SimulationHolder)
    if holder.simulation:
        holder.simulation.renew_shapes(world)
    elif holder.saved_clearances and (simulation := simulation_of(world)):
        simulation.lift_to(holder.saved_clearances)


# Stored state


def save_physics(world: World) -> "RapierSnapshot | None":
    """Rapier's snapshot lets a game go on bit for bit. Without it, the game goes on from the components."""
    simulation = service(world, SimulationHolder).simulation
    return simulation.snapshot() if simulation else None


def physics_without(
    world: World, snapshot: "RapierSnapshot | None", entities: Array
) -> "RapierSnapshot | Clearances | None":
    """Drop the snapshot if it holds any of these entities. They can't be cut out, and may be most of it.

    The ground's shape goes with it, so the bodies' heights above that are kept, for a patch that raises it.
    """
    rows = rows_of(world, entities)
    for component in _MIRRORED_COMPONENTS:
        if table_of(world, component).slot_of[rows].any():
            simulation = service(world, SimulationHolder).simulation
            return (simulation.clearances(world) or None) if simulation else None
    return snapshot


def physics_checksum_data(world: World) -> list[Array] | None:
    """What a checksum covers in place of the snapshot."""
    simulation = service(world, SimulationHolder).simulation
    return simulation.hidden_motion() if simulation else None


def restore_physics(world: World, snapshot: "RapierSnapshot | Clearances | None") -> None:
    """Go on from Rapier's snapshot if it can be read and suits the world, or else from the components."""
    holder = service(world, SimulationHolder)
    earlier = holder.simulation
    holder.simulation = None
    holder.saved_clearances = None
    with suppress(ValueError, TypeError):
        if isinstance(snapshot, dict):
            holder.saved_clearances = {
                terrain: {body: float(height) for body, height in dict(heights).items()}
                for terrain, heights in snapshot.items()
            }
        elif snapshot is not None and len(snapshot):
            simulation = _new_simulation(world, snapshot, earlier)
            if simulation.adopt(world, earlier):
                holder.simulation = simulation
    if holder.simulation is None:
        _start_from_components(world)


def _start_from_components(world: World) -> None:
    for component in _MIRRORED_COMPONENTS:
        note_added(component, world, members(world, component).entities)
    if contacts := find_resource(world, Contacts):
        # A parted pair that turns out to touch still sends no event.
        contacts.parted += sorted(contacts.touching)
        contacts.touching.clear()
