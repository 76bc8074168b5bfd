"""What ticks do outside their world happens once, and only if they prove true."""

from pathlib import Path

import pytest
from guessing import Guesser, at_ticks

from engine import App, Gizmos, Transform
from engine.graphics.components.gizmos import ImmediateDrawings
from engine.plugin import effects, is_repeating, service


@pytest.fixture
def guesser():
    return Guesser(App("Guessed"))


def play_and_confirm(guesser):
    guesser.play(6)
    guesser.correct()
    guesser.roll_back()
    guesser.confirm()
    guesser.roll_back()
    guesser.confirm()


def test_a_lasting_effect_waits_until_its_tick_is_confirmed(guesser):
    done = []
    at_ticks(guesser, lambda world: effects(world).lasting(lambda: done.append(1)), [2])
    guesser.play(6)
    assert not done
    guesser.confirm()
    assert done == [1]


@pytest.mark.parametrize(("guessed", "corrected"), [([2], [2]), ([2], []), ([], [2]), ([1], [3, 4])])
def test_what_is_repeating_guards_happens_once_for_each_true_tick(guesser, guessed, corrected):
    written = []

    def write(world):
        if not is_repeating(world):
            written.append(world.tick)

    at_ticks(guesser, write, guessed, corrected)
    play_and_confirm(guesser)
    assert written == corrected


def test_a_save_holds_the_true_state_at_the_end_of_its_tick(guesser):
    app = guesser.app
    entity = app.world.spawn(Transform())
    app.add_system(
        lambda world, dt: world.get(entity, Transform).move((1 if guesser.is_corrected else 9, 0, 0))
    )
    at_ticks(guesser, lambda world: app.save_game("checkpoint.save"), [2], [2])
    play_and_confirm(guesser)
    other = App()
    other.load_game("checkpoint.save")
    assert (other.tick, other.world.get(entity, Transform).position[0]) == (3, 3)


WRITERS = {
    "save": lambda app: app.save_game("written"),
    "scene": lambda app: app.save_scene("written"),
    "bindings": lambda app: app.input.save_bindings("written"),
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("is_true", [False, True])
def test_a_file_is_written_only_by_a_true_tick(guesser, writer, is_true):
    at_ticks(guesser, lambda world: WRITERS[writer](guesser.app), [2], [3] if is_true else [])
    play_and_confirm(guesser)
    assert Path("written").exists() == is_true


def test_settings_that_ticks_count_up_are_counted_once(guesser):
    settings = guesser.app.settings

    def count(world):
        settings["wins"] = settings.get("wins", 0) + 1

    at_ticks(guesser, count, [1, 2, 3], [2, 3])
    play_and_confirm(guesser)
    assert settings["wins"] == 2


@pytest.mark.parametrize("is_true", [False, True])
def test_only_a_true_tick_quits(guesser, is_true):
    guesser.app.runtime.running = True
    at_ticks(guesser, lambda world: guesser.app.quit(), [2], [2] if is_true else [])
    play_and_confirm(guesser)
    assert guesser.app.runtime.running != is_true


def test_a_tick_s_change_to_the_window_is_made_once(guesser):
    window = guesser.app.window
    at_ticks(guesser, lambda world: setattr(window, "title", window.title + "!"), [1, 2, 3], [2, 4])
    guesser.play(6)
    assert window.title == "Guessed"
    play_and_confirm(guesser)
    assert window.title == "Guessed!!"


def test_a_rollback_leaves_what_the_player_has_set_meanwhile(guesser):
    guesser.play(3)
    guesser.app.input.sensitivity = 3.0
    play_and_confirm(guesser)
    assert guesser.app.input.sensitivity == 3.0


@pytest.mark.parametrize("is_true", [False, True])
def test_only_a_true_tick_opens_a_screen(guesser, is_true):
    app = guesser.app
    opened = []

    @app.screen
    def shop(ui, world):
        opened.append(True)
        ui.label("Shop")

    at_ticks(guesser, lambda world: app.screens.open("shop"), [2], [2] if is_true else [])
    play_and_confirm(guesser)
    guesser.play(1)
    assert bool(opened) == is_true


def test_a_line_is_printed_once(guesser, capsys):
    at_ticks(guesser, lambda world: print("goal", 1), [2], [3])
    at_ticks(guesser, lambda world: print("goal", 2), [], [3])
    play_and_confirm(guesser)
    assert capsys.readouterr().out == "goal 1\ngoal 2\n"


def test_a_pad_rumbles_once(guesser):
    at_ticks(guesser, lambda world: guesser.app.input.rumble(), [2], [3])
    play_and_confirm(guesser)
    assert len(guesser.app.runtime.input.rumbles) == 1


def test_gizmos_are_those_of_the_last_tick_alone(guesser):
    guesser.app.add_system(lambda world, dt: Gizmos(world).line((0, 0, 0), (1, 0, 0)))
    play_and_confirm(guesser)
    assert len(service(guesser.app.world, ImmediateDrawings).tick.lines) == 1


def test_leaving_drops_what_was_never_confirmed_and_effects_are_at_once_again(guesser):
    done = []
    guesser.app.add_system(
        lambda world, dt: effects(world).lasting(lambda tick=world.tick: done.append(tick))
    )
    guesser.play(3)
    guesser.stop()
    guesser.app.step()
    assert done == [3]
