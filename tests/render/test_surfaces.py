"""Cutouts, sprites, trails, many materials, and what users' shaders and sources get."""

import math

import numpy as np
import pytest
from PIL import Image

from engine import (
    AmbientLight,
    DirectionalLight,
    Emitter,
    EngineError,
    Geometry,
    Material,
    Mesh,
    Picture,
    ShaderValues,
    Sprite,
    Texture,
    Trail,
    Transform,
    load_model,
    maths,
)
from engine.plugin import add_draws
from rigs import Document
from support import UNLIT, at, close, linear, srgb, stage, write

DOWN = {"pitch": -math.pi / 2}


def sunlit_ground(distance=10, **lens):
    app = stage(position=(0, 0.6 * distance, 0.8 * distance), rotation={"pitch": -math.atan(0.75)}, **lens)
    app.world.spawn(
        Transform(scale=40), Mesh("plane", material=Material(roughness=1)), AmbientLight(intensity=0)
    )
    app.world.spawn(Transform(rotation=DOWN), DirectionalLight())
    return app


def shade(app, reach=3):
    return 1 - linear(app.screenshot()[100 - reach : 100 + reach, 100 - reach : 100 + reach]).mean()


def leaves(side):
    solid = np.random.default_rng(1).random((512 // side,) * 2) < 0.3
    return Texture(np.dstack([np.full((512, 512, 3), 255), 255 * solid.repeat(side, 0).repeat(side, 1)]))


@pytest.mark.parametrize("use", ["blend", "mask", "sprite", "hud"])
def test_transparent_texels_leave_no_fringe(use):
    app, pixels = stage("white"), np.zeros((8, 7, 4), np.uint8)
    pixels[2:6, 2:5] = 255
    shown = {"hud": Picture(Texture(pixels), (900, 900)), "sprite": Sprite(Texture(pixels))}
    app.world.spawn(
        shown.get(use) or Mesh("quad", material=Material(texture=Texture(pixels), unlit=True, alpha=use))
    )
    assert app.screenshot().min() >= 250


@pytest.mark.parametrize("side", [32, 2])
def test_a_cutout_keeps_its_coverage_from_far_and_in_its_shadow(side):
    app = stage(height=15)
    app.world.spawn(
        Transform(scale=3), Mesh("quad", material=Material(texture=leaves(side), unlit=True, alpha="mask"))
    )
    assert app.screenshot()[81:119, 81:119].mean() / 255 == pytest.approx(0.3, abs=0.1)
    app = sunlit_ground()
    app.world.spawn(
        Transform((0, 4, 0), scale=4), Mesh("plane", material=Material(texture=leaves(side), alpha="mask"))
    )
    assert shade(app, 22) == pytest.approx(0.3, abs=0.1)


@pytest.mark.parametrize(("alpha", "by"), [(1, "shader"), (0, "shader"), (0, "vertices")])
def test_what_a_mask_cuts_away_casts_no_shadow(alpha, by):
    app, plane = sunlit_ground(), load_model("plane").parts[0][0]
    shader = write(f"cut{alpha}.glsl", f"void surface(inout Surface s) {{ s.color.a = {alpha}.0; }}")
    shape = Geometry(plane.positions, plane.indices, colors=[(1, 1, 1, alpha if by == "vertices" else 1)] * 4)
    app.world.spawn(
        Transform((0, 2, 0)),
        Mesh(shape, material=Material(alpha="mask", shader=shader if by == "shader" else None)),
    )
    close(shade(app), alpha, 0.05)


@pytest.mark.parametrize("distance", [10, 100, 700])
def test_a_parallel_view_has_shadows_from_any_distance(distance):
    app = sunlit_ground(distance, height=4)
    app.world.spawn(Transform((0, 0.4, 0), scale=(0.5, 0.05, 0.5)), Mesh())
    assert shade(app) > 0.9


def test_a_back_face_reverses_the_whole_mapped_normal():
    app, bump = stage(position=(0, 0, -3), rotation={"yaw": math.pi}), Texture([[(204, 128, 230)]])
    app.world.spawn(
        Mesh("quad", material=Material(roughness=1, double_sided=True, normal_map=bump)),
        AmbientLight(intensity=0),
    )
    app.world.spawn(
        Transform(rotation=maths.facing((0.6, 0, 0.8))), DirectionalLight(intensity=0.5, shadows=False)
    )
    close(at(app.screenshot(), (100, 100)), srgb(0.5), 2)


def test_gltfs_default_material_is_rough_metal_and_an_unlit_one_ignores_emissive():
    doc = Document(
        nodes=[{"mesh": 0}],
        materials=[{"emissiveFactor": [0, 1, 0], "extensions": {"KHR_materials_unlit": {}}}],
    )
    shape = {"attributes": {"POSITION": doc.array(np.eye(3))}}
    doc["meshes"] = [{"primitives": [shape, shape | {"material": 0}]}]
    (_, default), (_, unlit) = load_model(doc.save("m.gltf")).parts
    assert (default.metallic, default.roughness, unlit.emissive) == (1, 1, (0, 0, 0, 1))


def test_materials_that_differ_in_numbers_share_a_call_and_look_the_same():
    stripes, random = Texture([[(255, 255, 255), (90, 90, 90)]]), np.random.default_rng(0)
    materials = [
        Material(
            n[:3],
            texture=stripes,
            metallic=n[3],
            roughness=n[4],
            emissive=n[5:8],
            emissive_strength=0.2,
            tiling=(1 + 3 * n[8], 1),
        )
        for n in random.uniform(0.1, 0.9, (16, 9)).tolist()
    ]

    def picture(chosen):
        app = stage(height=4)
        for i in chosen:
            app.world.spawn(
                Transform((i % 4 - 1.5, i // 4 - 1.5, 0), scale=0.9),
                Mesh("sphere", "#ffe0c0", materials[i], shadows=False),
            )
        return app.screenshot().astype(int), app.stats.draw_calls

    together, calls = picture(range(16))
    assert calls == 1
    close(together, sum(picture(range(i, 16, 4))[0] for i in range(4)), 2)


def test_mingled_particles_of_two_textures_are_one_call():
    app = stage()
    for color in ((255, 0, 0), (0, 0, 255)):
        app.world.spawn(
            Emitter(
                burst=200,
                spread=4,
                size=0.1,
                end_size=0.1,
                end_color="white",
                texture=Texture([[color] * 3] * 2),
            )
        )
    app.step(20)
    picture = app.screenshot()
    assert app.stats.draw_calls == 1 and not picture[..., 1].any()
    assert (picture == (255, 0, 0)).all(axis=2).sum() == pytest.approx(
        (picture == (0, 0, 255)).all(axis=2).sum(), rel=0.3
    )


def test_a_sprite_rolls_and_shows_a_frame_of_its_sheet():
    app, sheet = (
        stage(height=4),
        Texture(np.arange(6).reshape(2, 3, 1).repeat(4, 0).repeat(4, 1).repeat(3, 2) * 40),
    )
    app.world.spawn(Transform(scale=(3, 0.3, 1)), Sprite(sheet, roll=math.pi / 4, sheet=(3, 2), frame=10.9))
    assert app.screenshot()[[60, 140, 100], [140, 140, 160], 0].tolist() == [160, 0, 0]


def test_a_triplanar_texture_repeats_by_the_metre_whatever_the_scale():
    app, stripes = stage(height=4), Texture([[(255, 255, 255), (0, 0, 0)]])
    app.world.spawn(
        Transform(scale=(9, 5, 0.2)),
        Mesh("cube", material=Material(texture=stripes, triplanar=True, unlit=True, filter="nearest")),
    )
    assert app.screenshot()[100, 12::25, 0].tolist() == [255, 0] * 4


def test_a_trail_covers_its_last_seconds_and_a_teleport_cuts_it():
    app = stage(height=10)
    entity = app.world.spawn(Transform((-4, 0, 0)), Trail(0.5, 1, end_width=1, color="red", end_color="red"))
    app.add_system(lambda world, dt: world.get(entity, Transform).move((6 * dt, 0, 0)))
    app.step(60)
    rows, columns = np.nonzero(app.screenshot()[..., 0] > 127)
    close([columns.min(), columns.max(), np.ptp(rows)], [80, 139, 19], 1)
    app.world.teleport(entity, (0, 3, 0))
    app.step(5)
    assert np.nonzero(app.screenshot()[..., 0])[0].max() < 55


def test_a_shader_reads_a_texture_and_each_instances_values_also_from_a_scene():
    Image.new("RGB", (1, 1), (0, 0, 128)).save(write("level/ramp.png", ""))
    write(
        "level/own.glsl",
        "uniform sampler2D ramp;\n"
        "void surface(inout Surface s) { s.color.rgb = values.rgb + texture(ramp, s.uv).rgb; }",
    )
    write(
        "level/lift.glsl", "vec3 displace(vec3 p, vec3 n, vec2 uv) { return p + vec3(0.0, values.w, 0.0); }"
    )
    mesh = 'Mesh.material = { unlit = true, shader = "own.glsl", '
    mesh += 'vertex_shader = "lift.glsl", uniforms.ramp = "ramp.png" }\n'
    app = stage(height=4)
    app.load_scene(write("level/s.toml", f"[entities.a]\n{mesh}[entities.b]\n{mesh}"))
    app.world.add(app.world.find("b"), ShaderValues((1, 0, 0, 1)))
    close(app.screenshot()[[100, 50], 100], srgb(np.array([(0, 0, 0.5), (1, 0, 0.5)])), 1)
    assert app.stats.draw_calls == 1


def test_a_pass_reads_the_scenes_depth():
    code = "#version 330 core\nin vec2 uv;\nuniform sampler2D depth;\nout vec4 color;\n"
    code += "void main() { color = vec4(texture(depth, uv).rrr / 10.0, 1.0); }"
    app, shader = stage(), write("depth.frag", code)
    app.world.spawn(Transform((0, 1, 0)), Mesh())
    app.add_render_pass(lambda frame: frame.post_process(shader))
    close(app.screenshot()[[50, 150], 100, 0], [0.45 * 255, 255], 1)


def test_a_changing_texture_updates_in_place_and_an_empty_geometry_draws_nothing():
    app, texture = stage(), Texture([[(255, 0, 0)]], changing=True, mipmaps=False)
    app.world.spawn(Mesh("quad", material=Material(texture=texture, unlit=True)))
    app.world.spawn(Mesh(Geometry(np.zeros((0, 3)))))
    before = app.checksum(), at(app.screenshot(), (100, 100)).tolist()
    texture.update(np.full((4, 4, 3), (0, 255, 0)))
    assert (app.checksum(), at(app.screenshot(), (100, 100)).tolist()) == (before[0], [0, 255, 0])
    assert before[1] == [255, 0, 0] and app.stats.draw_calls == 1
    with pytest.raises(EngineError, match="changing=True"):
        Texture([[(0, 0, 0)]]).update([[(1, 1, 1)]])


def test_a_source_of_draws_gives_what_meshes_would():
    poses = [Transform((x, 1, 0), {"yaw": x}, (x or 1, 1, 1)) for x in (-2, 0, 1.5, 300)]
    as_meshes, as_draws = sunlit_ground(), sunlit_ground()
    for pose in poses:
        as_meshes.world.spawn(pose, Mesh("cube", "tan"))
    owner = as_draws.world.spawn()
    add_draws(
        as_draws.world, lambda draws: draws.mesh("cube", [pose.matrix for pose in poses], "tan", entity=owner)
    )
    for _ in range(2):
        close(as_draws.screenshot(), as_meshes.screenshot(), 1)
        poses[1].position[2] += 1
    assert owner in as_draws.capture()["entity"]
    add_draws(as_draws.world, lambda draws: draws.mesh("cube", np.eye(3), material=UNLIT))
    with pytest.raises(EngineError, match="4, 4"):
        as_draws.screenshot()
