"""What is only seen or heard is neither compared by peers nor run again."""

import numpy as np
import pytest
from guessing import Guesser, at_ticks

from engine import (
    App,
    Audio,
    Bar,
    Camera,
    Emitter,
    Environment,
    Fog,
    Mesh,
    Particles,
    PointLight,
    Shake,
    Sound,
    Text,
    Trail,
    Transform,
    fade_to,
)
from engine.plugin import TickControl


@pytest.fixture
def guesser():
    return Guesser(App(background="black"))


def count_particles(app):
    return len(app.world.resource(Particles))


def test_particles_leave_the_world_s_chance_alone():
    app = App()
    app.world.spawn(Emitter(rate=600))
    app.step(5)
    assert app.world.random.random() == App().world.random.random()


def test_a_save_s_particles_go_on_as_they_would_have():
    app = App()
    app.world.spawn(Emitter(rate=600))
    app.step(5)
    app.save_game("fountain.save")
    other = App()
    other.load_game("fountain.save")
    app.step(5)
    other.step(5)
    assert np.array_equal(other.world.resource(Particles).positions, app.world.resource(Particles).positions)


@pytest.mark.parametrize(
    ("guessed", "corrected", "bursts"),
    [([2], [2], 1), ([], [2], 1), ([2], [4], 1), ([5], [8], 1), ([2], [2, 4], 2)],
)
def test_a_burst_is_neither_doubled_nor_lost(guesser, guessed, corrected, bursts):
    at_ticks(guesser, lambda world: world.spawn(Emitter(burst=10, once=True)), guessed, corrected)
    guesser.play(6)
    guesser.correct()
    guesser.play(4)
    guesser.roll_back()
    assert count_particles(guesser.app) == 10 * bursts


def test_a_rollback_neither_moves_particles_nor_adds_to_a_stream():
    app = App()
    app.world.spawn(Emitter(rate=600))
    app.step(2)
    guesser = Guesser(app)
    guesser.play(6)
    before = app.world.resource(Particles).positions
    guesser.roll_back(2)
    assert len(before) == 80
    assert np.array_equal(app.world.resource(Particles).positions, before)


def test_a_rollback_s_snapshot_holds_no_particles(guesser):
    guesser.app.world.spawn(Emitter(burst=10_000))
    guesser.play(3)
    assert guesser.snapshots[2].nbytes < 100_000


def test_after_a_match_a_snapshot_holds_the_particles_again(guesser):
    app = guesser.app
    app.world.spawn(Emitter(rate=60))
    guesser.play(3)
    guesser.stop()
    snapshot = app.snapshot()
    app.step(3)
    app.restore(snapshot)
    assert count_particles(app) == 3


def comet_app():
    app = App(background="black")
    app.world.spawn(Camera(), Transform((0, 0, 4)))

    def fly(world, dt):
        if world.tick in (0, 10):
            world.spawn(Transform((-2, world.tick / 10, 0)), Trail(width=0.5))
        if world.tick == 12:
            world.spawn(Transform((-2, -1, 0)), Trail(tip=(0, 0.4, 0)))
        for _, (_, transform) in world.query(Trail, Transform):
            transform.move((0.2, 0, 0))

    app.add_system(fly)
    return app


def test_trails_look_the_same_after_a_rollback_as_offline():
    offline = comet_app()
    offline.step(18)
    guesser = Guesser(comet_app())
    guesser.play(16)
    guesser.roll_back(8)
    guesser.play(2)
    picture = guesser.app.screenshot((160, 90))
    assert picture[..., :3].max() > 100
    assert np.array_equal(picture, offline.screenshot((160, 90)))


def shown_game():
    app = App()
    world = app.world
    world.spawn(Camera(), Shake(), name="camera")
    world.spawn(Mesh(), Emitter(rate=60), Trail(), PointLight(), Sound("hum.wav"), name="torch")
    world.spawn(Text("score"), Bar(), name="hud")
    return app


def edit(name, component, field, value):
    return lambda world: setattr(world.get(world.find(name), component), field, value)


FRAME_EDITS = {
    "text": edit("hud", Text, "text", "60 fps"),
    "bar": edit("hud", Bar, "value", 0.3),
    "lens": edit("camera", Camera, "fov", 0.9),
    "shake": edit("camera", Shake, "strength", 1.0),
    "highlight": edit("torch", Mesh, "color", "red"),
    "fewer particles": edit("torch", Emitter, "rate", 6.0),
    "light": edit("torch", PointLight, "color", "red"),
    "sound": edit("torch", Sound, "volume", 0.1),
    "volumes": lambda world: world.resource(Audio).volumes.update(master=0.1),
    "fog": lambda world: setattr(world.resource(Environment), "fog", Fog(5, 50)),
    "fade": lambda world: fade_to(world, world.state, 5.0),
}


def peer_checksums(frame_edit):
    app = shown_game()
    app.add_system(lambda world, dt: frame_edit(world), "frame")
    guesser = Guesser(app)
    guesser.play(4)
    return TickControl(app).checksums()


@pytest.mark.parametrize("name", FRAME_EDITS)
def test_peers_compare_nothing_that_is_only_shown(name):
    assert peer_checksums(FRAME_EDITS[name]) == peer_checksums(lambda world: None)


def test_peers_do_compare_where_things_are():
    assert peer_checksums(edit("torch", Transform, "position", (1, 0, 0))) != peer_checksums(
        lambda world: None
    )
