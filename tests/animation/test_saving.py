"""Animation in snapshots, saved games and scenes."""

import tomllib
from types import SimpleNamespace

import pytest
from animated import animated_arm

from engine import AnimationLayer, Animator, App, JointTurn, Socket, Transform
from rigs import arm
from support import close, place


def state_of(app):
    return app.checksum(), place(app.world, app.world.find("sword")).tolist()


@pytest.fixture(scope="module")
def stored(module_folder):
    """An arm that uses every component, stored just as a request interrupts a fade, and as a scene later."""
    app = App()
    world = app.world
    target = world.spawn(Transform((1, 0, 2)), name="t")
    entity, animator = animated_arm(
        world,
        AnimationLayer("Bend", joint="elbow"),
        JointTurn("hand", target=target),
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

    stored = SimpleNamespace(app=app, save=module_folder / "a.save", scene=module_folder / "s.toml")
    stored.snapshot = app.snapshot()
    app.save_game(stored.save)
    app.step(10)
    stored.ten_ticks_later = state_of(app)
    app.step(90)
    app.save_scene(stored.scene)
    stored.sword_in_scene = place(world, sword)
    return stored


def test_a_snapshot_goes_on_as_the_game_did(stored):
    stored.app.restore(stored.snapshot)
    stored.app.step(10)
    assert state_of(stored.app) == stored.ten_ticks_later


def test_a_saved_game_goes_on_as_the_game_did(app, stored):
    app.load_game(stored.save)
    app.step(10)
    assert state_of(app) == stored.ten_ticks_later


def test_a_scene_holds_a_sockets_offset(stored):
    entities = tomllib.loads(stored.scene.read_text())["entities"]
    assert entities["sword"]["Transform"] == {"position": [0, 0.5, 0]}


def test_a_loaded_socket_is_where_it_was(app, world, stored):
    app.load_scene(stored.scene)
    app.step(0)
    close(place(world, world.find("sword")), stored.sword_in_scene, 1e-6)


def test_a_scene_holds_an_animators_fields(app, world, stored):
    app.load_scene(stored.scene)
    _, (animator,) = world.query(Animator)[0]
    assert animator.markers == (("Hop", 0.5, "top"),)
    assert animator.morphs == (("Long", 0.5),)
    assert len(animator.clip_files) == 1
