"""A script plays `crypt` to its end, and its recording replays."""

from types import SimpleNamespace

import pytest

from adventurer import play_until
from engine import App
from game.crypt.foes import Foe
from game.crypt.game import setup
from game.crypt.story import GOALS, Story
from support import ecliptic

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def won(new_folder):
    """A recorded game in which every cut-scene was watched, with a save from the middle of it."""
    with new_folder() as folder, App() as app:
        setup(app)
        app.record("won.rec")
        play_until(app, "blade found")
        app.save_game("armoury.save")
        play_until(app, "won")
        app.record(None)
        yield SimpleNamespace(app=app, recording=folder / "won.rec", save=folder / "armoury.save")


def test_an_adventurer_brings_back_the_dawn(won):
    assert won.app.screens.current == "won"
    assert won.app.world.count(Foe) == 0


def test_the_goals_are_met_in_their_order(won):
    goals = [goal.cue for goal in GOALS]
    assert [cue for cue in won.app.world.resource(Story).cues if cue in goals] == goals


def test_the_whole_game_replays_in_another_process(won):
    assert won.app.checksum() in ecliptic("run", "crypt", "--replay", won.recording, timeout=900).stdout


def test_a_saved_game_is_finished_in_german_with_the_cutscenes_skipped(won, app):
    setup(app)
    app.languages.current = "de"
    app.load_game(won.save)
    play_until(app, "won", skips=True)
    assert app.screens.current == "won"
