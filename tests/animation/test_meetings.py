"""Clips together with other files, bodies and turned joints."""

import math
from pathlib import Path

import numpy as np
import pytest
from figures import CORNERS, write_figure, write_gltf

from engine import (
    Animator,
    Character,
    Collider,
    EngineError,
    JointTurn,
    Mesh,
    RigidBody,
    Transform,
    load_model,
    maths,
    node_matrix,
    world_bounds,
)
from support import cases, place
from town import box


@cases("beside", control=None, loose_prop="prop", loose_foot="foot")
def test_root_motion_is_found_whatever_else_the_file_holds(app, tmp_path, beside):
    """A rigid mesh that is not on the skeleton doesn't turn `root_motion` off without a word."""
    walk = [(0, "translation", [(0, 1, 0), (0, 1, 2)])]
    figure = write_figure(tmp_path / "figure.gltf", {"Walk": walk}, beside=beside)
    walker = app.world.spawn(Mesh(figure), Animator("Walk", root_motion=True))
    app.step(150)
    assert place(app.world, walker)[2] == pytest.approx(5, abs=0.05)


@cases("mover", control=Character, dynamic_body=lambda: RigidBody(no_turn="xyz"))
def test_root_motion_is_stopped_by_a_wall(app, tmp_path, mover):
    world, run = app.world, [(0, "translation", [(0, 1, 0), (0, 1, 6)])]
    world.spawn(Transform(scale=60), Mesh("plane"), Collider())
    box(world, (0, 1, 2), (8, 2, 0.2))
    runner = world.spawn(
        Mesh(write_figure(tmp_path / "figure.gltf", {"Run": run})),
        Animator("Run", root_motion=True),
        Collider("capsule", (0.6, 1.8, 0.6), (0, 0.9, 0)),
        mover(),
    )
    app.step(120)
    assert 1 < place(world, runner)[2] < 2


@cases("hips", control=1.0, short_legs=0.6)
def test_a_borrowed_clip_keeps_the_feet_on_the_ground(app, tmp_path, hips):
    """The rigs differ only in the length of their legs, as any two Mixamo characters do."""
    idle = [(0, "translation", [(0, 1, 0), (0.02, 1, 0)])]
    lender = write_figure(tmp_path / "motions.gltf", {"Idle": idle})
    figure = write_figure(tmp_path / "figure.gltf", {}, hips=hips)
    dwarf = app.world.spawn(Mesh(figure), Animator("Idle", clip_files=[lender]))
    app.step(10)
    assert world_bounds(app.world, dwarf)[0][1] == pytest.approx(0, abs=0.02)


@cases("order", control=("Blink", "Smile"), other_order=("Smile", "Blink"))
def test_a_borrowed_clip_drives_morph_targets_by_name(app, tmp_path, order):
    shifts, nodes = {"Blink": (0, 1, 0), "Smile": (1, 0, 0)}, [{"name": "face", "mesh": 0}]
    wink = {"Wink": [(0, "weights", [1, 0, 1, 0])]}
    lender = write_gltf(tmp_path / "motions.gltf", nodes, [{"POSITION": CORNERS, "targets": shifts}], wink)
    own = {"POSITION": CORNERS, "targets": {name: shifts[name] for name in order}}
    face = app.world.spawn(
        Mesh(write_gltf(tmp_path / "face.gltf", nodes, [own], {})), Animator("Wink", clip_files=[lender])
    )
    app.step()
    assert np.mean(world_bounds(app.world, face), axis=0).tolist() == pytest.approx(shifts["Blink"])


@cases("twist", control=0.0, chest_turned=0.7)
def test_a_head_looks_at_its_target_whatever_the_clip_does_below_it(app, tmp_path, twist):
    """In a stance that turns the chest aside, the head still faces a target that is straight ahead."""
    world, stance = app.world, [(1, "rotation", [maths.axis_angle((0, 1, 0), twist)] * 2)]
    figure, target = (
        write_figure(tmp_path / "figure.gltf", {"Guard": stance}),
        world.spawn(Transform((0, 1.6, 10))),
    )
    boxer = world.spawn(Mesh(figure), Animator("Guard"), JointTurn("head", target=target))
    app.step(90)
    assert math.acos(min(node_matrix(world, boxer, "head")[2, 2], 1)) < 0.05


@cases("weight", control=0.0, not_a_number=math.nan)
@pytest.mark.filterwarnings("ignore")
def test_a_vertex_with_no_weight_does_not_spoil_a_model(tmp_path, weight):
    """FBX2glTF can write 0/0 for a vertex that no joint moves. It counts as a weight of 0 does."""
    model = load_model(write_figure(tmp_path / "figure.gltf", {}, lost_weight=weight))
    assert model.bounds[:, 1].tolist() == pytest.approx([0, 1.75])


def test_root_motion_takes_a_loose_prop_along(app):
    walk = [(0, "translation", [(0, 1, 0), (0, 1, 2)])]
    figure = write_figure(Path("figure.gltf"), {"Walk": walk}, beside="prop")
    walker = app.world.spawn(Mesh(figure), Animator("Walk", root_motion=True))
    app.step(45)
    assert node_matrix(app.world, walker, "prop")[3, :3] == pytest.approx((0, 0, 1.5), abs=0.02)


def test_a_figure_with_short_legs_takes_short_strides_in_a_borrowed_walk(app):
    lender = write_figure(Path("motions.gltf"), {"Walk": [(0, "translation", [(0, 1, 0), (0, 1, 2)])]})
    figure = write_figure(Path("figure.gltf"), {}, hips=0.5)
    dwarf = app.world.spawn(Mesh(figure), Animator("Walk", clip_files=[lender], root_motion=True))
    app.step(120)
    assert place(app.world, dwarf)[2] == pytest.approx(2, abs=0.02)


def test_a_marker_past_the_end_of_its_clip_is_refused_by_name(app):
    figure = write_figure(Path("figure.gltf"), {"Walk": [(0, "translation", [(0, 1, 0), (0, 1, 2)])]})
    app.world.spawn(Mesh(figure), Animator("Walk", markers=[("Walk", 12, "step")]))
    with pytest.raises(EngineError, match="'step' is at 12 s, but 'Walk' lasts 1 s"):
        app.step()


def test_a_vrm_file_loads_as_the_gltf_that_it_is():
    assert load_model(write_figure(Path("figure.VRM"), {})).bounds[:, 1].tolist() == pytest.approx([0, 1.75])
