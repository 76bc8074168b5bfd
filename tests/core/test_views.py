"""What is given a handle's vector keeps the value, and not the row."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

from engine import EngineError, Transform, tween


@dataclass
class Bell:
    at: object


@dataclass(frozen=True, slots=True)
class Gong:
    at: object


class Chime(NamedTuple):
    at: object


@pytest.mark.parametrize("cls", [Bell, Gong, Chime])
@pytest.mark.parametrize("after", [0, 0.1])
def test_an_event_keeps_the_place_that_it_was_given(app, world, cls, after):
    heard = []
    app.add_system(lambda world, dt: heard.extend(list(event.at) for event in world.events(cls)))
    bomb = world.spawn(Transform((1, 2, 3)))
    world.emit(cls(world.get(bomb, Transform).position), after=after)
    world.despawn(bomb)
    app.step(10)
    assert heard == [[1, 2, 3]]


def test_a_tweens_event_keeps_the_place_that_it_was_given(app, world):
    lift = world.spawn(pose := Transform((1, 2, 3)))
    tween(world, lift, Transform, position=(0, 0, 0), seconds=0.1, then=Bell([pose.position]))
    app.step(6)
    assert world.events(Bell)[0].at[0].tolist() == [1, 2, 3]


def test_a_component_keeps_the_place_that_it_was_given(world):
    pose = world.get(world.spawn(Transform((1, 2, 3))), Transform)
    holder = world.spawn(Bell(pose.position))
    pose.position = (0, 0, 0)
    assert world.get(holder, Bell).at.tolist() == [1, 2, 3]


def test_a_resource_keeps_the_place_that_it_was_given(world):
    pose = world.get(world.spawn(Transform((1, 2, 3))), Transform)
    world.add_resource(Bell({"home": pose.position}))
    pose.position = (0, 0, 0)
    assert world.resource(Bell).at["home"].tolist() == [1, 2, 3]


def test_a_view_of_the_games_own_array_stays_a_view(world):
    grid = np.zeros((2, 3))
    world.get(world.spawn(Bell(grid[1])), Bell).at[0] = 7
    assert grid[1, 0] == 7


def test_three_scales_mean_the_same_for_any_count(world):
    *_, last = world.spawn_many(3, Transform.many(scale=np.array([1.0, 2.0, 3.0])))
    assert world.get(last, Transform).scale.tolist() == [3, 3, 3]
    with pytest.raises(EngineError, match="give a tuple"):
        world.spawn_many(5, Transform.many(scale=np.array([1.0, 2.0, 3.0])))
