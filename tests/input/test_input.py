"""What ticks see of one player's input, and bindings files and input scripts."""

from pathlib import Path

import pytest

from engine import App, EngineError
from engine.plugin import RawInput
from support import write


def log_of(app, read):
    """A list that gets `read(app.input)` in each tick."""
    log = []
    app.add_system(lambda world, dt: log.append(read(app.input)))
    return log


def tap(app, key):
    """Press and release a key with no time between."""
    app.input.press(key)
    app.input.release(key)


def states(keys):
    """P if "fire" was pressed, H if it is held, and R if it was released."""
    answers = {"P": keys.pressed("fire"), "H": keys.held("fire"), "R": keys.released("fire")}
    return "".join(letter for letter, is_true in answers.items() if is_true)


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


def test_a_key_held_from_a_pause_is_pressed_in_only_one_frame(app):
    presses = []
    app.add_system(lambda world, dt: presses.append(app.input.pressed("w")), "frame")
    app.clock.paused = True
    app.input.press("w")
    app.advance(0.1)
    app.advance(0.1)
    app.clock.paused = False
    app.advance(0.1)
    assert presses == [True, False, False]


def test_an_axis_sums_its_sides(app):
    app.input.press("pad left stick up", 0.25)
    app.step()
    assert app.input.axis("move") == 0.25
    app.input.press("s")
    app.step()
    assert app.input.axis("move") == -0.75


def test_a_turn_of_the_wheel_is_a_tap(app):
    app.input.move_mouse(0, 0, wheel=2)
    app.step()
    assert app.input.wheel == 2
    assert app.input.pressed("wheel up")
    app.step()
    assert not app.input.held("wheel up")


def test_a_replayed_tick_sees_the_screen_size_that_it_first_saw():
    with App(size=(640, 480)) as recorded:
        recorded.record("a.rec")
        recorded.step()
    viewer = App(size=(100, 100))
    log = log_of(viewer, lambda keys: keys.screen_size)
    viewer.step(viewer.replay("a.rec"))
    assert log == [(640, 480)]
    assert viewer.input.screen_size == (100, 100)


def test_an_unknown_key_gets_the_nearest(app):
    with pytest.raises(EngineError, match="did you mean 'left shift'"):
        app.input.bind("run", "lshift")


def test_an_unknown_axis_gets_the_nearest(app):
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


OVERLAPPING_SCRIPT = """
    hold = [
        { ticks = [1, 3], keys = ["W"], mouse = [1, 0] },
        { ticks = [2, 4], keys = ["w"], mouse = [2, 5] },
    ]
"""


def test_a_scripts_key_is_held_until_its_last_entry_ends(app):
    app.input.bind("fire", "w")
    app.input.play_script(write("s.toml", OVERLAPPING_SCRIPT))
    log = log_of(app, states)
    app.step(5)
    assert log == ["", "PH", "H", "H", "R"]


def test_the_motion_of_overlapping_entries_adds_up(app):
    app.input.play_script(write("s.toml", OVERLAPPING_SCRIPT))
    log = log_of(app, lambda keys: keys.mouse_motion)
    app.step(5)
    assert log == [(0, 0), (1, 0), (3, 5), (2, 5), (0, 0)]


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
def test_a_bad_script_says_what_is_wrong(app, text, words):
    with pytest.raises(EngineError, match=f"s.toml.*{words}"):
        app.input.play_script(write("s.toml", text))


def test_a_click_is_reported_where_it_was_made(app):
    log = log_of(app, lambda keys: (keys.pressed("mouse left"), keys.mouse_position))
    app.input.move_mouse(100, 100)
    tap(app, "mouse left")
    app.input.move_mouse(300, 0)
    app.step(3)
    assert [position for is_click, position in log if is_click] == [(100, 100)]
    assert app.input.mouse_position == (400, 100)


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


def test_a_name_that_has_been_read_follows_each_later_binding(app):
    app.input.press("j")
    app.step()
    assert not app.input.held("jump")
    app.input.bind("jump", "j")
    assert app.input.held("jump")
    RawInput(app.world).player_bindings = {"jump": (("k",), None)}
    assert not app.input.held("jump")
    app.input.player(0).bind("jump", "j")
    assert app.input.held("jump")
