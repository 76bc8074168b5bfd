"""Reading a whole pose, and overriding some of its joints."""

import numpy as np
import pytest
from animated import animated_arm, bent, joint

from engine import EngineError, Mesh, PoseOverride, Socket, maths, skeleton_pose, world_bounds
from rigs import arm
from support import ROOT, close, place

SIDEWAYS = {"roll": np.pi / 2}


def override_elbow(world, entity, position=(0, 1, 0), rotation=SIDEWAYS, weight=1.0):
    override = PoseOverride(("elbow",), weight)
    override.set([maths.pose_matrix(position, rotation)])
    world.add(entity, override)
    return override


def test_a_skeleton_pose_lists_joints_with_their_parents(world):
    pose = skeleton_pose(world, world.spawn(Mesh(arm())))
    assert pose.names[pose.parents[pose.names.index("hand")]] == "elbow"


def test_a_skeleton_pose_at_alpha_0_is_that_of_the_tick_before(app, world):
    entity, _ = animated_arm(world, clip="Bend")
    app.step(10)
    earlier = skeleton_pose(world, entity).matrices
    app.step()
    close(skeleton_pose(world, entity, alpha=0).matrices, earlier, 1e-9)


@pytest.mark.parametrize("weight", [0, 0.5, 1])
def test_an_override_carries_the_joints_below_by_its_weight(world, weight):
    entity = world.spawn(Mesh(arm()))
    override_elbow(world, entity, weight=weight)
    close(joint(world, entity, "hand"), bent(90 * weight), 1e-6)


def test_an_override_is_blended_between_ticks(app, world):
    entity = world.spawn(Mesh(arm()))
    override = override_elbow(world, entity, rotation={"roll": 0})
    app.add_system(lambda world, dt: override.set([maths.pose_matrix((0, 1, 0), SIDEWAYS)]))
    app.step()
    pose = skeleton_pose(world, entity, alpha=0.5)
    close(pose.matrices[pose.names.index("hand"), 3, :3], bent(45), 1e-6)


def test_bounds_and_sockets_follow_an_override_with_no_animator(app, world):
    entity = world.spawn(Mesh(arm()))
    held = world.spawn(Socket("hand"), parent=entity)
    override_elbow(world, entity, (30, 1, 0))
    app.step()
    close(place(world, held), (29, 1, 0), 1e-6)
    assert world_bounds(world, entity)[1, 0] > 29


def test_a_restore_brings_an_override_back(app, world):
    entity = world.spawn(Mesh(arm()))
    override = override_elbow(world, entity)
    snapshot = app.snapshot()
    override.set([np.eye(4)])
    app.restore(snapshot)
    close(joint(world, entity, "hand"), bent(90), 1e-6)


def test_an_override_of_an_unknown_joint_is_refused_by_name(world):
    entity = world.spawn(Mesh(arm()), PoseOverride(("elbo",)))
    with pytest.raises(EngineError, match=r"entity 1.*no node 'elbo'"):
        joint(world, entity)


def test_a_saved_game_holds_an_override(app, world, tmp_path):
    entity = world.spawn(Mesh(ROOT / "assets/figure.glb"))
    override = PoseOverride(("head",))
    override.set([maths.pose_matrix((1, 2, 3))])
    world.add(entity, override)
    app.save_game(tmp_path / "game.save")
    override.set([np.eye(4)])
    app.load_game(tmp_path / "game.save")
    close(joint(world, entity, "head"), (1, 2, 3), 1e-9)
