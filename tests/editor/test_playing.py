"""How the editor's Play starts a game, with no window."""

import pytest
from editor_yard import open_file

from engine import App, Transform
from engine.tools.editor.playing import prepare_game
from support import write


def play(plugin, state=""):
    """The game, a few ticks after Play in a level that has an unsaved entity."""
    write("first.toml", "[entities.of_the_first]\nTransform = {}")
    session = open_file(write("level.toml", "[entities.saved]\nTransform = {}"))
    session.create("unsaved", {"Transform": {}})
    game = App()
    plugin(game)
    prepare_game(game, session.document, state)
    game.runtime.start(has_player=True)
    game.step(3)
    return game


def names(game):
    return {game.world.name_of(entity) for entity, _ in game.world.query(Transform)}


def loading(file, *, replace=True):
    def plugin(app):
        app.screens.add_title("A game", state="playing")
        app.on_enter("playing", lambda world: app.load_scene(file, replace=replace))

    return plugin


def test_play_goes_past_the_title_into_its_state():
    game = play(loading("level.toml"))
    assert not game.screens.current
    assert game.world.state == "playing"


@pytest.mark.parametrize(
    ("file", "replace"), [("level.toml", True), ("level.toml", False), ("first.toml", True)]
)
def test_a_game_that_loads_a_level_as_it_starts_gets_the_edited_one(file, replace):
    assert names(play(loading(file, replace=replace))) == {"saved", "unsaved"}


def test_a_scene_that_the_game_adds_to_the_level_is_added():
    assert names(play(loading("first.toml", replace=False))) == {"saved", "unsaved", "of_the_first"}


def test_a_later_level_is_the_games_own():
    game = play(loading("level.toml"))
    game.load_scene("first.toml", replace=True)
    assert names(game) == {"of_the_first"}


def test_restarting_the_level_keeps_the_unsaved_edits():
    game = play(loading("level.toml"))
    game.world.clear()
    game.load_scene("level.toml", replace=True)
    assert names(game) == {"saved", "unsaved"}


def test_play_starts_in_the_chosen_state_alone():
    entered = []

    def plugin(app):
        app.screens.add_title("A game", state="intro")
        for state in ("intro", "boss"):
            app.on_enter(state, lambda world, state=state: entered.append(state))

    play(plugin, "boss")
    assert entered == ["boss"]


def test_a_game_saved_in_play_follows_the_level_later():
    play(loading("level.toml")).save_game("slot.save")
    write("level.toml", "".join(f"[entities.{name}]\nTransform = {{}}\n" for name in ("saved", "added")))
    game = App()
    game.load_game("slot.save")
    assert names(game) == {"saved", "added"}


def test_a_game_saved_and_loaded_in_play_keeps_the_unsaved_edits():
    game = play(loading("level.toml"))
    game.save_game("slot.save")
    game.load_game("slot.save")
    assert names(game) == {"saved", "unsaved"}
