from pathlib import Path

import pytest

import busy
from engine import App, Controllable, EngineError, EngineWarning, Input, Transform


def play_by_hand(app, frames=90):
    for frame in range(frames):
        app.input.press("w", frame % 20 / 20)
        app.input.press("space", frame % 7 == 0)
        app.input.press("mouse left")
        app.input.move_mouse(frame % 5, 1)
        app.advance(0.001 * (frame * 7 % 50))


@pytest.mark.parametrize("seconds", [1 / 30, 1 / 144])
def test_a_recording_replays_at_any_frame_rate_through_rewinds_and_rebinding(seconds):
    app = busy.build(5)
    app.keep_history()
    app.record("run.rec")
    play_by_hand(app)
    app.rewind(50)
    app.input.bind_axis("move", "s", "w")
    play_by_hand(app)
    app.record(None)
    again, count = busy.build(5), []
    again.add_system(lambda world, dt: count.append(1))
    ticks = again.replay("run.rec")
    while len(count) < ticks - 2:
        again.advance(seconds)
    again.step(ticks - len(count))
    assert (again.tick, again.checksum()) == (app.tick, app.checksum())


def test_a_recording_begun_in_mid_game_holds_its_start():
    app, again = busy.build(), busy.build()
    play_by_hand(app)
    app.record("run.rec")
    play_by_hand(app, 20)
    app.record(None)
    again.step(again.replay("run.rec"))
    assert again.checksum() == app.checksum()


def test_divergence_names_the_check_and_the_component():
    app, again = busy.build(), busy.build()
    app.record("run.rec")
    app.step(200)
    again.add_system(lambda world, dt: world.tick == 70 and world.resource(busy.Tally).dead.append(0))
    with pytest.raises(EngineError, match=r"check 3 \(tick 120\), in resource Tally\."):
        again.step(again.replay("run.rec"))
    with pytest.raises(EngineError, match=r"App\(seed=0"):
        busy.build(1).replay("run.rec")


def test_another_builds_recording_says_once_that_it_is_unchecked_and_plays_whole():
    app, again = busy.build(), busy.build()
    app.record("run.rec")
    app.step(200)
    app.record(None)
    Path("run.rec").write_text(Path("run.rec").read_text().replace('"engine":"', '"engine":"older ', 1))
    again.add_system(lambda world, dt: world.tick == 70 and world.resource(busy.Tally).dead.append(0))
    with pytest.warns(EngineWarning, match="another build .* can't be checked") as said:
        again.step(again.replay("run.rec"))
    assert sum(each.category is EngineWarning for each in said) == 1
    assert again.tick == 200


def test_a_cut_recording_replays_and_a_damaged_one_names_its_line():
    app = busy.build()
    app.record("run.rec")
    app.step(30)
    data = Path("run.rec").read_bytes()
    Path("cut.rec").write_bytes(data[:-4])
    assert busy.build().replay("cut.rec") == 29
    Path("bad.rec").write_bytes(data.replace(b'{"input":{}}', b"oops", 1))
    with pytest.raises(EngineError, match=r"bad.rec:4: .*damaged"):
        busy.build().replay("bad.rec")


def test_rewinding_reaches_every_recent_tick_both_ways_and_plays_on():
    app, sums = busy.build(), {}
    app.keep_history()
    while app.tick < 100:
        app.input.press("a", app.tick % 9 / 9)
        app.advance(1 / 60)
        sums[app.tick] = app.checksum()
    for tick in (99, 98, 31, 64, 1, 100, 45):
        app.rewind(app.tick - tick)
        assert app.checksum() == sums[tick]
    app.input.press("s")
    app.step(10)
    assert app.history == range(56)
    assert app.checksum() != sums[55]


def test_history_keeps_to_its_budget():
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
    app.add_system(
        lambda world, dt: app.rewind(2) if world.resource(Input).held("r") else pose.move((1, 0, 0))
    )
    app.step(50)
    app.input.press("r")
    app.step(10)
    assert (app.tick, pose.position[0]) == (30, 30)


def test_a_replay_writes_no_saves_and_ignores_what_frames_only_read():
    def build():
        app = App()
        app.add_system(lambda world, dt: world.tick == 5 and app.save_game("slot.save"))
        app.add_system(lambda world, dt: world.resource(busy.Tally), "frame")
        return app

    with build() as app:
        app.record("run.rec")
        play_by_hand(app)
    Path("slot.save").write_text("a later save")
    again = build()
    again.step(again.replay("run.rec"))
    assert (again.checksum(), Path("slot.save").read_text()) == (app.checksum(), "a later save")


def test_rewinding_knows_of_rebinding_and_of_spawns_between_frames(app, world):
    world.spawn(pose := Transform(), Controllable())
    app.keep_history()
    app.input.press("w")
    for frame in range(25):
        app.advance(1 / 60)
        if frame == 9:
            newcomer = world.spawn()
    app.input.bind_axis("move", "i", "k")
    app.rewind(5)
    assert (round(pose.position[2], 9), world.exists(newcomer)) == (-2, True)
