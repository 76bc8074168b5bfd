"""The Physics resource and the systems that the app runs. None of this loads Rapier."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from engine.core.fields import Checked
from engine.core.kinds import Vec3
from engine.physics.components import Collider, RigidBody
from engine.transform.world import World

if TYPE_CHECKING:
    from engine.physics.simulation import Simulation


@dataclass
class Physics(Checked):
    """The resource that holds gravity."""

    gravity: Vec3 = (0.0, -9.81, 0.0)


@dataclass
class Contacts:
    """The pairs that touch, and those that have lost a collider since the last step."""

    touching: set[tuple[int, int]] = field(default_factory=set)
    parted: list[tuple[int, int]] = field(default_factory=list)


class _Slot:
    simulation: "Simulation | None" = None


def simulation_of(world: World) -> "Simulation | None":
    """The world's Rapier world, made when its first collider or body appears."""
    slot = world._service(_Slot)
    if slot.simulation is None and (world._table(Collider).count or world._table(RigidBody).count):
        from engine.physics.simulation import Simulation

        slot.simulation = Simulation(b"")
    return slot.simulation


def sync_physics(world: World, dt: float) -> None:
    """Tell Rapier of edits made since the last step, so that queries and snapshots see them."""
    if simulation := simulation_of(world):
        simulation.sync(world)


def step_physics(world: World, dt: float) -> None:
    """Move the characters and the bodies by one tick, and send the contact events."""
    if simulation := simulation_of(world):
        simulation.step(world, world.resource(Physics), dt)


def physics_state(world: World) -> bytes:
    simulation = world._service(_Slot).simulation
    return simulation.space.snapshot() if simulation else b""


def check_physics_state(state: bytes) -> None:
    if state:
        from engine.physics.simulation import Simulation

        Simulation(state)


def restore_physics(world: World, state: bytes) -> None:
    """Call this last: it takes the world's components to agree with `state` already."""
    slot = world._service(_Slot)
    slot.simulation = None
    if state:
        from engine.physics.simulation import Simulation

        slot.simulation = Simulation(state)
        slot.simulation.adopt(world)
