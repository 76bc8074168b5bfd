"""Inverse kinematics: Reach and FeetOnGround, on the repository's figure."""

import math

import numpy as np
import pytest
from animated import animated_arm, joint

from engine import (
    Animator,
    App,
    Camera,
    Character,
    Collider,
    EngineError,
    FeetOnGround,
    Mesh,
    PoseOverride,
    Reach,
    RigidBody,
    Scenery,
    Socket,
    Terrain,
    Transform,
    maths,
    node_matrix,
    skeleton_pose,
    tween,
    world_bounds,
)
from support import ROOT, calls_in_a_picture, close, place

FIGURE = ROOT / "assets/figure.glb"
CHARACTERS = ROOT.parent / "shared/animation/characters"
FEET = ("foot.l", "foot.r")
ANKLE = 0.08
"""The height of the figure's feet at rest. It faces -Z, with its left foot at x = -0.11."""
HIPS = 0.92


def figure(world, *components, clip="", parent=None):
    return world.spawn(Mesh(FIGURE), Animator(clip), *components, parent=parent)


def block(world, top, x=(-9, 9), z=(-9, 9), *components):
    """A box, 1 m thick, between two values of x and two of z."""
    pose = Transform((np.mean(x), top - 0.5, np.mean(z)), scale=(np.ptp(x), 1, np.ptp(z)))
    return world.spawn(pose, Collider("box"), *components)


def ramp(world, slope):
    """Ground that rises toward +X."""
    x = np.linspace(-10, 10, 3)
    return world.spawn(Terrain(np.tile(slope * x, (3, 1)), size=(20, 20)))


def span(world, entity, a, b):
    return math.dist(joint(world, entity, a), joint(world, entity, b))


def height(world, entity, name):
    return joint(world, entity, name)[1]


@pytest.mark.parametrize("joints", [2, 3, 4])
def test_a_hand_gets_to_its_target_and_bones_keep_their_lengths(app, world, joints):
    target = world.spawn(Transform((0.35, 1.25, -0.3)))
    entity = figure(world, Reach("hand.r", target, joints), clip="Walk")
    bones = ("hips", "chest"), ("chest", "arm.r"), ("arm.r", "forearm.r"), ("forearm.r", "hand.r")
    lengths = [span(world, entity, *bone) for bone in bones]
    app.step(7)
    close(joint(world, entity, "hand.r"), place(world, target), 1e-6)
    close([span(world, entity, *bone) for bone in bones], lengths, 1e-6)


def test_one_joint_points_its_bone_at_the_target(app, world):
    entity, _ = animated_arm(world, Reach("hand", world.spawn(Transform((5, 1, 0))), joints=1))
    app.step()
    close(joint(world, entity, "hand"), (1, 1, 0), 1e-6)


@pytest.mark.parametrize("joints, top", [(2, "arm.r"), (3, "chest")])
def test_a_target_out_of_reach_gives_a_straight_limb(app, world, joints, top):
    target = world.spawn(Transform((3, 2, -4)))
    entity = figure(world, Reach("hand.r", target, joints), clip="Run")
    app.step(5)
    start = joint(world, entity, top)
    toward = np.subtract(place(world, target), start) / math.dist(place(world, target), start)
    for name in ("forearm.r", "hand.r"):
        close(joint(world, entity, name), start + toward * span(world, entity, top, name), 1e-6)


def test_an_elbow_straightens_with_no_pop_as_the_target_leaves_its_reach(app, world):
    target = world.spawn(Transform())
    entity, _ = animated_arm(world, Reach("hand", target), clip="Bend", time=0.5, speed=0)
    elbows = []
    for distance in np.linspace(1.9, 2.1, 101):
        world.get(target, Transform).position = (0, distance, 0)
        app.step()
        elbows.append(joint(world, entity, "elbow"))
    assert np.linalg.norm(np.diff(elbows, axis=0), axis=1).max() < 0.006  # With a hard stop, it is 0.045.


def test_a_dead_straight_limb_folds_the_way_that_its_clips_fold_it(app, world):
    entity, _ = animated_arm(world, Reach("hand", world.spawn(Transform((0, math.sqrt(2), 0)))))
    app.step()
    close(joint(world, entity, "elbow"), (math.sqrt(0.5), math.sqrt(0.5), 0), 1e-6)  # "Bend" is toward -X.


def test_half_a_weight_reaches_half_of_the_way(app, world):
    entity, _ = animated_arm(world, Reach("hand", world.spawn(Transform((0, 1, 0))), weight=0.5))
    app.step()
    close(joint(world, entity, "hand"), (0, 1.5, 0), 1e-6)


def test_a_reach_with_no_weight_spares_a_picture_most_of_its_cost(app, world):
    entity = figure(world, Transform((0, -1, -4)), clip="Walk")
    world.spawn(Camera())
    plain = calls_in_a_picture(app)
    world.add(entity, Reach("hand.r", world.spawn(Transform((0.35, 0, -4))), weight=0))
    app.step()
    idle = calls_in_a_picture(app)
    world.get(entity, Reach).weight = 1
    assert idle - plain < (calls_in_a_picture(app) - plain) * 0.5


def test_a_reach_that_had_no_weight_acts_as_soon_as_it_has_one(app, world):
    target = world.spawn(Transform((0.35, 1.25, -0.3)))
    entity = figure(world, Reach("hand.r", target, weight=0))
    sword = world.spawn(Socket("hand.r"), parent=entity)
    app.step(3)
    world.get(entity, Reach).weight = 1
    app.step()
    close(place(world, sword), place(world, target), 1e-6)


def test_a_reach_is_blended_between_ticks(app, world):
    target = world.spawn(Transform((0, 1, 0)))
    entity, _ = animated_arm(world, Reach("hand", target))
    app.add_system(lambda world, dt: setattr(world.get(target, Transform), "position", (1, 1, 0)))
    app.step()
    pose = skeleton_pose(world, entity, alpha=0.25)
    close(pose.matrices[pose.names.index("hand"), 3, :3], (0.25, 1, 0), 1e-6)


def test_a_limb_eases_back_when_its_target_goes(app, world):
    target = world.spawn(Transform((0, 1, 0)))
    entity, _ = animated_arm(world, Reach("hand", target))
    app.step()
    world.despawn(target)
    app.step()
    assert 1 < height(world, entity, "hand") < 1.2
    app.step(10)
    close(joint(world, entity, "hand"), (0, 2, 0), 1e-6)


def test_a_limb_eases_over_to_another_target(app, world):
    start = np.array((0.3, 1.5, -0.3))
    end = np.array((0.3, 1.05, -0.3))
    entity = figure(world, Reach("hand.r", world.spawn(Transform(start))))
    app.step()
    world.get(entity, Reach).target = world.spawn(Transform(end))
    app.step(3)  # a third of 0.15 s
    close(joint(world, entity, "hand.r"), start + (end - start) / 3, 1e-6)
    app.step(7)
    close(joint(world, entity, "hand.r"), end, 1e-6)


@pytest.mark.skipif(not CHARACTERS.exists(), reason="needs the shared characters")
def test_an_arm_of_one_piece_points_at_its_target_and_leaves_the_body_be(app, world):
    entity = world.spawn(Mesh(CHARACTERS / "character.glb"), Animator())
    shoulder = joint(world, entity, "arm-right")
    world.add(entity, Reach("arm-right", world.spawn(Transform(shoulder + (0, 0, 5))), joints=0))
    app.step()
    close(joint(world, entity, "arm-right"), shoulder, 1e-9)
    close(-node_matrix(world, entity, "arm-right")[0, :3], (0, 0, 1), 0.2)  # The arm lies along its -X.


def test_both_hands_and_the_feet_act_at_once_under_a_scaled_and_turned_parent(app, world):
    ramp(world, 0.3)
    parent = world.spawn(Transform((2, 0.6, 1), {"yaw": 0.4}, 2))
    entity = figure(world, FeetOnGround(FEET), parent=parent)
    targets = {}
    for hand, x in (("hand.l", -0.2), ("hand.r", 0.2)):
        targets[hand] = world.spawn(Transform((x, 1.2, -0.3)), parent=parent)
        world.spawn(Reach(hand, targets[hand]), parent=entity)
    held = world.spawn(Socket("hand.l"), parent=entity)
    app.step()
    close(place(world, held), place(world, targets["hand.l"]), 1e-6)
    close(joint(world, entity, "hand.r"), place(world, targets["hand.r"]), 1e-6)
    for foot in FEET:
        x, y, _ = joint(world, entity, foot)
        assert (y - 0.3 * x) / math.hypot(1, 0.3) == pytest.approx(2 * ANKLE, abs=1e-4)


@pytest.mark.parametrize(
    "reach, message",
    [
        (lambda: Reach("hand.x"), "no node 'hand.x'"),
        (lambda: Reach("hand.r", joints=9), "from 0 to 5 for 'hand.r', not 9"),
        (lambda: Reach("hand.r", joints=-1), "from 0 to 5 for 'hand.r', not -1"),
        (lambda: Reach("hand.r", weight=math.nan), "Reach.weight"),
        (lambda: FeetOnGround(("foot.l", "fot.r")), "no node 'fot.r'"),
        (lambda: FeetOnGround(FEET, max_step=-1), "max_step"),
    ],
)
def test_a_field_that_makes_no_sense_is_refused_by_name(app, world, reach, message):
    figure(world, reach())
    with pytest.raises(EngineError, match=f"entity 1.*{message}"):
        app.step()


def test_a_reach_with_no_animator_says_so(app, world):
    world.spawn(Mesh(FIGURE), Reach("hand.r"))
    with pytest.raises(EngineError, match=r"entity 1.*needs an Animator"):
        app.step()


def test_level_ground_leaves_a_walk_as_it_is(app, world):
    block(world, 0)
    plain = figure(world, clip="Walk")
    entity = figure(world, FeetOnGround(FEET), clip="Walk")
    for _ in range(6):
        app.step(10)
        close(skeleton_pose(world, entity).matrices, skeleton_pose(world, plain).matrices, 1e-5)


def test_on_a_step_the_hips_sink_and_the_upper_knee_bends_forward_under_a_roof(app, world):
    block(world, 0, x=(0, 9))
    block(world, -0.25, x=(-9, 0))
    block(world, 4)
    entity = figure(world, FeetOnGround(FEET))
    app.step()
    close([height(world, entity, name) for name in (*FEET, "hips")], (ANKLE - 0.25, ANKLE, HIPS - 0.25), 1e-5)
    assert joint(world, entity, "shin.r")[2] < -0.2
    assert world_bounds(world, entity)[0, 1] == pytest.approx(-0.25, abs=0.01)


def test_the_lower_foot_dangles_rather_than_the_hips_sinking_below_the_upper_one(app, world):
    block(world, 0.45, x=(0, 9))
    block(world, -0.45, x=(-9, 0))
    entity = figure(world, FeetOnGround(FEET))
    app.step()
    assert height(world, entity, "foot.r") == pytest.approx(ANKLE + 0.45, abs=1e-5)
    assert height(world, entity, "hips") > height(world, entity, "foot.r") + 0.3


def test_a_foot_tilts_to_a_slope(app, world):
    ramp(world, 0.5)
    entity = figure(world, FeetOnGround(FEET))
    app.step()
    close(node_matrix(world, entity, "foot.l")[1, :3], np.array([-0.5, 1, 0]) / math.hypot(1, 0.5), 1e-5)


def test_a_swinging_foot_keeps_its_lift_while_walking_up_a_slope(app, world):
    ramp(world, 0.2)
    plain = figure(world, clip="Walk")
    entity = figure(world, Transform(rotation={"yaw": -math.pi / 2}), FeetOnGround(FEET), clip="Walk")
    for _ in range(40):
        world.get(entity, Transform).position += (0.025, 0.005, 0)
        app.step()
        x, y, _ = joint(world, entity, "foot.l")
        assert y - 0.2 * x == pytest.approx(height(world, plain, "foot.l"), abs=0.005)


def test_a_foot_eases_over_the_edge_of_a_step(app, world):
    block(world, 0)
    block(world, 0.2, x=(0.2, 9))
    entity = figure(world, FeetOnGround(FEET))
    app.step()
    world.get(entity, Transform).position[0] = 0.1
    app.step()
    assert 0.02 < height(world, entity, "foot.r") - ANKLE < 0.07
    app.step(40)
    assert height(world, entity, "foot.r") == pytest.approx(ANKLE + 0.2, abs=1e-4)


@pytest.mark.parametrize("riser, rise", [(-0.08, 0.2), (-0.4, 0)], ids=["under_the_toe", "farther_on"])
def test_a_toe_stays_out_of_a_riser(app, world, riser, rise):
    block(world, 0)
    block(world, 0.2, x=(0, 9), z=(-9, riser))
    entity = figure(world, FeetOnGround(FEET))
    app.step()
    assert height(world, entity, "foot.r") == pytest.approx(ANKLE + rise, abs=1e-4)


def test_a_heel_stays_on_its_tread_on_the_way_down(app, world):
    block(world, 0)
    block(world, 0.2, x=(0, 9), z=(-0.08, 9))
    entity = figure(world, FeetOnGround(FEET))
    app.step()
    assert height(world, entity, "foot.r") == pytest.approx(ANKLE + 0.2, abs=1e-4)


def test_feet_leave_a_step_behind_in_a_teleport(app, world):
    block(world, 0)
    block(world, 0.2, x=(0, 9))
    entity = figure(world, FeetOnGround(FEET))
    app.step()
    world.teleport(entity, (-5, 0, 0))
    app.step()
    assert height(world, entity, "foot.r") == pytest.approx(ANKLE, abs=1e-4)


def test_planted_feet_stay_when_the_entity_is_lifted_onto_a_step(app, world):
    block(world, 0)
    entity = figure(world, FeetOnGround(FEET))
    app.step()
    world.get(entity, Transform).position[1] = 0.2
    app.step()
    assert height(world, entity, "hips") == pytest.approx(HIPS, abs=1e-5)


@pytest.mark.parametrize("ground", [{"top": -0.4}, {"top": 0, "x": (0, 9)}], ids=["air", "cliff"])
def test_feet_with_no_ground_near_keep_the_clip(app, world, ground):
    block(world, **ground)
    entity = figure(world, FeetOnGround(FEET))
    app.step()
    close([height(world, entity, foot) for foot in FEET], (ANKLE, ANKLE), 1e-5)


def walker(world, y):
    body = world.spawn(Transform((0, y + 0.9, 0)), Collider("capsule", size=(0.6, 1.8, 0.6)), Character())
    return body, figure(world, Transform((0, -0.9, 0)), FeetOnGround(FEET), parent=body)


def test_a_character_stands_on_a_moving_platform_and_not_on_the_floor_below(app, world):
    block(world, 0)
    lift = block(world, 0.2, (-2, 2), (-2, 2), RigidBody("kinematic"))
    _, entity = walker(world, 0.22)
    app.step(30)
    for _ in range(20):
        world.get(lift, Transform).position[1] += 0.005
        app.step()
    assert height(world, entity, "foot.l") == pytest.approx(0.3 + ANKLE, abs=0.01)


def test_a_character_that_jumps_lets_go_of_the_ground(app, world):
    block(world, 0)
    body, entity = walker(world, 0.02)
    app.step(20)
    world.get(body, Character).jump(2)
    app.step(12)
    assert height(world, entity, "foot.l") == pytest.approx(place(world, entity)[1] + ANKLE, abs=0.005)


def test_a_models_own_still_collider_is_no_ground(app, world):
    block(world, -0.1)
    entity = figure(world, FeetOnGround(FEET), Collider("box", size=(1, 0.4, 1)))
    app.step()
    assert height(world, entity, "foot.l") == pytest.approx(ANKLE - 0.1, abs=1e-5)


def test_a_load_in_the_middle_of_a_step_gives_the_same_poses(app, world, tmp_path):
    block(world, 0)
    block(world, 0.2, z=(-9, -0.1))
    target = world.spawn(Transform((0.3, 1.2, -0.3)))
    entity = figure(world, FeetOnGround(FEET), Reach("hand.r", target, weight=0.7), clip="Walk")

    def poses():
        first = skeleton_pose(world, entity, 0.5).matrices
        app.step(25)
        return first, skeleton_pose(world, entity).matrices

    app.step(20)
    app.save_game(tmp_path / "game.save")
    expected = poses()
    app.load_game(tmp_path / "game.save")
    assert np.array_equal(poses(), expected)


def test_scenery_gives_the_normal_under_a_roof(world):
    ramp(world, 0.5)
    block(world, 8)
    distance, normal = world.resource(Scenery).surface((2, 3, 0.5), (0, -1, 0))
    close((distance, *normal), (2, *np.array([-0.5, 1, 0]) / math.hypot(1, 0.5)), 1e-6)


@pytest.mark.skipif(not CHARACTERS.exists(), reason="needs the shared characters")
@pytest.mark.parametrize(
    "file, feet, step",
    [
        ("Knight.glb", FEET, 0.2),
        ("RobotExpressive.glb", ("Foot.L", "Foot.R"), 0.4),
        ("character.glb", ("leg-left", "leg-right"), 0.08),
    ],
)
def test_other_peoples_characters_stand_on_a_step(app, world, file, feet, step):
    block(world, 0, x=(0, 9))
    block(world, -step, x=(-9, 0))
    entity = world.spawn(Mesh(CHARACTERS / file), Animator(), FeetOnGround(feet))
    left, right = (joint(world, entity, foot) for foot in feet)
    app.step()
    close([joint(world, entity, foot) for foot in feet], (left, right - (0, step, 0)), 1e-5)


@pytest.mark.skipif(not CHARACTERS.exists(), reason="needs the shared characters")
def test_a_foot_that_is_no_child_of_its_shin_stays_on_it(app, world):
    block(world, 0.4, x=(0, 9))
    block(world, 0, x=(-9, 0))
    entity = world.spawn(
        Mesh(CHARACTERS / "RobotExpressive.glb"), Animator(), FeetOnGround(("Foot.L", "Foot.R"))
    )
    app.step()
    assert span(world, entity, "Foot.L", "LowerLeg.L_end") < 0.01


def test_a_target_in_a_socket_gives_the_same_pose_however_ticks_are_grouped():
    def hand_after(groups):
        with App() as app:
            entity = figure(app.world, clip="Walk")
            grip = app.world.spawn(Transform((0, 0.1, -0.1)), Socket("forearm.l"), parent=entity)
            app.world.add(entity, Reach("hand.l", grip))
            for ticks in groups:
                app.step(ticks)
            return joint(app.world, entity, "hand.l")

    assert np.array_equal(hand_after([6]), hand_after([1] * 6))


def test_a_reach_in_a_scene_file_can_have_its_weight_tweened(app, world, tmp_path):
    (tmp_path / "level.toml").write_text(f"""
        [entities.lever]
        Transform.position = [0.3, 1.2, -0.3]
        [entities.hero]
        prefab = '{FIGURE}'
        FeetOnGround.feet = ["foot.l", "foot.r"]
        Reach = {{ joint = "hand.r", target = "lever", weight = 0 }}
    """)
    app.load_scene(tmp_path / "level.toml")
    hero = world.find("hero")
    tween(world, hero, Reach, {"weight": 1.0}, seconds=0.2)
    app.step(13)
    close(joint(world, hero, "hand.r"), (0.3, 1.2, -0.3), 1e-6)


FOX = ROOT.parent / "shared/models/gltf/Fox.gltf"


@pytest.mark.skipif(not FOX.exists(), reason="needs the shared models")
def test_a_body_on_four_feet_leans_to_the_slope(app, world):
    ramp(world, 0.4)
    feet = ("b_LeftFoot02_018", "b_RightFoot02_022", "b_LeftHand_011", "b_RightHand_08")
    uphill = Transform(rotation={"yaw": math.pi / 2}, scale=0.01)
    fox = world.spawn(uphill, Mesh(FOX), Animator(), FeetOnGround(feet))
    lifts = np.array([height(world, fox, foot) for foot in feet])
    app.step()
    x, y, _ = np.transpose([joint(world, fox, foot) for foot in feet])
    close((y - 0.4 * x) / math.hypot(1, 0.4), lifts, 0.003)
    assert height(world, fox, "b_Neck_04") - height(world, fox, "b_Spine01_02") > 0.12


def test_an_override_comes_after_inverse_kinematics(app, world):
    entity, _ = animated_arm(world, Reach("hand", world.spawn(Transform((1, 1, 0)))))
    override = PoseOverride(("hand",))
    override.set([maths.pose_matrix((0, 0, 5))])
    world.add(entity, override)
    app.step()
    close(joint(world, entity, "hand"), (0, 0, 5), 1e-9)
