"""Layers, turned joints and Sockets: what works on part of a body."""

import math
from pathlib import Path

import numpy as np
import pytest
from animated import animated_arm, bent, heard, joint
from figures import write_figure

from engine import (
    AnimationLayer,
    Animator,
    App,
    ClipEnded,
    EngineError,
    JointTurn,
    Mesh,
    Socket,
    Transform,
    maths,
    node_matrix,
)
from rigs import arm
from support import cases, close, place


@pytest.fixture
def layered(world):
    """An arm that slides 8 m in each second, and its layer, which starts at the elbow."""
    entity, _ = animated_arm(world, AnimationLayer(joint="elbow"), clip="Slide")
    return entity, world.get(entity, AnimationLayer)


@cases("weight, degrees", whole=(1, 45), half=(0.5, 22.5))
def test_a_layer_drives_its_part_of_the_body_by_its_weight(app, world, layered, weight, degrees):
    entity, layer = layered
    layer.play("Bend", fade=0.25)
    app.step(30)
    layer.weight = weight
    close(joint(world, entity, "hand"), np.add(bent(degrees), (4, 0, 0)), 1e-6)


def test_a_layer_weight_that_is_not_a_number_is_refused_by_name(world, layered):
    entity, layer = layered
    layer.weight = math.nan
    with pytest.raises(EngineError, match=r"entity 1.*AnimationLayer\.weight.*nan"):
        node_matrix(world, entity, "hand")


def test_a_layer_lets_go_each_time_that_its_clip_ends(app, world, layered):
    entity, layer = layered
    ends = heard(app, ClipEnded)
    for times_played in (1, 2):
        layer.play("Bend", fade=0.25)
        app.step(30)
        close(joint(world, entity, "hand"), np.add(bent(45), (4, 0, 0)), 1e-6)
        app.step(60)
        close(joint(world, entity, "hand"), (4, 2, 0), 1e-6)
        assert layer.finished
        assert [event for _, event in ends] == [ClipEnded(entity, "Bend")] * times_played
        app.step(30)


def test_a_layer_leaves_the_joints_above_its_own_alone(app, world, layered):
    entity, layer = layered
    layer.play("Lean")
    app.step(30)
    close(joint(world, entity, "hand"), (4, 2, 0), 1e-6)


def test_a_joint_turns_on_top_of_the_clip(world):
    turn = JointTurn("elbow", {"roll": math.radians(15)})
    entity, _ = animated_arm(world, turn, clip="Bend", time=0.5, speed=0)
    close(joint(world, entity, "hand"), bent(60), 1e-6)


@pytest.fixture
def looking(app, world):
    """An arm whose elbow has had two seconds to turn toward a target, and that target."""
    target = world.spawn(Transform((3, 1, 3)))
    entity, _ = animated_arm(world, JointTurn("elbow", target=target, limit=1.0))
    app.step(120)
    return entity, target


def assert_hand_faces(world, entity, yaw):
    close(node_matrix(world, entity, "hand")[2, :3], (math.sin(yaw), 0, math.cos(yaw)), 1e-3)


def test_a_joint_looks_at_its_target(world, looking):
    entity, _ = looking
    assert_hand_faces(world, entity, math.pi / 4)


def test_a_joint_turns_no_farther_than_its_limit(app, world, looking):
    entity, target = looking
    world.teleport(target, (-5, 1, 0))
    app.step(120)
    assert_hand_faces(world, entity, -1)


def test_a_joint_turns_back_when_its_target_goes(app, world, looking):
    entity, target = looking
    world.despawn(target)
    app.step(120)
    assert_hand_faces(world, entity, 0)


@cases("twist", control=0.0, chest_turned=0.7)
def test_a_head_looks_at_its_target_whatever_the_clip_does_below_it(app, world, twist):
    """In a stance that turns the chest aside, the head still faces a target that is straight ahead."""
    stance = [(1, "rotation", [maths.axis_angle((0, 1, 0), twist)] * 2)]
    figure = write_figure(Path("figure.gltf"), {"Guard": stance})
    target = world.spawn(Transform((0, 1.6, 10)))
    boxer = world.spawn(Mesh(figure), Animator("Guard"), JointTurn("head", target=target))
    app.step(90)
    assert math.acos(min(node_matrix(world, boxer, "head")[2, 2], 1)) < 0.05


@pytest.fixture
def sword(app, world):
    """It is half a metre beyond the hand of an arm that is in centimetres, and has bent to a right angle."""
    holder = world.spawn(Transform((5, 0, 0)), Mesh(arm(unit=0.01)), Animator("Bend", loop=False))
    sword = world.spawn(Transform((0, 0.5, 0), scale=0.2), Mesh(), Socket("hand"), parent=holder)
    app.step(60)
    return sword


@pytest.fixture
def moved_sword(app, world, sword):
    """The sword, once it has been moved a metre farther out and the arm has straightened."""
    world.get(sword, Transform).position[0] -= 1
    world.get(world.parent_of(sword), Animator).play("")
    app.step()
    return sword


def test_a_socket_rides_on_its_joint_with_its_offset(world, sword):
    close(world.world_matrix(sword)[:, :3], [(0, 0.2, 0), (-0.2, 0, 0), (0, 0, 0.2), (3.5, 1, 0)], 1e-6)


def test_moving_a_sockets_entity_changes_its_offset(world, moved_sword):
    close(place(world, moved_sword), (5, 3.5, 0), 1e-6)


def test_a_socket_that_replaces_another_keeps_its_offset(app, world, moved_sword):
    world.add(moved_sword, Socket("elbow"))
    app.step()
    close(place(world, moved_sword), (5, 2.5, 0), 1e-6)


def test_a_socket_that_is_added_after_a_query_takes_the_transform_as_its_offset(app, world, moved_sword):
    world.remove(moved_sword, Socket)
    assert not world.query(Socket)
    world.add(moved_sword, Socket("elbow"))
    app.step()
    close(place(world, moved_sword), (5, 4.5, 0), 1e-6)


def test_a_socket_that_loses_its_parent_stays_where_it_is(app, world, moved_sword):
    world.set_parent(moved_sword, None, keep_world=True)
    app.step()
    close(place(world, moved_sword), (5, 3.5, 0), 1e-6)


def test_between_ticks_a_socket_is_on_the_arc_of_its_joint():
    app = App(rate=4)
    holder, _ = animated_arm(app.world, clip="Bend")
    sword = app.world.spawn(Socket("hand"), parent=holder)
    for seconds, time_shown in ((0.375, 0.125), (0.05, 0.175), (0.25, 0.425)):
        app.advance(seconds)
        close(app.world.drawn_matrix(sword)[3, :3], bent(90 * time_shown), 1e-6)
    close(place(app.world, sword), bent(45), 1e-6)
