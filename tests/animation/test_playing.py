"""Playing, fading and blending clips, and the events that they send."""

import math

import numpy as np
import pytest
from animated import animated_arm, bent, heard, joint
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import (
    AnimationLayer,
    Animator,
    App,
    ClipEnded,
    ClipMarker,
    EngineError,
    Mesh,
    Transform,
    load_model,
    node_matrix,
    world_bounds,
)
from rigs import arm
from support import cases, close


@pytest.mark.parametrize(
    ("fields", "ticks", "x", "finished"),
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
def test_a_clip_plays_as_its_fields_say(app, world, fields, ticks, x, finished):
    entity, animator = animated_arm(world, clip="Slide", **fields)
    app.step(ticks)
    close(joint(world, entity), (x, 0, 0))
    assert animator.finished == finished


def test_it_plays_with_no_other_plugin():
    app = App(plugins=["animation"])
    entity, _ = animated_arm(app.world, clip="Hop", root_motion=True)
    app.step(30)
    close(joint(app.world, entity), (0, 1, -1), 1e-6)
    assert app.screenshot((32, 32)).shape == (32, 32, 3)


def test_a_model_knows_the_lengths_of_its_clips():
    assert load_model(arm()).clips["Lean"] == 2


def test_far_keys_of_opposite_sign_turn_evenly_by_the_shortest_arc(world):
    entity, _ = animated_arm(world, clip="Flip", time=0.25)
    close(joint(world, entity, "elbow"), np.subtract(bent(42.5), (0, 1, 0)), 1e-6)


def test_play_is_true_at_once(world):
    entity, animator = animated_arm(world, clip="Bend", time=0.5)
    animator.play("Slide")
    close(joint(world, entity, "hand"), (0, 2, 0))  # the elbow has its default pose, not the last clip's


def test_asking_for_the_clip_that_plays_changes_nothing(app, world):
    _, animator = animated_arm(world, clip="Bend", time=0.5)
    animator.play("Slide")
    app.step(30)
    before = app.checksum()
    animator.play("Slide", fade=0.3)
    assert app.checksum() == before


def test_a_clip_played_once_in_reverse_goes_from_its_end_to_its_start(app, world):
    entity, animator = animated_arm(world, clip="Slide")
    app.step(30)
    animator.speed = -1
    animator.play("Back", once=True)
    app.step(30)
    close(joint(world, entity), (0, 0, -3))
    app.step(200)
    assert animator.finished
    assert animator.time == 0


@pytest.mark.parametrize("ticks_before", [0, 6])
def test_a_fade_is_linear_while_both_clips_go_on(app, world, ticks_before):
    entity, animator = animated_arm(world, clip="Slide", time=0.25 - ticks_before / 60)
    app.step(ticks_before)
    animator.play("Back", fade=0.5)
    close(joint(world, entity), (2, 0, 0))
    app.step(15)
    close(joint(world, entity), (0.5 * 4, 0, 0.5 * -0.5))
    app.step(15)
    close(joint(world, entity), (0, 0, -1))


def test_fading_back_goes_on_from_where_the_first_clip_is(app, world):
    entity, animator = animated_arm(world, clip="Slide")
    animator.play("Back", fade=0.5)
    app.step(15)
    animator.play("Slide", fade=0.5)
    close(joint(world, entity), (1, 0, -0.25))
    app.step(15)
    close(joint(world, entity), (0.75 * 4, 0, 0.25 * -1))


CLIP_CHANGES = st.tuples(st.sampled_from(["Bend", "Lean", "Hop", "", "a blend"]), st.integers(0, 9))


@settings(max_examples=25)
@given(st.lists(CLIP_CHANGES, max_size=4))
def test_interrupted_fades_never_jump(changes):
    app = App()
    entity, animator = animated_arm(app.world, clip="Back")
    for clip, ticks in [*changes, ("Grow", 0)]:
        before = joint(app.world, entity, "hand")
        if clip == "a blend":
            animator.blend({"Bend": 1, "Lean": 1e-9}, fade=0.4)
        else:
            animator.play(clip, fade=0.4)
        close(joint(app.world, entity, "hand"), before, 1e-5)
        app.step(ticks)
    app.step(24)
    close(joint(app.world, entity, "hand"), (0, 2, 0))


def test_the_clips_of_a_blend_are_at_one_time(app, world):
    entity, animator = animated_arm(world)
    animator.blend({"Slide": 1, "Back": 3})
    app.step(75)
    close(joint(world, entity), (0.25 * 2, 0, 0.75 * -2.5))


@pytest.fixture
def synced(app, world):
    """An arm that was a quarter through Back, and has since been told to blend it in each of 75 ticks."""
    entity, animator = animated_arm(world, clip="Back", time=0.5)
    for _ in range(75):
        animator.blend({"Slide": 0.5, "Back": 0.5, "Hop": 0}, sync=True)
        app.step()
    return entity, animator


def test_the_clips_of_a_synced_blend_are_in_one_phase(world, synced):
    entity, _ = synced
    phase = (0.25 + 1.25 / 1.5) % 1
    close(joint(world, entity), (4 * phase, 0, -2 * phase))


def test_assigning_a_clip_ends_a_blend(app, world, synced):
    entity, animator = synced
    animator.clip = "Back"
    app.step()
    assert joint(world, entity)[0] == 0


MARKERS = [("Slide", 1, "end"), ("Slide", 0, "start"), ("Slide", 0.5, "half"), ("Bend", 0.2, "other")]
FIRST_LAP = [(1, "start"), (30, "half"), (60, "end")]
SECOND_LAP = [(61, "start"), (90, "half"), (120, "end")]


@cases(
    "fields, ticks, expected, ends",
    looping=({}, 121, [*FIRST_LAP, *SECOND_LAP, (121, "start")], []),
    once=({"loop": False}, 200, FIRST_LAP, [60]),
    reversed=({"speed": -1, "time": 1}, 61, [(1, "end"), (30, "half"), (60, "start"), (61, "end")], []),
    laps_in_a_tick=({"speed": 135}, 1, [(1, name) for name in ("start", "half", "end") * 2 + ("start",)], []),
    paused=({"speed": 0}, 5, [], []),
)
def test_an_event_is_sent_once_each_time_that_play_passes_it(app, world, fields, ticks, expected, ends):
    entity, _ = animated_arm(world, clip="Slide", markers=MARKERS, **fields)
    heard_markers = heard(app, ClipMarker)
    heard_ends = heard(app, ClipEnded)
    app.step(ticks)
    assert heard_markers == [(tick, ClipMarker(entity, "Slide", name)) for tick, name in expected]
    assert heard_ends == [(tick, ClipEnded(entity, "Slide")) for tick in ends]


def test_a_marker_past_the_end_of_its_clip_is_refused_by_name(app, world):
    animated_arm(world, clip="Slide", markers=[("Slide", 12, "step")])
    with pytest.raises(EngineError, match="'step' is at 12 s, but 'Slide' lasts 1 s"):
        app.step()


@pytest.fixture
def growing(world):
    """Three arms at different times of Grow. The last has the weight of its morph target set to 3."""
    entities = world.spawn_many(3, Mesh(arm()), Animator.many(clip="Grow", time=[0, 0.5, 0.75]))
    world.get(entities[2], Animator).morph("Long", 3)
    return entities


def test_each_entity_has_its_own_morph_weights(world, growing):
    close([world_bounds(world, entity)[1, 1] for entity in growing], [2, 2.5, 5], 1e-6)


def test_a_morph_weight_of_none_goes_back_to_the_clip(world, growing):
    world.get(growing[2], Animator).morph("Long", None)
    close(world_bounds(world, growing[2])[1, 1], 2.75, 1e-6)


def test_a_compiled_system_chooses_clips_as_python_does():
    def choose(transform: Transform, animator: Animator, tick: int) -> None:
        animator.play("Slide" if transform.position[0] < tick else "Back", fade=0.1)
        animator.speed = 1 + transform.position[0] / 10

    checksums = []
    for compiled in (True, False):
        app = App()
        positions = [(x, 0, 0) for x in range(0, 40, 2)]
        entities = app.world.spawn_many(20, Transform.many(position=positions), Mesh(arm()), Animator("Bend"))
        app.each(choose, compiled=compiled)
        app.step(31)
        checksums.append(app.checksum())
        close(joint(app.world, entities[0]), (4, 0, 0))
        assert app.world.get(entities[-1], Animator).clip == "Back"
    assert checksums[0] == checksums[1]


@cases(
    "mistake, words",
    clip=(lambda animator: animator.play("Slid"), "no clip 'Slid'.*Slide"),
    fade=(lambda animator: animator.play("Slide", fade=-1), "fade"),
    no_weight=(lambda animator: animator.blend({"Bend": 0}), "above 0"),
    blended_clip=(lambda animator: animator.blend({"Bend": 1, "Len": 1}), "Lean"),
    morph_target=(lambda animator: animator.morph("Lung", 1), "Long"),
    marker=(lambda animator: Animator(markers=[("Bend", "soon")]), "clip, seconds, name"),
)
def test_a_mistaken_call_is_refused_with_no_change(app, world, mistake, words):
    _, animator = animated_arm(world, clip="Bend")
    before = app.checksum()
    with pytest.raises(EngineError, match=words):
        mistake(animator)
    assert app.checksum() == before


def test_a_mistaken_node_is_refused_with_no_change(app, world):
    entity, _ = animated_arm(world, clip="Bend")
    before = app.checksum()
    with pytest.raises(EngineError, match=r"entity 1.*arm.gltf.*elbow"):
        node_matrix(world, entity, "elbo")
    assert app.checksum() == before


@cases("fields, words", clip=({"clip": "Bnd"}, "entity 2.*Bend"), speed=({"speed": math.nan}, "not finite"))
def test_a_tick_names_an_animator_that_cannot_play(app, world, fields, words):
    animated_arm(world, clip="Bend")
    animated_arm(world, **fields)
    with pytest.raises(EngineError, match=words):
        app.step()


def test_a_restart_fades_from_where_the_clip_was(app, world):
    entity, animator = animated_arm(world, clip="Slide")  # 8 m in each second
    app.step(30)
    animator.play("Slide", fade=0.2, restart=True)
    close(joint(world, entity), (4, 0, 0), 1e-6)
    app.step(6)
    close(joint(world, entity), ((4.8 + 0.8) / 2, 0, 0), 1e-6)


@pytest.mark.parametrize("component", [Animator, AnimationLayer])
def test_a_restart_sends_markers_and_the_end_again(app, world, component):
    entity, _ = animated_arm(world, AnimationLayer(), markers=[("Bend", 0.25, "hit")])
    markers = heard(app, ClipMarker)
    ends = heard(app, ClipEnded)
    for ticks in (30, 70, 70):
        world.get(entity, component).play("Bend", fade=0.1, once=True, restart=True)
        app.step(ticks)
    assert [tick for tick, _ in markers] == [15, 45, 115]
    assert [tick for tick, _ in ends] == [90, 160]


def test_a_compiled_system_can_restart_a_clip(app, world):
    _, animator = animated_arm(world, clip="Slide")

    @app.each
    def again(animator: Animator) -> None:
        if animator.time > 0.49:
            animator.play("Slide", fade=0.1, restart=True)

    app.step(36)
    assert animator.time == pytest.approx(0.1)
