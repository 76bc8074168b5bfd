"""Ragdolls, on the samples' figure and on other people's characters."""

import math
import tomllib
from pathlib import Path

import numpy as np
import pytest

from engine import (
    Agent,
    Animator,
    App,
    Boom,
    Camera,
    Character,
    Collider,
    ContactBegan,
    EngineError,
    FeetOnGround,
    Joint,
    Mesh,
    Physics,
    PoseOverride,
    Ragdoll,
    RagdollLimb,
    RigidBody,
    Socket,
    ThirdPerson,
    Transform,
    Transient,
    bake_navigation,
    node_matrix,
    raycast,
    skeleton_pose,
    world_bounds,
)
from game import ASSETS
from support import close, place

FIGURE = str(ASSETS / "figure.glb")
OTHERS = {
    "knight": ("animation/characters/Knight.glb", 0.8),
    "robot": ("animation/characters/RobotExpressive.glb", 0.4),
    "block": ("animation/characters/character.glb", 1.5),
    "fox": ("models/gltf/Fox.gltf", 0.012),
}


@pytest.fixture(autouse=True)
def floor(world):
    return world.spawn(Transform(scale=60), Mesh("plane"), Collider())


def guard(world, clip="Idle", mover=None, **pose):
    """A capsule at the origin, and the figure that is its child. The figure faces -Z."""
    capsule = world.spawn(Transform((0, 0.91, 0)), Collider("capsule", (0.6, 1.8, 0.6)), mover or Character())
    return capsule, world.spawn(Transform((0, -0.9, 0), **pose), Mesh(FIGURE), Animator(clip), parent=capsule)


@pytest.fixture
def other_character(world, shared):
    def spawn(name, **mesh):
        file, scale = OTHERS[name]
        return world.spawn(Transform(scale=scale), Mesh(str(shared / file), **mesh), Animator())

    return spawn


def knock_down(world, figure, impulse=(150, 0, 0), at=(0, 1.4, 0), **fields):
    world.add(figure, Ragdoll(**fields))
    ragdoll = world.get(figure, Ragdoll)
    ragdoll.apply_impulse(impulse, at)
    return ragdoll


def until_resting(app, figure):
    for _ in range(40):
        app.step(15)
        if app.world.get(figure, Ragdoll).resting:
            return
    raise AssertionError("it is still moving after ten seconds")


def joints(world, figure):
    return (skeleton_pose(world, figure).matrices @ world.world_matrix(figure))[:, 3, :3]


def joint(world, figure, name):
    return node_matrix(world, figure, name)[3, :3]


def limbs(world):
    return {limb.joint: entity for entity, (limb,) in world.query(RagdollLimb)}


def momentum(world):
    return sum(body.mass * body.velocity for _, (body, _) in world.query(RigidBody, RagdollLimb))


# Falling


def test_it_falls_and_lies_on_the_floor(app, world):
    _, figure = guard(world)
    world.add(figure, Ragdoll())
    until_resting(app, figure)
    low, high = world_bounds(world, figure)[:, 1]
    assert low > -0.06
    assert high < 0.7


def test_nothing_moves_once_it_rests(app, world):
    _, figure = guard(world)
    knock_down(world, figure)
    until_resting(app, figure)
    before = joints(world, figure)
    app.step(30)
    close(joints(world, figure), before)


@pytest.mark.parametrize("pose", [{}, {"scale": 2.5}, {"scale": (-1, 1, 1)}, {"rotation": {"yaw": 2.0}}])
def test_its_first_tick_goes_on_as_the_clip_would(app, world, pose):
    world.resource(Physics).gravity = (0, 0, 0)
    twins = [world.spawn(Transform((x, 3, 0), **pose), Mesh(FIGURE), Animator("Run")) for x in (0, 9)]
    app.step(12)
    before = joints(world, twins[0])
    world.add(twins[0], Ragdoll())
    app.step()
    by_clip = joints(world, twins[1]) - (9, 0, 0)
    miss = np.linalg.norm(joints(world, twins[0]) - by_clip, axis=1)
    assert miss.mean() < 0.6 * np.linalg.norm(by_clip - before, axis=1).mean()


def test_it_keeps_the_velocity_of_its_character(app, world):
    capsule, figure = guard(world, "")
    world.get(capsule, Character).walk((4, 0, 0))
    app.step(10)
    world.add(figure, Ragdoll())
    app.step()
    close(momentum(world)[0] / 70, 4, 0.3)


@pytest.mark.parametrize("with_character", [False, True])
def test_it_keeps_the_velocity_of_its_agent(app, world, with_character):
    bake_navigation(world)
    agent = world.spawn(Transform((0, 0.01, 0)), Agent(3, destination=(20, 0, 0)))
    figure = world.spawn(Transform((0, 0.5, 0)), Mesh(FIGURE), parent=agent)  # Its feet don't drag.
    if with_character:
        world.add(agent, Collider("capsule", (0.6, 1.8, 0.6), (0, 0.9, 0)), Character())
    app.step(40)
    world.add(figure, Ragdoll())
    app.step()
    close(momentum(world)[0] / 70, 3, 0.05)


def test_a_blow_in_the_first_tick_gives_just_its_momentum(app, world):
    world.resource(Physics).gravity = (0, 0, 0)
    figure = world.spawn(Transform((0, 3, 0)), Mesh(FIGURE))
    knock_down(world, figure, (0, 0, 100), at=(0.3, 3.9, 0), mass=50)
    app.step()
    close(momentum(world), (0, 0, 100), 1)


def test_a_blow_moves_most_what_it_strikes(app, world):
    _, figure = guard(world)
    knock_down(world, figure, (0, 0, 150), at=(0, 1.7, 0))
    app.step(8)
    assert joint(world, figure, "head")[2] > 3 * abs(joint(world, figure, "foot.l")[2])


def test_a_blow_wakes_it(app, world):
    capsule, figure = guard(world)
    ragdoll = knock_down(world, figure)
    until_resting(app, figure)
    start = place(world, capsule)
    ragdoll.apply_impulse((0, 200, 200))
    app.step(20)
    assert not ragdoll.resting
    assert place(world, capsule)[2] > start[2] + 0.5


def test_a_blow_that_is_not_finite_is_refused():
    with pytest.raises(EngineError, match="finite"):
        Ragdoll().apply_impulse((math.nan, 0, 0))


@pytest.mark.parametrize("blow", [(0, 0, 500), (0, 0, -500), (500, 200, 0)])
def test_a_hard_blow_stretches_no_bone_and_bends_no_knee_backward(app, world, blow):
    _, figure = guard(world, "")
    knock_down(world, figure, blow, at=(0.1, 0.3, 0))
    for _ in range(15):
        app.step(4)
        thigh = node_matrix(world, figure, "thigh.r")
        knee = joint(world, figure, "shin.r")
        close(np.linalg.norm(knee - thigh[3, :3]), 0.4, 0.001)
        assert np.dot(joint(world, figure, "foot.r") - knee, thigh[2, :3]) > -0.08


def test_the_head_does_not_spin_round(app, world):
    world.resource(Physics).gravity = (0, 0, 0)
    figure = world.spawn(Transform((0, 3, 0)), Mesh(FIGURE), Ragdoll())
    app.step()
    for _ in range(40):
        world.get(limbs(world)["head"], RigidBody).apply_torque((0, 8, 0))
        app.step()
        assert np.dot(node_matrix(world, figure, "head")[2], node_matrix(world, figure, "chest")[2]) > 0.6


def test_it_falls_from_the_pose_that_inverse_kinematics_gave(app, world):
    world.spawn(Transform((0.6, 0.1, 0)), Collider("box", (1.1, 0.2, 2)))
    figure = world.spawn(Mesh(FIGURE), Animator("Idle"), FeetOnGround(("foot.l", "foot.r")))
    app.step(30)
    before = joint(world, figure, "foot.r")
    assert before[1] > 0.25
    world.add(figure, Ragdoll())
    app.step()
    close(joint(world, figure, "foot.r"), before, 0.05)
    until_resting(app, figure)


def test_a_socket_follows_its_limb(app, world):
    _, figure = guard(world)
    sword = world.spawn(Mesh(), Collider(size=0.3), Socket("hand.r"), parent=figure)
    knock_down(world, figure)
    until_resting(app, figure)
    close(place(world, sword), joint(world, figure, "hand.r"), 1e-6)


def test_it_rides_a_moving_platform(app, world):
    deck = Transform((0, 1, 0)), Collider("box", (8, 0.2, 8)), RigidBody("kinematic", velocity=(1, 0, 0))
    platform = world.spawn(*deck)
    figure = world.spawn(Transform((0, 0.1, 0)), Mesh(FIGURE), Ragdoll(), parent=platform)
    app.step(200)
    close(place(world, figure)[1], 1.1, 0.03)
    assert abs(place(world, figure)[0] - place(world, platform)[0]) < 1.5


def test_a_crowd_that_is_struck_at_once_loses_no_blow(app, world):
    world.resource(Physics).gravity = (0, 0, 0)
    for i in range(7):
        knock_down(world, world.spawn(Transform((3 * i, 3, 0)), Mesh(FIGURE)), (0, 0, 70), at=None)
    app.step(3)
    close(momentum(world), (0, 0, 7 * 70), 3)


def test_a_heap_comes_to_rest_and_throws_nobody_out(app, world):
    places = [(i % 2 * 0.25, i // 2, i % 3 * 0.1) for i in range(6)]
    figures = [world.spawn(Transform(at), Mesh(FIGURE), Animator("Walk"), Ragdoll()) for at in places]
    for figure in figures:
        until_resting(app, figure)
    assert max(np.linalg.norm(place(world, figure)) for figure in figures) < 4  # The stack is that tall.


# The character


@pytest.mark.parametrize("mover", [Character, lambda: RigidBody(mass=70, no_turn="xyz")])
def test_the_character_gets_up_where_it_fell(app, world, mover):
    capsule, figure = guard(world, mover=mover())
    knock_down(world, figure, (300, 0, 0))
    until_resting(app, figure)
    x, _, z = joint(world, figure, "hips")
    assert x > 1
    world.remove(figure, Ragdoll)
    app.step(40)
    close(place(world, capsule), (x, 0.9, z), 0.1)
    assert raycast(world, (x, 3, z), (0, -1, 0)).entity == capsule


def test_a_player_who_lies_by_a_wall_gets_up_clear_of_it(app, world):
    player = world.spawn(Transform((0, 0.01, 0)), Mesh(FIGURE), ThirdPerson(radius=0.35))
    knock_down(world, player)
    until_resting(app, player)
    x, _, z = place(world, player)
    world.spawn(Transform((x + 0.7, 2.6, z)), Collider("box", (1, 4, 9)))  # It ends above the body.
    world.remove(player, Ragdoll)
    app.step(40)
    close(place(world, player), (x + 0.2 - 0.35, 0, z), 0.03)


def test_it_blends_back_to_its_clip_without_a_jump(app, world):
    _, figure = guard(world)
    twin = world.spawn(Mesh(FIGURE), Animator("Idle"))
    knock_down(world, figure)
    until_resting(app, figure)
    track = [joints(world, figure)]
    world.remove(figure, Ragdoll)
    for _ in range(32):
        app.step()
        track.append(joints(world, figure))
    steps = np.linalg.norm(np.diff(track, axis=0), axis=2).max(axis=1)
    assert steps[0] < 0.03
    assert steps.max() < 0.2
    assert not world.has(figure, PoseOverride)
    close(skeleton_pose(world, figure).matrices, skeleton_pose(world, twin).matrices)


def test_it_can_fall_again_while_it_gets_up(app, world):
    _, figure = guard(world)
    knock_down(world, figure)
    app.step(60)
    world.remove(figure, Ragdoll)
    app.step(12)
    before = joints(world, figure)
    world.add(figure, Ragdoll())
    app.step()
    close(joints(world, figure), before, 0.15)


def test_a_second_ragdoll_keeps_the_limbs_of_the_first(app, world):
    _, figure = guard(world)
    knock_down(world, figure)
    app.step(5)
    before = limbs(world)
    knock_down(world, figure)
    app.step()
    assert limbs(world) == before


def test_a_character_that_is_down_does_not_walk(app, world):
    capsule, figure = guard(world)
    knock_down(world, figure)
    until_resting(app, figure)
    start = place(world, capsule)
    world.get(capsule, Character).walk((3, 0, 0))
    app.step(20)
    close(place(world, capsule), start)


def test_an_agent_lies_still_and_then_goes_on(app, world):
    bake_navigation(world)
    figure = world.spawn(Transform(), Mesh(FIGURE), Agent(4, destination=(0, 0, 6)))
    app.step(10)
    knock_down(world, figure)
    until_resting(app, figure)
    assert raycast(world, place(world, figure) + (-3, 1.2, 0), (1, 0, 0)) is None
    world.remove(figure, Ragdoll)
    app.step(150)
    close(place(world, figure), (0, 0, 6), 0.2)


def test_a_teleport_takes_the_body_along(app, world):
    capsule, figure = guard(world)
    knock_down(world, figure)
    until_resting(app, figure)
    world.teleport(capsule, (10, 0.91, 10))
    app.step(20)
    close(joint(world, figure, "hips"), (10, 0.15, 10), 0.2)
    assert world.count(RagdollLimb) == len(limbs(world))


def test_a_boom_is_not_pulled_in_by_limbs(app, world):
    capsule, figure = guard(world)
    camera = world.spawn(Camera(), Boom(capsule, (0, 0, 0), length=4, pitch=-0.3))
    world.add(figure, Ragdoll())
    app.step(10)
    close(np.linalg.norm(place(world, camera) - place(world, capsule)), 4, 0.2)


def test_a_contact_with_a_limb_leads_to_the_character(app, world, floor):
    capsule, figure = guard(world)
    found = set()

    @app.system
    def note(world, dt):
        for contact in world.events(ContactBegan):
            if (other := contact.other(floor)) and world.has(other, RagdollLimb):
                found.add((world.get(other, RagdollLimb).character, world.get(other, RagdollLimb).figure))

    knock_down(world, figure)
    app.step(40)
    assert found == {(capsule, figure)}


@pytest.mark.parametrize("which", [0, 1])
def test_despawning_removes_everything(app, world, floor, which):
    entities = guard(world)
    knock_down(world, entities[1])
    app.step(5)
    world.despawn(entities[which])
    app.step()
    assert set(world.entities()) == {floor, *entities[:which]}
    assert not any(collider.sensor for _, (collider,) in world.query(Collider))


def test_a_limb_that_is_despawned_is_made_again(app, world):
    _, figure = guard(world)
    knock_down(world, figure)
    app.step(5)
    names = set(limbs(world))
    world.despawn(limbs(world)["head"])
    app.step()
    assert set(limbs(world)) == names


def test_a_model_with_no_joints_is_refused_by_name(app, world):
    world.spawn(Mesh("cube"), Ragdoll(), name="crate")
    with pytest.raises(EngineError, match=r"crate.*no joints"):
        app.step()


# Saving


@pytest.mark.parametrize("ticks", [0, 15, 36])
def test_a_saved_game_goes_on_exactly(app, world, ticks):
    """It is saved with a blow waiting, in the fall, and in the blend."""

    def run(app, start, end):
        for tick in range(start, end):
            if tick == 30:
                app.world.remove(figure, Ragdoll)
            app.step()
        return app.checksum(), joints(app.world, figure).tobytes()

    _, figure = guard(world, "Run")
    app.step(5)
    knock_down(world, figure)
    run(app, 0, ticks)
    app.save_game("down.save")
    expected = run(app, ticks, 45)
    loaded = App()
    loaded.load_game("down.save")
    assert run(loaded, ticks, 45) == expected


def test_a_body_that_is_restored_as_it_settles_goes_on_exactly(app, world):
    _, figure = guard(world)
    knock_down(world, figure)
    snapshots = []
    while not world.get(figure, Ragdoll).resting:
        snapshots.append(app.snapshot())
        app.step(10)
    expected = app.checksum()
    app.restore(snapshots[-2])
    app.step(20)
    assert app.checksum() == expected


def test_a_rewind_goes_on_exactly(app, world):
    _, figure = guard(world, "Run")

    @app.system
    def script(world, dt):
        if world.tick == 10:
            knock_down(world, figure)
        if world.tick == 40:
            world.remove(figure, Ragdoll)

    app.keep_history()
    app.step(50)
    expected = app.checksum(), joints(world, figure).tobytes()
    for ticks in (5, 25, 40):
        app.rewind(ticks)
        app.step(ticks)
        assert (app.checksum(), joints(world, figure).tobytes()) == expected


def test_a_scene_holds_no_limbs_and_the_capsule_as_it_was(app, world):
    _, figure = guard(world, mover=RigidBody(no_turn="xyz"))
    knock_down(world, figure, mass=50)
    app.step(20)
    app.save_scene("down.toml")
    _, capsule, saved = tomllib.loads(Path("down.toml").read_text())["entities"].values()
    assert set(capsule["Collider"]) == {"shape", "size"}
    assert set(capsule["RigidBody"]) == {"no_turn"}
    assert set(saved) == {"parent", "Transform", "Mesh", "Animator", "Ragdoll"}
    assert saved["Ragdoll"] == {"mass": 50}


def test_a_transient_character_leaves_no_limbs_in_a_save(app, world, floor):
    capsule, figure = guard(world)
    world.add(capsule, Transient())
    knock_down(world, figure)
    app.step(5)
    app.save_game("down.save")
    app.load_game("down.save")
    assert list(world.entities()) == [floor]


# Other skeletons


@pytest.mark.parametrize("name", OTHERS)
def test_another_character_comes_to_rest_on_the_floor(app, world, other_character, name):
    figure = other_character(name)
    knock_down(world, figure, (40, 0, 200), at=(0, 1.2, 0))
    until_resting(app, figure)
    heights = [place(world, limb)[1] for limb in limbs(world).values()]
    assert 6 <= len(heights) <= 15
    assert 0 < min(heights) < max(heights) < 0.9


@pytest.mark.parametrize(
    ("name", "hinges"),
    [
        ("knight", "lowerarm.l lowerarm.r lowerleg.l lowerleg.r"),
        ("robot", "LowerArm.L LowerArm.R LowerLeg.L LowerLeg.R"),
        ("fox", "b_LeftForeArm_010 b_RightForeArm_07 b_LeftLeg02_016 b_RightLeg02_020"),
    ],
)
def test_knees_and_elbows_are_found(app, world, other_character, name, hinges):
    world.add(other_character(name), Ragdoll())
    app.step()
    found = {limb.joint for _, (limb, link) in world.query(RagdollLimb, Joint) if link.kind == "hinge"}
    assert found == set(hinges.split())


def test_feet_that_are_no_children_of_the_shins_stay_on_them(app, world, other_character):
    robot = other_character("robot")
    knock_down(world, robot, (300, 100, 0))
    app.step(50)
    close(joint(world, robot, "Foot.L"), joint(world, robot, "LowerLeg.L_end"), 0.03)


def test_a_hidden_part_has_no_limb(app, world, other_character):
    world.add(other_character("block", hide=("antenna",)), Ragdoll())
    app.step()
    assert set(limbs(world)) == {"torso", "arm-left", "arm-right", "leg-left", "leg-right"}


def test_a_new_model_gets_new_limbs(app, world, other_character):
    figure = other_character("block")
    world.add(figure, Ragdoll())
    app.step(3)
    world.get(figure, Mesh).model = FIGURE
    app.step()
    assert "shin.l" in limbs(world)
    assert "torso" not in limbs(world)


@pytest.mark.parametrize("is_getting_up", [False, True])
def test_a_socket_holds_on_when_the_model_of_a_fallen_figure_changes(
    app, world, other_character, is_getting_up
):
    figure = other_character("knight")
    sword = world.spawn(Socket("hand.r"), parent=figure)
    world.add(figure, Ragdoll())
    app.step(3)
    if is_getting_up:
        world.remove(figure, Ragdoll)
        app.step(3)
    world.get(figure, Mesh).model = FIGURE
    app.step(2)
    close(place(world, sword), joint(world, figure, "hand.r"), 0.02)
