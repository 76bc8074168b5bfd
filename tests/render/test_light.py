"""Lamps and their shadows, light from the sky, shade in corners, and the tone curve."""

import copy
import math
from pathlib import Path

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
from support import at, close, linear, srgb, stage

MATTE, DOWN = Material(roughness=1), {"pitch": -math.pi / 2}


def floor(height=None, ambient=0.0):
    app = stage(position=(0, 24, 0), rotation=DOWN, height=height)
    app.world.spawn(Transform(scale=40), Mesh("plane", material=MATTE), AmbientLight(intensity=ambient))
    return app


def light_at(app, *points):
    picture, view = app.screenshot(), camera_view(app.world)
    return [linear(at(picture, view.world_to_screen(point))[0]) for point in points]


@pytest.mark.parametrize("height", [None, 20])
def test_hundreds_of_lamps_each_light_their_own_patch(height):
    app, random = floor(height), np.random.default_rng(3)
    places, ranges = random.uniform((-9, 0.6, -9), (9, 1.5, 9), (400, 3)), random.uniform(1.6, 2.5, 400)
    app.world.spawn_many(400, Transform.many(position=places), PointLight.many(intensity=0.1, range=ranges))
    picture, view = app.screenshot(), camera_view(app.world)
    for pixel in random.integers(5, 195, (60, 2)):
        origin, way = view.screen_to_ray(pixel + 0.5)
        apart = np.linalg.norm(places - (origin - way * origin[1] / way[1]), axis=1)
        close(
            at(picture, pixel),
            srgb((0.1 * (1 - (apart / ranges) ** 4).clip(0) * places[:, 1] / apart**3).sum()),
            1.5,
        )


@pytest.mark.parametrize(
    "light",
    [PointLight(intensity=4, shadows=True), SpotLight(intensity=4, angle=1.5, softness=0.05, shadows=True)],
)
@pytest.mark.parametrize("others", [0, 20])
def test_a_wall_stops_a_lamp_in_every_direction_and_its_own_mesh_does_not(light, others):
    app = floor()
    lamp = app.world.spawn(Transform((0, 2, 0), DOWN, 0.3), Mesh("sphere"), copy.copy(light))
    app.world.spawn_many(others, Transform((0, 5, 0)), PointLight(intensity=1e-6))
    wall = app.world.spawn(Transform(scale=(1, 1.4, 1)), Mesh("cube", material=MATTE))
    for angle in np.arange(8) * math.pi / 4:
        way = np.array([math.cos(angle), 0, math.sin(angle)])
        app.world.teleport(wall, way * 2 + (0, 0.7, 0))
        close(light_at(app, way * 4, -way * 4), [0, 4 * 2 / 20**1.5], 0.006)
    app.world.get(lamp, type(light)).shadows = False
    close(light_at(app, way * 4), [4 * 2 / 20**1.5], 0.006)


def test_a_lamps_shadows_are_drawn_again_only_when_something_near_it_moves():
    app, calls = floor(), []
    app.world.spawn(Transform((0, 2, 0)), PointLight(range=4, shadows=True))
    near, far = (app.world.spawn(Transform((x, 0.5, 0)), Mesh()) for x in (1, 8))
    for mover in (near, far, app.world.find("camera"), near):
        app.world.get(mover, Transform).position[2] += 0.1
        app.screenshot()
        calls.append(app.stats.draw_calls)
    assert calls == [14, 2, 2, 14]


def hdr(light, runs=False):
    exponent = np.frexp(light.max(axis=2, keepdims=True))[1]
    texels = np.dstack([np.ldexp(light, 8 - exponent), exponent + 128]).astype(np.uint8)
    height, width = light.shape[:2]
    rows = (
        bytes([2, 2, 0, width])
        + b"".join(bytes([128 + width, c[0]]) if (c == c[0]).all() else bytes([width, *c]) for c in row.T)
        for row in texels
    )
    Path("sky.HDR").write_bytes(
        f"#?RADIANCE\n\n-Y {height} +X {width}\n".encode() + (b"".join(rows) if runs else texels.tobytes())
    )
    return "sky.HDR"


@pytest.mark.parametrize("kind", ["colour", "gradient", "box", "panorama"])
@pytest.mark.parametrize("level", [1.0, 0.4])
def test_white_spheres_vanish_in_a_uniform_sky(kind, level):
    grey = (srgb(level) / 255,) * 3
    face = Texture(np.full((4, 4, 3), round(srgb(level))))
    skies = {"colour": grey, "gradient": Sky(grey, grey, grey), "box": Skybox(*[face] * 6)}
    app = stage(skies.get(kind) or Panorama(hdr(np.full((8, 16, 3), level))))
    app.world.resource(Environment).sky_light = 1
    for x, (metallic, roughness) in enumerate([(0, 1), (0, 0.3), (1, 1), (1, 0.1)]):
        app.world.spawn(
            Transform((x - 1.5, 0, 0)),
            Mesh("sphere", material=Material(metallic=metallic, roughness=roughness)),
        )
    close(linear(app.screenshot()), level, 0.02 * level)
    assert app.stats.drawn == 4


@pytest.mark.parametrize("runs", [False, True])
def test_a_panorama_shows_lights_and_is_mirrored_the_right_way_round(runs):
    light = np.full((32, 64, 3), 1e-9)
    light[:, 32:, 0], light[:16, :, 1] = 0.8, 4.0 / 8  # red from +X, green from above
    app = stage(Panorama(hdr(light, runs)))
    ball = app.world.spawn(Transform(scale=2), Mesh("sphere", material=MATTE))
    picture = linear(app.screenshot())
    close(
        [picture[10, 190], picture[190, 10], picture[100, 100]],
        [(0.8, 0.5, 0), (0, 0, 0), (0.4, 0.25, 0)],
        0.02,
    )
    close(picture[100, 135, 0], 0.8 * (1 + 0.6) / 2, 0.04)  # the normal there leans 0.6 toward +X
    app.world.get(ball, Mesh).material = Material(metallic=1, roughness=0)
    close(linear(app.screenshot()[85, 115]), (0.8, 0.5, 0), 0.02)
    app.world.resource(Environment).background = Panorama("sky.HDR", yaw=math.pi / 2)
    close(linear(app.screenshot()[190, 10]), (0.8, 0, 0), 0.02)
    Path("cut.hdr").write_bytes(Path("sky.HDR").read_bytes()[:-9])
    with pytest.raises(EngineError, match=r"cut.hdr.*cut short"):
        stage(Panorama("cut.hdr")).screenshot()


def test_a_corner_is_shaded_and_an_open_floor_is_not():
    app = floor(8, ambient=0.5)
    app.world.teleport(app.world.find("camera"), (0, 10, 10), {"pitch": -math.pi / 4})
    app.world.spawn(Transform((0, 1, -1), scale=(9, 2, 2)), Mesh("cube", material=MATTE))
    app.world.resource(Environment).occlusion = 0.8
    corner, open_floor, top = light_at(app, (0, 0, 0.08), (0, 0, 3), (0, 2, -1))
    assert corner < 0.42 and [open_floor, top] == pytest.approx([0.5, 0.5], abs=0.01)


def test_the_filmic_curve_keeps_bright_lights_apart():
    app, seen = floor(), []
    app.world.resource(Environment).tone_mapping = "filmic"
    sun = app.world.get(app.world.spawn(Transform(rotation=DOWN), DirectionalLight()), DirectionalLight)
    for sun.intensity in (0, 0.18, 1, 2, 4):
        seen.append(app.screenshot()[100, 100, 0])
    assert seen[0] == 0 and abs(seen[1] - srgb(0.18)) < 20 and min(np.diff(seen)) > 8 and seen[-1] < 255


def test_a_decal_paints_what_is_inside_its_box_and_is_lit():
    app = floor(10, ambient=0.5)
    app.world.spawn(Transform((1, 3, 1)), Mesh("cube", material=MATTE))
    corners = Texture([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (0, 0, 255)]])
    app.world.spawn(Transform(rotation=DOWN, scale=(4, 4, 1)), Decal(corners))
    picture, half = app.screenshot(), srgb(0.5)
    close(
        picture[[65, 65, 135, 120, 100], [65, 135, 65, 120, 150]],
        [(half, 0, 0), (0, half, 0), (0, 0, half), (half,) * 3, (half,) * 3],
        1,
    )
