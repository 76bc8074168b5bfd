from pathlib import Path

import pytest

from engine import App, EngineError
from support import write


def log_of(app, read):
    log = []
    app.add_system(lambda world, dt: log.append(read(app.input)))
    return log


def tap(app, key):
    app.input.press(key)
    app.input.release(key)


def states(keys):
    return "".join(
        letter
        for letter, on in zip(
            "PHR", (keys.pressed("fire"), keys.held("fire"), keys.released("fire")), strict=True
        )
        if on
    )


@pytest.mark.parametrize("frames", [[0.001, 0.001, 0.048], [0.05]])
def test_a_tap_reaches_exactly_one_tick(app, frames):
    app.input.bind("fire", "space")
    log = log_of(app, states)
    tap(app, "space")
    for seconds in frames:
        app.advance(seconds)
    assert log == ["PHR", "", ""]


def test_two_taps_in_one_frame_are_two_presses(app):
    log = log_of(app, lambda keys: keys.pressed("space"))
    tap(app, "space")
    tap(app, "space")
    app.step(3)
    assert log == [True, True, False]


def test_an_action_is_released_with_its_last_key(app):
    app.input.bind("fire", "space", "mouse left")
    log = log_of(app, states)
    for change, key in (
        ("press", "space"),
        ("press", "mouse left"),
        ("release", "space"),
        ("release", "mouse left"),
    ):
        getattr(app.input, change)(key)
        app.step()
    assert log == ["PH", "PH", "H", "R"]


def test_a_drag_covers_only_the_motion_made_with_the_button_down(app):
    log = log_of(app, lambda keys: keys.mouse_motion[0] * keys.held("mouse left"))
    app.input.move_mouse(100, 0)
    app.input.press("mouse left")
    app.input.move_mouse(7, 0)
    app.input.release("mouse left")
    app.input.move_mouse(100, 0)
    app.step(4)
    assert sum(log) == 7


def test_taps_during_a_pause_are_dropped(app):
    log = log_of(app, lambda keys: (keys.pressed("space"), keys.held("w")))
    app.clock.paused = True
    tap(app, "space")
    app.input.press("w")
    app.advance(0.1)
    app.clock.paused = False
    app.advance(1 / 60)
    assert log == [(False, True)]


def test_axes_sum_their_sides_and_the_wheel_is_a_tap(app):
    app.input.press("pad left stick up", 0.25)
    app.input.move_mouse(0, 0, wheel=2)
    app.step()
    assert (app.input.axis("move"), app.input.wheel, app.input.pressed("wheel up")) == (0.25, 2, True)
    app.input.press("s")
    app.step()
    assert (app.input.axis("move"), app.input.held("wheel up")) == (-0.75, False)


def test_unknown_names_get_the_nearest(app):
    with pytest.raises(EngineError, match="did you mean 'left shift'"):
        app.input.bind("run", "lshift")
    with pytest.raises(EngineError, match="did you mean 'move'"):
        app.input.axis("mvoe")


def test_bindings_round_trip_through_a_file_as_people_save_it(app):
    Path("keys.toml").write_bytes(
        b'\xef\xbb\xbf[Actions]\r\nFire = "SPACE"\r\n[axes]\r\nmove = { Positive = ["Up"], '
        b'negative = "down" }\r\n'
    )
    app.input.load_bindings("keys.toml")
    app.input.save_bindings("again.toml")
    other = App()
    other.input.load_bindings("again.toml")
    for key in ("space", "up", "s"):
        other.input.press(key)
    other.step()
    assert (other.input.held("fire"), other.input.axis("move")) == (True, 1)


def test_a_bad_bindings_file_changes_nothing(app):
    with pytest.raises(EngineError, match=r"keys.toml: actions.jump.*did you mean 'space'"):
        app.input.load_bindings(write("keys.toml", '[actions]\nboost = "b"\njump = "spcae"'))
    app.input.press("left shift")
    app.step()
    assert app.input.held("boost")


def test_script_entries_overlap_and_end_before_their_last_tick(app):
    app.input.bind("fire", "w")
    app.input.play_script(
        write(
            "s.toml",
            (
                'hold = [{ ticks = [1, 3], keys = ["W"], mouse = [1, 0] }, { ticks = [2, 4], '
                'keys = ["w"], mouse = [2, 5] }]'
            ),
        )
    )
    log = log_of(app, lambda keys: (states(keys), *keys.mouse_motion))
    app.step(5)
    assert log == [("", 0, 0), ("PH", 1, 0), ("H", 3, 5), ("H", 2, 5), ("R", 0, 0)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("hold = [{ ticks = [5, 1] }]", "entry 1: ticks must be"),
        ('hold = [{ ticks = [0, 1], key = ["w"] }]', "did you mean 'keys'"),
        ("hold = [{ ticks = [0, 1], keys = [3] }]", "in quotes"),
        ("hold = [{ ticks = [0, 1], mouse = [nan, 0] }]", "mouse must be"),
        ("hold = [", "not valid TOML"),
        ("format = 2", "newer Ecliptic"),
    ],
)
def test_bad_scripts(app, text, words):
    with pytest.raises(EngineError, match=f"s.toml.*{words}"):
        app.input.play_script(write("s.toml", text))


def test_a_click_is_reported_where_it_was_made(app):
    log = log_of(app, lambda keys: keys.pressed("mouse left") and keys.mouse_position)
    app.input.move_mouse(100, 100)
    tap(app, "mouse left")
    app.input.move_mouse(300, 0)
    app.step(3)
    assert (list(filter(None, log)), app.input.mouse_position) == ([(100, 100)], (400, 100))


def test_a_tap_reaches_a_single_step(app):
    log = log_of(app, lambda keys: keys.pressed("space"))
    app.clock.step()
    tap(app, "space")
    app.advance(0.1)
    assert log == [True]


@pytest.mark.parametrize(("step", "notches"), [(0.05, 2), (0.3, 12), (1.0, 40)])
def test_a_trackpads_small_steps_add_up_to_notches(app, step, notches):
    presses = 0
    for tick in range(40):
        if tick == 10:
            app.restore(app.snapshot())
        app.input.move_mouse(0, 0, wheel=step)
        app.step()
        presses += app.input.pressed("wheel up")
    assert presses == notches
