"""What menus and sound are made of, used as anyone else would: hooks, interceptors, canvases and effects."""

import json

import numpy as np
import pytest

from engine import App, Bar, EngineError, Gizmos, Transform, play_sound
from engine.kernels import FloatPointer, IntPointer, kernel
from engine.plugin import (
    AppHooks,
    Interceptor,
    RawInput,
    add_hooks,
    effects,
    is_replaying,
    new_canvas,
    player_changes,
    show_canvas,
    veil_picture,
)
from support import cases, python, stage, write

RED = (1.0, 0.0, 0.0, 1.0)
BLUE = (0.0, 0.0, 1.0, 1.0)


# Hooks


class Log(AppHooks):
    def __init__(self):
        self.calls = []

    def after_tick(self):
        self.calls.append("tick")

    def after_frame(self, seconds, *, for_picture):
        self.calls.append("picture" if for_picture else "frame")


class EachFrame(AppHooks):
    def __init__(self, action):
        self.action = action

    def after_frame(self, seconds, *, for_picture):
        self.action()


def test_hooks_follow_each_tick_of_a_frame_then_the_frame(app):
    log = Log()
    add_hooks(app, log)
    app.advance(2 / 60)
    assert log.calls == ["tick", "tick", "frame"]


def test_a_hook_knows_a_screenshots_frame(app):
    log = Log()
    add_hooks(app, log)
    app.screenshot((8, 8))
    assert log.calls == ["picture"]


def test_a_hook_sees_the_frames_input_while_paused(app):
    pressed = []
    add_hooks(app, EachFrame(lambda: pressed.append(app.input.pressed("p"))))
    app.clock.paused = True
    app.input.press("p")
    app.advance(0.1)
    assert pressed == [True]


def test_a_hook_may_take_a_snapshot(app):
    snapshots = []
    add_hooks(app, EachFrame(lambda: snapshots.append(app.snapshot())))
    app.advance(1 / 60)
    app.step(5)
    app.restore(snapshots[0])
    assert app.tick == 1


def test_a_recording_holds_the_players_changes_to_the_world():
    with App() as app:
        entity = app.world.spawn(Transform())
        app.record("a.rec")
        app.step(2)
        with player_changes(app):
            app.world.get(entity, Transform).position = (1, 2, 3)
        app.step(2)
    viewer = App()
    viewer.world.spawn(Transform())
    ticks = viewer.replay("a.rec")
    assert is_replaying(viewer)
    viewer.step(ticks)
    assert viewer.checksum() == app.checksum()
    assert not is_replaying(viewer)


def test_settings_hold_the_players_changes_with_no_plugins():
    def next_run():
        app = App("Bare", plugins=[])
        app.settings.keep()
        app.advance(0)
        return app

    app = next_run()
    with player_changes(app):
        app.window.vsync = False
        RawInput(app.world).player_bindings = {"jump": (("j",), None)}
    app = next_run()
    assert not app.window.vsync
    assert app.input.bindings["jump"] == (("j",), None)


@kernel
def hum(level: FloatPointer, samples: IntPointer, size: int) -> None:
    for frame in range((size & 0xFFFFFFFF) // 4):
        samples[frame] = int(level[0])


class Hum(AppHooks):
    """A steady level in the left ear."""

    def __init__(self):
        self.level = np.zeros(1)

    def mix_sound(self, output, seconds):
        output.set_mixer(hum, self.level)
        if output.open():
            with output.locked():
                self.level[0] = 8192


def test_a_plugin_makes_its_own_sound():
    app = App(plugins=[lambda app: add_hooks(app, Hum())])
    assert (app.listen(0.1) == (0.25, 0)).all()


# Interceptors


class Console(Interceptor):
    def __init__(self, *keys, is_typing=False):
        self.keys = keys
        self.is_typing = is_typing
        self.offered = []
        self.text = ""

    def takes(self, control, value):
        self.offered.append((control, value))
        return control in self.keys

    def text_box(self):
        return (0, 0, 100, 20) if self.is_typing else None

    def type_text(self, text):
        self.text += text


def intercepting(app, *consoles):
    for console in consoles:
        RawInput(app.world).intercept(console)
    return consoles


def test_the_game_gets_only_what_no_interceptor_takes(app):
    intercepting(app, Console("a"), Console("b"))
    for key in "abc":
        app.input.press(key)
    app.step()
    assert [key for key in "abc" if app.input.held(key)] == ["c"]


def test_the_latest_interceptor_is_asked_first(app):
    earlier, later = intercepting(app, Console("a"), Console("a"))
    app.input.press("a")
    assert earlier.offered == []
    assert later.offered == [("a", 1)]


def test_everyone_hears_of_a_release(app):
    app.input.press("a")
    app.step()
    earlier, _ = intercepting(app, Console("a"), Console("a"))
    app.input.release("a")
    app.step()
    assert earlier.offered == [("a", 0)]
    assert app.input.released("a")


def test_an_interceptor_can_be_taken_away(app):
    (console,) = intercepting(app, Console("a"))
    RawInput(app.world).stop_intercepting(console)
    app.input.press("a")
    app.step()
    assert app.input.held("a")


def test_text_goes_to_the_first_interceptor_that_has_a_box(app):
    consoles = intercepting(app, Console(is_typing=True), Console(is_typing=True), Console())
    app.input.type_text("help")
    assert [console.text for console in consoles] == ["", "help", ""]


def test_an_interceptor_can_keep_a_key_from_the_menus(app):
    app.screens.add_pause()
    intercepting(app, Console("escape"))
    app.input.press("escape")
    assert app.screens.current is None


# Canvases


def fill(world, color, layer):
    canvas = new_canvas(world)
    canvas.shape((0, 0, *canvas.size), color)
    show_canvas(world, canvas, layer)


def test_a_frame_system_draws_on_a_canvas_of_the_pictures_size():
    app = stage()
    app.add_system(lambda world, dt: fill(world, RED, "hud"), "frame")
    assert (app.screenshot((64, 48)) == (255, 0, 0)).all()


@cases("layer, color", hud=("hud", (0, 0, 255)), menu=("menu", (255, 0, 0)))
def test_a_veil_lies_between_the_layers(layer, color):
    app = stage()
    app.add_system(lambda world, dt: fill(world, RED, layer), "frame")
    app.add_system(lambda world, dt: veil_picture(world, BLUE), "frame")
    assert (app.screenshot((64, 48)) == color).all()


def test_a_canvas_shows_for_one_frame():
    app = stage()
    app.add_system(lambda world, dt: fill(world, RED, "hud"), "frame", when=lambda world: world.tick == 0)
    assert app.screenshot((64, 48)).any()
    app.step()
    assert not app.screenshot((64, 48)).any()


def test_a_canvas_draws_a_bar_as_the_hud_does():
    def draw(world, dt):
        canvas = new_canvas(world)
        canvas.bar((16, 16, 200, 16), 50, RED, BLUE, radius=4)
        show_canvas(world, canvas)

    with_canvas = stage()
    with_canvas.add_system(draw, "frame")
    with_hud = stage()
    Gizmos(with_hud.world).hud(Bar(0.25, size=(200, 16), color="red", background="blue"))
    assert (with_canvas.screenshot((1280, 720)) == with_hud.screenshot((1280, 720))).all()


# Effects


class Lamp:
    """Something outside the world, which each tick works."""

    def __init__(self, app):
        self.lasting = 0
        self.passing = 0
        self.brightness = 0
        effects(app.world).protect(lambda: self, "brightness")
        app.add_system(self.work)

    def work(self, world, dt):
        effects(world).lasting(lambda: setattr(self, "lasting", self.lasting + 1))
        effects(world).passing(lambda: setattr(self, "passing", self.passing + 1))
        self.brightness = world.tick


def test_a_replay_has_only_passing_effects():
    with App() as app:
        first = Lamp(app)
        app.record("a.rec")
        app.step(3)
    viewer = App()
    second = Lamp(viewer)
    viewer.step(viewer.replay("a.rec"))
    assert (first.lasting, first.passing) == (3, 3)
    assert (second.lasting, second.passing) == (0, 3)


def test_a_rewind_has_no_effects(app):
    lamp = Lamp(app)
    app.keep_history()
    app.step(10)
    app.rewind(3)
    assert (lamp.lasting, lamp.passing, lamp.brightness) == (10, 10, 9)


# Leaving menus and sound out


@cases(
    "use",
    screens=lambda app: app.screens,
    screen=lambda app: app.screen(lambda ui, world: None),
    hud=lambda app: app.hud(lambda ui, world: None),
)
def test_menus_name_their_plugin_if_it_is_left_out(use):
    with pytest.raises(EngineError, match='plugin "ui"'):
        use(App(plugins=[]))


def test_a_sound_names_its_plugin_if_it_is_left_out():
    with pytest.raises(EngineError, match='plugin "audio"'):
        play_sound(App(plugins=[]).world, write("a.wav", ""))


def test_an_app_with_no_sound_is_silent():
    assert not App(plugins=[]).listen(0.1).any()


QUIET_GAMES = """
    import json, sys
    from engine import App, Mesh

    ticks = []
    for plugins in ([], None):
        app = App(size=(64, 64), quality="low", plugins=plugins)
        app.settings.keep()
        app.world.spawn(Mesh())
        app.step(2)
        app.advance(1 / 60)
        app.screenshot()
        app.add_system(lambda world, dt: app.quit(), when=lambda world: world.tick >= 5)
        app.run()
        ticks.append(app.tick)
    print(json.dumps({"ticks": ticks, "modules": list(sys.modules)}))
"""


@pytest.fixture(scope="module")
def quiet_games(new_window):
    """A process in which an App with no plugins, and then a standard one, has played in a window."""
    with new_window() as window:
        return json.loads(python(QUIET_GAMES, **window.environment))


def test_a_window_plays_with_any_plugins(quiet_games):
    assert min(quiet_games["ticks"]) > 5


@pytest.mark.parametrize("prefix", ["engine.features", "engine.tools", "engine.platform.sound", "miniaudio"])
def test_a_game_with_no_menus_or_sound_imports_nothing_for_them(quiet_games, prefix):
    assert [name for name in quiet_games["modules"] if name.startswith(prefix)] == []
