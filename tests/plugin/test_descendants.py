"""A plugin that moves entities can find the rows that went with them."""

import numpy as np

from engine import Transform
from engine.kernels import entities_by_row, rows_of, with_descendants


def family(world, *entities):
    rows = with_descendants(world, rows_of(world, np.array(entities)))
    return sorted(entities_by_row(world)[rows].tolist())


def test_each_descendant_is_given_once(world):
    parent = world.spawn(Transform())
    child = world.spawn(Transform(), parent=parent)
    grandchild = world.spawn(Transform(), parent=child)
    world.spawn(Transform())
    assert family(world, parent, child) == [parent, child, grandchild]


def test_an_entity_that_is_gone_is_left_out(world):
    gone = world.spawn(Transform())
    living = world.spawn(Transform())
    world.despawn(gone)
    assert family(world, gone, living) == [living]
