"""The fixed timestep, and the order of phases."""

import pytest

from engine import App, EngineError


@pytest.mark.parametrize("frames_a_second", [30, 60, 144, 1000])
def test_a_minute_of_frames_is_exactly_a_minute_of_ticks(frames_a_second):
    app = App(rate=30)
    for _ in range(20 * frames_a_second):
        app.advance(1 / frames_a_second)
    assert app.tick == 600


def test_dt_is_exactly_one_over_the_rate():
    app = App(rate=144)
    seen = set()
    app.add_system(lambda world, dt: seen.add(dt))
    app.clock.scale = 0.5
    app.advance(0.1)
    assert (seen, app.tick) == ({1 / 144}, 7)


def test_a_frame_of_an_hour_runs_only_eight_ticks(app):
    app.advance(3600)
    app.advance(1 / 60)
    assert app.tick == 9


def test_ticks_slower_than_real_time_never_pile_up():
    now = [0]
    app = App(now=lambda: now[0])
    app.add_system(lambda world, dt: now.append(now.pop() + 100_000_000))
    app.advance()
    now[0] += 20_000_000
    counts = []
    for _ in range(6):
        before = app.tick
        app.advance()
        counts.append(app.tick - before)
    assert counts == [1, 6, 8, 8, 8, 8]


def test_a_paused_clock_runs_only_single_steps(app):
    app.clock.paused = True
    app.advance(0.1)
    app.clock.step()
    app.advance(0.1)
    app.advance(0.1)
    assert app.tick == 1
    app.clock.paused = False
    app.advance(0.05)
    assert app.tick == 4


def test_phases_then_registration_set_the_order(app):
    order = []
    for name, phase in (("d", "frame"), ("c", "late"), ("a", "update"), ("b", "update")):
        app.add_system(lambda world, dt, name=name: order.append(name), phase)
    app.advance(1 / 60)
    assert order == list("abcd")


def test_the_printed_schedule_lists_each_phases_systems(app):
    systems = "play_cutscenes, advance_tweens, control, control_bodies, orbit, follow_splines, "
    systems += "control_people, move_agents"
    assert f"motion     {systems}, animate" in str(app.schedule)


def test_a_misspelt_phase_gets_a_suggestion(app):
    with pytest.raises(EngineError, match="did you mean 'update'"):
        app.add_system(print, "updat")


def test_the_app_goes_on_after_a_system_has_raised(app, world):
    doomed = world.spawn()

    def faulty(world, dt):
        world.despawn(doomed)
        raise ZeroDivisionError

    app.add_system(faulty)
    with pytest.raises(ZeroDivisionError):
        app.step()
    app.remove_system(faulty)
    app.step()
    assert (app.tick, len(world)) == (1, 0)
