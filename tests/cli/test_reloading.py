"""Saving a plugin's file swaps all that its `plugin(app)` sets up, or says what stays."""

import sys
from pathlib import Path
from textwrap import dedent, indent

import pytest

from engine import App, Bar, Environment, Text, Transform
from engine.tools.cli.plugins import UserPlugins
from support import cases

HEAD = """\
from dataclasses import dataclass
from engine import *
from engine.plugin import *
@dataclass
class Hud:
    label: int = 0
    speed: float = 1.0
def plugin(app):
    world = app.world
    say = lambda words: setattr(app.window, "title", words)
"""
SCORE = """
    score = world.spawn(Text("Score", %s))
    @app.system
    def count(world, dt):
        world.get(score, Text).text = f"Score {world.tick}"
    """
SHOP = """
    @app.screen(pauses=%s)
    def shop(ui, world):
        if ui.button("Buy"):
            say(%r)
    """
LIVES = 'world.spawn(Text("Lives", anchor="top right"))'


class Game:
    """An app with one plugin, whose body is made of some pieces of text."""

    def __init__(self, *pieces, head=HEAD):
        self._write(pieces, head)
        self.app = App(size=(320, 180))
        self.world = self.app.world
        self.code = UserPlugins(self.app, [Path("rules.py")])
        self.world.spawn(name="of the scene")

    def _write(self, pieces, head=HEAD):
        body = "\n".join(indent(dedent(piece), "    ") for piece in pieces)
        Path("rules.py").write_text(head + body)

    def save(self, *pieces, head=HEAD, is_broken=False):
        """Returns the notes."""
        self._write(pieces, head)
        self.code.poll()
        assert bool(self.code.error) == is_broken, self.code.error
        return self.code.take_notes()

    def press(self, key):
        self.app.advance(1 / 60)
        self.app.input.press(key)
        self.app.advance(1 / 60)
        self.app.input.release(key)
        self.app.advance(1 / 60)

    def texts(self):
        return {text.text: text.size for _, (text,) in self.world.query(Text)}


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_an_open_screen_stays_open_in_its_new_form():
    game = Game(SHOP % (True, "old"))
    game.app.screens.open("shop")
    game.save(SHOP % (True, "new"))
    game.press("return")
    assert (game.app.screens.current, game.app.window.title) == ("shop", "new")


@cases("edited", removed="pass", no_longer_pausing=SHOP % (False, "old"))
def test_the_game_goes_on_when_no_open_screen_pauses_it(edited):
    game = Game(SHOP % (True, "old"))
    game.app.screens.open("shop")
    game.save(edited)
    assert not game.app.clock.paused
    assert game.app.screens.current == (None if edited == "pass" else "shop")


def test_a_ready_made_screen_takes_its_new_options_and_acts_on_the_running_game():
    game = Game('app.screens.add_title("Game", state="old")')
    game.app.screens.open("title")
    game.save('app.screens.add_title("Game", state="new")')
    game.press("return")
    assert (game.app.screens.current, game.world.state) == (None, "new")


def test_a_game_may_gain_its_first_screen():
    game = Game("pass")
    game.save('app.screens.add_pause("p")')
    game.press("p")
    assert game.app.screens.current == "pause"


def test_a_hud_function_is_replaced_and_not_doubled():
    hud = "app.hud(lambda ui, world: say(app.window.title + %r))"
    game = Game(hud % "a")
    game.save(hud % "b")
    game.app.advance(0)
    assert game.app.window.title == "Eclipticb"


def test_an_edited_field_changes_and_what_play_wrote_is_kept():
    game = Game(SCORE % 20)
    game.app.step(5)
    assert game.save(SCORE % 40) == []
    assert game.texts() == {"Score 4": 40}


def test_a_closure_keeps_its_item_when_another_is_added_before_it():
    game = Game(SCORE % 20)
    game.save(LIVES, SCORE % 30)
    game.app.step(3)
    assert game.texts() == {"Score 2": 30, "Lives": 20}


def test_a_removed_item_goes():
    game = Game(LIVES, SCORE % 30)
    game.save(SCORE % 30)
    game.app.step(3)
    assert game.texts() == {"Score 2": 30}


@cases(
    ("setup", "bar"),
    resource=("world.add_resource(Hud(world.spawn(Bar())))", "world.get(world.resource(Hud).label, Bar)"),
    dict_of_lists=("held = {'bars': [world.spawn(Bar())]}", "world.get(held['bars'][0], Bar)"),
    module_global=("globals()['BAR'] = world.spawn(Bar())", "world.get(BAR, Bar)"),
    component=("bar = Bar(); world.spawn(bar)", "bar"),
)
def test_a_new_item_is_reached_through_whatever_holds_it(setup, bar):
    game = Game("world.add_resource(Hud())")
    game.save(setup, f"app.add_system(lambda world, dt: setattr({bar}, 'value', 0.25))")
    game.app.step()
    assert [bar.value for _, (bar,) in game.world.query(Bar)] == [0.25]


def test_a_new_item_follows_the_entity_that_is_in_play():
    hero = "hero = world.spawn(Transform())"
    game = Game(hero)
    assert game.save(hero, "world.spawn(Bar(follow=hero))") == []
    ((_, (bar,)),) = game.world.query(Bar)
    assert game.world.has(bar.follow, Transform)


@cases(
    ("line", "values", "read"),
    theme=("app.screens.theme = Theme(size=%r)", (20, 30), lambda app: app.screens.theme.size),
    window=("app.window.title = %r", ("a", "b"), lambda app: app.window.title),
    binding=("app.input.bind('fire', %r)", ("a", "b"), lambda app: app.input.bindings["fire"][0][0]),
    resource=(
        "world.resource(Environment).bloom = %r",
        (0.1, 0.5),
        lambda app: app.world.resource(Environment).bloom,
    ),
)
def test_a_value_follows_the_file(line, values, read):
    game = Game(line % values[0])
    assert game.save(line % values[1]) == []
    assert read(game.app) == values[1]


@cases(
    ("line", "cause"),
    enter=("app.on_enter('won', %s)", lambda app: (setattr(app.world, "state", "won"), app.step())),
    on_add=("on_add(world, Bar, %s)", lambda app: app.world.spawn(Bar())),
    on_remove=("on_remove(world, Bar, %s)", lambda app: app.world.despawn(app.world.spawn(Bar()))),
    hotkey=("app.hotkey('h', %s)", lambda app: app.runtime.hotkeys["h"].action()),
    on_close=("app.window.on_close = %s", lambda app: app.window.on_close()),
    frame_system=("app.add_system(%s, 'frame')", lambda app: app.advance(0)),
    render_pass=("app.add_render_pass(%s)", lambda app: app.screenshot((16, 16))),
    draws=("add_draws(world, %s); world.spawn(Camera())", lambda app: app.screenshot((16, 16))),
    hooks=("add_hooks(app, type('H', (AppHooks,), {'after_tick': %s})())", lambda app: app.step()),
    state=("add_state(world, 'mine', save=%s, restore=print)", lambda app: app.snapshot()),
)
def test_only_the_latest_version_of_a_callback_is_called(line, cause):
    callback = "lambda *_: say(app.window.title + %r)"
    game = Game(line % (callback % "1"))
    game.save(line % (callback % "2"))
    game.save(line % (callback % "3"))
    cause(game.app)
    assert set(game.app.window.title.removeprefix("Ecliptic")) == {"3"}


@cases(
    ("line", "words"),
    entity=("world.spawn(Transform((%d, 0, 0)), Mesh())", "the entities that it spawns"),
    state=("world.state = 'level %d'", "the first state"),
    hook=(
        "world.state = 'on'; app.on_enter('on', lambda world: world.spawn(Text(size=%d)))",
        "on_enter('on')",
    ),
    played=(SCORE.replace('"Score", %s', '"Points %d"'), "Text.text of entity 1 keeps its value"),
)
def test_what_stays_is_said_once(line, words):
    game = Game(line % 1)
    game.app.step(2)
    before = game.app.checksum()
    (note,) = game.save(line % 2)
    assert words in note
    assert game.app.checksum() == before
    assert game.save(line % 2, "pass") == []


def test_a_new_default_is_said_to_leave_existing_components_alone():
    game = Game("pass")
    game.world.spawn(sys.modules["ecliptic_plugin_rules"].Hud())
    (note,) = game.save("pass", head=HEAD.replace("1.0", "2.0"))
    assert note.startswith("Hud.speed has its new default only")


def test_a_broken_edit_changes_nothing():
    game = Game(SCORE % 20, SHOP % (True, "old"))
    game.app.screens.open("shop")
    game.save(LIVES, SCORE % 40, SHOP % (True, "new"), "oops", is_broken=True)
    game.press("return")
    assert (game.texts(), game.app.window.title) == ({"Score": 20}, "old")


def test_after_an_edit_that_raises_in_play_the_old_hud_is_back():
    game = Game(SCORE % 20)
    game.save("app.add_system(lambda world, dt: 1 / 0)")
    with pytest.raises(ZeroDivisionError) as caught:
        game.app.step()
    assert game.code.recover(caught.value)
    game.app.step()
    assert game.texts() == {"Score 0": 20}


def test_a_rewind_stops_at_an_edit_that_added_an_item():
    game = Game("pass")
    game.app.keep_history()
    game.app.step(5)
    game.save(SCORE % 20)
    game.app.step(5)
    game.app.rewind(100)
    game.app.step()
    assert game.texts() == {"Score 5": 20}


def test_an_edit_to_code_alone_keeps_the_history():
    game = Game(SCORE % 20)
    game.app.keep_history()
    game.app.step(5)
    game.save(SCORE % 20, SHOP % (True, "new"))
    game.app.rewind(3)
    assert game.app.tick == 2


def test_a_recording_across_an_edit_replays():
    game = Game(SCORE % 20)
    game.app.record("play.replay")
    game.app.step(5)
    game.save(SCORE % 40, LIVES)
    game.app.step(5)
    game.app.record(None)
    again = Game(SCORE % 20)
    again.app.step(again.app.replay("play.replay"))
    assert again.texts() == {"Score 9": 40, "Lives": 20}


SPAWNER = """
class Gun(ColumnComponent):
    pass
class Shot(ColumnComponent):
    %s
@dataclass
class Tally:
    shots: int = 0
def fire(gun: Gun, tally: Tally, commands: Commands):
    tally.shots += 1
    commands.spawn(Shot(power=2))
"""
FIRING = """
    world.add_resource(Tally())
    world.spawn_many(%d, Gun())
    app.each(fire, compiled=%s)
    app.add_system(lambda world, dt: say(repr((world.resource(Tally), *world.query(Shot)[-1][1]))), "late")
    """


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("count", [1, 20])
def test_an_each_system_spawns_the_new_form_of_a_class_and_goes_on_counting(count, compiled):
    def head_with(fields):
        return HEAD.replace("def plugin", SPAWNER % fields + "def plugin")

    game = Game(FIRING % (count, compiled), head=head_with("power: int = 1"))
    game.app.step(2)
    game.save(FIRING % (count, compiled), head=head_with("size: int = 5; power: float = 1.0"))
    game.app.step()
    assert game.app.window.title == f"(Tally(shots={3 * count}), Shot(size=5, power=2.0))"
