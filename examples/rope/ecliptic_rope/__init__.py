"""Ropes: a component, a solver with state of its own, and the plugin that installs them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine import App, Color, Draws, EngineError, Entity, Physics, Transform, World, maths, systems
from engine.plugin import Checked, add_draws, add_state, declare, describe, on_add, on_remove, service

__all__ = ["Rope", "plugin", "points_of"]

Points = NDArray[np.float64]
"""Positions along a rope, from its top to its end: an array of shape (links + 1, 3)."""
Chain = NDArray[np.float64]
"""A rope's points now, and a tick ago: an array of shape (2, links + 1, 3)."""
ITERATIONS = 20
"""How many times in a tick each link is pulled back to its length. With fewer, a rope stretches."""


@dataclass
class Rope(Checked):
    """Hangs from its entity, and carries `load`, which weighs as much as `weight` links, on its end."""

    __requires__ = (Transform,)

    length: float = 3.0
    links: int = 12
    load: Entity | None = None
    weight: float = 8.0
    drag: float = 0.15
    color: Color = "#e8c98a"
    thickness: float = 0.06


class Solver:
    """Each rope's chain. It is no component, so scenes and the inspector show only what an author sets."""

    def __init__(self) -> None:
        self.chains: dict[int, Chain] = {}


def points_of(world: World, entity: int) -> Points:
    """Where a rope's points are, from its entity to its end."""
    world.get(entity, Rope)  # this raises a clear error if the entity has no rope
    points, _ = service(world, Solver).chains[entity]
    return np.array(points)


def load_of(world: World, rope: Rope) -> Transform | None:
    """The Transform of what the rope carries, if that still exists."""
    if rope.load and world.has(rope.load, Transform):
        return world.get(rope.load, Transform)
    return None


def straight_chain(world: World, entity: int) -> Chain:
    """A rope at rest, laid out toward its load, or else down."""
    rope = world.get(entity, Rope)
    load = load_of(world, rope)
    top = world.get(entity, Transform).world_position
    end = load.world_position if load else top - (0, rope.length, 0)
    points = np.linspace(top, end, max(rope.links, 1) + 1)
    return np.array([points, points])


def add_chains(world: World, entities: NDArray[np.int64]) -> None:
    for entity in entities.tolist():
        service(world, Solver).chains[entity] = straight_chain(world, entity)


def remove_chains(world: World, entities: NDArray[np.int64]) -> None:
    for entity in entities.tolist():
        del service(world, Solver).chains[entity]


def swing_ropes(world: World, dt: float) -> None:
    """Move each point by Verlet integration, and then pull each link back to its length."""
    chains = service(world, Solver).chains
    gravity = np.array(world.resource(Physics).gravity)
    for entity, (rope, transform) in world.query(Rope, Transform):
        if not (rope.links >= 1 and rope.length > 0 and rope.weight > 0):
            raise EngineError(f"the Rope of {describe(world, entity)} needs links, length and weight above 0")
        if chains[entity].shape[1] != rope.links + 1:  # `links` was edited, as in the inspector
            chains[entity] = straight_chain(world, entity)

        current, previous = chains[entity]
        points = current + (current - previous) / (1 + rope.drag * dt) + gravity * dt * dt
        points[0] = transform.world_position

        load = load_of(world, rope)
        inverse_masses = np.ones((len(points), 1))
        inverse_masses[0] = 0  # the top is fixed
        if load:
            inverse_masses[-1] = 1 / rope.weight
        tighten(points, inverse_masses, link_length=rope.length / rope.links)

        chains[entity] = np.array([points, current])
        if load:
            load.world_position = points[-1]


def tighten(points: Points, inverse_masses: NDArray[np.float64], link_length: float) -> None:
    """Pull together the ends of each link that is too long. The lighter end moves farther."""
    for _ in range(ITERATIONS):
        for first in (0, 1):  # every other link at once, since those share no point
            upper = slice(first, -1, 2)
            lower = slice(first + 1, None, 2)
            links = points[lower] - points[upper]
            lengths = np.linalg.norm(links, axis=1, keepdims=True).clip(min=1e-12)
            excess = links * (1 - link_length / lengths).clip(min=0)
            pull = excess / (inverse_masses[upper] + inverse_masses[lower])
            points[upper] += pull * inverse_masses[upper]
            points[lower] -= pull * inverse_masses[lower]


def draw_ropes(draws: Draws) -> None:
    """Draw a cylinder for each link."""
    world = draws.world
    for entity, (rope,) in world.query(Rope):
        points = points_of(world, entity)
        if rope.load and load_of(world, rope):
            # A frame shows the load between two ticks. Bend the rope to meet it, so that the two never part.
            gap = world.drawn_matrix(rope.load)[3, :3] - points[-1]
            points += np.linspace(0, gap, len(points))
        draws.mesh("cylinder", link_matrices(points, rope.thickness), rope.color, entity=entity)


def link_matrices(points: Points, thickness: float) -> NDArray[np.float64]:
    """For each link, the matrix that lays a cylinder along it. Its rows are three axes and a position."""
    links = np.diff(points, axis=0)
    unlikely_direction = (0.3, 0.1, 0.9)  # any will do that is not along a link
    sideways = maths.normalize(np.cross(links, unlikely_direction)) * thickness
    matrices = np.tile(np.eye(4), (len(links), 1, 1))
    matrices[:, 0, :3] = sideways
    matrices[:, 1, :3] = links * 1.05  # the overlap hides the joints
    matrices[:, 2, :3] = np.cross(sideways, maths.normalize(links))
    matrices[:, 3, :3] = points[:-1] + links / 2
    return matrices


def save(world: World) -> dict[int, Chain] | None:
    """The chains in order of entity, so that equal states give one checksum. None if there are no ropes."""
    chains = service(world, Solver).chains
    return dict(sorted(chains.items())) if chains else None


def restore(world: World, chains: dict[int, Chain] | None) -> None:
    service(world, Solver).chains = chains or {}


def without(world: World, chains: dict[int, Chain], left_out: NDArray[np.int64]) -> dict[int, Chain]:
    """The chains, less those of the entities that a save leaves out."""
    return {entity: chain for entity, chain in chains.items() if entity not in left_out}


def check(chains: dict[int, Chain]) -> None:
    """Refuse a damaged save before any of it is restored."""
    for chain in chains.values():
        if chain.ndim != 3 or chain.shape[0] != 2 or chain.shape[2] != 3:
            raise ValueError("a rope has the wrong shape")


def plugin(app: App) -> None:
    """Install ropes: `app.add_plugin(ecliptic_rope.plugin)`, or `--plugin ecliptic_rope`."""
    declare(app.world, Rope)
    on_add(app.world, Rope, add_chains)
    on_remove(app.world, Rope, remove_chains)
    add_state(app.world, "rope", save=save, restore=restore, check=check, without=without)
    app.add_system(swing_ropes, "physics", before=systems.step_physics)
    add_draws(app.world, draw_ropes)
