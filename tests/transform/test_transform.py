"""The methods and properties of one Transform."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import Transform, World
from support import close, place

QUARTER = math.pi / 2


def test_directions_follow_the_rotation_whatever_the_scale():
    pose = Transform(rotation={"yaw": QUARTER}, scale=5)
    close([pose.forward, pose.right, pose.up], [(-1, 0, 0), (0, 0, -1), (0, 1, 0)])


def test_moving_along_own_or_world_axes():
    pose = Transform(rotation={"yaw": QUARTER}, scale=5)
    pose.move((0, 0, -2))
    pose.move((0, 0, -3), "world")
    close(pose.position, (-2, 0, -3))


@pytest.mark.parametrize(("space", "forward"), [("local", (0, 1, 0)), ("world", (-1, 0, 0))])
def test_turning_about_own_or_world_axes(space, forward):
    pose = Transform(rotation={"yaw": QUARTER})
    pose.turn((1, 0, 0), QUARTER, space)
    close(pose.forward, forward)


def test_turning_around_a_point():
    pose = Transform((3, 0, 0))
    pose.turn_around((1, 0, 0), (0, 5, 0), QUARTER)
    close([pose.position, pose.forward], [(1, 0, -2), (-1, 0, 0)])


@given(st.floats(-3, 3), st.floats(-1.5, 1.5), st.floats(-3, 3))
def test_angles_read_back(yaw, pitch, roll):
    pose = Transform()
    pose.yaw = yaw
    pose.pitch = pitch
    pose.roll = roll
    close((pose.yaw, pose.pitch, pose.roll), (yaw, pitch, roll))


@pytest.mark.parametrize("scale", [1, (1, 2, 3), (-1, 1, 1)])
def test_world_space_under_an_awkward_parent(scale):
    world = World()
    child = world.spawn(
        Transform((1, 2, 3)), parent=world.spawn(Transform((4, 0, 0), {"yaw": 1, "roll": 0.4}, scale))
    )
    pose = world.get(child, Transform)
    pose.world_position = (7, 8, 9)
    pose.move((1, 0, 0), "world")
    pose.look_at((8, 8, 0))
    close(place(world, child), (8, 8, 9))
    back = world.world_matrix(child)[2, :3]
    close(back / np.linalg.norm(back), (0, 0, 1))
    close(pose.to_world((1, 2, 3)), ((1, 2, 3, 1) @ world.world_matrix(child))[:3])
    close(pose.to_local(pose.to_world((1, 2, 3))), (1, 2, 3))


def test_looking_at_ones_own_position_changes_nothing():
    pose = Transform((0, 5, 0), {"yaw": 1})
    before = pose.rotation.copy()
    pose.look_at((0, 5, 0))
    close(pose.rotation, before)


def test_looking_straight_down_keeps_the_yaw():
    pose = Transform((0, 5, 0), {"yaw": 1})
    pose.look_at((0, 0, 0))
    close([pose.forward, pose.right], [(0, -1, 0), (math.cos(1), 0, -math.sin(1))])
    close(pose.matrix[:3, :3] @ pose.matrix[:3, :3].T, np.eye(3))
