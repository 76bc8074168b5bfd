"""Large and deep state, in snapshots, the history and the checksum."""

import gc
import tracemalloc
from dataclasses import dataclass, field, make_dataclass

import numpy as np
import pytest

from engine import App, Collider, RigidBody, Transform


@dataclass(eq=False)
class Link:
    number: int
    onward: dict = field(default_factory=dict)


@dataclass
class Land:
    chunks: dict


def held_after(app, ticks):
    tracemalloc.start()
    app.step(ticks)
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return held / 1e6


@pytest.mark.parametrize("way", ["snapshot", "save"])
def test_a_ring_of_five_thousand_objects_needs_no_recursion(app, world, way):
    ring = [Link(number) for number in range(5000)]
    for here, there in zip(ring, ring[1:] + ring[:1], strict=True):
        here.onward["next"] = [there]
    world.add_resource(Land({"start": ring[0]}))
    world.register(Link)
    checksum, snapshot = app.checksum(), app.snapshot()
    app.save_game("slot.save")
    ring[4000].number = -1
    assert app.checksum() != checksum
    app.restore(snapshot) if way == "snapshot" else app.load_game("slot.save")
    start = at = world.resource(Land).chunks["start"]
    for number in range(5000):
        assert at.number == number
        (at,) = at.onward["next"]
    assert at is start and app.checksum() == checksum


def test_the_history_counts_arrays_wherever_they_are(app, world):
    world.add_resource(Land({n: [np.zeros(16_000)] for n in range(4)}))
    app.add_system(
        lambda world, dt: [each[0].fill(world.tick) for each in world.resource(Land).chunks.values()]
    )
    app.step()
    app.keep_history(megabytes=3)
    assert held_after(app, 600) < 3.75 and len(app.history) >= 90
    app.rewind(70)
    assert world.resource(Land).chunks[3][0][-1] == app.tick - 1 == 530


def test_snapshots_share_what_has_not_changed(app, world):
    heights = np.zeros((500, 1000))
    world.add_resource(Land({"heights": heights}))
    app.add_system(lambda world, dt: world.resource(Land).chunks["heights"].put(0, world.tick))
    app.step()
    app.keep_history(megabytes=8)
    assert held_after(app, 600) < 10 and len(app.history) > 300
    app.rewind(295)
    assert world.resource(Land).chunks["heights"].sum() == app.tick - 1


def test_the_checksum_tells_two_classes_of_one_name_apart():
    def checksum(first, second):
        world = (app := App()).world
        for module, value in (("north", first), ("south", second)):
            cls = make_dataclass("Gate", [("open", int)])
            cls.__module__ = module
            world.add_resource(cls(value))
        return app.checksum()

    assert len({checksum(0, 0), checksum(0, 1), checksum(1, 0), checksum(0, 0)}) == 3


def test_the_checksum_covers_what_only_rapier_knows():
    """Two worlds whose components agree, though one crate sleeps and the other has just been put there."""
    app, fresh = App(), App()
    app.world.spawn(Transform((0, -0.5, 0), scale=(9, 1, 9)), Collider())
    app.world.spawn(Transform((0, 0.5, 0)), Collider(), RigidBody())
    app.step(300)
    app.save_game("slot.save")
    fresh.load_game("slot.save")
    fresh.step()
    app.step()
    assert fresh.checksum() == app.checksum()
    body = app.world.get(2, RigidBody)
    body.velocity = (1, 0, 0)
    app.step(0)
    body.velocity = (0, 0, 0)
    app.step(0)
    assert repr(app.world.components(2)) == repr(fresh.world.components(2))
    assert fresh.checksum() != app.checksum()
