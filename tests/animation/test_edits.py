"""What a rig keeps between ticks must follow every edit of the entities and of their files."""

import gc
import os
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from animated import animated_arm, bent, heard, joint

from engine import (
    AnimationLayer,
    Animator,
    App,
    ClipMarker,
    EngineError,
    JointTurn,
    Mesh,
    ModelFile,
    Socket,
    Transform,
    load_model,
    world_bounds,
)
from engine.assets.library import LIBRARY
from rigs import about_z, arm
from support import close, place


def rewrite_arm(**options):
    """Change the file, and have it read again."""
    path = arm(**options)
    later = os.stat(path).st_mtime + 10
    os.utime(path, (later, later))
    load_model(path)


@pytest.mark.parametrize("source", [str, ModelFile])
def test_a_reloaded_model_is_the_one_that_plays(app, world, source):
    entity = world.spawn(Mesh(source(arm())), Animator("Bend"))
    app.step(30)
    rewrite_arm(prefix="new_")
    close(joint(world, entity, "new_hand"), bent(45), 1e-3)


def test_a_clip_that_a_reloaded_file_of_clips_has_lost_is_refused(app, world):
    world.spawn(Mesh(arm("bare.gltf", clips=False)), Animator("Bend", clip_files=[arm()]))
    app.step()
    rewrite_arm(clips=False)
    with pytest.raises(EngineError, match="has no clip"):
        app.step()


def test_a_model_is_read_again_once_the_library_is_cleared(app, world):
    entity, _ = animated_arm(world)
    app.step()
    LIBRARY.clear()
    arm(prefix="new_")
    close(joint(world, entity, "new_hand"), (0, 2, 0))


def test_a_model_that_is_swapped_in_play_brings_its_own_joints(app, world):
    entity, _ = animated_arm(world, clip="Bend")
    sword = world.spawn(Socket("hand"), parent=entity)
    app.step()
    world.get(entity, Mesh).model = arm("other.gltf", prefix="other_")
    with pytest.raises(EngineError, match=f"entity {sword}: other.gltf has no node 'hand'"):
        app.step()


def test_a_socket_follows_a_change_of_its_joint(app, world):
    entity, _ = animated_arm(world)
    sword = world.spawn(Socket("hand"), parent=entity)
    app.step()
    world.get(sword, Socket).joint = "elbow"
    app.step()
    close(place(world, sword), (0, 1, 0))


def test_a_socket_follows_a_change_of_its_parent(app, world):
    straight, _ = animated_arm(world)
    half_bent = world.spawn(Mesh(arm()), Animator("Bend", time=0.5, speed=0))
    sword = world.spawn(Socket("hand"), parent=straight)
    app.step(2)
    world.set_parent(sword, half_bent)
    app.step()
    close(place(world, sword), bent(45), 1e-3)


def test_a_socket_rides_on_the_reloaded_model(app, world):
    entity, _ = animated_arm(world)
    world.spawn(Socket("hand"), parent=entity)
    app.step(2)
    rewrite_arm(prefix="new_")
    with pytest.raises(EngineError, match="has no node 'hand'"):
        app.step()


def test_interleaved_models_each_use_their_own_names(app, world):
    swords = []
    for k in range(6):
        prefix = f"arm{k % 3}_"
        figure = world.spawn(
            Mesh(arm(f"{prefix}.gltf", prefix=prefix)), Animator("Bend", time=k / 10, speed=0)
        )
        swords.append(world.spawn(Socket(prefix + "hand"), parent=figure))
    app.step()
    close([place(world, sword) for sword in swords], [bent(9 * k) for k in range(6)], 1e-3)


def test_a_socket_feels_the_layer_and_the_turn_of_its_ancestors(app, world):
    layer = AnimationLayer("Bend", joint="elbow", time=0.5, speed=0)
    entity, _ = animated_arm(world, layer, JointTurn("base", about_z(90)))
    sword = world.spawn(Socket("hand"), parent=entity)
    app.step()
    x, y, _ = bent(45)
    close(place(world, sword), (-y, x, 0), 1e-3)


def test_morph_weights_are_right_as_their_pool_reuses_its_indices(app, world):
    entity, animator = animated_arm(world)
    for k in range(60):
        animator.morph("Long", k / 60)
        app.step()
        close(world_bounds(world, entity)[1, 1], 2 + k / 60, 1e-5)


def test_a_clip_plays_when_its_name_has_taken_the_index_of_another(app, world):
    entity, animator = animated_arm(world)
    other, _ = animated_arm(world, clip="Lean")
    app.step()
    world.despawn(other)
    app.step(2)
    animator.clip = "Bend"
    animator.time = 0
    app.step(30)
    close(joint(world, entity, "hand"), bent(45), 1e-3)


def test_markers_can_be_replaced_in_play(app, world):
    _, animator = animated_arm(world, clip="Bend", markers=[("Bend", 0.25, "old")])
    events = heard(app, ClipMarker)
    app.step(30)
    animator.markers = [("Bend", 0.75, "new")]
    app.step(60)
    assert [(tick, event.name) for tick, event in events] == [(15, "old"), (45, "new")]


@pytest.mark.parametrize(
    "components, words",
    [
        (lambda: [Animator(morphs={"Lung": 1})], "no morph target 'Lung'"),
        (lambda: [Animator(), AnimationLayer(joint="elbo")], "no node 'elbo'"),
        (lambda: [Animator(), JointTurn("elbo")], "no node 'elbo'"),
    ],
)
def test_a_name_that_the_rig_lacks_is_refused_only_for_its_own_entity(world, components, words):
    sound, _ = animated_arm(world)
    faulty = world.spawn(Mesh(arm()), *components())
    close(joint(world, sound, "hand"), (0, 2, 0))
    with pytest.raises(EngineError, match=f"entity {faulty}: .*{words}"):
        joint(world, faulty)


def test_clips_go_on_as_their_table_grows_and_is_renumbered(app, world):
    model = arm()
    before = world.spawn_many(3000, Transform())
    entity, _ = animated_arm(world, clip="Bend")
    app.step(10)
    crowd = world.spawn_many(3000, Mesh(model), Animator("Lean"))
    app.step(10)
    world.despawn_many(np.concatenate([before, crowd]))
    app.step(10)
    close(joint(world, entity, "hand"), bent(45), 1e-3)


def test_worlds_in_two_threads_can_share_a_rig():
    model = arm()
    load_model(model)

    def swords_after_play(time):
        app = App()
        figures = app.world.spawn_many(200, Mesh(model), Animator("Bend", time=time))
        swords = app.world.spawn_many(200, Socket("hand"), parent=figures)
        app.step(15)
        return app.world.world_matrices(swords)[:, 3, :3]

    swords_after_play(0.0)
    with ThreadPoolExecutor(2) as threads:
        early, late = threads.map(swords_after_play, (0.0, 0.5))
    close(early, np.tile(bent(22.5), (200, 1)), 1e-3)
    close(late, np.tile(bent(67.5), (200, 1)), 1e-3)


def test_a_rig_does_not_keep_a_world_alive():
    app = App()
    entity, _ = animated_arm(app.world, JointTurn("elbow"), clip="Bend")
    app.world.spawn(Socket("hand"), parent=entity)
    app.step()
    model = load_model(app.world.get(entity, Mesh).model)
    dead_world = weakref.ref(app.world)
    del app, _
    App().step()  # esper's current context holds the last world that was used
    gc.collect()
    assert model.cache
    assert dead_world() is None
