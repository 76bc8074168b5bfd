import math
import tomllib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import (
    AnimationLayer,
    Animator,
    App,
    Character,
    ClipEnded,
    ClipMarker,
    Collider,
    EngineError,
    JointTurn,
    Mesh,
    Socket,
    Transform,
    load_model,
    node_matrix,
    world_bounds,
)
from rigs import arm
from support import close, place


def figure(world, *components, **playing):
    entity = world.spawn(Mesh(arm()), Animator(**playing), *components)
    return entity, world.get(entity, Animator)


def joint(world, entity, name="base"):
    return node_matrix(world, entity, name)[3, :3]


def bent(degrees):
    return -math.sin(math.radians(degrees)), 1 + math.cos(math.radians(degrees)), 0


def heard(app, cls):
    events = []
    app.add_system(lambda world, dt: events.extend((world.tick + 1, e) for e in world.events(cls)), "late")
    return events


@pytest.mark.parametrize(
    ("playing", "ticks", "x", "finished"),
    [
        ({}, 15, 2, False),
        ({}, 75, 2, False),
        ({"speed": 2, "time": 0.25}, 15, 6, False),
        ({"speed": -1}, 15, 6, False),
        ({"time": 1.0}, 0, 8, False),
        ({"time": 3.25}, 0, 2, False),
        ({"loop": False}, 60, 8, True),
        ({"loop": False}, 500, 8, True),
        ({"loop": False, "speed": -1, "time": 0.5}, 40, 0, True),
    ],
)
def test_time_speed_loop_and_hold(app, world, playing, ticks, x, finished):
    entity, animator = figure(world, clip="Slide", **playing)
    app.step(ticks)
    close(joint(world, entity), (x, 0, 0))
    assert animator.finished == finished


def test_far_keys_of_opposite_sign_turn_evenly_by_the_shortest_arc(world):
    entity, _ = figure(world, clip="Flip", time=0.25)
    close(joint(world, entity, "elbow"), np.subtract(bent(42.5), (0, 1, 0)), 1e-6)


def test_play_is_true_at_once_and_asking_again_changes_nothing(app, world):
    entity, animator = figure(world, clip="Bend", time=0.5)
    animator.play("Slide")
    close(joint(world, entity, "hand"), (0, 2, 0))  # the elbow has its default pose, not the last clip's
    app.step(30)
    before = app.checksum()
    animator.play("Slide", fade=0.3)
    assert app.checksum() == before
    animator.speed = -1
    animator.play("Back", once=True)
    app.step(30)
    close(joint(world, entity), (0, 0, -3))
    app.step(200)
    assert animator.finished and animator.time == 0


@pytest.mark.parametrize("first", [0, 6])
def test_a_fade_is_linear_and_both_clips_go_on(app, world, first):
    entity, animator = figure(world, clip="Slide", time=0.25 - first / 60)
    app.step(first)
    animator.play("Back", fade=0.5)
    close(joint(world, entity), (2, 0, 0))
    app.step(15)
    close(joint(world, entity), (0.5 * 4, 0, 0.5 * -0.5))
    app.step(15)
    close(joint(world, entity), (0, 0, -1))


def test_fading_back_goes_on_from_where_the_first_clip_is(app, world):
    entity, animator = figure(world, clip="Slide")
    animator.play("Back", fade=0.5)
    app.step(15)
    animator.play("Slide", fade=0.5)
    close(joint(world, entity), (1, 0, -0.25))
    app.step(15)
    close(joint(world, entity), (0.75 * 4, 0, 0.25 * -1))


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.sampled_from(["Bend", "Lean", "Hop", "", "mix"]), st.integers(0, 9)), max_size=4)
)
def test_interrupted_fades_never_jump(changes):
    app = App()
    entity, animator = figure(app.world, clip="Back")
    for clip, ticks in [*changes, ("Grow", 0)]:
        before = joint(app.world, entity, "hand")
        animator.blend({"Bend": 1, "Lean": 1e-9}, fade=0.4) if clip == "mix" else animator.play(
            clip, fade=0.4
        )
        close(joint(app.world, entity, "hand"), before, 1e-5)
        app.step(ticks)
    app.step(24)
    close(joint(app.world, entity, "hand"), (0, 2, 0))


def test_a_blend_is_at_one_time_or_in_one_phase(app, world):
    (apart, loose), (together, synced) = figure(world), figure(world, clip="Back", time=0.5)
    loose.blend({"Slide": 1, "Back": 3})
    for _ in range(75):
        synced.blend({"Slide": 0.5, "Back": 0.5, "Hop": 0}, sync=True)
        app.step()
    close(joint(world, apart), (0.25 * 2, 0, 0.75 * -2.5))
    phase = (0.25 + 1.25 / 1.5) % 1
    close(joint(world, together), (4 * phase, 0, -2 * phase))
    synced.clip = "Back"
    app.step()
    assert joint(world, together)[0] == 0


@pytest.mark.parametrize(
    ("playing", "ticks", "expected"),
    [
        (
            {},
            121,
            [
                (1, "start"),
                (30, "half"),
                (60, "end"),
                (61, "start"),
                (90, "half"),
                (120, "end"),
                (121, "start"),
            ],
        ),
        ({"loop": False}, 200, [(1, "start"), (30, "half"), (60, "end")]),
        ({"speed": -1, "time": 1}, 61, [(1, "end"), (30, "half"), (60, "start"), (61, "end")]),
        ({"speed": 135}, 1, [(1, name) for name in ("start", "half", "end") * 2 + ("start",)]),
        ({"speed": 0}, 5, []),
    ],
)
def test_a_mark_is_sent_once_each_time_it_is_passed(app, world, playing, ticks, expected):
    marks = [("Slide", 1, "end"), ("Slide", 0, "start"), ("Slide", 0.5, "half"), ("Bend", 0.2, "other")]
    entity, _ = figure(world, clip="Slide", markers=marks, **playing)
    markers, ends = heard(app, ClipMarker), heard(app, ClipEnded)
    app.step(ticks)
    assert markers == [(t, ClipMarker(entity, "Slide", n)) for t, n in expected]
    assert ends == [(60, ClipEnded(entity, "Slide"))] * ("loop" in playing)


def test_a_layer_drives_its_part_of_the_body_and_lets_go(app, world):
    entity, _ = figure(world, AnimationLayer(joint="elbow"), clip="Slide")
    layer, ends = world.get(entity, AnimationLayer), heard(app, ClipEnded)
    for lap in range(2):
        layer.play("Bend", fade=0.25)
        app.step(30)
        close(joint(world, entity, "hand"), np.add(bent(45), (4, 0, 0)), 1e-6)
        layer.weight = 0.5
        close(joint(world, entity, "hand"), np.add(bent(22.5), (4, 0, 0)), 1e-6)
        layer.weight = 1
        app.step(60)
        close(joint(world, entity, "hand"), (4, 2, 0), 1e-6)
        assert layer.finished and [event for _, event in ends] == [ClipEnded(entity, "Bend")] * (lap + 1)
        app.step(30)
    layer.play("Lean")  # its joint is above the layer's
    app.step(30)
    close(joint(world, entity, "hand"), (4, 2, 0), 1e-6)


def test_root_motion_moves_the_entity_or_walks_its_character(app, world):
    entity, _ = figure(world, Transform(rotation={"yaw": math.pi / 2}, scale=2), clip="Hop", root_motion=True)
    world.spawn(Transform((0, -0.5, 0), scale=(99, 1, 99)), Collider())
    world.spawn(Transform((9, 1, -3.5), scale=(2, 2, 1)), Collider())
    walker = world.spawn(Transform((9, 1.01, 0)), Character(), Collider("capsule", size=(1, 2, 1)))
    world.set_parent(figure(world, clip="Hop", root_motion=True)[0], walker)
    app.step(30)
    close(place(world, walker)[2], -1, 1e-3)
    app.step(120)
    close([place(world, entity), joint(world, entity)], [(-10, 0, 0), (-10, 2, 0)], 1e-6)
    close(place(world, walker)[2], -2.5, 0.05)


def test_clips_come_from_a_file_with_the_same_joints_in_any_unit(world):
    bare, lender = arm("bare.gltf", clips=False, prefix="a:"), arm("Moves.gltf", prefix="b:", unit=0.01)
    entity = world.spawn(Mesh(bare), Animator("Slide", time=0.5, clip_files=[lender]))
    close(joint(world, entity, "a:hand"), (4, 2, 0), 1e-5)
    world.get(entity, Animator).clip = "Moves"  # the longest, Lean
    close(joint(world, entity, "a:elbow"), np.subtract(bent(-15), (0, 1, 0)), 1e-6)
    with pytest.raises(EngineError, match="no clip for a joint"):
        world_bounds(world, world.spawn(Mesh("cube"), Animator(clip_files=[lender])))


def test_each_entity_has_its_own_pose_and_morph_weights(world):
    ids = world.spawn_many(3, Mesh(arm()), Animator.many(clip="Grow", time=[0, 0.5, 0.75]))
    world.get(ids[2], Animator).morph("Long", 3)
    close([world_bounds(world, each)[1, 1] for each in ids], [2, 2.5, 5], 1e-6)
    world.get(ids[2], Animator).morph("Long", None)
    close(world_bounds(world, ids[2])[1, 1], 2.75, 1e-6)


def test_a_compiled_system_chooses_clips_and_speeds():
    def choose(transform: Transform, animator: Animator, tick: int) -> None:
        animator.play("Slide" if transform.position[0] < tick else "Back", fade=0.1)
        animator.speed = 1 + transform.position[0] / 10

    sums = []
    for compiled in (True, False):
        app = App()
        places = [(x, 0, 0) for x in range(0, 40, 2)]
        ids = app.world.spawn_many(20, Transform.many(position=places), Mesh(arm()), Animator("Bend"))
        app.each(choose, compiled=compiled)
        app.step(31)
        sums.append(app.checksum())
        close(joint(app.world, ids[0]), (4, 0, 0))
        assert app.world.get(ids[-1], Animator).clip == "Back"
    assert sums[0] == sums[1]


def test_a_socket_rides_on_its_joint_with_its_offset(app, world):
    holder = world.spawn(Transform((5, 0, 0)), Mesh(arm(unit=0.01)), Animator("Bend", loop=False))
    sword = world.spawn(Transform((0, 0.5, 0), scale=0.2), Mesh(), Socket("hand"), parent=holder)
    app.step(60)
    close(world.world_matrix(sword)[:, :3], [(0, 0.2, 0), (-0.2, 0, 0), (0, 0, 0.2), (3.5, 1, 0)], 1e-6)
    world.get(sword, Transform).position[0] -= 1
    world.get(holder, Animator).play("")
    app.step()
    close(place(world, sword), (5, 3.5, 0), 1e-6)
    world.add(sword, Socket("elbow"))
    app.step()
    close(place(world, sword), (5, 2.5, 0), 1e-6)
    world.set_parent(sword, None, keep_world=True)
    app.step()
    close(place(world, sword), (5, 2.5, 0), 1e-6)


def test_between_ticks_a_socket_is_on_the_arc_of_its_joint():
    app = App(rate=4)
    holder, _ = figure(app.world, clip="Bend")
    sword = app.world.spawn(Socket("hand"), parent=holder)
    for seconds, shown in ((0.375, 0.125), (0.05, 0.175), (0.25, 0.425)):
        app.advance(seconds)
        close(app.world.drawn_matrix(sword)[3, :3], bent(90 * shown), 1e-6)
    close(place(app.world, sword), bent(45), 1e-6)


def test_a_joint_turns_on_top_of_the_clip_and_looks_at_a_target(app, world):
    entity, _ = figure(world, JointTurn("elbow", {"roll": math.radians(15)}), clip="Bend", time=0.5, speed=0)
    close(joint(world, entity, "hand"), bent(60), 1e-6)
    target = world.spawn(Transform((3, 1, 3)))
    entity, _ = figure(world, JointTurn("elbow", target=target, limit=1.0))
    for there, angle in (((3, 1, 3), math.pi / 4), ((-5, 1, 0), -1), (None, 0)):
        world.teleport(target, there) if there else world.despawn(target)
        app.step(120)
        close(node_matrix(world, entity, "hand")[2, :3], (math.sin(angle), 0, math.cos(angle)), 1e-3)


def test_it_saves_rewinds_and_goes_into_scenes(app, world):
    more = (
        AnimationLayer("Bend", joint="elbow"),
        JointTurn("hand", target=world.spawn(Transform((1, 0, 2)), name="t")),
    )
    entity, animator = figure(
        world,
        *more,
        clip="Slide",
        markers=[("Hop", 0.5, "top")],
        morphs={"Long": 0.5},
        clip_files=[arm("b.gltf")],
    )
    sword = world.spawn(Transform((0, 0.5, 0)), Socket("hand"), parent=entity, name="sword")
    app.step(10)
    animator.blend({"Hop": 1, "Lean": 2}, sync=True, fade=1)
    app.step(10)
    animator.play("Back", fade=0.5)
    saved = app.snapshot()
    app.save_game("a.save")
    app.step(10)
    wanted = app.checksum(), place(world, sword).tolist()
    (other := App()).load_game("a.save")
    app.restore(saved)
    for each in (app, other):
        each.step(10)
        assert (each.checksum(), place(each.world, sword).tolist()) == wanted
    app.step(90)
    app.save_scene("s.toml")
    with open("s.toml", "rb") as file:
        assert tomllib.load(file)["entities"]["sword"]["Transform"] == {"position": [0, 0.5, 0]}
    (other := App()).load_scene("s.toml")
    other.step(0)
    close(place(other.world, other.world.find("sword")), place(world, sword), 1e-6)
    loaded = other.world.query(Animator)[0][1][0]
    assert (loaded.markers, loaded.morphs, len(loaded.clip_files)) == (
        (("Hop", 0.5, "top"),),
        (("Long", 0.5),),
        1,
    )


def test_mistakes_are_named_and_change_nothing(app, world):
    entity, animator = figure(world, clip="Bend")
    assert load_model(arm()).clips["Lean"] == 2
    before = app.checksum()
    for mistake, words in (
        (lambda: animator.play("Slid"), "no clip 'Slid'.*Slide"),
        (lambda: animator.play("Slide", fade=-1), "fade"),
        (lambda: animator.blend({"Bend": 0}), "above 0"),
        (lambda: animator.blend({"Bend": 1, "Len": 1}), "Lean"),
        (lambda: animator.morph("Lung", 1), "Long"),
        (lambda: node_matrix(world, entity, "elbo"), "entity 1.*arm.gltf.*elbow"),
        (lambda: Animator(markers=[("Bend", "soon")]), "clip, seconds, name"),
    ):
        with pytest.raises(EngineError, match=words):
            mistake()
    assert app.checksum() == before
    for change, words in (({"clip": "Bnd"}, "entity 2.*Bend"), ({"speed": math.nan}, "not finite")):
        app = App()
        figure(app.world, clip="Bend"), figure(app.world, **change)
        with pytest.raises(EngineError, match=words):
            app.step()
