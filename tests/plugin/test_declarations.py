"""Choosing an App's plugins, declaring one, and waking it only when it is used."""

import importlib
import itertools
import sys
from dataclasses import dataclass, field

import pytest
from save_files import editing_save

import engine
from engine import (
    App,
    Collider,
    ColumnComponent,
    EngineError,
    Orbit,
    Physics,
    RigidBody,
    Transform,
    systems,
    tween,
)
from engine.app.standard_plugins import STANDARD_PLUGINS
from engine.plugin import Plugin, on_add
from support import cases, place, python, write

# Choosing plugins


def logging_plugin(name, log, **options):
    return Plugin(name, lambda app: log.append(name), **options)


def test_a_standard_plugin_is_chosen_by_name():
    app = App(plugins=["movement"])
    moon = app.world.spawn(Transform((1, 0, 0)), Orbit(speed=1))
    app.step(10)
    assert place(app.world, moon)[2] < 0


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(EngineError, match="did you mean 'physics'"):
        App(plugins=["physcs"])


def test_a_function_is_called_with_the_app():
    apps = []
    app = App(plugins=[apps.append])
    assert apps == [app]


def test_a_function_may_use_a_plugin_that_is_listed_after_it():
    app = App(plugins=[lambda app: app.world.spawn(Orbit()), "movement"])
    assert app.world.count(Orbit) == 1


def test_what_a_plugin_needs_is_installed_first():
    log = []
    App(plugins=[logging_plugin("rain", log, needs=[logging_plugin("clouds", log)])])
    assert log == ["clouds", "rain"]


def test_a_plugin_that_two_others_need_is_installed_once():
    log = []
    clouds = logging_plugin("clouds", log)
    App(plugins=[logging_plugin("rain", log, needs=[clouds]), logging_plugin("snow", log, needs=[clouds])])
    assert log == ["clouds", "rain", "snow"]


def test_a_function_that_a_plugin_needs_is_called_first():
    log = []
    App(plugins=[logging_plugin("rain", log, needs=[lambda app: log.append("clouds")])])
    assert log == ["clouds", "rain"]


def test_a_plugin_may_need_a_standard_one():
    app = App(plugins=[logging_plugin("rain", [], needs=["physics"])])
    assert app.world.has(app.world.spawn(Collider()), Collider)


def test_a_standard_plugin_brings_those_that_it_needs():
    app = App(plugins=["controllers"])
    assert app.world.has(app.world.spawn(Collider()), Collider)


def test_two_plugins_cannot_have_one_name():
    with pytest.raises(EngineError, match="named 'rain' already"):
        App(plugins=[logging_plugin("rain", []), logging_plugin("rain", [])])


def test_a_plugin_may_need_by_name_one_that_is_listed_after_it():
    log = []
    App(plugins=[logging_plugin("rain", log, needs=["clouds"]), logging_plugin("clouds", log)])
    assert log == ["clouds", "rain"]


def test_plugins_that_need_each_other_are_refused():
    with pytest.raises(EngineError, match="physics needs terrain needs physics"):
        App(plugins=[logging_plugin("physics", [], needs=["terrain"])])


def test_a_replacement_that_closes_a_circle_of_needs_is_refused(app):
    with pytest.raises(EngineError, match="physics needs terrain needs physics"):
        app.add_plugin(logging_plugin("physics", [], needs=["terrain"]))


def test_a_plugin_can_be_added_again_once_what_it_needs_is_there(app):
    log = []
    rain = logging_plugin("rain", log, needs=["clouds"])
    with pytest.raises(EngineError, match="no plugin named 'clouds'"):
        app.add_plugin(rain)
    app.add_plugin(logging_plugin("clouds", log))
    app.add_plugin(rain)
    assert log == ["clouds", "rain"]


# A plugin whose install raises


def fail(app):
    raise OSError("no sky")


@pytest.fixture
def clouds(app):
    """A plugin that the app has failed to install."""
    plugin = Plugin("clouds", fail)
    with pytest.raises(OSError, match="no sky"):
        app.add_plugin(plugin)
    return plugin


def test_a_failed_plugin_does_not_pass_for_installed(app, clouds):
    with pytest.raises(EngineError, match=r'"clouds" failed to install.*no sky'):
        app.add_plugin(logging_plugin("rain", [], needs=[clouds]))


def test_a_failed_plugin_can_be_replaced_by_a_mended_one(app, clouds):
    log = []
    app.add_plugin(logging_plugin("clouds", log))
    assert log == ["clouds"]


def test_a_failed_plugin_does_not_stop_the_schedule_from_being_printed(app, clouds):
    assert "orbit" in str(app.schedule)


# Plugins that are left out


def set_state(world):
    world.state = "playing"


@cases(
    ("use", "plugin"),
    spawn=(lambda world: world.spawn(Collider()), "physics"),
    query=(lambda world: world.query(Orbit), "movement"),
    resource=(lambda world: world.resource(Physics), "physics"),
    state=(set_state, "states"),
    delayed_event=(lambda world: world.emit(Ping(0), after=1), "states"),
    function=(lambda world: tween(world, world.spawn(Transform()), Transform, scale=2, seconds=1), "tween"),
)
def test_an_error_names_the_plugin_that_was_left_out(use, plugin):
    app = App(plugins=[])
    with pytest.raises(EngineError, match=f'needs the plugin "{plugin}"'):
        use(app.world)


@cases("system", function=systems.orbit, name="orbit")
def test_ordering_against_a_system_that_was_left_out_names_its_plugin(system):
    app = App(plugins=[])
    with pytest.raises(EngineError, match='orbit needs the plugin "movement"'):
        app.add_system(lambda world, dt: None, "motion", after=system)
        app.step()


@cases("system", function=systems.orbit, name="orbit")
def test_removing_a_system_that_was_left_out_names_its_plugin(system):
    with pytest.raises(EngineError, match='orbit needs the plugin "movement"'):
        App(plugins=[]).remove_system(system)


def games_own_orbit():
    return dataclass(type("Orbit", (), {"__module__": "game"}))


def test_a_class_with_a_built_in_components_name_is_refused(world):
    with pytest.raises(EngineError, match="name of a built-in component"):
        world.spawn(games_own_orbit()())


def test_a_class_may_have_the_name_of_a_component_that_was_left_out():
    world = App(plugins=[]).world
    cls = games_own_orbit()
    assert world.has(world.spawn(cls()), cls)


# A plugin in a package


@pytest.fixture
def windmills(monkeypatch):
    """A plugin whose package is on disk, and has not been imported."""
    path = write(
        "windmills/__init__.py",
        """
        from engine import ColumnComponent

        class Sail(ColumnComponent):
            turns: int = 0

        def turn_sails(world, dt):
            for _, (sail,) in world.query(Sail):
                sail.turns += 1

        def install(app):
            app.world.register(Sail)
            app.add_system(turn_sails)
        """,
    )
    monkeypatch.syspath_prepend(path.parent.parent)
    yield Plugin("windmills", "windmills", wakes_on=["Sail", "turn_sails"])
    sys.modules.pop("windmills", None)


@pytest.mark.parametrize(
    ("install", "words"), [("windmill", "can't be imported"), ("windmills:set_up", "no function 'set_up'")]
)
def test_a_mistyped_install_is_named(windmills, install, words):
    with pytest.raises(EngineError, match=words):
        App(plugins=[Plugin("windmills", install)])


def test_hooks_on_one_component_run_in_the_order_of_their_plugins(monkeypatch):
    source = """
        from engine import Transform
        from engine.plugin import on_add

        class Vane:
            log = []

        def install(app):
            on_add(app.world, Transform, lambda world, entities: Vane.log.append("plugin"))
        """
    monkeypatch.syspath_prepend(write("weathervanes.py", source).parent)
    app = App(plugins=[Plugin("weathervanes", "weathervanes", wakes_on=["Vane"])])
    vane = importlib.import_module("weathervanes").Vane
    on_add(app.world, Transform, lambda world, entities: vane.log.append("game"))
    app.world.spawn(vane(), Transform())
    assert vane.log == ["plugin", "game"]


def test_a_package_is_not_imported_until_it_is_used(windmills):
    app = App(plugins=[windmills])
    app.step()
    app.restore(app.snapshot())
    assert "windmills" not in sys.modules


def test_a_package_is_installed_when_its_class_is_used(windmills):
    app = App(plugins=[windmills])
    sail = importlib.import_module("windmills").Sail()
    app.world.spawn(sail)
    app.step(3)
    assert sail.turns == 3


def test_a_package_is_installed_when_a_scene_names_its_class(windmills):
    app = App(plugins=[windmills])
    app.load_scene(write("mill.toml", "[entities.mill]\nSail = {}"))
    app.step(3)
    assert app.world.get(app.world.find("mill"), sys.modules["windmills"].Sail).turns == 3


def test_each_use_of_a_package_that_failed_to_install_raises(windmills, monkeypatch):
    package = importlib.import_module("windmills")
    monkeypatch.setattr(package, "install", fail)
    world = App(plugins=[windmills]).world
    with pytest.raises(OSError, match="no sky"):
        world.spawn(package.Sail())
    with pytest.raises(EngineError, match='"windmills" failed to install'):
        world.spawn(package.Sail())


def test_a_package_may_wake_inside_a_hook(windmills):
    app = App(plugins=[windmills])
    sail = importlib.import_module("windmills").Sail()
    on_add(app.world, Heat, lambda world, entities: world.add(entities[0], sail))
    app.world.spawn(Heat())
    app.step(3)
    assert sail.turns == 3


def test_a_rewind_to_before_a_package_woke_plays_the_same(windmills):
    def build(world, dt):
        if world.tick == 2:
            world.spawn(importlib.import_module("windmills").Sail())

    app = App(plugins=[windmills])
    app.add_system(build)
    app.keep_history()
    app.step(5)
    expected = app.checksum()
    app.rewind(4)
    app.step(4)
    assert app.checksum() == expected


# The order of waking

FIRST_USES = {
    "movement": lambda world: world.query(Orbit),
    "physics": lambda world: world.query(RigidBody),
    "animation": lambda world: world.query(engine.Animator),
}


def system_names(app):
    return [entry.name for entry in app.schedule]


def think(world, dt):
    pass


@pytest.fixture(scope="module")
def games_woken_in_every_order():
    """The same game, with its plugins woken in each order, and its own system added among them."""
    games = []
    for order in itertools.permutations(FIRST_USES.values()):
        app = App()
        order[0](app.world)
        app.add_system(think, "motion")
        for use in order[1:]:
            use(app.world)
        app.world.spawn(Transform((1, 0, 0)), Orbit(), Collider())
        app.world.spawn(Transform((1, 1, 0)), Collider(), RigidBody())
        app.step(10)
        games.append(app)
    return games


def test_systems_run_in_the_same_order_whichever_plugin_woke_first(games_woken_in_every_order):
    assert len({tuple(system_names(app)) for app in games_woken_in_every_order}) == 1


def test_the_checksum_is_the_same_whichever_plugin_woke_first(games_woken_in_every_order):
    assert len({app.checksum() for app in games_woken_in_every_order}) == 1


def test_a_plugin_woken_in_its_own_phase_takes_a_turn_that_is_still_to_come(windmills):
    sails = []

    def build(world, dt):
        sails.append(importlib.import_module("windmills").Sail())
        world.spawn(sails[-1])

    app = App(plugins=[])
    app.add_system(build)
    app.add_plugin(windmills)
    app.step()
    assert sails[0].turns == 1


@pytest.mark.parametrize("phase", ["update", "motion", "physics", "late"])
def test_a_plugin_woken_by_a_system_gives_the_checksum_of_one_that_was_awake(phase):
    def launch(world, dt):
        if world.tick == 2:
            world.spawn(Transform((1, 0, 0)), Orbit())
            world.spawn(Transform((0, 5, 0)), Collider(), RigidBody())

    asleep = App()
    awake = App()
    for use in FIRST_USES.values():
        use(awake.world)
    for app in (asleep, awake):
        app.add_system(launch, phase)
        app.step(6)
    assert asleep.checksum() == awake.checksum()


def test_a_system_can_be_ordered_against_the_name_of_a_sleeping_plugins(app):
    app.add_system(think, "motion", before="orbit")
    assert system_names(app).index("think") < system_names(app).index("orbit")


def test_a_system_can_follow_one_that_a_sleeping_plugin_does_not_list(app):
    app.add_system(think, "motion", after="control_bodies")
    app.step()
    assert system_names(app).index("think") > system_names(app).index("control_bodies")


@cases("system", function=systems.orbit, name="orbit")
def test_a_sleeping_plugins_system_can_be_removed(app, world, system):
    app.remove_system(system)
    moon = world.spawn(Transform((1, 0, 0)), Orbit())
    app.step(3)
    assert place(world, moon).tolist() == [1, 0, 0]


def test_a_system_that_a_sleeping_plugin_does_not_list_can_be_removed(app):
    app.remove_system("control_bodies")
    assert "control_bodies" not in str(app.schedule)


# A game's system with the name of a plugin's


@dataclass
class Ping:
    tick: int


class Heat(ColumnComponent):
    degrees: int = 0


@dataclass
class Log:
    pings: list = field(default_factory=list)
    warmed: list = field(default_factory=list)


def warm(world, dt):
    world.emit(Ping(world.tick))
    world.get(world.tick + 1, Heat).degrees += 1


def animate(world, dt):
    world.resource(Log).pings += [ping.tick for ping in world.events(Ping)]
    world.resource(Log).warmed += world.changed(Heat)


def game_with_its_own_animate(*, is_awake):
    app = App()
    app.world.spawn_many(10, Heat())
    if is_awake:
        FIRST_USES["animation"](app.world)
    app.add_system(warm)
    app.add_system(animate, "late", when=lambda world: world.tick % 4 == 0)
    return app


LOG_AFTER_FIVE_TICKS = Log(pings=[0, 1, 2, 3, 4], warmed=[*range(1, 11), 2, 3, 4, 5])


@pytest.mark.parametrize("was_awake", [False, True])
def test_a_namesake_reads_on_from_a_save_whether_or_not_the_plugin_is_awake(was_awake):
    first = game_with_its_own_animate(is_awake=was_awake)
    first.step(3)
    first.save_game("slot.save")
    second = game_with_its_own_animate(is_awake=not was_awake)
    second.load_game("slot.save")
    second.step(2)
    assert second.world.resource(Log) == LOG_AFTER_FIVE_TICKS


@pytest.mark.parametrize("is_awake", [False, True])
def test_a_namesake_reads_on_from_an_old_save_that_numbered_it_with_the_plugins(is_awake):
    first = game_with_its_own_animate(is_awake=True)
    first.step(3)
    first.save_game("slot.save")
    with editing_save("slot.save") as (document, _):
        del document["plugins"]
        del document["asleep"]
        readers = document["journal"]["readers"]
        readers["animate 2"] = readers.pop("animate")
        document["journal"]["readers"] = {name.rpartition("/")[2]: reader for name, reader in readers.items()}
    second = game_with_its_own_animate(is_awake=is_awake)
    second.load_game("slot.save")
    second.step(2)
    assert second.world.resource(Log).pings == LOG_AFTER_FIVE_TICKS.pings


# The standard plugins


@cases("arguments", no_plugins="plugins=[]", default="")
def test_an_app_that_uses_no_feature_imports_none(arguments):
    printed = python(f"""
        import sys
        from engine import App, Camera, Mesh, Transform

        app = App({arguments})
        app.world.spawn(Transform((0, 0, 5)), Camera())
        app.world.spawn(Mesh())
        app.step(2)
        app.screenshot((16, 16))
        print([name for name in sys.modules if name.startswith("engine.features")])
        """)
    assert printed == "[]\n"


each_standard_plugin = pytest.mark.parametrize("plugin", STANDARD_PLUGINS, ids=lambda plugin: plugin.name)


@each_standard_plugin
def test_every_name_that_wakes_a_plugin_exists(plugin):
    package = importlib.import_module(plugin.package)
    game_state = importlib.import_module("engine.ecs.game_state")  # the core's classes that a plugin works
    assert [
        name for name in plugin.wakes_on if not hasattr(package, name) and not hasattr(game_state, name)
    ] == []


@each_standard_plugin
def test_every_public_name_of_a_feature_wakes_it(plugin):
    public = {name: getattr(module, name) for module in (engine, systems) for name in module.__all__}
    defined = [name for name, value in public.items() if is_defined_in(value, plugin.package)]
    assert defined
    assert set(defined) - set(plugin.wakes_on) == set()


def is_defined_in(value, package):
    return f"{getattr(value, '__module__', '')}.".startswith(f"{package}.")


def test_waking_every_plugin_imports_no_heavy_library():
    code = """
        import sys
        from engine import App

        app = App()
        str(app.schedule)  # this wakes them all
        app.step()
        heavy = ("rapier3d", "moderngl", "pygame", "slimgui", "miniaudio", "PIL")
        print([name for name in heavy if name in sys.modules])
        """
    assert python(code).strip() == "[]"
