"""esper's own functions, used on a World."""

from dataclasses import dataclass
from typing import NewType

import esper
import numpy as np

from engine import Mesh, Orbit, Transform
from support import close, place, turn_y


@dataclass
class Speed:
    x: float


class Mover(esper.Processor):
    def process(self, dt):
        for _, (transform, speed) in esper.get_components(Transform, Speed):
            transform.position[0] += speed.x * dt


def test_a_program_from_espers_manual(app, world):
    player = esper.create_entity(Transform(), Mesh("cube"))
    esper.add_component(player, Speed(6))
    moon = esper.create_entity(Transform((2, 0, 0)), Orbit(1))
    app.add_system(Mover())
    app.step(30)
    close(place(world, player), (3, 0, 0))
    close(place(world, moon), np.array([2, 0, 0]) @ turn_y(0.5))


def test_processors_given_to_esper_run_too(app, world):
    player = world.spawn(Transform(), Speed(60))
    esper.add_processor(Mover())
    app.step(2)
    close(esper.component_for_entity(player, Transform).position, (2, 0, 0))


def test_deleting_through_esper_takes_descendants_and_may_be_repeated(app, world):
    parent = world.spawn()
    child = world.spawn(parent=parent)
    kept = world.spawn()
    for _ in range(2):
        esper.delete_entity(parent)
        assert not world.exists(parent)
        app.step()
    assert not world.exists(child)
    assert world.entities() == [kept]


def test_components_swapped_through_esper(app, world):
    parent = world.spawn(Transform((1, 0, 0)))
    child = world.spawn(Transform((0, 0, 1)), Orbit(), parent=parent)
    esper.remove_component(child, Orbit)
    esper.add_component(child, Transform((0, 5, 0)))
    bare = esper.create_entity(Mesh())
    app.step(10)
    close(place(world, child), (1, 5, 0))
    close(place(world, bare), (0, 0, 0))


def test_clearing_espers_database_reuses_no_id(world):
    old = world.spawn(Transform(), name="old")
    esper.clear_database()
    assert len(world) == 0
    assert world.spawn(name="old") > old


def test_anything_hashable_may_be_an_alias(world):
    entity = esper.create_entity()
    for alias in (NewType("Lives", int), list[int], "pos"):
        esper.add_component(entity, 5, alias)
        assert esper.get_component(alias) == [(entity, 5)]
        assert esper.remove_component(entity, alias) == 5
        assert not esper.has_component(entity, alias)
