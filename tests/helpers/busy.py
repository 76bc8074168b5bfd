"""A game that uses every kind of state. `python busy.py SAVE TICKS` goes on from a save and prints
its checksum.
"""

import enum
import sys
from collections import defaultdict
from dataclasses import dataclass, field

from engine import (
    App,
    Boom,
    Camera,
    Collider,
    ColumnComponent,
    ContactBegan,
    Controllable,
    Emitter,
    Input,
    Material,
    Mesh,
    Orbit,
    RigidBody,
    Shake,
    Transform,
    Vec3,
)


class Kind(enum.Enum):
    LIGHT = 1
    HEAVY = 2


class Drift(ColumnComponent):
    way: Vec3 = (0.0, 0.0, 0.0)
    label: str = ""


@dataclass
class Life:
    ticks: int
    kind: Kind
    pose: Transform


@dataclass
class Died:
    entity: int


@dataclass
class Tally:
    hits: dict = field(default_factory=lambda: defaultdict(int))
    dead: list = field(default_factory=list)


def spawn_crate(world):
    """A falling body that will die, with a drifting child that emits particles."""
    pose = Transform(world.random.normal((0, 2, 0), 0.6))
    kind = Kind(1 + world.tick % 2)
    life = Life(int(world.random.integers(5, 70)), kind, pose)
    mesh = Mesh("cube", material=Material(metallic=kind.value / 2))
    body = world.spawn(pose, mesh, Collider(), RigidBody(bounce=0.4), life)
    drift = Drift(world.random.random(3), f"n{world.tick}")
    world.spawn(Transform((1, 0, 0)), Orbit(2), drift, Emitter(rate=20), parent=body)


def play(world, dt):
    """The game's one system. Saves and recordings in tests/data depend on its name and what it does."""
    tally = world.resource(Tally)
    tally.dead += [event.entity for event in world.events(Died)]
    for contact in world.events(ContactBegan):
        tally.hits[contact.a] += 1
    if world.random.random() < 0.3 or world.resource(Input).pressed("space"):
        spawn_crate(world)
    with world.columns(Transform, Drift) as (transforms, drifts):
        transforms.position += drifts.way * dt * world.random.random((len(drifts), 1))
    for entity, (life,) in world.query(Life):
        life.ticks -= 1 + (life.pose.position[1] < 0.6)
        if life.ticks <= 0:
            world.despawn(entity)
            world.emit(Died(entity))


def build(seed=0):
    """An app with the game set up."""
    app = App(seed=seed)
    app.world.spawn(Transform(scale=50), Mesh("plane"), Collider(), name="ground")
    hero = app.world.spawn(
        Transform((0, 0.5, 3)), Controllable(speed=2), Collider(), RigidBody("kinematic"), name="hero"
    )
    app.world.spawn(Camera(), Boom(hero), Shake(1, half_life=9))
    app.world.spawn(Transform((1, 0, 0)), Orbit(center=hero))
    app.add_system(play)
    return app


if __name__ == "__main__":
    app = build(seed=99)
    app.load_game(sys.argv[1])
    app.step(int(sys.argv[2]))
    print(app.checksum())
