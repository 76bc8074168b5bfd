"""Saving a game's files during a match can't split it."""

from pathlib import Path

import pytest

from engine import App, Transform
from engine.app import reloading
from engine.assets.library import LIBRARY
from engine.tools.cli.plugins import UserPlugins
from matches import Table
from support import write

RULES = """
from engine import Transform

def plugin(app):
    @app.system
    def lift(world, dt):
        world.get(world.find("balloon"), Transform).position[1] = %s
"""
SCENE = "[entities.balloon]\nTransform = {}\n[entities.rock]\nTransform = { position = [%s, 0, 0] }"


def game():
    app = App()
    app.input.bind("right", "d")
    app.runtime.code = UserPlugins(app, [Path("rules.py")])
    app.load_scene("scene.toml")
    app.reloader = reloading.Reloader(app.runtime, LIBRARY)
    app.reloader.poll()
    return app


def position(app, name):
    return list(app.world.get(app.world.find(name), Transform).position)


@pytest.fixture
def table(monkeypatch):
    monkeypatch.setattr(reloading, "POLL_SECONDS", 0)
    write("rules.py", RULES % 1)
    write("scene.toml", SCENE % 1)
    return Table(make=game, line=(0.05, 0, 0))


def play_and_poll(table, apps):
    for _ in range(6):
        for app in apps:
            app.reloader.poll()
        table.run(0.1, restless=True)


def test_the_hosts_edit_to_a_scene_reaches_everyone(table):
    write("scene.toml", SCENE % 22)
    play_and_poll(table, [table.host])
    assert position(table.guest, "rock") == [22, 0, 0]


def test_a_guests_edit_to_a_scene_changes_nothing(table):
    play_and_poll(table, table.apps)
    write("scene.toml", SCENE % 22)
    play_and_poll(table, [table.guest])
    assert position(table.guest, "rock") == [1, 0, 0]


def test_an_edit_to_code_waits_until_the_match_ends(table):
    write("rules.py", RULES % 22)
    play_and_poll(table, [table.host])
    assert position(table.host, "balloon") == [0, 1, 0]
    assert "until the match ends" in table.host.reloader.remark()
    table.host.net.leave()
    play_and_poll(table, [table.host])
    assert position(table.host, "balloon") == [0, 22, 0]


def test_looking_at_unchanged_files_sends_no_state(table, monkeypatch):
    play_and_poll(table, table.apps)
    edits = []
    monkeypatch.setattr(table.host.runtime.driver, "on_edit", lambda: edits.append(1))
    play_and_poll(table, table.apps)
    assert table.host.net.stats.corrections
    assert edits == []
    assert [app.reloader.remark() for app in table.apps] == ["", ""]
