"""A plugin that says what its shapes follow from is asked for them only when that has changed."""

from dataclasses import dataclass

import numpy as np
import pytest

from engine import Collider, RigidBody, Transform
from engine.plugin import Heightfield, Solids, add_solids, solid_shapes


@dataclass
class Plateau:
    height: float = 1.0


class Plateaus(Solids):
    """Each is as high as its component says, plus the Y of its entity in the world."""

    asked = 0

    def heightfields(self, world):
        self.asked += 1
        grounds = {}
        for entity, (plateau, transform) in world.query(Plateau, Transform):
            heights = np.full((2, 2), plateau.height + transform.world_position[1], np.float32)
            grounds[entity] = Heightfield(heights, (1, 1))
        return grounds


class DeclaredPlateaus(Plateaus):
    shaped_by = (Plateau,)


def heights(world):
    return sorted(ground.heights.max() for ground in solid_shapes(world).heightfields.values())


def test_it_is_not_asked_while_only_other_things_move(app, world):
    solids = DeclaredPlateaus()
    add_solids(world, solids)
    world.spawn(Transform(), Plateau())
    world.spawn(Transform(), Collider(), RigidBody())
    app.step(2)
    solids.asked = 0
    app.step(10)
    assert solids.asked == 0


def test_one_that_declares_nothing_is_always_asked(app, world):
    solids = Plateaus()
    add_solids(world, solids)
    app.step()
    solid_shapes(world)
    solid_shapes(world)
    assert solids.asked == 2


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda world, entity: setattr(world.get(entity, Plateau), "height", 2.0), [2]),
        (lambda world, entity: world.add(entity, Plateau(3.0)), [3]),
        (lambda world, entity: world.get(world.parent_of(entity), Transform).position.fill(3), [4]),
        (lambda world, entity: world.spawn(Transform(), Plateau(5.0)), [1, 5]),
        (lambda world, entity: world.remove(entity, Plateau), []),
    ],
    ids=["field", "replaced", "parent moved", "spawned", "removed"],
)
def test_an_edit_is_noticed_and_so_is_its_undoing(app, world, edit, expected):
    add_solids(world, DeclaredPlateaus())
    entity = world.spawn(Transform(), Plateau(), parent=world.spawn(Transform()))
    app.step()
    before = app.snapshot()
    assert heights(world) == [1]
    edit(world, entity)
    assert heights(world) == expected
    app.restore(before)
    assert heights(world) == [1]
