"""Recording a run, replaying it, and rewinding."""

from pathlib import Path

import pytest

import busy
from engine import App, Controllable, EngineError, EngineWarning, Input, Transform


def play_by_hand(app, frames=90):
    """Uneven frames, with input that changes in each."""
    for frame in range(frames):
        app.input.press("w", frame % 20 / 20)
        app.input.press("space", frame % 7 == 0)
        app.input.press("mouse left")
        app.input.move_mouse(frame % 5, 1)
        app.advance(0.001 * (frame * 7 % 50))


@pytest.fixture(scope="module")
def recording(module_folder):
    """The bytes of a recording of 200 ticks of the busy game, which was never closed."""
    path = module_folder / "busy.rec"
    with busy.build() as app:
        app.record(path)
        app.step(200)
        return path.read_bytes()


def diverging_game():
    """The busy game, but for one thing that it does in tick 70."""
    app = busy.build()

    @app.system
    def meddle(world, dt):
        if world.tick == 70:
            world.resource(busy.Tally).dead.append(0)

    return app


@pytest.mark.parametrize("seconds", [1 / 30, 1 / 144])
def test_a_recording_with_rewinds_and_rebinding_replays_at_any_frame_rate(seconds):
    app = busy.build(5)
    app.keep_history()
    app.record("run.rec")
    play_by_hand(app)
    app.rewind(50)
    app.input.bind_axis("move", "s", "w")
    play_by_hand(app)
    app.record(None)

    viewer = busy.build(5)
    played = []
    viewer.add_system(lambda world, dt: played.append(world.tick))
    ticks = viewer.replay("run.rec")
    while len(played) < ticks - 2:
        viewer.advance(seconds)
    viewer.step(ticks - len(played))
    assert viewer.tick == app.tick
    assert viewer.checksum() == app.checksum()


def test_a_recording_begun_in_mid_game_holds_its_start():
    app = busy.build()
    play_by_hand(app)
    app.record("run.rec")
    play_by_hand(app, 20)
    app.record(None)
    viewer = busy.build()
    viewer.step(viewer.replay("run.rec"))
    assert viewer.checksum() == app.checksum()


def test_a_divergence_names_the_check_and_the_component(recording):
    Path("run.rec").write_bytes(recording)
    viewer = diverging_game()
    with pytest.raises(EngineError, match=r"check 3 \(tick 120\), in resource Tally\."):
        viewer.step(viewer.replay("run.rec"))


def test_a_recording_with_another_seed_is_refused(recording):
    Path("run.rec").write_bytes(recording)
    with pytest.raises(EngineError, match=r"App\(seed=0"):
        busy.build(1).replay("run.rec")


def test_another_builds_recording_plays_whole_with_one_warning(recording):
    Path("run.rec").write_bytes(recording.replace(b'"engine":"', b'"engine":"older ', 1))
    viewer = diverging_game()
    with pytest.warns(EngineWarning, match="another build .* can't be checked") as caught:
        viewer.step(viewer.replay("run.rec"))
    assert sum(warning.category is EngineWarning for warning in caught) == 1
    assert viewer.tick == 200


def test_a_recording_that_was_cut_off_loses_its_last_tick(recording):
    Path("cut.rec").write_bytes(recording[:-4])
    assert busy.build().replay("cut.rec") == 199


def test_a_damaged_recording_names_its_line(recording):
    Path("bad.rec").write_bytes(recording.replace(b'{"input":{}}', b"oops", 1))
    with pytest.raises(EngineError, match=r"bad.rec:4: .*damaged"):
        busy.build().replay("bad.rec")


def test_rewinding_reaches_every_recent_tick_in_both_directions():
    app = busy.build()
    app.keep_history()
    checksums = {}
    while app.tick < 100:
        app.input.press("a", app.tick % 9 / 9)
        app.advance(1 / 60)
        checksums[app.tick] = app.checksum()
    for tick in (99, 98, 31, 64, 1, 100, 45):
        app.rewind(app.tick - tick)
        assert app.checksum() == checksums[tick]


def test_playing_on_after_a_rewind_replaces_the_future():
    app = busy.build()
    app.keep_history()
    app.step(15)
    former = app.checksum()
    app.step(20)
    app.rewind(30)
    app.input.press("s")
    app.step(10)
    assert app.history == range(16)
    assert app.checksum() != former


def test_the_history_keeps_to_its_budget():
    app = busy.build()
    app.keep_history(0.4)
    app.step(900)
    assert 0 < app.history.start < 870
    app.rewind(10_000)
    assert app.tick == app.history.start


def test_a_game_can_rewind_as_a_mechanic(app, world):
    pose = Transform()
    world.spawn(pose)
    app.keep_history()

    @app.system
    def walk_or_rewind(world, dt):
        if world.resource(Input).held("r"):
            app.rewind(2)
        else:
            pose.move((1, 0, 0))

    app.step(50)
    app.input.press("r")
    app.step(10)
    assert app.tick == 30
    assert pose.position[0] == 30


def saving_game():
    """It saves in tick 5, and its frames make a resource by asking for it."""
    app = App()
    app.add_system(lambda world, dt: app.save_game("slot.save"), when=lambda world: world.tick == 5)
    app.add_system(lambda world, dt: world.resource(busy.Tally), "frame")
    return app


def test_a_replay_ignores_what_frames_only_read():
    with saving_game() as app:
        app.record("run.rec")
        play_by_hand(app)
    viewer = saving_game()
    viewer.step(viewer.replay("run.rec"))
    assert viewer.checksum() == app.checksum()


@pytest.mark.parametrize("ticks", [10, 6], ids=["midway", "in its last line"])
def test_a_replay_writes_no_saves(ticks):
    with saving_game() as app:
        app.record("run.rec")
        app.step(ticks)
        Path("crashed.rec").write_bytes(Path("run.rec").read_bytes())  # it has no closing check
    Path("slot.save").write_text("a later save")
    viewer = saving_game()
    viewer.step(viewer.replay("crashed.rec"))
    assert Path("slot.save").read_bytes() == b"a later save"


def test_a_rewind_runs_ticks_with_the_bindings_that_they_had(app, world):
    pose = Transform()
    world.spawn(pose, Controllable())
    app.keep_history()
    app.input.press("w")
    app.step(25)
    app.input.bind_axis("move", "i", "k")
    app.rewind(5)
    assert round(pose.position[2], 9) == -2


def test_a_rewind_keeps_an_entity_that_was_spawned_between_frames(app, world):
    app.keep_history()
    for frame in range(25):
        app.advance(1 / 60)
        if frame == 9:
            newcomer = world.spawn()
    app.rewind(5)
    assert world.exists(newcomer)
