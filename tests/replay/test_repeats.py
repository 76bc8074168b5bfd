"""A tick that is run again has no effect outside the world."""

from pathlib import Path

import pytest

from engine import App, Audio, Mesh, Transform
from engine.plugin import is_repeating


def count_a_death(app):
    app.settings["deaths"] = app.settings.get("deaths", 0) + 1


def write_as_a_plugin_would(app):
    if not is_repeating(app.world):
        Path("own.txt").write_text("first")


WRITES = {
    "save_game": lambda app: app.save_game("town.save"),
    "save_scene": lambda app: app.save_scene("town.toml"),
    "save_bindings": lambda app: app.input.save_bindings("keys.toml"),
    "slot": lambda app: app.saves.save("Auto", thumbnail=False),
    "delete": lambda app: app.saves.delete("Kept"),
    "setting": count_a_death,
    "plugin": write_as_a_plugin_would,
}


def game(action):
    """A game that calls `action(app)` in tick 5."""
    app = App("Town")
    app.world.spawn(Mesh(), name="hut")
    app.add_system(lambda world, dt: action(app), when=lambda world: world.tick == 5)
    return app


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("way", ["replay", "rewind"])
@pytest.mark.parametrize("write", WRITES)
def test_a_repeated_tick_changes_no_file(write, way):
    app = game(WRITES[write])
    app.keep_history()
    app.record("old.rec")
    app.step(10)
    app.record(None)
    for path in files():
        if path.suffix != ".rec" and path.name != "settings.toml":
            path.write_text("# newer\n")
    app.saves.save("Kept", thumbnail=False)
    before = files()
    if way == "rewind":
        app.rewind(1)
    else:
        app = game(WRITES[write])
        app.step(app.replay("old.rec"))
    app.close()
    assert files() == before


def test_a_replay_reads_back_what_it_would_have_written():
    def checkpoint(app):
        app.settings["best"] = 5
        app.world.spawn(Transform((app.settings["best"], 0, 0)), name="flag")
        app.save_scene("checkpoint.toml")
        app.load_scene("checkpoint.toml", replace=True)

    with game(checkpoint) as first:
        first.record("old.rec")
        first.step(10)
    Path("checkpoint.toml").unlink()
    first.settings.path.unlink()
    viewer = game(checkpoint)
    viewer.step(viewer.replay("old.rec"))
    assert viewer.checksum() == first.checksum()
    assert not Path("checkpoint.toml").exists()
    assert "best" not in viewer.settings


@pytest.fixture(scope="module")
def rewound():
    """A game that set its options to 0.2 in tick 5, and rewound a tick once the player had chosen 0.7."""

    def set_options(app, value):
        app.clock.scale = value
        app.input.sensitivity = value
        app.world.resource(Audio).volumes["music"] = value
        app.window.title = str(value)
        app.input.bind("fire", str(int(value * 10)))

    app = game(lambda app: set_options(app, 0.2))
    app.keep_history()
    app.step(10)
    set_options(app, 0.7)
    app.rewind(1)
    return app


def test_a_rewind_leaves_the_clock_as_it_is(rewound):
    assert rewound.clock.scale == 0.7


def test_a_rewind_leaves_the_window_as_it_is(rewound):
    assert rewound.window.title == "0.7"


def test_a_rewind_leaves_the_volumes_as_they_are(rewound):
    assert rewound.world.resource(Audio).volumes["music"] == 0.7


def test_a_rewind_leaves_the_controls_as_they_are(rewound):
    assert rewound.input.sensitivity == 0.7
    assert rewound.input.bindings["fire"] == (("7",), None)


@pytest.mark.parametrize("run", [App.step, lambda app: app.advance(1 / 60)], ids=["ticks", "frames"])
def test_a_rewind_keeps_an_edit_made_between_frames(app, world, run):
    box = Transform()
    world.spawn(box)
    app.keep_history()
    for tick in range(20):
        if tick == 10:
            box.position = (5, 0, 0)
        run(app)
    app.rewind(2)
    assert box.position[0] == 5
