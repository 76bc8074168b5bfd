"""Colours against the lighting formula, beyond what the examples show."""

import math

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
from support import UNLIT, at, close, linear, srgb, stage, write

MIDDLE = (100, 100)
MATTE = Material(roughness=1)


def wall(material, *lights, color="white", **options):
    app = stage(**options)
    app.world.spawn(Transform(scale=4), Mesh("quad", color, material))
    for light in lights:
        app.world.spawn(*light) if isinstance(light, tuple) else app.world.spawn(light)
    return app


def test_lambert_in_linear_space():
    app = wall(
        MATTE,
        (Transform(rotation={"yaw": 1}), DirectionalLight(intensity=0.8)),
        AmbientLight(intensity=0.1),
        color="#c08040",
    )
    close(at(app.screenshot(), MIDDLE), srgb(linear((192, 128, 64)) * (0.8 * math.cos(1) + 0.1)), 1)


def test_the_highlight_follows_ggx():
    app = wall(
        Material(roughness=0.6), DirectionalLight(), AmbientLight(intensity=0), color="black", height=4
    )
    close(at(app.screenshot(), MIDDLE), srgb(0.04 / (4 * 0.6**4)), 1)


def test_the_default_rig_keeps_yellow_yellow_and_faces_apart():
    app = stage(position=(0, 0, 5))
    app.world.spawn(Transform(rotation={"yaw": 0.7, "pitch": 0.5}, scale=2), Mesh("cube", "yellow"))
    picture = app.screenshot().reshape(-1, 3).astype(int)
    lit = picture[picture[:, 0] > 100]
    assert np.median(lit[:, 1] / lit[:, 0]) > 0.88 and np.median(lit[:, 2]) < 60
    assert np.ptp(np.percentile(lit[:, 0], (10, 90))) > 25


def test_metals_are_never_black():
    for background in ("black", Sky()):
        app = stage(background)
        app.world.spawn(Mesh("sphere", material=Material(metallic=1, roughness=0.1)))
        assert app.screenshot()[85:115, 85:115].max(axis=2).min() > 60


@pytest.mark.parametrize(
    ("maps", "wanted"),
    [
        ({"occlusion_map": Texture([[(51, 0, 0)]])}, 0.5 * 0.2),
        (
            {"emissive": "white", "emissive_map": Texture([[(128, 128, 128)]]), "emissive_strength": 2},
            0.5 + 2 * linear(128),
        ),
        ({"metallic": 1, "metallic_roughness_map": Texture([[(0, 255, 0)]])}, 0.53),
    ],
)
def test_maps(maps, wanted):
    close(
        at(wall(Material(roughness=1, **maps), AmbientLight(intensity=0.5)).screenshot(), MIDDLE),
        srgb(wanted),
        3,
    )


@pytest.mark.parametrize(
    ("texel", "turn"), [((218, 128, 218), {"yaw": math.pi / 4}), ((128, 218, 218), {"pitch": -math.pi / 4})]
)
def test_a_normal_map_tilts_red_to_the_right_and_green_up(texel, turn):
    app = wall(
        Material(roughness=1, normal_map=Texture([[texel]])),
        (Transform(rotation=turn), DirectionalLight(intensity=0.5)),
        AmbientLight(intensity=0),
    )
    close(at(app.screenshot(), MIDDLE), srgb(0.5), 1)


@pytest.mark.parametrize(("double_sided", "wanted"), [(False, 0), (True, srgb(0.5))])
def test_the_back_of_a_face(double_sided, wanted):
    app = stage()
    app.world.spawn(
        Transform(rotation={"yaw": math.pi}),
        Mesh("quad", material=Material(roughness=1, double_sided=double_sided)),
    )
    app.world.spawn(DirectionalLight(intensity=0.5), AmbientLight(intensity=0))
    close(at(app.screenshot(), MIDDLE), wanted, 1)


@pytest.mark.parametrize(
    ("wrap", "wanted"),
    [("repeat", [0, 255, 0, 255]), ("mirror", [0, 255, 255, 0]), ("clamp", [0, 255, 255, 255])],
)
def test_wrapping(wrap, wanted):
    material = Material(
        texture=Texture([[(0, 0, 0), (255, 255, 255)]]),
        tiling=(2, 1),
        wrap=wrap,
        filter="nearest",
        unlit=True,
    )
    close(wall(material, height=4).screenshot()[100, 25::50, 0], wanted)


def test_mipmaps_average_in_linear_light():
    checks = np.indices((256, 256)).sum(axis=0) % 2 * 255
    picture = wall(
        Material(texture=Texture(np.dstack([checks] * 3)), tiling=(7, 7), unlit=True), height=4
    ).screenshot((32, 32))
    close(picture, srgb(0.5), 3)


def test_past_the_limits_the_brightest_lights_win():
    dim = [(Transform((0, 0, 1)), PointLight("red", 0.01)) for _ in range(80)]
    app = wall(MATTE, *dim, (Transform((0, 0, 1)), PointLight("lime", 0.5)), AmbientLight(intensity=0))
    close(at(app.screenshot(), MIDDLE), srgb(np.array((0.63, 0.5, 0))), 1)
    app = wall(
        MATTE,
        *[DirectionalLight(intensity=i / 20, shadows=False) for i in range(1, 6)],
        AmbientLight(intensity=0),
    )
    with pytest.warns(EngineWarning, match="4 brightest"):
        close(at(app.screenshot(), MIDDLE), srgb(14 / 20), 1)


def shadow_scene(quality, x=0.0, caster=(0, 30, 0)):
    app = stage(position=(x, 6, 0), rotation={"pitch": -math.pi / 2}, quality=quality)
    app.world.spawn(Transform(scale=50), Mesh("plane", material=MATTE))
    app.world.spawn(Transform(caster, {"yaw": 0.4}), Mesh("cube"))
    app.world.spawn(
        Transform(rotation={"pitch": -math.pi / 2}),
        DirectionalLight(intensity=0.5),
        AmbientLight(intensity=0.1),
    )
    return app.screenshot()[..., 0].astype(int)


@pytest.mark.parametrize("quality", ["low", "medium", "high"])
def test_shadows_come_from_outside_the_view_soft_and_steady(quality):
    picture, metre = shadow_scene(quality), 100 / math.tan(math.pi / 8) / 6
    close([picture[100, 100], picture[10, 10]], srgb(np.array((0.1, 0.6))), 1)
    assert ((picture > srgb(0.15)) & (picture < srgb(0.55))).any()
    assert (picture < srgb(0.35)).sum() == pytest.approx(metre**2, rel=0.1)
    close(shadow_scene(quality, x=7 / metre)[:, :-7], picture[:, 7:], 2)


@pytest.mark.parametrize("quality", ["low", "medium", "high"])
@pytest.mark.parametrize("pitch", [-1.2, -0.6, -0.2])
def test_no_acne(quality, pitch):
    app = stage(position=(0, 2, 0), rotation={"pitch": -0.45}, quality=quality)
    app.world.spawn(Transform(scale=500), Mesh("plane", material=MATTE))
    app.world.spawn(
        Transform(rotation={"pitch": pitch, "yaw": 1}), DirectionalLight(), AmbientLight(intensity=0)
    )
    close(app.screenshot(), srgb(math.sin(-pitch)), 1.5)


def test_effects_leave_the_background_and_unlit_colours_exact():
    app = stage("#f0e0d0", quality="high")
    app.world.spawn(Mesh("quad", "#fffe20", UNLIT))
    app.world.add_resource(Environment("#f0e0d0", tone_mapping="soft", exposure=3, bloom=1))
    close([at(app.screenshot(), p) for p in (MIDDLE, (5, 5))], [(255, 254, 32), (240, 224, 208)])


def test_a_shader_error_names_the_file_and_line():
    write("bad.glsl", "void surface(inout Surface s) {\n\n    s.color = nonsense;\n}")
    with pytest.raises(EngineError, match=r"bad.glsl:3:.*nonsense"):
        wall(Material(shader="bad.glsl")).screenshot()
