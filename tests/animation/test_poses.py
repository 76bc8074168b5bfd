"""Public models against the poses that other evaluators give them."""

import json
import sys

import numpy as np
import pytest

from engine import Animator, EngineError, EngineWarning, Material, Mesh, load_model, node_matrix, world_bounds
from support import close, stage

READS_FBX_RIGS = sys.version_info >= (3, 12)
FBX_CHARACTER = "animation/fbx/maya_kenney_character_7700_binary.fbx"


@pytest.fixture(scope="module")
def models(shared):
    """The path of each model that this Python can read, with what is expected of it."""
    expected = json.loads((shared / "animation/expected.json").read_text())
    readable = []
    for name, facts in expected.items():
        if not name.endswith(".fbx") or (READS_FBX_RIGS and "shape_weight" not in name):
            readable.append((shared / "animation" / name, facts))
    return readable


def test_the_lengths_of_clips_are_matched(models):
    for path, facts in models:
        assert load_model(path).clips == pytest.approx(facts["clips"], abs=1e-5)


def test_the_bounds_at_rest_are_matched(models, world):
    for path, facts in models:
        close(load_model(path).bounds, facts["rest_bounds"], facts["tolerance"])
        entity = world.spawn(Mesh(path), Animator())
        close(world_bounds(world, entity), facts["rest_bounds"], facts["tolerance"])


def play_to_pose(app, path, pose):
    """Make the model the world's only entity, and play up to the time of the pose or the blend."""
    app.world.clear()
    entity = app.world.spawn(Mesh(path), Animator(pose.get("clip", ""), loop=False))
    if "clips" in pose:
        app.world.get(entity, Animator).blend(pose["clips"])
    ticks_past_the_end = 3 if pose.get("end") else 0
    app.step(round(pose["time"] * 60) + ticks_past_the_end)
    return entity


def assert_pose(world, entity, pose, tolerance):
    by_index = {int(index): position for index, position in pose.get("nodes_by_index", {}).items()}
    for node, position in (pose["nodes"] | by_index).items():
        close(node_matrix(world, entity, node)[3, :3], position, tolerance)
    for node, matrix in pose.get("matrices", {}).items():
        close(node_matrix(world, entity, node), matrix, tolerance)
    if "bounds" in pose:
        close(world_bounds(world, entity), pose["bounds"], tolerance)


def test_every_pose_is_matched(models, app, world):
    checked = 0
    for path, facts in models:
        for pose in facts["poses"] + facts.get("blends", []):
            entity = play_to_pose(app, path, pose)
            assert_pose(world, entity, pose, pose.get("tolerance", facts["tolerance"]))
            checked += 1
    assert checked >= (138 if READS_FBX_RIGS else 121)


def test_the_silhouette_agrees_with_the_posed_bounds(models):
    material = Material(unlit=True, double_sided=True)
    for path, facts in models:
        for pose in facts["poses"][1::4]:
            bounds = np.array(pose["bounds"])
            size = np.ptp(bounds, axis=0).max() * 1.25
            center = bounds.mean(axis=0)
            app = stage(position=center + (0, 0, size), height=size, near=size / 100, far=3 * size)
            app.world.spawn(
                Mesh(path, material=material), Animator(pose["clip"], loop=False, time=pose["time"])
            )
            rows, columns = np.nonzero(app.screenshot().any(axis=2))
            seen = [(columns.min(), 199 - rows.max()), (columns.max() + 1, 200 - rows.min())]
            close(seen, (bounds - center)[:, :2] / size * 200 + 100, 2.5)


# Under CI no test may skip, so each Python defines only the tests that suit it.
if READS_FBX_RIGS:

    def test_fbx_clips_play_from_another_file(shared, world):
        path = shared / FBX_CHARACTER
        original = world.spawn(Mesh(path), Animator("Take 001", time=0.3, clip_files=[path]))
        retargeted = world.spawn(Mesh(path), Animator(path.stem, time=0.3, clip_files=[path]))
        close(world_bounds(world, retargeted), world_bounds(world, original), 1e-4)

    def test_fbx_joints_that_do_not_inherit_scale_rest_as_the_model_does(shared, world):
        slime = shared / "models/more/maya_slime_7500_binary.fbx"
        close(world_bounds(world, world.spawn(Mesh(slime), Animator())), load_model(slime).bounds, 1e-5)

else:

    def test_an_fbx_model_warns_which_python_its_clips_need(shared):
        with pytest.warns(EngineWarning, match=r"Python 3\.12"):
            assert load_model(shared / FBX_CHARACTER).clips == {}

    def test_playing_an_fbx_clip_says_which_python_it_needs(shared, world):
        entity = world.spawn(Mesh(shared / FBX_CHARACTER), Animator())
        with pytest.raises(EngineError, match=r"no clip 'Take 001'.*Python 3\.12"):
            world.get(entity, Animator).play("Take 001")
