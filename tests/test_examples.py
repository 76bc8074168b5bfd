"""Every example runs, and shows what geometry or the lighting formula says it should."""

import math
import os
import runpy
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
from PIL import Image

from engine import App, Bar, Mesh, RigidBody, Transform, camera_view
from game import freelook, matrices
from game.flight import game as flight
from support import DATA, ROOT, at, close, linear, pixel_of, place, srgb

SIZE = (640, 360)
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))
SAMPLES = {"matrices": matrices, "freelook": freelook, "flight": flight}
RED, GREEN, BLUE = range(3)
"""The channels of a color."""


def names_of(name):
    """Run an example's file, up to where it would open its window, and return its globals."""
    with mock.patch.object(App, "run"):
        return runpy.run_path(str(ROOT / f"examples/{name}.py"))


class Example:
    """An example's app, and its latest picture."""

    def __init__(self, name):
        self.names = names_of(name)
        self.app = self.names["app"]
        self.world = self.app.world
        self.step(0)

    def step(self, ticks):
        self.app.step(ticks)
        self.picture = self.app.screenshot(SIZE).astype(int)

    def color_at(self, *point):
        """The color at which a point in the world is drawn."""
        view = camera_view(self.world)
        fov = 2 * math.atan(1 / view.projection[1, 1])
        return at(self.picture, pixel_of(point, view.matrix, SIZE, fov))


@pytest.fixture
def example(request):
    """The example whose name the test's own begins with."""
    (name,) = [path.stem for path in EXAMPLES if request.node.name.startswith(f"test_{path.stem}_")]
    return Example(name)


@pytest.mark.parametrize("name", [path.stem for path in EXAMPLES])
def test_each_example_has_a_test(name):
    assert any(test.startswith(f"test_{name}_") for test in globals())


def test_solar_system_keeps_the_moon_at_its_distance_from_the_orbiting_planet(example):
    example.step(60)
    close(example.color_at(0, 0, 0), (255, 208, 64))  # the sun
    planet = (5 * math.cos(0.6), 0, -5 * math.sin(0.6))
    close(np.linalg.norm(place(example.world, example.world.find("moon")) - planet), 1.2)


def test_materials_mirrors_the_blue_sky_in_its_gold_ball(example):
    top_of_mirror = example.color_at(-2.6, 0.97, -0.83)
    assert top_of_mirror[GREEN] > top_of_mirror[RED]
    ball_in_front = example.color_at(-2.6, 0.97, 1.17)
    assert ball_in_front[RED] > 2 * ball_in_front[GREEN]


def test_texture_maps_lights_the_side_of_a_stud_that_faces_the_sun(example):
    close(example.color_at(1 / 3 - 0.02, 1 / 3 - 0.02, 1)[GREEN:], (255, 255))
    assert example.color_at(0.17, 0, 1)[RED] > example.color_at(-0.17, 0, 1)[RED] + 30


def test_metal_and_roughness_spreads_the_lamps_over_a_rough_ball(example):
    def colors_of_ball(row, column):
        x = 1.15 * (column - 3)
        y = 1.15 * (1.5 - row)
        offsets = (-0.25, 0, 0.25)
        return np.array([example.color_at(x + dx, y + dy, 0.3) for dx in offsets for dy in offsets])

    assert np.median(colors_of_ball(3, 0)) < 0.8 * np.median(colors_of_ball(3, 6))
    assert np.median(colors_of_ball(0, 6), axis=0).argmax() == RED
    assert np.median(colors_of_ball(1, 6), axis=0).argmax() == BLUE


def test_room_has_a_monitor_a_stain_and_a_shadow(example):
    monitor = example.color_at(1.7, 1.7, -4.86)
    assert monitor[GREEN] > max(monitor[RED], monitor[BLUE])
    stain = example.color_at(-0.9, 0, 0.6)
    assert stain[RED] > 2 * max(stain[GREEN], stain[BLUE])
    under_the_table = example.color_at(0.6, 0, -1)
    assert under_the_table.sum() < 0.8 * example.color_at(0.6, 0, 0.4).sum()


def test_transparency_blends_its_panes_from_back_to_front(example):
    background = np.array((0x30, 0x38, 0x48))
    close(example.color_at(-2.5, 0, 0), background)
    close(example.color_at(2.55, 0, 0), background + (192, 192, 0), 1)
    alpha = 128 / 255
    blended = background
    for pane in ((0, 0, 255), (0, 255, 0), (255, 0, 0)):
        blended = blended * (1 - alpha) + np.array(pane) * alpha
    close(example.color_at(0, 0, 0), blended, 2)


def test_lights_fall_off_as_the_formula_says(example):
    def light(offset, color, intensity, reach):
        distance = np.linalg.norm(offset)
        return linear(color) * intensity * offset[1] / distance**3 * (1 - (distance / reach) ** 4)

    ambient = 0.01
    orange = {"color": (255, 128, 48), "intensity": 2.4, "reach": 20}
    blue = {"color": (64, 192, 255), "intensity": 10, "reach": 30}
    close(example.color_at(-3, 0, 1), srgb(ambient + light((0, 1.6, -1), **orange)), 2)
    both = light((-6, 1.6, -2), **orange) + light((0, 4, -1), **blue)
    close(example.color_at(3, 0, 2), srgb(ambient + both), 2)


def test_shadows_leave_only_the_ambient_light(example):
    ground = linear((200, 192, 176))
    ambient = 0.25
    close(example.color_at(-3.5, 0, 1), srgb(ground * ambient), 2)
    close(example.color_at(-2, 0, 3), srgb(ground * (ambient + 3**-0.5)), 2)


def test_day_and_night_darkens_and_lights_its_lamp(example):
    sky_at_sunset = example.picture[:60].mean()
    by_the_lamp = example.color_at(-2, 0, -8)[RED]
    example.step(300)  # two hours
    assert example.picture[:60].mean() < sky_at_sunset / 3
    assert example.color_at(-2, 0, -8)[RED] > by_the_lamp


def test_sky_and_fog_has_a_sun_and_fades_to_the_horizon(example):
    close(example.color_at(1e5, 1e5, -4e5), 255 * (0.7 + 0.3 * linear((255, 216, 176)) ** 0.5), 1)
    zenith = np.array((0x30, 0x50, 0x9C))
    horizon = np.array((0xF0, 0xB0, 0x90))
    direction = np.array((-0.7, 0.4, -1))
    haze = (1 - 0.4 / np.linalg.norm(direction)) ** 4
    close(example.color_at(*direction * 1e5), zenith * (1 - haze) + horizon * haze, 4)
    far_ground = example.picture[183]
    assert (np.abs(far_ground - horizon).max(axis=1) <= 1).any()


def test_skybox_shows_each_face_in_its_direction(example):
    faces = {(0.1, 0.1, 1): (200, 160, 60), (8, 5, -9): (80, 120, 200), (-11, 1, -7): (200, 80, 80)}
    for point, color in faces.items():
        drawn = example.color_at(*point)
        close(drawn / drawn.max(), np.divide(color, max(color)), 0.03)


def test_bloom_spreads_only_from_bright_things(example):
    assert example.color_at(3, 0.85, 0)[RED] > 25
    assert example.color_at(-3, 0.85, 0)[RED] < 3
    assert example.color_at(-0.48, 0, 0)[GREEN] > example.color_at(-2.48, 0, 0)[GREEN]


def test_sprites_face_the_camera_as_it_goes_round(example):
    for _ in range(2):
        close(example.color_at(0, 1, 0), (30, 110, 60), 1)
        close(example.color_at(0, 0.2, 0), (110, 70, 40), 1)
        example.step(700)


def test_particles_rise_no_higher_than_their_speed_allows(example):
    example.step(120)
    assert example.color_at(-2, 2.2, 0)[BLUE] > 150
    assert example.color_at(2, 0.4, 0)[RED] > 200
    close(example.color_at(-2, 3.5, 0), (0x14, 0x18, 0x24))  # above (7 + 1)^2 / 2g


def test_hud_has_a_partly_filled_bar_and_a_label_over_the_walker(example):
    example.step(121)
    bar_left = 34
    close(at(example.picture, (18, 18)), (255, 60, 90), 1)
    close(at(example.picture, (bar_left + 70, 18)), (255, 60, 90), 1)
    assert at(example.picture, (bar_left + 80, 18))[RED] < 100
    over_walker = place(example.world, example.world.find("walker")) + (0, 1.2, 0)
    label = camera_view(example.world, size=SIZE).world_to_screen(over_walker)
    assert at(example.picture, label - (0, 2)).max() < 110


def test_dialogue_reveals_the_fare_in_gold_and_earlier_in_german(example):
    def gold_pixels():
        return (example.picture == (255, 215, 0)).all(axis=2).sum()

    example.step(45)
    assert gold_pixels() == 0
    example.app.languages.current = "de"
    example.step(0)
    assert gold_pixels() > 20


def test_labels_fade_behind_the_wall(example):
    example.step(40)
    view = camera_view(example.world, size=SIZE)
    bright_bars = 0
    for guard, (bar,) in example.world.query(Bar):
        x, y = view.world_to_screen(place(example.world, guard) + bar.lift).astype(int)
        bright_bars += (example.picture[y - 2, x - 35 : x] == (255, 60, 90)).all(axis=1).any()
    assert bright_bars == 6  # of seven


def test_custom_material_has_stripes_that_move(example):
    angles = np.array((0.3, 0.4, 0.5)) * math.pi
    colors = [example.color_at(0, math.cos(angle), math.sin(angle)) for angle in angles]
    assert [red > 2 * green for red, green, _ in colors] == [True, False, True]
    first = example.picture
    example.step(20)
    assert not np.array_equal(example.picture, first)


def test_custom_pass_turns_the_right_side_sepia(example):
    brightness = example.picture[5, 5] @ (0.3, 0.6, 0.1)
    close(example.picture[5, -6], brightness * np.array((1, 0.85, 0.6)), 1)


def test_quality_has_more_shades_when_it_is_high(example):
    def shades():
        return len(np.unique(example.app.screenshot(SIZE)[60:150].reshape(-1, 3), axis=0))

    when_low = shades()
    example.app.quality = "high"
    assert shades() > when_low + 10


def test_split_screen_shows_each_player_in_a_half(example):
    assert at(example.picture, (160, 180)).argmax() == RED
    assert at(example.picture, (480, 180)).argmax() == BLUE


def test_sumo_scores_for_the_one_who_shoves_the_other_off(example):
    example.app.input.press("d")
    example.step(35)
    example.app.input.press("space")
    example.step(12)
    example.app.input.release("d")
    example.app.input.press("a")
    wrestlers = [wrestler for _, (wrestler,) in example.world.query(example.names["Wrestler"])]
    while not any(wrestler.falls for wrestler in wrestlers):
        example.app.step()
        assert example.app.tick < 200
    assert [wrestler.falls for wrestler in wrestlers] == [0, 1]


def test_tumbling_stack_falls_over(example):
    example.step(400)
    assert max(pose.position[1] for _, (pose, _) in example.world.query(Transform, RigidBody)) < 3


def test_cutscene_is_skipped_to_beyond_the_gate(example):
    example.app.input.press("enter")
    example.step(12)
    assert example.world.get(example.world.find("hero"), Transform).position == pytest.approx(
        (0, 0, -7), abs=0.01
    )
    assert example.picture.any()


def test_third_person_climbs_to_the_top(example):
    example.app.input.press("w")
    example.step(175)
    close(place(example.world, example.world.find("hero"))[1], 2.5, 0.03)


def test_ripples_follow_their_formula(example):
    example.step(31)
    x, y, z = place(example.world, 5000)
    close(y, 3 * math.sin(0.25 * math.hypot(x, z) - 1))


def test_esper_style_throws_each_ball_up_at_its_own_speed(example):
    example.step(46)
    first_ball = place(example.world, 3)
    close(first_ball, (7, 0.5 + 7.7**2 / (2 * 9.81), 0), 0.1)
    color = example.color_at(*first_ball + (0, 0.3, 0))
    assert color[RED] > 1.5 * color[GREEN]


def test_rewind_returns_to_the_first_picture(example):
    first = example.picture
    example.step(40)
    assert not np.array_equal(example.picture, first)
    example.app.input.press("r")
    example.step(20)
    close(example.picture, first)


def test_inventory_shows_its_red_potions_and_green_gems(example):
    example.app.screens.open("inventory")
    example.step(0)
    panel = example.picture[120:180, 200:440]
    for icon_color in ((240, 64, 90), (47, 214, 160)):
        assert (abs(panel - icon_color).max(axis=2) < 12).sum() > 10


def test_arenas_shows_a_ball_in_each(example):
    example.step(10)
    balls = example.world.query(Transform, RigidBody)
    colors = [example.color_at(*pose.position + (0, 0.3, 0)) for _, (pose, _) in balls]
    assert [color.argmax() for color in colors] == [RED] * 16


@pytest.mark.parametrize("name", ["tumbling_stack", "third_person", "sumo"])
def test_a_physics_example_is_short(name):
    assert len((ROOT / f"examples/{name}.py").read_text("utf-8").splitlines()) < 60


def run_module(*arguments, cwd):
    done = subprocess.run([sys.executable, "-m", *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.long
def test_the_examples_pass_strict_mypy():
    """It shares the clone's cache, so that the engine is not checked again."""
    larger = ROOT / "examples/collector/main.py", ROOT / "examples/rope/ecliptic_rope"
    run_module("mypy", *EXAMPLES, *larger, cwd=ROOT)


def test_the_tutorials_game_passes_its_own_test(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # it needs none, and they are slow to import
    run_module("pytest", "-c", os.devnull, "-p", "no:cacheprovider", ".", cwd=ROOT / "examples/collector")


def posed(name):
    """A sample or an example, as it was when its stored picture was taken."""
    if name in SAMPLES:
        app = App()
        SAMPLES[name].setup(app)
    else:
        app = names_of(name)["app"]
    app.quality = "high"
    app.step(20)
    return app


def half_size_picture(app):
    return Image.fromarray(app.screenshot(SIZE)).reduce(2)


def assert_looks_as_stored(app, name):
    """The whole picture must match closely, and so must each tile, or a small thing could go missing."""
    stored = np.array(Image.open(DATA / f"pictures/{name}.png"))
    difference = np.abs(np.array(half_size_picture(app), int) - stored)
    Image.fromarray(difference.astype(np.uint8)).save("difference.png")
    hint = f"see {os.path.abspath('difference.png')}"
    tiles = difference.reshape(18, 10, 32, 10, 3).mean(axis=(1, 3, 4))
    assert difference.mean() < 1, hint
    assert tiles.max() < 6, hint


@pytest.mark.parametrize("name", ["matrices", "freelook", "flight", "materials", "shadows"])
def test_the_overall_look_is_as_stored(name):
    app = posed(name)
    if os.environ.get("ECLIPTIC_ACCEPT_PICTURES"):
        half_size_picture(app).save(DATA / f"pictures/{name}.png")
    assert_looks_as_stored(app, name)


@pytest.mark.parametrize(("name", "thing"), [("flight", "aircraft"), ("matrices", "cube")])
def test_the_look_is_wrong_when_one_thing_is_hidden(name, thing):
    app = posed(name)
    app.world.get(app.world.find(thing), Mesh).visible = False
    with pytest.raises(AssertionError, match=r"difference\.png"):
        assert_looks_as_stored(app, name)
