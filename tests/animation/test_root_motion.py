"""Clips that move their entities."""

import math
from pathlib import Path

import pytest
from animated import animated_arm, joint
from figures import write_figure

from engine import Animator, Character, Collider, Mesh, RigidBody, Transform, node_matrix
from support import cases, close, place
from town import box

WALK = [(0, "translation", [(0, 1, 0), (0, 1, 2)])]
RUN = [(0, "translation", [(0, 1, 0), (0, 1, 6)])]


def test_root_motion_moves_the_entity_in_its_own_space(app, world):
    transform = Transform(rotation={"yaw": math.pi / 2}, scale=2)
    entity, _ = animated_arm(world, transform, clip="Hop", root_motion=True)
    app.step(150)
    close(place(world, entity), (-10, 0, 0), 1e-6)
    close(joint(world, entity), (-10, 2, 0), 1e-6)


def test_root_motion_walks_a_character_that_is_the_parent_up_to_a_wall(app, world):
    world.spawn(Transform((0, -0.5, 0), scale=(99, 1, 99)), Collider())
    world.spawn(Transform((9, 1, -3.5), scale=(2, 2, 1)), Collider())
    walker = world.spawn(Transform((9, 1.01, 0)), Character(), Collider("capsule", size=(1, 2, 1)))
    figure, _ = animated_arm(world, clip="Hop", root_motion=True)
    world.set_parent(figure, walker)
    app.step(30)
    close(place(world, walker)[2], -1, 1e-3)
    app.step(120)
    close(place(world, walker)[2], -2.5, 0.05)


@cases("mover", control=Character, dynamic_body=lambda: RigidBody(no_turn="xyz"))
def test_root_motion_is_stopped_by_a_wall(app, world, mover):
    world.spawn(Transform(scale=60), Mesh("plane"), Collider())
    box(world, (0, 1, 2), (8, 2, 0.2))
    runner = world.spawn(
        Mesh(write_figure(Path("figure.gltf"), {"Run": RUN})),
        Animator("Run", root_motion=True),
        Collider("capsule", (0.6, 1.8, 0.6), (0, 0.9, 0)),
        mover(),
    )
    app.step(120)
    assert 1 < place(world, runner)[2] < 2


@cases("beside", control=None, loose_prop="prop", loose_foot="foot")
def test_root_motion_is_found_whatever_else_the_file_holds(app, world, beside):
    """A rigid mesh that is not on the skeleton doesn't turn `root_motion` off without a word."""
    figure = write_figure(Path("figure.gltf"), {"Walk": WALK}, beside=beside)
    walker = world.spawn(Mesh(figure), Animator("Walk", root_motion=True))
    app.step(150)
    assert place(world, walker)[2] == pytest.approx(5, abs=0.05)


def test_root_motion_takes_a_loose_prop_along(app, world):
    figure = write_figure(Path("figure.gltf"), {"Walk": WALK}, beside="prop")
    walker = world.spawn(Mesh(figure), Animator("Walk", root_motion=True))
    app.step(45)
    assert node_matrix(world, walker, "prop")[3, :3] == pytest.approx((0, 0, 1.5), abs=0.02)


def test_a_figure_with_short_legs_takes_short_strides_in_another_files_walk(app, world):
    motions = write_figure(Path("motions.gltf"), {"Walk": WALK})
    figure = write_figure(Path("figure.gltf"), {}, hips=0.5)
    dwarf = world.spawn(Mesh(figure), Animator("Walk", clip_files=[motions], root_motion=True))
    app.step(120)
    assert place(world, dwarf)[2] == pytest.approx(2, abs=0.02)
