"""Scenery stops a dynamic body that its parent carries, but not one that the game puts somewhere."""

import pytest

from engine import Collider, Mesh, Physics, RigidBody, Transform
from support import close, place

BEYOND_THE_WALL = (0.9, 0, 0)
AGAINST_THE_WALL = (0.35, 0, 0)


@pytest.fixture(params=[0, 100], ids=["few", "many"], autouse=True)
def scenery(request, world):
    """A thin wall, and far bodies. Edits are found in another way when there are many of those."""
    world.resource(Physics).gravity = (0, 0, 0)
    world.spawn(Transform((0.5, 0, 0)), Collider("box", (0.1, 4, 4)))
    for i in range(request.param):
        world.spawn(Transform((3 * i, 0, 50)), Collider(), RigidBody("fixed"))


@pytest.fixture
def parent(world):
    return world.spawn(Transform(), Mesh(), RigidBody("kinematic"))


@pytest.fixture
def crate(app, world, parent):
    crate = world.spawn(Transform(), Collider("box", 0.2), RigidBody(), parent=parent)
    app.step(3)
    return crate


def put_beyond_the_wall(app, crate):
    app.world.get(crate, Transform).world_position = BEYOND_THE_WALL
    app.step()


def test_a_wall_stops_a_child_whose_parent_moves(app, world, parent, crate):
    world.get(parent, Transform).position = BEYOND_THE_WALL
    app.step()
    close(place(world, crate), AGAINST_THE_WALL, 1e-3)


def test_a_wall_stops_a_child_whose_grandparent_moves(app, world, parent, crate):
    grandparent = world.spawn(Transform())
    world.set_parent(parent, grandparent)
    app.step(3)
    world.get(grandparent, Transform).position = BEYOND_THE_WALL
    app.step()
    close(place(world, crate), AGAINST_THE_WALL, 1e-3)


def test_a_wall_stops_a_child_that_is_moved_along_with_its_parent(app, world, parent, crate):
    world.get(parent, Transform).position = (0.1, 0, 0)
    put_beyond_the_wall(app, crate)
    close(place(world, crate), AGAINST_THE_WALL, 1e-3)


def test_a_child_of_a_still_parent_is_put_through_a_wall(app, world, crate):
    put_beyond_the_wall(app, crate)
    close(place(world, crate), BEYOND_THE_WALL, 1e-3)


@pytest.mark.parametrize(
    ("component", "field", "value"),
    [(RigidBody, "mass", 5), (Mesh, "model", "sphere"), (Mesh, "color", "red")],
)
def test_an_edit_that_does_not_move_the_parent_carries_nothing(
    app, world, parent, crate, component, field, value
):
    setattr(world.get(parent, component), field, value)
    put_beyond_the_wall(app, crate)
    close(place(world, crate), BEYOND_THE_WALL, 1e-3)


def test_an_earlier_move_of_the_parent_carries_nothing(app, world, parent, crate):
    world.get(parent, Transform).position = (0, 1, 0)
    world.get(crate, Transform).position = (0, -1, 0)  # So the crate stays where it is in the world.
    app.step()
    put_beyond_the_wall(app, crate)
    close(place(world, crate), BEYOND_THE_WALL, 1e-3)


def test_a_change_of_parent_carries_nothing(app, world, crate):
    world.set_parent(crate, world.spawn(Transform((0, 1, 0))))
    put_beyond_the_wall(app, crate)
    close(place(world, crate), BEYOND_THE_WALL, 1e-3)


def test_a_restore_carries_nothing(app, world, parent, crate):
    snapshot = app.snapshot()
    world.get(parent, Transform).position = (0, 1, 0)
    app.step()
    app.restore(snapshot)
    put_beyond_the_wall(app, crate)
    close(place(world, crate), BEYOND_THE_WALL, 1e-3)
