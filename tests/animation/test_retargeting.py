"""Clips that come from another file."""

from pathlib import Path

import numpy as np
import pytest
from animated import bent, joint
from figures import CORNERS, write_figure, write_gltf

from engine import Animator, EngineError, Mesh, world_bounds
from rigs import arm
from support import cases, close


@pytest.fixture
def bare():
    """An arm with no clips."""
    return arm("bare.gltf", clips=False, prefix="a:")


@pytest.fixture
def moves():
    """An arm in centimetres, whose joints have another prefix."""
    return arm("Moves.gltf", prefix="b:", unit=0.01)


def test_clips_come_from_a_file_with_the_same_joints_in_any_unit(world, bare, moves):
    entity = world.spawn(Mesh(bare), Animator("Slide", time=0.5, clip_files=[moves]))
    close(joint(world, entity, "a:hand"), (4, 2, 0), 1e-5)


def test_a_files_name_stands_for_its_longest_clip(world, bare, moves):
    entity = world.spawn(Mesh(bare), Animator("Moves", time=0.5, clip_files=[moves]))  # that is Lean
    close(joint(world, entity, "a:elbow"), np.subtract(bent(-15), (0, 1, 0)), 1e-6)


def test_a_file_with_none_of_the_models_joints_is_refused(world, moves):
    entity = world.spawn(Mesh("cube"), Animator(clip_files=[moves]))
    with pytest.raises(EngineError, match="no clip for a joint"):
        world_bounds(world, entity)


@cases("hips", control=1.0, short_legs=0.6)
def test_another_files_clip_keeps_the_feet_on_the_ground(app, world, hips):
    """The rigs differ only in the length of their legs, as any two Mixamo characters do."""
    idle = [(0, "translation", [(0, 1, 0), (0.02, 1, 0)])]
    motions = write_figure(Path("motions.gltf"), {"Idle": idle})
    figure = write_figure(Path("figure.gltf"), {}, hips=hips)
    dwarf = world.spawn(Mesh(figure), Animator("Idle", clip_files=[motions]))
    app.step(10)
    assert world_bounds(world, dwarf)[0][1] == pytest.approx(0, abs=0.02)


@cases("order", control=("Blink", "Smile"), other_order=("Smile", "Blink"))
def test_another_files_clip_drives_morph_targets_by_name(app, world, order):
    shifts = {"Blink": (0, 1, 0), "Smile": (1, 0, 0)}
    nodes = [{"name": "face", "mesh": 0}]
    wink = {"Wink": [(0, "weights", [1, 0, 1, 0])]}
    motions = write_gltf(Path("motions.gltf"), nodes, [{"POSITION": CORNERS, "targets": shifts}], wink)
    reordered = {"POSITION": CORNERS, "targets": {name: shifts[name] for name in order}}
    model = write_gltf(Path("face.gltf"), nodes, [reordered], {})
    face = world.spawn(Mesh(model), Animator("Wink", clip_files=[motions]))
    app.step()
    assert np.mean(world_bounds(world, face), axis=0).tolist() == pytest.approx(shifts["Blink"])
