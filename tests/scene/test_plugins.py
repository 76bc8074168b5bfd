"""A scene wakes only the plugins that it names, and can't name one that the App leaves out."""

import json
import sys
from dataclasses import dataclass, field, make_dataclass
from pathlib import Path
from types import ModuleType

import pytest

from engine import (
    App,
    EngineError,
    Environment,
    Orbit,
    Physics,
    RigidBody,
    TerrainPaint,
    Transform,
    spawn_prefab,
)
from engine.ecs.base_world import internals
from engine.persistence.migrations import renames
from engine.persistence.scenes.reload import reload_scenes
from engine.plugin import Plugin, declare
from support import cases, python, write

PLAIN = """
    background = "navy"
    actions.fire = "x"
    resources.Environment.exposure = 2
    [entities.ship]
    Mesh = { color = "red" }
    [entities.eye]
    parent = "ship"
    Camera = {}
    """
ORBITING = "[entities.moon]\nOrbit = {}\n"
ISLAND = "[entities.island]\n"


def awake(app):
    return {slot.name for slot in internals(app.world).plugins.slots if slot.is_awake}


def load(app, text):
    path = write("level.toml", text)
    app.load_scene(path)
    return path


def mistakes(app, text):
    """The error's lines, without the file's path."""
    with pytest.raises(EngineError) as caught:
        load(app, text)
    return [line.partition("level.toml:")[2] for line in str(caught.value).splitlines()]


@pytest.fixture(scope="module")
def features_imported(new_folder):
    """The modules of features that a new process has imported after each use of a plain scene."""
    code = """
        import json, sys
        from engine import App, spawn_prefab
        from engine.persistence.scenes.reload import reload_scenes

        imported = {}
        def note(step):
            imported[step] = [name for name in sys.modules if name.startswith("engine.features.")]

        app = App()
        app.load_scene("level.toml")
        note("load")
        with open("level.toml", "a") as file:
            file.write("[entities.more]")
        assert reload_scenes(app.world) == (True, [])
        note("reload")
        spawn_prefab(app.world, "level.toml", overrides={"ship": {"mesh": {"color": "blue"}}})
        note("spawn_prefab")
        app.save_scene("copy.toml")
        note("save to a new file")
        app.save_scene("copy.toml")
        note("save over a file")
        print(json.dumps(imported))
        """
    with new_folder():
        write("level.toml", PLAIN)
        return json.loads(python(code))


@pytest.mark.parametrize("step", ["load", "reload", "spawn_prefab", "save to a new file", "save over a file"])
def test_a_plain_scene_imports_no_feature(features_imported, step):
    assert features_imported[step] == []


@cases(
    ("text", "plugins"),
    control=(PLAIN, set()),
    component=(ORBITING, {"movement"}),
    other_letter_case=("[entities.moon]\nORBIT = {}", {"movement"}),
    resource=("resources.physics.gravity = [0, -1, 0]", {"physics"}),
    in_a_prefab=('[entities.a]\nprefab = "moon.toml"', {"movement"}),
    in_an_override=('[entities.a]\nprefab = "plain.toml"\noverrides.eye.Orbit = {}', {"movement"}),
    with_the_plugins_that_it_needs=(
        "[entities.a.Terrain]\nheights = [[0, 0], [0, 1]]\npaints = [{ tile = 2 }]",
        {"terrain", "physics"},
    ),
)
def test_loading_and_saving_wake_the_plugins_that_the_files_name(app, text, plugins):
    write("moon.toml", ORBITING)
    write("plain.toml", PLAIN)
    path = load(app, text)
    assert awake(app) == plugins
    app.save_scene(path)
    assert awake(app) == plugins


def test_a_hot_reload_wakes_the_plugin_of_a_new_component(app, world):
    write(load(app, PLAIN), ORBITING)
    reload_scenes(world)
    assert awake(app) == {"movement"}
    assert world.has(world.find("moon"), Orbit)


def test_the_overrides_of_spawn_prefab_wake_their_plugins(app, world):
    spawn_prefab(world, write("plain.toml", PLAIN), overrides={"eye": {"orbit": {}}})
    assert awake(app) == {"movement"}


def test_a_retired_field_is_translated_for_a_plugin_that_is_asleep(app, world):
    load(app, "[entities.crate]\nRigidBody.lock_rotation = true")
    assert awake(app) == {"physics"}
    assert world.get(world.find("crate"), RigidBody).no_turn == "xyz"


def test_a_retired_name_wakes_the_plugin_of_the_present_one(app, monkeypatch):
    monkeypatch.setitem(renames.SCENE_CLASSES, "Circling", "Orbit")
    load(app, "[entities.moon]\nCircling = {}")
    assert awake(app) == {"movement"}


@dataclass
class Palette:
    paints: list[TerrainPaint] = field(default_factory=list)


def test_a_games_component_may_hold_a_record_of_a_plugin_that_is_asleep(app, world):
    world.register(Palette)
    load(app, "[entities.shed]\nPalette.paints = [{ tile = 2 }]")
    assert world.get(world.find("shed"), Palette).paints[0].tile == 2
    assert awake(app) == set()


def test_a_games_resource_wins_over_a_built_in_one_of_its_name(app, world):
    own_physics = make_dataclass("Physics", [("fun", float, 0.0)])
    declare(world, own_physics, component=False)
    world.resource(Physics)
    load(app, "resources.Physics.fun = 2")
    assert world.resource(own_physics).fun == 2


def test_a_typo_is_matched_against_plugins_that_are_asleep(app):
    assert mistakes(app, "resources.Physic = {}")[0].endswith("did you mean 'Physics'?")


@pytest.fixture
def weather_app(monkeypatch):
    """It has a plugin that wakes on Wind, spawns an entity as it does, and has a top-level field."""
    wind = make_dataclass("Wind", [("breeze", float, 0.0)])

    def install(app):
        declare(app.world, wind, component=False, scene_settings=True)
        app.world.spawn(name="vane")

    package = ModuleType("weather")
    package.install = install
    monkeypatch.setitem(sys.modules, "weather", package)
    with App(plugins=[Plugin("weather", "weather", wakes_on=["Wind"])]) as app:
        yield app, wind


@pytest.mark.parametrize("setting", ["breeze = 3", "resources.Wind.breeze = 3"])
def test_a_plugin_that_only_the_settings_name_wakes_before_ids_are_chosen(weather_app, setting):
    app, wind = weather_app
    load(app, f'{setting}\n[entities.kite]\nparent = "post"\n[entities.post]')
    assert app.world.resource(wind).breeze == 3
    assert app.world.parent_of(app.world.find("kite")) == app.world.find("post")


@dataclass
class Tide:
    height: float = 0.0
    period: float = 1.0


@pytest.fixture(params=["installed at once", "woken after the load", "woken after a saved game"])
def app_with_tide(request, monkeypatch):
    """It has loaded level.toml, and has a plugin that gives resources and a binding values of its own."""

    def install(app):
        app.world.add_resource(Tide(height=2.0, period=12.0))
        app.world.resource(Environment).bloom = 0.5
        app.input.bind("swim", "x")

    package = ModuleType("sea")
    package.install = install
    monkeypatch.setitem(sys.modules, "sea", package)
    is_lazy = request.param != "installed at once"
    with App(plugins=[Plugin("sea", "sea", wakes_on=["swim"] if is_lazy else [])]) as app:
        if request.param == "woken after a saved game":
            with App(plugins=[]) as earlier:
                load(earlier, ISLAND)
                earlier.save_game("island.save")
            app.load_game("island.save")
        else:
            load(app, ISLAND)
        assert ("sea" in awake(app)) != is_lazy
        internals(app.world).plugins.wake_all()
        yield app


def test_what_a_plugin_sets_as_it_installs_stays_out_of_the_scene(app_with_tide):
    app_with_tide.save_scene("level.toml")
    assert Path("level.toml").read_text() == ISLAND


@pytest.mark.parametrize("height", [5.0, 0.0])
def test_only_the_games_change_to_a_plugins_resource_is_saved(app_with_tide, height):
    app_with_tide.world.resource(Tide).height = height
    app_with_tide.save_scene("level.toml")
    assert Path("level.toml").read_text() == f"{ISLAND}\n[resources]\nTide = {{ height = {height} }}\n"


def test_names_from_a_plugin_that_is_left_out_are_listed_with_the_other_mistakes():
    text = """\
        resources.Physics = {}
        [entities.a]
        collider = {}
        parent = "nobody"
        """
    advice = 'needs the plugin "physics", which this App leaves out; add it to App(plugins=...)'
    app = App(plugins=["movement"])
    assert mistakes(app, text) == [
        f"1: resources.Physics: Physics {advice}",
        f"3: entity 'a', collider: collider {advice}",
        "4: entity 'a', parent: no entity is named 'nobody'; choose from a",
    ]
    assert not awake(app)


def test_spawn_prefab_names_a_plugin_that_is_left_out():
    with pytest.raises(EngineError, match='Orbit needs the plugin "movement"'):
        spawn_prefab(App(plugins=[]).world, write("moon.toml", ORBITING))


@pytest.fixture
def app_with_its_own_trail(app):
    """One of the game's modules holds a dataclass with the name of a built-in component."""
    trail = make_dataclass("Trail", [])
    trail.__module__ = "hiking"
    internals(app.world).registry.add_module({"__name__": "hiking", "Trail": trail})
    return app


@pytest.mark.parametrize("name", ["Trail", "trail"])
def test_a_name_that_the_game_shares_with_a_built_in_is_a_mistake(app_with_its_own_trail, name):
    ambiguity, other = mistakes(app_with_its_own_trail, f"[entities.a]\n{name} = {{}}\nMesh.colr = 1")
    assert ambiguity.startswith(f"2: entity 'a', {name}: hiking.Trail has the name of a built-in component")
    assert "Mesh has no field 'colr'" in other


def test_such_a_class_does_no_harm_to_a_scene_without_that_name(app_with_its_own_trail, world):
    load(app_with_its_own_trail, PLAIN)
    assert world.has(world.find("ship"), Transform)
