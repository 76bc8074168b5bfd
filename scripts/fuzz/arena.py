"""A small game with most kinds of state and of message, from which the fuzzers' seeds are made."""

import enum
from collections import deque
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

import engine
from engine import (
    App,
    Collider,
    ColumnComponent,
    Entity,
    ItemStack,
    Mesh,
    RigidBody,
    SlotMove,
    Transform,
    Vec3,
    World,
    tr,
    tween,
)
from game import ASSETS


class Team(enum.Enum):
    RED = 1
    BLUE = 2


class Perk(enum.Flag):
    QUICK = 1
    STRONG = 2


class Cell(NamedTuple):
    x: int
    z: int


class Fighter(ColumnComponent):
    team: Team = Team.RED
    foe: Entity | None = None
    is_alive: bool = True
    way: Vec3 = (0.0, 0.0, 1.0)


@dataclass
class Pocket:
    pose: Transform
    things: list[object]


@dataclass
class Scores:
    by_cell: dict[Cell, float] = field(default_factory=dict)
    recent: deque[int] = field(default_factory=lambda: deque(maxlen=3))


@dataclass(frozen=True)
class Scored:
    points: int


@dataclass(frozen=True)
class Order:
    what: str
    where: Vec3 = (0.0, 0.0, 0.0)
    cells: tuple[Cell, ...] = ()
    perks: Perk = Perk.QUICK
    pace: Literal["slow", "fast"] = "slow"
    notes: dict[str, object] = field(default_factory=dict)


MESSAGES = (
    Order("tower"),
    Order(tr("{count} wall", "{count} walls", count=2), np.ones(3), (Cell(1, 2),), Perk.QUICK | Perk.STRONG),
    Order("é", notes={"a": [1.5, None, {2}], "b": np.float32(2), "c": frozenset({Team.RED})}),
    Team.BLUE,
    SlotMove("bag", 0, "chest", 1, ItemStack("coin", 3)),
)


def score(world: World, dt: float) -> None:
    scores = world.resource(Scores)
    scores.recent.extend(event.points for event in world.events(Scored))
    scores.recent.extend(entity for entity in world.changed(Fighter))
    scores.by_cell[Cell(world.tick % 3, 0)] = world.random.random()
    world.emit(Scored(world.tick))


def plain() -> App:
    """The game's own classes, and what is drawn."""
    app = App()
    world = app.world
    app.add_system(score)
    hero = world.spawn(Transform((0, 1, 0)), Fighter(), Mesh(ASSETS / "rock.glb"), name="hero")
    triangle = engine.Geometry([(0, 0, 0), (1, 0, 0), (0, 1, 0)])
    material = engine.Material(texture=ASSETS / "grid.png", uniforms={"glow": (1, 2, 3)})
    foe = world.spawn(Fighter(Team.BLUE, hero), Mesh(triangle, material=material), parent=hero)
    things = [{1, 2}, b"bytes", np.arange(4), np.int32(7), Perk.STRONG, np.random.default_rng(1)]
    world.spawn(Pocket(world.get(foe, Transform), [things, things]), engine.Transient())
    world.spawn(engine.Text(tr("Score: {points}", points=3)), engine.Emitter(rate=30))
    world.spawn(engine.Camera(), engine.Boom(hero))
    tween(world, hero, Transform, position=(3, 1, 0), seconds=5, then=Scored(9))
    world.emit(Scored(1), after=3)
    return app


def physical() -> App:
    """Bodies, a joint, a character and an agent, on a terrain."""
    app = App()
    world = app.world
    world.spawn(engine.Terrain(np.zeros((4, 4)), (12, 12)), Collider())
    crate = world.spawn(Transform((0, 0.5, 0)), Collider(), RigidBody())
    ball = world.spawn(Transform((0, 1.5, 0)), Collider("sphere"), RigidBody())
    world.spawn(Transform((0, 1, 0)), engine.Joint("ball", crate, ball))
    world.spawn(Transform((3, 1, 0)), Collider("capsule"), engine.Character())
    world.spawn(Transform((-3, 0, 3)), Mesh("cone"), Collider("mesh"))
    world.add_resource(engine.Navigation())
    world.spawn(Transform((-3, 0, -3)), engine.Agent(destination=(3, 0, -3)))
    world.spawn(Transform((5, 0, 5)), Mesh(ASSETS / "figure.glb"), engine.Animator())
    return app
