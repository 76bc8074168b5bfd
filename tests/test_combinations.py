"""Random pairs and triples of the built-in components, on an entity and its parent, in a walled room.

The components come from the registry, so a new one joins by itself. Each combination is refused by name, or
else stays finite, stays still while nothing drives it, stays inside the room, and survives a save.
ECLIPTIC_COMBINATIONS sets how many are tried.
"""

import os
import random
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from figures import write_figure

from engine import (
    Agent,
    Animator,
    App,
    Character,
    Collider,
    EngineError,
    Navigation,
    RigidBody,
    Texture,
    Transform,
    Vehicle,
)
from engine.ecs.base_world import internals
from engine.tools.inspector import FieldChoices
from support import HAS_SHORT_SWEEPS, ROOT, place

COUNT = int(os.environ.get("ECLIPTIC_COMBINATIONS", 20 if HAS_SHORT_SWEEPS else 100))
BATCHES = 10
SOUND = ROOT / "assets/flight/engine.wav"
START = (0.5, 1.3, 0.0)
STILL = 0.02
"""The most that any number in the matrix of a thing at rest may change."""
HALF_WIDTH = 4.0
"""From the middle of the room to each wall."""
INERT = ("engine.graphics.components", "engine.features.audio", "engine.ecs", "engine.app.states")
"""Components of these packages move nothing, so they are picked less often."""


@cache
def components():
    """The built-in components by name, apart from Transform."""
    with App() as app:
        registered = internals(app.world).registry.components()
    built_in = {name: cls for name, cls in sorted(registered.items()) if cls.__module__.startswith("engine.")}
    del built_in["Transform"]
    return built_in


def settings(name, entity, post):
    """What makes a component do something. Other required fields get the editor's first values."""
    return {
        "Mesh": {"model": "figure.gltf"},
        "Animator": {"clip": "Stand", "root_motion": True},
        "JointTurn": {"joint": "head", "target": post},
        "Reach": {"joint": "head", "target": post, "joints": 1},
        "Socket": {"joint": "chest"},
        "Joint": {"kind": "ball", "a": entity},
        "Terrain": {"heights": np.zeros((3, 3)), "size": (2, 2)},
        "Boom": {"target": post},
        "Follow": {"target": post},
        "LookAt": {"target": post},
        "Picture": {"texture": Texture(np.zeros((2, 2, 3), np.uint8))},
        "Sound": {"file": SOUND},
    }.get(name, {})


def spawn_room(world):
    """Returns a post, for components to aim at."""
    world.add_resource(Navigation())
    world.spawn(Transform((0, -0.5, 0)), Collider("box", (2 * HALF_WIDTH + 2, 1, 2 * HALF_WIDTH + 2)))
    for side in (-HALF_WIDTH - 0.1, HALF_WIDTH + 0.1):
        world.spawn(Transform((side, 4, 0)), Collider("box", (0.2, 8, 2 * HALF_WIDTH + 1)))
        world.spawn(Transform((0, 4, side)), Collider("box", (2 * HALF_WIDTH + 1, 8, 0.2)))
    return world.spawn(Transform((-2, 1, 2)))


def equip(world, entity, names, post):
    """Add the named components, after those that they require."""
    classes = [components()[name] for name in names]
    required = [need for cls in classes for need in getattr(cls, "__requires__", ())]
    choices = FieldChoices(world, Path.cwd(), dict)
    added = []
    for cls in dict.fromkeys([*required, *classes]):
        if cls is not Transform:
            fields = settings(cls.__name__, entity, post) or choices.initial_values(cls)
            added.append(cls(**fields))
    world.add(entity, *added)


def spawn_pair(world, on_parent, on_child):
    post = spawn_room(world)
    parent = world.spawn(Transform(START, {"yaw": 0.5}, 1.25), name="parent")
    child = world.spawn(Transform((1.5, 0, 0.2)), name="child", parent=parent)
    equip(world, parent, on_parent, post)
    equip(world, child, on_child, post)
    return parent, child


def drive(app, entity):
    """Send it at the north wall, by whatever means it has."""
    world = app.world
    app.input.press("w")
    if world.has(entity, Agent):
        world.get(entity, Agent).destination = (0, 0, -3 * HALF_WIDTH)
    elif world.has(entity, Vehicle):
        world.get(entity, Vehicle).throttle = 1
    elif world.has(entity, Character):
        world.get(entity, Character).velocity[2] = -6
    elif world.has(entity, RigidBody):
        world.get(entity, RigidBody).velocity = (0, 0, -6)
    if world.has(entity, Animator):
        world.get(entity, Animator).play("Run")


def drift(app, entities):
    """How far they move and turn in a third of a second, once they have had time to settle."""
    app.step(150)
    before = app.world.world_matrices(entities)
    app.step(20)
    return np.abs(app.world.world_matrices(entities) - before).max()


@cache
def moves_by_itself(name):
    with App() as app:
        try:
            return drift(app, spawn_pair(app.world, [], [name])) > STILL
        except EngineError:
            return False


def is_solid(world, entity):
    return world.has(entity, Agent) or (world.has(entity, RigidBody) and world.has(entity, Collider))


def is_ghost(world, entity):
    """A body with no Collider rightly falls through the floor."""
    return world.has(entity, RigidBody) and not world.has(entity, Collider)


def was_carried(world, parent):
    """A parent that isn't solid goes through walls, and takes its child along."""
    return not is_solid(world, parent) and not np.allclose(place(world, parent), START)


def faults_of(on_parent, on_child):
    """Yield a sentence for each thing that goes wrong. The arguments are names of components."""
    names = [*on_parent, *on_child]
    with App() as app, App() as later:
        world = app.world
        pair = spawn_pair(world, on_parent, on_child)
        parent, child = pair
        moved = drift(app, pair)
        has_reason = is_ghost(world, child) or was_carried(world, parent)
        if moved > STILL and not has_reason and not any(map(moves_by_itself, names)):
            yield f"it drifts by {moved:.3f}"
        for entity in pair:
            drive(app, entity)
        app.step(30)
        app.save_game("room.save")
        later.load_game("room.save")
        later.input.press("w")
        app.step(60)
        later.step(60)
        if app.checksum() != later.checksum() and "Transient" not in names:  # which saves leave out
            yield "it goes on differently after a load"
        if not np.isfinite(world.world_matrices(pair)).all():
            yield "it is not finite"
        confined = [parent] if was_carried(world, parent) else pair
        for entity in confined:
            x, y, z = place(world, entity)
            is_inside = max(abs(x), abs(z)) <= HALF_WIDTH and -0.1 < y < 8
            if is_solid(world, entity) and not is_inside:
                yield f"the {world.name_of(entity)} has left the room, and is at {x:.1f}, {y:.1f}, {z:.1f}"


def check(on_parent, on_child):
    """The faults of a combination. A refusal is no fault, if it names the entity and a component."""
    try:
        return list(faults_of(on_parent, on_child))
    except EngineError as error:
        is_named = any(name in str(error) for name in ("parent", "child"))
        is_explained = any(name in str(error) for name in components())
        return [] if is_named and is_explained else [f"the refusal doesn't name them: {error}"]


def combinations(seed):
    dice = random.Random(seed)
    names = list(components())
    counts = [1 if cls.__module__.startswith(INERT) else 4 for cls in components().values()]
    for _ in range(COUNT // BATCHES):
        picked = dice.sample(names, dice.choice((2, 3, 3)), counts=counts)
        split = dice.choice((0, 1, 1, 2))
        yield picked[:split], picked[split:]


@pytest.fixture(autouse=True)
def figure():
    clips = {
        "Stand": [(0, "translation", [(0, 1, 0)] * 2)],
        "Run": [(0, "translation", [(0, 1, 0), (0, 1, -6)])],
    }
    write_figure(Path("figure.gltf"), clips)


@pytest.mark.parametrize("name", components())
def test_a_component_is_sound_alone(name):
    assert check([], [name]) == []


@pytest.mark.parametrize("seed", range(BATCHES))
def test_components_are_refused_by_name_or_work_together(seed):
    faults = []
    for on_parent, on_child in combinations(seed):
        faults += [f"{on_parent} above {on_child}: {fault}" for fault in check(on_parent, on_child)]
    assert not faults, "\n".join(faults)
