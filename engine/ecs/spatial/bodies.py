"""How a feature moves an entity that a physics plugin moves too: the feature asks, and physics does it.

The functions here take rows, as `engine.ecs.tables` explains them. They work with any physics, or with none.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.plugin_loader import RankedList
from engine.ecs.world import World
from engine.errors import require
from engine.maths.vec import Array


class Cylinders(NamedTuple):
    """Upright cylinders around some entities."""

    feet: Array
    """The centre of each one's base, in the world."""
    radii: Array
    """In metres."""
    heights: Array
    """In metres."""


class Pedestrians(NamedTuple):
    """Bodies that walk by themselves, such as players. Agents keep clear of them."""

    entities: Array
    """Their ids."""
    velocities: Array
    """In world space."""


class Bodies:
    """A physics plugin's bodies. Derive from it, and give an instance to `add_bodies`.

    Set `component`, and override `are_simulated` and `ask_to_walk`. The rest is optional.
    """

    component: type
    """The component that makes an entity a body, whether or not it is simulated at present."""

    def are_simulated(self, world: World, rows: Array) -> Array:
        """Whether physics says where each row is. Row 0 may be among them, and is not simulated."""
        raise NotImplementedError

    def ask_to_walk(self, world: World, rows: Array, offsets: Array) -> None:
        """Have these simulated rows go so far over the ground in this tick, as far as walls allow."""
        raise NotImplementedError

    def follow_root_motion(self, world: World, rows: Array, offsets: Array, dt: float) -> None:
        """As `ask_to_walk`, for steps that an animation takes."""
        self.ask_to_walk(world, rows, offsets)

    def hold(self, world: World, rows: Array) -> None:
        """These simulated rows have just been put in place, so they must not gather speed meanwhile."""

    def have_colliders(self, world: World, rows: Array) -> Array:
        """Whether each row has a shape of its own. An Agent that has none is hit by rays as a capsule."""
        return np.zeros(len(rows), bool)

    def collider_bounds(self, world: World, rows: Array) -> Cylinders:
        """A cylinder around the shape of each of these rows, for which `have_colliders` is true."""
        raise NotImplementedError

    def pedestrians(self, world: World) -> Pedestrians | None:
        """The bodies that agents should walk around, in id order. Each has a collider."""
        return None


class _AllBodies(RankedList[Bodies]):
    """A world's Bodies. The class is their key among its services."""


def add_bodies(world: World, bodies: Bodies) -> None:
    """Have Agents, Controllables, root motion and tweens move these bodies through their physics."""
    require(isinstance(bodies, Bodies), f"expected an instance of a subclass of Bodies, not {bodies!r}")
    parts = internals(world)
    parts.services.setdefault(_AllBodies, _AllBodies(parts.plugins)).append(bodies)


def body_components(world: World) -> list[type]:
    """The components that make an entity a body. The list grows when a physics plugin wakes."""
    return [bodies.component for bodies in _bodies_of(world)]


def are_simulated(world: World, rows: Array) -> Array:
    """Whether physics says where each row is, as it does for a Character or a dynamic RigidBody."""
    is_simulated = np.zeros(len(rows), bool)
    for bodies in _bodies_of(world):
        is_simulated |= bodies.are_simulated(world, rows)
    return is_simulated


def ask_to_walk(world: World, rows: Array, offsets: Array) -> None:
    """Have the simulated ones of these rows go so far over the ground in this tick, as far as walls allow."""
    for bodies, chosen in _by_physics(world, rows):
        bodies.ask_to_walk(world, rows[chosen], offsets[chosen])


def follow_root_motion(world: World, rows: Array, offsets: Array, dt: float) -> None:
    """As `ask_to_walk`, for steps that an animation takes. They replace a Character's level velocity."""
    for bodies, chosen in _by_physics(world, rows):
        bodies.follow_root_motion(world, rows[chosen], offsets[chosen], dt)


def hold(world: World, rows: Array) -> None:
    """Say that these rows have just been put in place, so that any that are simulated gather no speed."""
    for bodies, chosen in _by_physics(world, rows):
        bodies.hold(world, rows[chosen])


def have_colliders(world: World, rows: Array) -> Array:
    """Whether some physics plugin gives each row a shape of its own."""
    has_collider = np.zeros(len(rows), bool)
    for bodies in _bodies_of(world):
        has_collider |= bodies.have_colliders(world, rows)
    return has_collider


def collider_bounds(world: World, rows: Array) -> Cylinders:
    """An upright cylinder around each row's collider. A row that has none gets zeros."""
    all_bodies = _bodies_of(world)
    if len(all_bodies) == 1 and 0 < np.count_nonzero(all_bodies[0].have_colliders(world, rows)) == len(rows):
        return all_bodies[0].collider_bounds(world, rows)
    bounds = Cylinders(np.zeros((len(rows), 3)), np.zeros(len(rows)), np.zeros(len(rows)))
    for bodies in _bodies_of(world):
        chosen = bodies.have_colliders(world, rows)
        if chosen.any():
            for whole, part in zip(bounds, bodies.collider_bounds(world, rows[chosen]), strict=True):
                whole[chosen] = part
    return bounds


def pedestrians(world: World) -> Pedestrians | None:
    """The bodies that walk by themselves, or None if there are none."""
    groups = [group for bodies in _bodies_of(world) if (group := bodies.pedestrians(world))]
    if len(groups) < 2:
        return groups[0] if groups else None
    entities = np.concatenate([group.entities for group in groups])
    velocities = np.concatenate([group.velocities for group in groups])
    return Pedestrians(entities, velocities)


def _bodies_of(world: World) -> Sequence[Bodies]:
    registered: _AllBodies | None = internals(world).services.get(_AllBodies)
    return registered.items if registered else ()


def _by_physics(world: World, rows: Array) -> Iterator[tuple[Bodies, Array]]:
    """Each physics that simulates any of these rows, with the indices of those among them."""
    if not len(rows):
        return
    for bodies in _bodies_of(world):
        (chosen,) = bodies.are_simulated(world, rows).nonzero()
        if len(chosen):
            yield bodies, chosen
