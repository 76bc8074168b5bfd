"""Ropes: a component, a solver with state of its own, and the plugin that installs them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine import App, Color, Draws, EngineError, Entity, Physics, Transform, World, maths, systems
from engine.plugin import Checked, add_draws, add_state, declare, describe, on_add, on_remove, service

__all__ = ["Rope", "plugin", "points_of"]

Chain = NDArray[np.float64]
"""A rope's points now, and a tick ago: an array of shape (2, links + 1, 3)."""
ROUNDS = 20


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


def points_of(world: World, entity: int) -> NDArray[np.float64]:
    """Where a rope's points are, from its entity to its end."""
    world.get(entity, Rope)
    return np.array(service(world, Solver).chains[entity][0])


def hang(world: World, entities: NDArray[np.int64]) -> None:
    """Lay each new rope out straight: toward its load, or else down."""
    for entity in entities.tolist():
        rope, top = world.get(entity, Rope), world.get(entity, Transform).world_position
        load = load_of(world, rope)
        end = load.world_position if load else top - (0, rope.length, 0)
        service(world, Solver).chains[entity] = np.array([np.linspace(top, end, max(rope.links, 1) + 1)] * 2)


def drop(world: World, entities: NDArray[np.int64]) -> None:
    for entity in entities.tolist():
        del service(world, Solver).chains[entity]


def load_of(world: World, rope: Rope) -> Transform | None:
    return world.get(rope.load, Transform) if rope.load and world.has(rope.load, Transform) else None


def swing_ropes(world: World, dt: float) -> None:
    """Verlet's step, x += (x - before) + g dt², and then each link is pulled back to its length."""
    chains, gravity = service(world, Solver).chains, np.array(world.resource(Physics).gravity)
    for entity, (rope, transform) in world.query(Rope, Transform):
        if not (rope.links >= 1 and rope.length > 0 and rope.weight > 0):
            raise EngineError(f"the Rope of {describe(world, entity)} needs links, length and weight above 0")
        if chains[entity].shape[1] != rope.links + 1:  # as after an edit in the inspector
            hang(world, np.array([entity]))
        (now, before), load = chains[entity], load_of(world, rope)
        new = now + (now - before) / (1 + rope.drag * dt) + gravity * dt * dt
        new[0] = transform.world_position
        lightness = np.array([0.0, *[1.0] * (rope.links - 1), 1 / rope.weight if load else 1.0])[:, None]
        for first in (0, 1) * ROUNDS:  # every other link at once, since those share no point
            a, b = slice(first, -1, 2), slice(first + 1, None, 2)
            apart = new[b] - new[a]
            distance = np.linalg.norm(apart, axis=1, keepdims=True).clip(1e-12)
            excess = apart * (1 - rope.length / rope.links / distance).clip(0) / (lightness[a] + lightness[b])
            new[a] += excess * lightness[a]
            new[b] -= excess * lightness[b]
        chains[entity] = np.array([new, now])
        if load:
            load.world_position = new[-1]


def draw_ropes(draws: Draws) -> None:
    """A cylinder for each link. The last point is the load as this frame shows it, so the two never part."""
    world = draws.world
    for entity, (rope,) in world.query(Rope):
        points = points_of(world, entity)
        if rope.load and load_of(world, rope):
            points += np.linspace(0, world.drawn_matrix(rope.load)[3, :3] - points[-1], len(points))
        along, links = np.diff(points, axis=0), np.tile(np.eye(4), (len(points) - 1, 1, 1))
        side = maths.normalize(np.cross(along, (0.3, 0.1, 0.9))) * rope.thickness
        links[:, 0, :3], links[:, 1, :3] = side, along * 1.05
        links[:, 2, :3], links[:, 3, :3] = np.cross(side, maths.normalize(along)), points[:-1] + along / 2
        draws.mesh("cylinder", links, rope.color, entity=entity)


def save(world: World) -> dict[int, Chain] | None:
    return dict(sorted(service(world, Solver).chains.items())) or None


def restore(world: World, chains: dict[int, Chain] | None) -> None:
    service(world, Solver).chains = chains or {}


def without(world: World, chains: dict[int, Chain], left_out: NDArray[np.int64]) -> dict[int, Chain]:
    return {entity: chain for entity, chain in chains.items() if entity not in left_out}


def check(chains: dict[int, Chain]) -> None:
    if not all(chain.shape[::2] == (2, 3) and chain.ndim == 3 for chain in chains.values()):
        raise ValueError("a rope has the wrong shape")


def plugin(app: App) -> None:
    """Install ropes: `app.add_plugin(ecliptic_rope.plugin)`, or `--plugin ecliptic_rope`."""
    declare(app.world, Rope)
    on_add(app.world, Rope, hang)
    on_remove(app.world, Rope, drop)
    add_state(app.world, "rope", save=save, restore=restore, check=check, without=without)
    app.add_system(swing_ropes, "physics", before=systems.step_physics)
    add_draws(app.world, draw_ropes)
