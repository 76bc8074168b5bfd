"""Public models against the poses that other evaluators give them."""

import json
import sys

import numpy as np
import pytest

from engine import Animator, EngineError, EngineWarning, Material, Mesh, load_model, node_matrix, world_bounds
from support import close, stage

READS_FBX_RIGS = sys.version_info >= (3, 12)


def models(shared):
    for name, facts in json.loads((shared / "animation/expected.json").read_text()).items():
        if not name.endswith(".fbx") or (READS_FBX_RIGS and "shape_weight" not in name):
            yield shared / "animation" / name, facts


def test_every_pose_blend_and_bound_is_matched(shared, app, world):
    checked = 0
    for path, facts in models(shared):
        assert load_model(path).clips == pytest.approx(facts["clips"], abs=1e-5)
        close(load_model(path).bounds, facts["rest_bounds"], facts["tolerance"])
        close(
            world_bounds(world, world.spawn(Mesh(path), Animator())), facts["rest_bounds"], facts["tolerance"]
        )
        for pose in facts["poses"] + facts.get("blends", []):
            world.clear()
            entity = world.spawn(Mesh(path), Animator(pose.get("clip", ""), loop=False))
            if "clips" in pose:
                world.get(entity, Animator).blend(pose["clips"])
            app.step(round(pose["time"] * 60) + 3 * bool(pose.get("end")))
            tolerance = pose.get("tolerance", facts["tolerance"])
            for node, place in (
                pose["nodes"] | {int(k): v for k, v in pose.get("nodes_by_index", {}).items()}
            ).items():
                close(node_matrix(world, entity, node)[3, :3], place, tolerance)
            for node, matrix in pose.get("matrices", {}).items():
                close(node_matrix(world, entity, node), matrix, tolerance)
            if "bounds" in pose:
                close(world_bounds(world, entity), pose["bounds"], tolerance)
            checked += 1
    assert checked >= 121 + 17 * READS_FBX_RIGS


def test_the_silhouette_agrees_with_the_posed_bounds(shared):
    for path, facts in models(shared):
        for pose in facts["poses"][1::4]:
            (low, high), size = np.array(pose["bounds"]), np.ptp(pose["bounds"], axis=0).max() * 1.25
            centre = (low + high) / 2
            app = stage(position=centre + (0, 0, size), height=size, near=size / 100, far=3 * size)
            app.world.spawn(
                Mesh(path, material=Material(unlit=True, double_sided=True)),
                Animator(pose["clip"], loop=False, time=pose["time"]),
            )
            rows, columns = np.nonzero(app.screenshot().any(axis=2))
            seen = np.array([(columns.min(), 199 - rows.max()), (columns.max() + 1, 200 - rows.min())])
            close(seen, ([low, high] - centre)[:, :2] / size * 200 + 100, 2.5)


def test_fbx_clips_play_from_another_file_or_say_which_python_they_need(shared, world):
    path = shared / "animation/fbx/maya_kenney_character_7700_binary.fbx"
    if READS_FBX_RIGS:
        own, borrowed = (
            world.spawn(Mesh(path), Animator(c, time=0.3, clip_files=[path])) for c in ("Take 001", path.stem)
        )
        close(world_bounds(world, borrowed), world_bounds(world, own), 1e-4)
        slime = shared / "models/more/maya_slime_7500_binary.fbx"  # its joints don't inherit scale
        close(world_bounds(world, world.spawn(Mesh(slime), Animator())), load_model(slime).bounds, 1e-5)
        return
    with pytest.warns(EngineWarning, match=r"Python 3\.12"):
        assert load_model(path).clips == {}
    with pytest.raises(EngineError, match=r"no clip 'Take 001'.*Python 3\.12"):
        world.get(world.spawn(Mesh(path), Animator()), Animator).play("Take 001")
