"""The example plugin: it has everything that a built-in feature has."""

import math
import tomllib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import ecliptic_rope
from ecliptic_rope import Rope, points_of
from engine import App, EngineError, Transform
from engine.plugin import Plugin
from support import ROOT, close, ecliptic, place

PACKAGE = ROOT / "examples/rope"
SCENE = PACKAGE / "lanterns.toml"


def lanterns():
    app = App()
    app.add_plugin(ecliptic_rope.plugin)
    app.load_scene(SCENE)
    return app


def state_of(app):
    """The exact bytes of every rope's points, and the checksum."""
    ropes = [points_of(app.world, entity).tobytes() for entity, _ in app.world.query(Rope)]
    return ropes, app.checksum()


def test_a_load_swings_with_a_pendulums_period(app, world):
    app.add_plugin(ecliptic_rope.plugin)
    load = world.spawn(Transform((2 * math.sin(0.1), -2 * math.cos(0.1), 0)))
    world.spawn(Rope(2, links=1, load=load, drag=0))
    while place(world, load)[0] > 0:
        app.step()
    close(app.tick / 60, math.pi / 2 * math.sqrt(2 / 9.81), 1 / 60)  # a quarter of the period
    close(np.linalg.norm(place(world, load)), 2)


def test_a_rope_from_a_scene_starts_at_its_load():
    world = lanterns().world
    points = points_of(world, world.find("hook"))
    close(points[0], (-1.5, 5, 0))
    close(points[-1], (0.8, 2.9, 0.6))


def test_a_rope_is_drawn():
    app = lanterns()
    app.step(30)
    with_rope = app.screenshot((640, 360)).astype(int)
    app.world.remove(app.world.find("hook"), Rope)
    without_rope = app.screenshot((640, 360))
    differs = np.abs(without_rope - with_rope).max(axis=2) > 60
    assert differs.sum() > 80


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """The lanterns after 100 recorded ticks, with a save from tick 40 and the state at every tick."""
    folder = tmp_path_factory.mktemp("rope")
    app = lanterns()
    states = {}
    app.keep_history()
    app.record(folder / "run.rec")
    while app.tick < 100:
        app.advance(1 / 60)
        states[app.tick] = state_of(app)
        if app.tick == 40:
            app.save_game(folder / "rope.save")
    app.record(None)
    assert states[40] != states[41]
    return SimpleNamespace(app=app, states=states, save=folder / "rope.save", recording=folder / "run.rec")


def test_it_rewinds_bit_for_bit(played):
    for tick in (99, 47, 3):
        played.app.rewind(played.app.tick - tick)
        assert state_of(played.app) == played.states[tick]


def test_it_goes_on_from_a_save_bit_for_bit(app, played):
    app.add_plugin(ecliptic_rope.plugin)
    app.load_game(played.save)
    app.step(60)
    assert state_of(app) == played.states[100]


def test_it_replays_bit_for_bit(played):
    app = lanterns()
    ticks = app.replay(played.recording)
    app.step(ticks)
    assert state_of(app) == played.states[100]


def test_a_saved_scene_holds_the_rope_and_not_its_solver():
    app = lanterns()
    app.step(5)
    app.save_scene("s.toml")
    entities = tomllib.loads(Path("s.toml").read_text())["entities"]
    assert entities["hook"]["Rope"] == {"length": 3.2, "load": "lantern"}


def test_a_save_names_the_plugin_that_it_needs(app):
    lanterns().save_game("rope.save")
    app.world.register(Rope)
    with pytest.raises(EngineError, match="state of 'rope'; add that plugin"):
        app.load_game("rope.save")


def test_the_command_takes_a_package_by_name():
    done = ecliptic("run", SCENE, "--ticks", 9, "--plugin", "ecliptic_rope", PYTHONPATH=str(PACKAGE))
    app = lanterns()
    app.step(9)
    assert app.checksum() in done.stdout


def test_the_command_refuses_an_unknown_package():
    done = ecliptic("check", SCENE, "--plugin", "ecliptic_chain", status=2)
    assert "no such package" in done.stderr


def test_the_inspector_edits_the_number_of_links(window):
    code = """
    from ecliptic_rope import Rope, points_of
    def report(app):
        return {"links": len(points_of(app.world, app.world.find("hook"))) - 1}
    """
    window.play(SCENE, "--plugin", "ecliptic_rope", code=code, PYTHONPATH=str(PACKAGE))
    window.xdo("key", "F3")
    window.frames(10)
    window.click(100, 82 + 5 * 17)  # the hook
    window.type_into(1000, 201, "5")
    assert window.frames()["links"] == 5


def test_a_declaration_may_name_the_function_that_installs_it():
    app = App(plugins=[Plugin("rope", "ecliptic_rope:plugin", needs=["physics"], wakes_on=["Rope"])])
    assert "swing" in str(app.schedule)
