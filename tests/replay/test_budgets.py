"""Large and deep state, in snapshots, the history and the checksum."""

import gc
import tracemalloc
from dataclasses import dataclass, field, make_dataclass

import numpy as np
import pytest

from engine import App, Collider, RigidBody, Transform

RING_LENGTH = 5000


@dataclass(eq=False)
class Link:
    number: int
    onward: dict = field(default_factory=dict)


@dataclass
class Land:
    chunks: dict


def megabytes_held_after(app, ticks):
    tracemalloc.start()
    app.step(ticks)
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held / 1e6


@pytest.mark.parametrize("way", ["snapshot", "save"])
def test_a_ring_of_five_thousand_objects_needs_no_recursion(app, world, way):
    ring = [Link(number) for number in range(RING_LENGTH)]
    for link, following in zip(ring, ring[1:] + ring[:1], strict=True):
        link.onward["next"] = [following]
    world.add_resource(Land({"start": ring[0]}))
    world.register(Link)
    checksum = app.checksum()
    snapshot = app.snapshot()
    app.save_game("slot.save")
    ring[4000].number = -1
    assert app.checksum() != checksum

    if way == "snapshot":
        app.restore(snapshot)
    else:
        app.load_game("slot.save")
    start = world.resource(Land).chunks["start"]
    link = start
    for number in range(RING_LENGTH):
        assert link.number == number
        (link,) = link.onward["next"]
    assert link is start
    assert app.checksum() == checksum


def test_the_history_counts_arrays_wherever_they_are(app, world):
    world.add_resource(Land({number: [np.zeros(16_000)] for number in range(4)}))

    @app.system
    def change_every_array(world, dt):
        for (array,) in world.resource(Land).chunks.values():
            array.fill(world.tick)

    app.step()
    app.keep_history(megabytes=3)
    assert megabytes_held_after(app, 600) < 3.75
    assert len(app.history) >= 90
    app.rewind(70)
    assert world.resource(Land).chunks[3][0][-1] == app.tick - 1 == 530


def test_snapshots_share_what_has_not_changed(app, world):
    world.add_resource(Land({"heights": np.zeros((500, 1000))}))
    app.add_system(lambda world, dt: world.resource(Land).chunks["heights"].put(0, world.tick))
    app.step()
    app.keep_history(megabytes=8)
    assert megabytes_held_after(app, 600) < 10
    assert len(app.history) > 300
    app.rewind(295)
    assert world.resource(Land).chunks["heights"].sum() == app.tick - 1


def test_the_checksum_tells_two_classes_of_one_name_apart():
    def checksum(north, south):
        app = App()
        for module, value in (("north", north), ("south", south)):
            gate = make_dataclass("Gate", [("open", int)])
            gate.__module__ = module
            app.world.add_resource(gate(value))
        return app.checksum()

    assert len({checksum(0, 0), checksum(0, 1), checksum(1, 0), checksum(0, 0)}) == 3


def test_the_checksum_covers_what_only_rapier_knows(app, world):
    """The components of two worlds agree, though one's crate sleeps and the other's has just been woken."""
    world.spawn(Transform((0, -0.5, 0), scale=(9, 1, 9)), Collider())
    crate = world.spawn(Transform((0, 0.5, 0)), Collider(), RigidBody())
    app.step(300)
    app.save_game("slot.save")
    twin = App()
    twin.load_game("slot.save")
    twin.step()
    app.step()
    assert twin.checksum() == app.checksum()

    body = world.get(crate, RigidBody)
    body.velocity = (1, 0, 0)
    app.step(0)
    body.velocity = (0, 0, 0)
    app.step(0)
    assert repr(world.components(crate)) == repr(twin.world.components(crate))
    assert twin.checksum() != app.checksum()
