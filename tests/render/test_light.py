"""Lamps and their shadows, light from the sky, shade in corners, and the tone curve."""

import math
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from engine import (
    AmbientLight,
    Decal,
    DirectionalLight,
    EngineError,
    Environment,
    Material,
    Mesh,
    Panorama,
    PointLight,
    Sky,
    Skybox,
    SpotLight,
    Texture,
    Transform,
    camera_view,
)
from support import at, cases, close, linear, srgb, stage

MATTE = Material(roughness=1)
DOWN = {"pitch": -math.pi / 2}


def floor(height=None, ambient=0.0):
    """A white, matte floor, seen from above."""
    app = stage(position=(0, 24, 0), rotation=DOWN, height=height)
    app.world.spawn(Transform(scale=40), Mesh("plane", material=MATTE), AmbientLight(intensity=ambient))
    return app


def light_at(app, *points):
    """The linear red that shows at each point."""
    picture = app.screenshot()
    view = camera_view(app.world)
    return [linear(at(picture, view.world_to_screen(point))[0]) for point in points]


@cases("height", perspective=None, orthographic=20)
def test_hundreds_of_lamps_each_light_their_own_patch(height):
    app = floor(height)
    random = np.random.default_rng(3)
    positions = random.uniform((-9, 0.6, -9), (9, 1.5, 9), (400, 3))
    ranges = random.uniform(1.6, 2.5, 400)
    lights = PointLight.many(intensity=0.1, range=ranges)
    app.world.spawn_many(400, Transform.many(position=positions), lights)
    picture = app.screenshot()
    view = camera_view(app.world)
    for pixel in random.integers(5, 195, (60, 2)):
        origin, direction = view.screen_to_ray(pixel + 0.5)
        on_floor = origin - direction * origin[1] / direction[1]
        distances = np.linalg.norm(positions - on_floor, axis=1)
        fades = (1 - (distances / ranges) ** 4).clip(0)
        cosines = positions[:, 1] / distances
        close(at(picture, pixel), srgb((0.1 * fades * cosines / distances**2).sum()), 1.5)


LIT_AT_FOUR_METRES = 4 * 2 / 20**1.5
"""What the lamp of `walled_lamp` gives the floor 4 m away: its intensity, times its height, over d cubed."""


@pytest.fixture(params=["point", "spot", "point among many", "spot among many"])
def walled_lamp(request):
    """A lamp with shadows, inside its own mesh, 2 m over a floor that has a wall on it."""
    app = floor()
    if request.param.startswith("point"):
        light = PointLight(intensity=4, shadows=True)
    else:
        light = SpotLight(intensity=4, angle=1.5, softness=0.05, shadows=True)
    lamp = app.world.spawn(Transform((0, 2, 0), DOWN, 0.3), Mesh("sphere"), light)
    others = 20 if request.param.endswith("many") else 0
    app.world.spawn_many(others, Transform((0, 5, 0)), PointLight(intensity=1e-6))
    wall = app.world.spawn(Transform((2, 0.7, 0), scale=(1, 1.4, 1)), Mesh("cube", material=MATTE))
    return SimpleNamespace(app=app, light=app.world.get(lamp, type(light)), wall=wall)


def test_only_a_wall_stops_a_lamp_in_any_direction(walled_lamp):
    app = walled_lamp.app
    for angle in np.arange(8) * math.pi / 4:
        direction = np.array([math.cos(angle), 0, math.sin(angle)])
        app.world.teleport(walled_lamp.wall, direction * 2 + (0, 0.7, 0))
        behind_wall, opposite = light_at(app, direction * 4, -direction * 4)
        close(behind_wall, 0, 0.006)
        close(opposite, LIT_AT_FOUR_METRES, 0.006)


def test_turning_a_lamps_shadows_off_lights_what_was_behind_a_wall(walled_lamp):
    close(light_at(walled_lamp.app, (4, 0, 0)), 0, 0.006)
    walled_lamp.light.shadows = False
    close(light_at(walled_lamp.app, (4, 0, 0)), LIT_AT_FOUR_METRES, 0.006)


def test_a_lamps_shadows_are_drawn_again_only_when_something_near_it_moves():
    app = floor()
    app.world.spawn(Transform((0, 2, 0)), PointLight(range=4, shadows=True))
    near = app.world.spawn(Transform((1, 0.5, 0)), Mesh())
    far = app.world.spawn(Transform((8, 0.5, 0)), Mesh())

    def draw_calls_after_moving(entity):
        app.world.get(entity, Transform).position[2] += 0.1
        app.screenshot()
        return app.stats.draw_calls

    assert draw_calls_after_moving(near) == 4
    assert draw_calls_after_moving(far) == 2
    assert draw_calls_after_moving(app.world.find("camera")) == 2
    assert draw_calls_after_moving(near) == 4


def write_hdr(light, run_length_encoded=False):
    """Write linear colors as a Radiance file, and return its path."""
    _, exponent = np.frexp(light.max(axis=2, keepdims=True))
    texels = np.dstack([np.ldexp(light, 8 - exponent), exponent + 128]).astype(np.uint8)
    height, width, _ = light.shape
    header = f"#?RADIANCE\n\n-Y {height} +X {width}\n".encode()
    body = b"".join(map(encode_row, texels)) if run_length_encoded else texels.tobytes()
    path = Path("sky.HDR").absolute()
    path.write_bytes(header + body)
    return path


def encode_row(row):
    """Each channel is one run if it has one value, and otherwise is written out."""
    width = len(row)
    encoded = [2, 2, 0, width]
    for channel in row.T:
        if (channel == channel[0]).all():
            encoded += [128 + width, channel[0]]
        else:
            encoded += [width, *channel]
    return bytes(encoded)


def uniform_background(kind, level):
    grey = (srgb(level) / 255,) * 3
    match kind:
        case "color":
            return grey
        case "gradient":
            return Sky(grey, grey, grey)
        case "skybox":
            face = Texture(np.full((4, 4, 3), round(srgb(level))))
            return Skybox(*[face] * 6)
        case "panorama":
            return Panorama(write_hdr(np.full((8, 16, 3), level)))


@pytest.mark.parametrize("kind", ["color", "gradient", "skybox", "panorama"])
@pytest.mark.parametrize("level", [1.0, 0.4])
def test_white_spheres_vanish_in_a_uniform_sky(kind, level):
    app = stage(uniform_background(kind, level))
    app.world.resource(Environment).sky_light = 1
    for x, (metallic, roughness) in enumerate([(0, 1), (0, 0.3), (1, 1), (1, 0.1)]):
        material = Material(metallic=metallic, roughness=roughness)
        app.world.spawn(Transform((x - 1.5, 0, 0)), Mesh("sphere", material=material))
    close(linear(app.screenshot()), level, 0.02 * level)
    assert app.stats.drawn == 4


@pytest.fixture(scope="module", params=["plain", "run_length_encoded"])
def two_tone_file(request, new_folder):
    """A panorama with red light from the side of +X, and green light from above."""
    light = np.full((32, 64, 3), 1e-9)
    light[:, 32:, 0] = 0.8
    light[:16, :, 1] = 0.5
    with new_folder():
        return write_hdr(light, request.param == "run_length_encoded")


@pytest.fixture(scope="module")
def ball_in_two_tones(two_tone_file):
    """Linear pictures of a ball in that panorama: matte, then a mirror, and then with the panorama turned."""
    app = stage(Panorama(two_tone_file))
    ball = Mesh("sphere", material=MATTE)
    app.world.spawn(Transform(scale=2), ball)
    matte = linear(app.screenshot())
    ball.material = Material(metallic=1, roughness=0)
    mirror = linear(app.screenshot())
    app.world.resource(Environment).background = Panorama(two_tone_file, yaw=math.pi / 2)
    return SimpleNamespace(matte=matte, mirror=mirror, turned=linear(app.screenshot()))


def test_a_panorama_shows_the_right_way_round(ball_in_two_tones):
    close(ball_in_two_tones.matte[10, 190], (0.8, 0.5, 0), 0.02)
    close(ball_in_two_tones.matte[190, 10], (0, 0, 0), 0.02)


def test_a_panorama_lights_a_surface_by_how_much_of_it_that_faces(ball_in_two_tones):
    close(ball_in_two_tones.matte[100, 100], (0.4, 0.25, 0), 0.02)
    close(ball_in_two_tones.matte[100, 135, 0], 0.8 * (1 + 0.6) / 2, 0.04)  # the normal leans 0.6 toward +X


def test_a_panorama_is_reflected_the_right_way_round(ball_in_two_tones):
    close(ball_in_two_tones.mirror[85, 115], (0.8, 0.5, 0), 0.02)


def test_yaw_turns_a_panorama_to_the_left(ball_in_two_tones):
    close(ball_in_two_tones.turned[190, 10], (0.8, 0, 0), 0.02)


def test_a_panorama_that_is_cut_short_is_refused(two_tone_file):
    Path("cut.hdr").write_bytes(two_tone_file.read_bytes()[:-9])
    with pytest.raises(EngineError, match=r"cut.hdr.*cut short"):
        stage(Panorama("cut.hdr")).screenshot()


@pytest.fixture(scope="module")
def occluded_light():
    """The light around a long block on a floor, with ambient occlusion, in an ambient light of 0.5."""
    app = floor(8, ambient=0.5)
    app.world.teleport(app.world.find("camera"), (0, 10, 10), {"pitch": -math.pi / 4})
    app.world.spawn(Transform((0, 1, -1), scale=(9, 2, 2)), Mesh("cube", material=MATTE))
    app.world.resource(Environment).occlusion = 0.8
    corner, open_floor, top = light_at(app, (0, 0, 0.08), (0, 0, 3), (0, 2, -1))
    return SimpleNamespace(corner=corner, open_floor=open_floor, top=top)


def test_occlusion_shades_a_corner(occluded_light):
    assert occluded_light.corner < 0.42


def test_occlusion_leaves_open_surfaces_alone(occluded_light):
    assert occluded_light.open_floor == pytest.approx(0.5, abs=0.01)
    assert occluded_light.top == pytest.approx(0.5, abs=0.01)


@pytest.fixture(scope="module")
def filmic_bytes():
    """The byte that the filmic curve gives for each of some intensities of light."""
    app = floor()
    app.world.resource(Environment).tone_mapping = "filmic"
    sun = DirectionalLight()
    app.world.spawn(Transform(rotation=DOWN), sun)
    shown = {}
    for intensity in (0, 0.18, 1, 2, 4):
        sun.intensity = intensity
        shown[intensity] = int(app.screenshot()[100, 100, 0])
    return shown


def test_the_filmic_curve_keeps_black(filmic_bytes):
    assert filmic_bytes[0] == 0


def test_the_filmic_curve_about_keeps_middle_grey(filmic_bytes):
    assert abs(filmic_bytes[0.18] - srgb(0.18)) < 20


def test_the_filmic_curve_keeps_bright_lights_apart(filmic_bytes):
    assert min(np.diff([*filmic_bytes.values()])) > 8
    assert filmic_bytes[4] < 255


HALF_LIT = srgb(0.5)


@pytest.fixture(scope="module")
def decal_picture():
    """A decal of red, green and blue corners on a half-lit floor, with a cube high above it."""
    app = floor(10, ambient=0.5)
    app.world.spawn(Transform((1, 3, 1)), Mesh("cube", material=MATTE))
    corners = Texture([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (0, 0, 255)]])
    app.world.spawn(Transform(rotation=DOWN, scale=(4, 4, 1)), Decal(corners))
    return app.screenshot()


def test_a_decal_is_lit_like_the_surface_that_it_paints(decal_picture):
    close(at(decal_picture, (65, 65)), (HALF_LIT, 0, 0), 1)
    close(at(decal_picture, (135, 65)), (0, HALF_LIT, 0), 1)
    close(at(decal_picture, (65, 135)), (0, 0, HALF_LIT), 1)


def test_a_decal_whose_material_adds_brightens_the_surface():
    app = floor(10, ambient=0.5)
    glow = Material(texture=Texture([[(40, 0, 0)]]), unlit=True, alpha="add")
    app.world.spawn(Transform(rotation=DOWN, scale=(4, 4, 1)), Decal(material=glow))
    close(at(app.screenshot(), (100, 100)), (HALF_LIT + 40, HALF_LIT, HALF_LIT), 1)


@cases("pixel", above=(120, 120), beside=(150, 100))
def test_a_decal_paints_nothing_outside_its_box(decal_picture, pixel):
    close(at(decal_picture, pixel), HALF_LIT, 1)
