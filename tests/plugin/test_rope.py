"""The example plugin: it has everything that a built-in feature has."""

import math
import tomllib
from pathlib import Path

import numpy as np
import pytest

import ecliptic_rope
from ecliptic_rope import Rope, points_of
from engine import App, EngineError, Transform
from support import ROOT, close, ecliptic, place

PACKAGE = ROOT / "examples/rope"
SCENE = PACKAGE / "lanterns.toml"


def lanterns():
    app = App()
    app.add_plugin(ecliptic_rope.plugin)
    app.load_scene(SCENE)
    return app


def bits(app):
    return [points_of(app.world, entity).tobytes() for entity, _ in app.world.query(Rope)], app.checksum()


def test_a_load_swings_with_a_pendulums_period(app, world):
    app.add_plugin(ecliptic_rope.plugin)
    load = world.spawn(Transform((2 * math.sin(0.1), -2 * math.cos(0.1), 0)))
    world.spawn(Rope(2, links=1, load=load, drag=0))
    while place(world, load)[0] > 0:
        app.step()
    close(app.tick / 60, math.pi / 2 * math.sqrt(2 / 9.81), 1 / 60)  # a quarter of the period
    close(np.linalg.norm(place(world, load)), 2)


def test_a_rope_from_a_scene_starts_at_its_load_and_is_drawn():
    app = lanterns()
    hook = app.world.find("hook")
    close(points_of(app.world, hook)[[0, -1]], [(-1.5, 5, 0), (0.8, 2.9, 0.6)])
    app.step(30)
    with_rope = app.screenshot((640, 360))
    app.world.remove(hook, Rope)
    assert (np.abs(app.screenshot((640, 360)) - with_rope.astype(int)).max(axis=2) > 60).sum() > 80


def test_it_rewinds_saves_and_replays_bit_for_bit():
    app, seen = lanterns(), {}
    app.keep_history()
    app.record("run.rec")
    while app.tick < 100:
        app.advance(1 / 60)
        seen[app.tick] = bits(app)
        if app.tick == 40:
            app.save_game("rope.save")
    app.record(None)
    assert seen[40] != seen[41]
    for tick in (99, 47, 3):
        app.rewind(app.tick - tick)
        assert bits(app) == seen[tick]
    loaded, replayed = App(), lanterns()
    loaded.add_plugin(ecliptic_rope.plugin)
    loaded.load_game("rope.save")
    loaded.step(60)
    replayed.step(replayed.replay("run.rec"))
    assert bits(loaded) == bits(replayed) == seen[100]


def test_a_saved_scene_holds_the_rope_and_not_its_solver():
    app = lanterns()
    app.step(5)
    app.save_scene("s.toml")
    assert tomllib.loads(Path("s.toml").read_text())["entities"]["hook"]["Rope"] == {
        "length": 3.2,
        "load": "lantern",
    }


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
    assert "no such package" in ecliptic("check", SCENE, "--plugin", "ecliptic_chain", status=2).stderr


def test_the_inspector_shows_and_edits_it(window):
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
