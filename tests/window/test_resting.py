"""A paused game and an idle editor draw only when their picture changes."""

import json
import time
from textwrap import dedent

import pytest

from support import at, close, forked_python, write

PAUSED = """
import json, time
import moderngl, numpy as np
from PIL import Image
from engine import *
from engine.plugin import add_draws, new_canvas, show_canvas
from engine.platform.window import Window

app = App(size=(96, 64), background="black", quality="medium")
app.runtime.hint = " "  # in place of the one that goes by itself
world = app.world
pictures = []
flip = Window.flip
def note_picture(window):
    pictures.append(moderngl.get_context().screen.read(viewport=(0, 0, *window.size)))
    flip(window)
Window.flip = note_picture

def until_still():
    '''Let frames pass until some in a row draw nothing.'''
    deadline = time.monotonic() + 20
    quiet = 0
    while quiet < 4:
        count = len(pictures)
        yield
        quiet = quiet + 1 if len(pictures) == count else 0
        assert time.monotonic() < deadline, "it goes on drawing"

def play(script):
    def go_on(world, dt):
        try:
            next(script)
        except StopIteration as end:
            print(json.dumps(end.value))
            app.quit()
    app.add_system(go_on, "frame")
    app.step()
    app.clock.paused = True
    app.run()
"""
SCENE = """
def pixels(level):
    return np.full((8, 8, 3), level)
Image.new("RGB", (4, 4), "red").save("wall.png")
on_mesh, on_hud, on_loose, on_canvas, on_source = (Texture(pixels(250), changing=True) for _ in range(5))
camera = world.spawn(Transform((0, 0, 6)), Camera())
sun = world.spawn(DirectionalLight())
box = world.spawn(Transform((-2, 0, 0)), Mesh(material=Material(texture=on_mesh)))
wall = world.spawn(Transform((2, 0, 0)), Mesh(material=Material(texture="wall.png")))
ball = world.spawn(Transform((0, 1, 0)), Mesh("sphere"))
shelf = world.spawn(Transform((0, -2, 0)))
label = world.spawn(Text("a", 200))
world.spawn(Picture(on_hud, (100, 100), anchor="top right"))
world.resource(Environment).fog = Fog()
beside = np.eye(4)
beside[3, :2] = -1, -1
add_draws(world, lambda draws: draws.mesh("cube", beside, material=Material(texture=on_source)), steady=True)
loose = Text("b", 200, anchor="bottom left")
state = {"line": 1, "shape": 0, "menu": "m", "score": 0}
positions = world.get(ball, Transform).position

@app.system(phase="frame")
def decorate(world, dt):
    world.get(label, Text).size = 200.0 + state["score"]
    Gizmos(world).hud(loose)
    Gizmos(world).hud(Picture(on_loose, (100, 100), anchor="top"))
    Gizmos(world).line((0, 0, 0), (state["line"], 2, 0))
    canvas = new_canvas(world)
    canvas.shape((state["shape"], 30, 4, 4), (1, 1, 1, 1))
    canvas.picture((80, 40, 8, 8), on_canvas, (1, 1, 1, 1))
    show_canvas(world, canvas)

@app.hud
def corner(ui, world):
    with ui.column(anchor="bottom"):
        ui.label(state["menu"], 150)

def reload_wall():
    Image.new("RGB", (8, 8), "blue").save("wall.png")
    deadline = time.monotonic() + 20
    count = len(pictures)
    while len(pictures) == count and time.monotonic() < deadline:
        yield
"""
EDITS = {
    "a raw view of a column": "positions[0] += 1",
    "a mesh's colour": "world.get(ball, Mesh).color = 'green'",
    "a mesh's model": "world.get(ball, Mesh).model = 'cone'",
    "a parent": "world.set_parent(ball, shelf)",
    "a despawn": "world.despawn(ball)",
    "a first sprite": "world.spawn(Sprite(on_mesh))",
    "a light": "world.get(sun, DirectionalLight).color = 'orange'",
    "the camera": "world.get(camera, Camera).fov = 1.2",
    "the background": "world.resource(Environment).background = 'navy'",
    "the fog": "world.resource(Environment).fog = Fog(0, 9, color='white')",
    "a label": "state['score'] = 90",
    "a loose item": "loose.text = 'c'",
    "a gizmo": "state['line'] = -1",
    "a canvas": "state['shape'] = 9",
    "a widget": "state['menu'] = 'w'",
    "the theme": "app.screens.theme.text = 'red'",
    "a material's texture": "on_mesh.update(pixels(60))",
    "a picture's texture": "on_hud.update(pixels(60))",
    "a loose picture's texture": "on_loose.update(pixels(60))",
    "a canvas's texture": "on_canvas.update(pixels(60))",
    "a steady source's texture": "on_source.update(pixels(60))",
    "a file": "yield from reload_wall()",
    "the quality": "app.quality = Quality(samples=1)",
    "the size": "app.window.size = (110, 70)",
    "a single tick": "world.add(box, Orbit(30)); app.clock.step()",
}


def result_of(code, window):
    program = write("program.py", PAUSED + dedent(code))
    return json.loads(forked_python(program, **window.environment).splitlines()[-1])


@pytest.fixture(scope="module")
def shown_edits(new_window):
    """For each edit, made once the paused game has stopped drawing: whether its picture then changed."""
    lines = ["def script():", "    shown = {}", "    yield from until_still()"]
    for name, edit in EDITS.items():
        lines += ["    before = pictures[-1]", f"    {edit}", "    yield from until_still()"]
        lines += [f"    shown[{name!r}] = pictures[-1] != before"]
    lines += ["    return shown", "play(script())"]
    with new_window() as window:
        return result_of(SCENE + "\n".join(lines), window)


@pytest.mark.parametrize("edit", EDITS)
def test_a_paused_game_shows_an_edit_and_then_stops_drawing(shown_edits, edit):
    assert shown_edits[edit]


@pytest.mark.parametrize("addition", ["app.add_render_pass(id)", "add_draws(world, lambda draws: None)"])
def test_a_paused_game_goes_on_drawing_with_code_that_may_show_anything(window, addition):
    code = f"""
    def script():
        yield from until_still()
        {addition}
        count = len(pictures)
        for _ in range(10):
            yield
        return len(pictures) - count
    play(script())
    """
    assert result_of(code, window) == 10


def test_sleep_in_a_pause_is_not_taken_for_slow_frames_nor_made_up_for_with_ticks(window):
    code = """
    import pygame
    from engine.platform import sdl
    app.quality = "low"
    app.hotkey("p", lambda: setattr(app.clock, "paused", False))
    app.clock.scale = 2
    sdl.wait_for_event = lambda seconds: time.sleep(0.06)
    def script():
        yield from until_still()
        for _ in range(30):
            yield
        tick = app.tick
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, scancode=19, key=pygame.K_p, mod=0))
        while app.clock.paused:
            yield
        ticks = app.tick - tick
        seconds = app.stats.frame_seconds
        yield
        return ticks, seconds, app.stats.resolution
    play(script())
    """
    ticks, seconds, resolution = result_of(code, window)
    assert ticks <= (seconds - 0.06) * 120 + 1
    assert resolution == 1


COUNT_PICTURES = """
import os
from engine.platform.window import Window
if not hasattr(Window, "plain_flip"):
    Window.plain_flip = Window.flip
    Window.flip = lambda window: (Window.plain_flip(window), open("flips", "a").write("."))
"""
BLUE_SCENE = 'background = "blue"\nentities.camera.Camera = {}\n'


def flips_once_still(window):
    """The count of pictures, once none has been shown for a while."""
    flips = window.folder / "flips"
    deadline = time.monotonic() + 120
    count = 0
    while True:
        time.sleep(0.6)
        assert time.monotonic() < deadline, window.errors
        earlier = count
        count = flips.stat().st_size if flips.exists() else 0
        if count == earlier > 0:
            return count


def test_a_paused_window_has_its_picture_again_after_it_was_hidden(window):
    code = COUNT_PICTURES + "def prepare(app): app.clock.paused = True; app.runtime.hint = ' '"
    window.play(write("s.toml", BLUE_SCENE), "--size", "320x180", code=code)
    flips_once_still(window)
    window.xdo("windowunmap", "--sync", window.id, "windowmap", "--sync", window.id)
    flips_once_still(window)
    close(at(window.screen(), (100, 100)), (0, 0, 255))


@pytest.fixture
def idle_editor(window):
    scene = write(window.folder / "s.toml", BLUE_SCENE)
    window.start(scene, command="edit", code=COUNT_PICTURES, reports=False)
    flips_once_still(window)
    window.id = window.xdo("search", "--onlyvisible", "--class", "ecliptic").split()[0]
    window.xdo("windowmove", window.id, 0, 0, "windowfocus", "--sync", window.id, "mousemove", 500, 90)
    flips_once_still(window)
    return window


def test_an_idle_editor_draws_only_what_changes(idle_editor):
    window = idle_editor
    count = flips_once_still(window)
    window.xdo("mousemove", 510, 95)
    assert flips_once_still(window) == count

    write(window.folder / "s.toml", BLUE_SCENE.replace("blue", "red"))
    while flips_once_still(window) == count:
        assert window.process.poll() is None
    close(at(window.screen(), (520, 80)), (255, 0, 0), 40)

    before = window.screen()
    window.xdo("key", "g")  # it hides the grid
    flips_once_still(window)
    assert (window.screen() != before).any()
