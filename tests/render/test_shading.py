"""Colours against the lighting formula, beyond what the examples show."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from engine import (
    AmbientLight,
    DirectionalLight,
    EngineError,
    EngineWarning,
    Environment,
    Material,
    Mesh,
    PointLight,
    Sky,
    Texture,
    Transform,
)
from support import UNLIT, at, cases, close, linear, srgb, stage, write

MIDDLE = (100, 100)
MATTE = Material(roughness=1)


def wall(material, *lights, color="white", **options):
    """A quad that fills the middle of the view. Each light is a component, or a tuple of them."""
    app = stage(**options)
    app.world.spawn(Transform(scale=4), Mesh("quad", color, material))
    for light in lights:
        components = light if isinstance(light, tuple) else (light,)
        app.world.spawn(*components)
    return app


def test_lambert_in_linear_space():
    sun = Transform(rotation={"yaw": 1}), DirectionalLight(intensity=0.8)
    app = wall(MATTE, sun, AmbientLight(intensity=0.1), color="#c08040")
    expected = linear((0xC0, 0x80, 0x40)) * (0.8 * math.cos(1) + 0.1)
    close(at(app.screenshot(), MIDDLE), srgb(expected), 1)


def test_the_highlight_follows_ggx():
    app = wall(
        Material(roughness=0.6), DirectionalLight(), AmbientLight(intensity=0), color="black", height=4
    )
    close(at(app.screenshot(), MIDDLE), srgb(0.04 / (4 * 0.6**4)), 1)


@pytest.fixture(scope="module")
def yellow_cube_pixels():
    """The pixels of a yellow cube that shows three faces, in a world with no lights."""
    app = stage()
    app.world.spawn(Transform(rotation={"yaw": 0.7, "pitch": 0.5}, scale=2), Mesh("cube", "yellow"))
    pixels = app.screenshot().reshape(-1, 3).astype(int)
    return pixels[pixels[:, 0] > 100]


def test_the_default_rig_keeps_yellow_yellow(yellow_cube_pixels):
    red, green, blue = yellow_cube_pixels.T
    assert np.median(green / red) > 0.88
    assert np.median(blue) < 60


def test_the_default_rig_keeps_a_cubes_faces_apart(yellow_cube_pixels):
    dark, bright = np.percentile(yellow_cube_pixels[:, 0], (10, 90))
    assert bright - dark > 25


@cases("background", black="black", sky=Sky())
def test_metals_are_never_black(background):
    app = stage(background)
    app.world.spawn(Mesh("sphere", material=Material(metallic=1, roughness=0.1)))
    assert app.screenshot()[85:115, 85:115].max(axis=2).min() > 60


@pytest.mark.parametrize(
    ("maps", "expected"),
    [
        ({"occlusion_map": Texture([[(51, 0, 0)]])}, 0.5 * 0.2),
        (
            {"emissive": "white", "emissive_map": Texture([[(128, 128, 128)]]), "emissive_strength": 2},
            0.5 + 2 * linear(128),
        ),
        ({"metallic": 1, "metallic_roughness_map": Texture([[(0, 255, 0)]])}, 0.53),
    ],
)
def test_a_map_multiplies_its_part_of_the_material(maps, expected):
    app = wall(Material(roughness=1, **maps), AmbientLight(intensity=0.5))
    close(at(app.screenshot(), MIDDLE), srgb(expected), 3)


@pytest.mark.parametrize(
    ("texel", "turn"), [((218, 128, 218), {"yaw": math.pi / 4}), ((128, 218, 218), {"pitch": -math.pi / 4})]
)
def test_a_normal_map_tilts_the_normal_toward_the_light(texel, turn):
    """Red tilts it to the right, and green tilts it up."""
    app = wall(
        Material(roughness=1, normal_map=Texture([[texel]])),
        (Transform(rotation=turn), DirectionalLight(intensity=0.5)),
        AmbientLight(intensity=0),
    )
    close(at(app.screenshot(), MIDDLE), srgb(0.5), 1)


@pytest.mark.parametrize(("double_sided", "expected"), [(False, 0), (True, srgb(0.5))])
def test_the_back_of_a_face_shows_only_if_it_is_double_sided(double_sided, expected):
    app = stage()
    app.world.spawn(
        Transform(rotation={"yaw": math.pi}),
        Mesh("quad", material=Material(roughness=1, double_sided=double_sided)),
    )
    app.world.spawn(DirectionalLight(intensity=0.5), AmbientLight(intensity=0))
    close(at(app.screenshot(), MIDDLE), expected, 1)


@pytest.mark.parametrize(
    ("wrap", "expected"),
    [("repeat", [0, 255, 0, 255]), ("mirror", [0, 255, 255, 0]), ("clamp", [0, 255, 255, 255])],
)
def test_a_texture_wraps_as_its_material_says(wrap, expected):
    material = Material(
        texture=Texture([[(0, 0, 0), (255, 255, 255)]]),
        tiling=(2, 1),
        wrap=wrap,
        filter="nearest",
        unlit=True,
    )
    close(wall(material, height=4).screenshot()[100, 25::50, 0], expected)


def test_mipmaps_average_in_linear_light():
    checks = np.indices((256, 256)).sum(axis=0) % 2 * 255
    material = Material(texture=Texture(np.dstack([checks] * 3)), tiling=(7, 7), unlit=True)
    close(wall(material, height=4).screenshot((32, 32)), srgb(0.5), 3)


def test_the_64_brightest_lamps_light_a_spot():
    dim = [(Transform((0, 0, 1)), PointLight("red", 0.01)) for _ in range(80)]
    bright = Transform((0, 0, 1)), PointLight("lime", 0.5)
    app = wall(MATTE, *dim, bright, AmbientLight(intensity=0))
    close(at(app.screenshot(), MIDDLE), srgb(np.array((0.63, 0.5, 0))), 1)


def test_a_fifth_sun_is_left_out_with_a_warning():
    suns = [DirectionalLight(intensity=i / 20, shadows=False) for i in range(1, 6)]
    app = wall(MATTE, *suns, AmbientLight(intensity=0))
    with pytest.warns(EngineWarning, match="4 brightest"):
        close(at(app.screenshot(), MIDDLE), srgb((2 + 3 + 4 + 5) / 20), 1)


PIXELS_PER_METRE = 100 / math.tan(math.pi / 8) / 6
"""On the ground of `shadow_picture`."""


def shadow_picture(quality, camera_x=0.0):
    """The red of a ground seen from above, with the shadow of a cube that is far behind the camera."""
    down = {"pitch": -math.pi / 2}
    app = stage(position=(camera_x, 6, 0), rotation=down, quality=quality)
    app.world.spawn(Transform(scale=50), Mesh("plane", material=MATTE))
    app.world.spawn(Transform((0, 30, 0), {"yaw": 0.4}), Mesh("cube"))
    app.world.spawn(Transform(rotation=down), DirectionalLight(intensity=0.5), AmbientLight(intensity=0.1))
    return app.screenshot()[..., 0].astype(int)


@pytest.fixture(scope="module", params=["low", "medium", "high"])
def shadow(request):
    return SimpleNamespace(quality=request.param, picture=shadow_picture(request.param))


def test_something_out_of_view_casts_a_shadow(shadow):
    close(at(shadow.picture, MIDDLE), srgb(0.1), 1)
    close(at(shadow.picture, (10, 10)), srgb(0.6), 1)


def test_a_shadow_has_a_soft_edge(shadow):
    assert ((shadow.picture > srgb(0.15)) & (shadow.picture < srgb(0.55))).any()


def test_a_shadow_is_the_size_of_its_caster(shadow):
    assert (shadow.picture < srgb(0.35)).sum() == pytest.approx(PIXELS_PER_METRE**2, rel=0.1)


def test_a_shadow_holds_still_while_the_camera_moves(shadow):
    moved = shadow_picture(shadow.quality, camera_x=7 / PIXELS_PER_METRE)
    close(moved[:, :-7], shadow.picture[:, 7:], 2)


@pytest.mark.parametrize("quality", ["low", "medium", "high"])
@pytest.mark.parametrize("pitch", [-1.2, -0.6, -0.2])
def test_a_surface_does_not_shade_itself(quality, pitch):
    app = stage(position=(0, 2, 0), rotation={"pitch": -0.45}, quality=quality)
    app.world.spawn(Transform(scale=500), Mesh("plane", material=MATTE))
    app.world.spawn(
        Transform(rotation={"pitch": pitch, "yaw": 1}), DirectionalLight(), AmbientLight(intensity=0)
    )
    close(app.screenshot(), srgb(math.sin(-pitch)), 1.5)


def test_effects_leave_what_is_not_lit_exact():
    app = stage("#f0e0d0", quality="high")
    app.world.spawn(Mesh("quad", "#fffe20", UNLIT))
    app.world.add_resource(Environment("#f0e0d0", tone_mapping="soft", exposure=3, bloom=1))
    picture = app.screenshot()
    close(at(picture, MIDDLE), (0xFF, 0xFE, 0x20))
    close(at(picture, (5, 5)), (0xF0, 0xE0, 0xD0))


def test_a_shader_error_says_where_it_is():
    write("bad.glsl", "void surface(inout Surface s) {\n\n    s.color = nonsense;\n}")
    with pytest.raises(EngineError, match=r"bad.glsl:3:.*nonsense"):
        wall(Material(shader="bad.glsl")).screenshot()
