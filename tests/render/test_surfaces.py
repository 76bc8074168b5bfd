"""Cutouts, sprites, trails, many materials, and what users' shaders and sources get."""

import math
from types import SimpleNamespace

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
from support import UNLIT, at, cases, close, linear, srgb, stage, write

DOWN = {"pitch": -math.pi / 2}
MIDDLE = (100, 100)


def sunlit_ground(distance=10, **lens):
    """A white, matte ground under a sun that is straight overhead. The camera looks at the origin."""
    app = stage(position=(0, 0.6 * distance, 0.8 * distance), rotation={"pitch": -math.atan(0.75)}, **lens)
    ground = Mesh("plane", material=Material(roughness=1))
    app.world.spawn(Transform(scale=40), ground, AmbientLight(intensity=0))
    app.world.spawn(Transform(rotation=DOWN), DirectionalLight())
    return app


def shade_in_middle(app, reach=3):
    """The share of the sunlight that is missing, within `reach` pixels of the picture's middle."""
    span = slice(100 - reach, 100 + reach)
    return 1 - linear(app.screenshot()[span, span]).mean()


def leaves(side):
    """A white texture of which 30% is solid, in squares of `side` texels."""
    is_solid = np.random.default_rng(1).random((512 // side, 512 // side)) < 0.3
    alpha = 255 * is_solid.repeat(side, axis=0).repeat(side, axis=1)
    return Texture(np.dstack([np.full((512, 512, 3), 255), alpha]))


@cases(
    "show",
    blend=lambda texture: Mesh("quad", material=Material(texture=texture, unlit=True, alpha="blend")),
    mask=lambda texture: Mesh("quad", material=Material(texture=texture, unlit=True, alpha="mask")),
    sprite=Sprite,
    hud=lambda texture: Picture(texture, (900, 900)),
)
def test_transparent_texels_leave_no_fringe(show):
    white_on_clear_black = np.zeros((8, 7, 4), np.uint8)
    white_on_clear_black[2:6, 2:5] = 255
    app = stage("white")
    app.world.spawn(show(Texture(white_on_clear_black)))
    assert app.screenshot().min() >= 250


@pytest.mark.parametrize("side", [32, 2])
def test_a_cutout_keeps_its_coverage_from_far_away(side):
    app = stage(height=15)
    material = Material(texture=leaves(side), unlit=True, alpha="mask")
    app.world.spawn(Transform(scale=3), Mesh("quad", material=material))
    assert app.screenshot()[81:119, 81:119].mean() / 255 == pytest.approx(0.3, abs=0.1)


@pytest.mark.parametrize("side", [32, 2])
def test_a_cutout_keeps_its_coverage_in_its_shadow(side):
    app = sunlit_ground()
    material = Material(texture=leaves(side), alpha="mask")
    app.world.spawn(Transform((0, 4, 0), scale=4), Mesh("plane", material=material))
    assert shade_in_middle(app, 22) == pytest.approx(0.3, abs=0.1)


def shade_of_masked_plane(vertex_alpha=1, shader=None):
    app = sunlit_ground()
    plane, _ = load_model("plane").parts[0]
    geometry = Geometry(plane.positions, plane.indices, colors=[(1, 1, 1, vertex_alpha)] * 4)
    app.world.spawn(Transform((0, 2, 0)), Mesh(geometry, material=Material(alpha="mask", shader=shader)))
    return shade_in_middle(app)


@cases("alpha", control=1, cut_away=0)
def test_what_a_shader_cuts_away_casts_no_shadow(alpha):
    shader = write(f"cut{alpha}.glsl", f"void surface(inout Surface s) {{ s.color.a = {alpha}.0; }}")
    close(shade_of_masked_plane(shader=shader), alpha, 0.05)


def test_what_vertex_colors_cut_away_casts_no_shadow():
    close(shade_of_masked_plane(vertex_alpha=0), 0, 0.05)


@pytest.mark.parametrize("distance", [10, 100, 700])
def test_an_orthographic_view_has_shadows_from_any_distance(distance):
    app = sunlit_ground(distance, height=4)
    app.world.spawn(Transform((0, 0.4, 0), scale=(0.5, 0.05, 0.5)), Mesh())
    assert shade_in_middle(app) > 0.9


def test_a_back_face_reverses_the_whole_mapped_normal():
    app = stage(position=(0, 0, -3), rotation={"yaw": math.pi})
    material = Material(roughness=1, double_sided=True, normal_map=Texture([[(204, 128, 230)]]))
    app.world.spawn(Mesh("quad", material=material), AmbientLight(intensity=0))
    sun = DirectionalLight(intensity=0.5, shadows=False)
    app.world.spawn(Transform(rotation=maths.facing((0.6, 0, 0.8))), sun)
    close(at(app.screenshot(), MIDDLE), srgb(0.5), 2)


@pytest.fixture(scope="module")
def gltf_materials():
    """What a glTF file gives a primitive with no material, and one whose material is unlit and emissive."""
    document = Document(
        nodes=[{"mesh": 0}],
        materials=[{"emissiveFactor": [0, 1, 0], "extensions": {"KHR_materials_unlit": {}}}],
    )
    primitive = {"attributes": {"POSITION": document.array(np.eye(3))}}
    document["meshes"] = [{"primitives": [primitive, primitive | {"material": 0}]}]
    (_, default), (_, unlit) = load_model(document.save("m.gltf")).parts
    return SimpleNamespace(default=default, unlit=unlit)


def test_gltfs_default_material_is_rough_metal(gltf_materials):
    assert gltf_materials.default.metallic == 1
    assert gltf_materials.default.roughness == 1


def test_an_unlit_gltf_material_ignores_emissive(gltf_materials):
    assert gltf_materials.unlit.emissive == (0, 0, 0, 1)


def random_materials(count):
    """Materials that differ only in their numbers."""
    stripes = Texture([[(255, 255, 255), (90, 90, 90)]])
    materials = []
    for numbers in np.random.default_rng(0).uniform(0.1, 0.9, (count, 9)).tolist():
        red, green, blue, metallic, roughness, *emissive, repeats = numbers
        material = Material(
            (red, green, blue),
            texture=stripes,
            metallic=metallic,
            roughness=roughness,
            emissive=emissive,
            emissive_strength=0.2,
            tiling=(1 + 3 * repeats, 1),
        )
        materials.append(material)
    return materials


def sphere_grid(materials, indices):
    """Some spheres of a 4x4 grid, each in its own material."""
    app = stage(height=4)
    for index in indices:
        row, column = divmod(index, 4)
        pose = Transform((column - 1.5, row - 1.5, 0), scale=0.9)
        app.world.spawn(pose, Mesh("sphere", "#ffe0c0", materials[index], shadows=False))
    picture = app.screenshot().astype(int)
    return SimpleNamespace(materials=materials, picture=picture, draw_calls=app.stats.draw_calls)


@pytest.fixture(scope="module")
def full_grid():
    return sphere_grid(random_materials(16), range(16))


def test_many_materials_that_differ_in_numbers_share_a_call(full_grid):
    assert full_grid.draw_calls == 1


def test_materials_that_share_a_call_look_as_they_do_apart(full_grid):
    columns = [sphere_grid(full_grid.materials, range(first, 16, 4)).picture for first in range(4)]
    close(full_grid.picture, sum(columns), 2)


@pytest.fixture(scope="module")
def mingled_particles():
    """As many particles with a red texture as with a blue one, in the same place."""
    app = stage()
    for color in ((255, 0, 0), (0, 0, 255)):
        texture = Texture([[color] * 3] * 2)
        app.world.spawn(
            Emitter(burst=200, spread=4, size=0.1, end_size=0.1, end_color="white", texture=texture)
        )
    app.step(20)
    return SimpleNamespace(picture=app.screenshot(), stats=app.stats)


def test_mingled_particles_of_two_textures_are_one_call(mingled_particles):
    assert mingled_particles.stats.draw_calls == 1


def test_mingled_particles_each_keep_their_texture(mingled_particles):
    picture = mingled_particles.picture
    red_count = (picture == (255, 0, 0)).all(axis=2).sum()
    blue_count = (picture == (0, 0, 255)).all(axis=2).sum()
    assert not picture[..., 1].any()
    assert red_count == pytest.approx(blue_count, rel=0.3)


@pytest.fixture(scope="module")
def rolled_sprite():
    """The red of a thin sprite, rolled by 45 degrees. Frame n of its six has the grey 40 n."""
    app = stage(height=4)
    greys = 40 * np.arange(6).reshape(2, 3).repeat(4, axis=0).repeat(4, axis=1)
    sprite = Sprite(Texture(np.dstack([greys] * 3)), roll=math.pi / 4, sheet=(3, 2), frame=10.9)
    app.world.spawn(Transform(scale=(3, 0.3, 1)), sprite)
    return app.screenshot()[..., 0]


def test_a_sprite_shows_a_frame_of_its_sheet(rolled_sprite):
    assert at(rolled_sprite, (140, 60)) == 160  # 10.9 rounds down, and wraps round to 4


def test_a_sprite_rolls_counter_clockwise(rolled_sprite):
    assert at(rolled_sprite, (140, 60)) > 0
    assert at(rolled_sprite, (140, 140)) == 0
    assert at(rolled_sprite, (160, 100)) == 0


def test_a_triplanar_texture_repeats_by_the_metre_whatever_the_scale():
    app = stage(height=4)
    stripes = Texture([[(255, 255, 255), (0, 0, 0)]])
    material = Material(texture=stripes, triplanar=True, unlit=True, filter="nearest")
    app.world.spawn(Transform(scale=(9, 5, 0.2)), Mesh("cube", material=material))
    assert app.screenshot()[100, 12::25, 0].tolist() == [255, 0] * 4


@pytest.fixture
def comet():
    """An entity with a trail of half a second, which has gone right at 6 m/s for a second."""
    app = stage(height=10)
    entity = app.world.spawn(Transform((-4, 0, 0)), Trail(0.5, 1, end_width=1, color="red", end_color="red"))
    app.add_system(lambda world, dt: world.get(entity, Transform).move((6 * dt, 0, 0)))
    app.step(60)
    return SimpleNamespace(app=app, entity=entity)


def test_a_trail_covers_its_last_seconds(comet):
    rows, columns = np.nonzero(comet.app.screenshot()[..., 0] > 127)
    close([columns.min(), columns.max(), np.ptp(rows)], [80, 139, 19], 1)


def test_a_teleport_cuts_a_trail(comet):
    comet.app.world.teleport(comet.entity, (0, 3, 0))
    comet.app.step(5)
    rows, _ = np.nonzero(comet.app.screenshot()[..., 0])
    assert rows.max() < 55


@pytest.fixture(scope="module")
def scene_with_shaders():
    """Two cubes from a scene, whose shaders add a blue texture to their values, and lift them by `w`."""
    Image.new("RGB", (1, 1), (0, 0, 128)).save(write("level/ramp.png", ""))
    fragment = """
        uniform sampler2D ramp;
        void surface(inout Surface s) { s.color.rgb = values.rgb + texture(ramp, s.uv).rgb; }
        """
    vertex = "vec3 displace(vec3 p, vec3 n, vec2 uv) { return p + vec3(0.0, values.w, 0.0); }"
    write("level/own.glsl", fragment)
    write("level/lift.glsl", vertex)
    material = (
        '{ unlit = true, shader = "own.glsl", vertex_shader = "lift.glsl", uniforms.ramp = "ramp.png" }'
    )
    scene = f"""
        entities.a.Mesh.material = {material}
        entities.b.Mesh.material = {material}
        """
    app = stage(height=4)
    app.load_scene(write("level/s.toml", scene))
    app.world.add(app.world.find("b"), ShaderValues((1, 0, 0, 1)))
    return SimpleNamespace(picture=app.screenshot(), stats=app.stats)


def test_a_shader_reads_a_texture_that_a_scene_names(scene_with_shaders):
    close(at(scene_with_shaders.picture, MIDDLE), srgb(np.array((0, 0, 0.5))), 1)


def test_both_shaders_read_an_instances_values(scene_with_shaders):
    close(at(scene_with_shaders.picture, (100, 50)), srgb(np.array((1, 0, 0.5))), 1)


def test_shader_values_cost_no_draw_call(scene_with_shaders):
    assert scene_with_shaders.stats.draw_calls == 1


def test_a_pass_reads_the_scenes_depth():
    code = """\
        #version 330 core
        in vec2 uv;
        uniform sampler2D depth;
        out vec4 color;
        void main() { color = vec4(texture(depth, uv).rrr / 10.0, 1.0); }
        """
    shader = write("depth.frag", code)
    app = stage()
    app.world.spawn(Transform((0, 1, 0)), Mesh())
    app.add_render_pass(lambda frame: frame.post_process(shader))
    on_cube, on_nothing = app.screenshot()[[50, 150], 100, 0]
    close(on_cube, 0.45 * 255, 1)
    close(on_nothing, 255, 1)


@pytest.fixture
def video():
    """A quad with a red texture that may change."""
    app = stage()
    texture = Texture([[(255, 0, 0)]], changing=True, mipmaps=False)
    app.world.spawn(Mesh("quad", material=Material(texture=texture, unlit=True)))
    return SimpleNamespace(app=app, texture=texture)


def test_a_changing_texture_shows_its_update(video):
    assert at(video.app.screenshot(), MIDDLE).tolist() == [255, 0, 0]
    video.texture.update(np.full((4, 4, 3), (0, 255, 0)))
    assert at(video.app.screenshot(), MIDDLE).tolist() == [0, 255, 0]


def test_updating_a_texture_leaves_the_checksum_alone(video):
    before = video.app.checksum()
    video.texture.update(np.full((4, 4, 3), (0, 255, 0)))
    assert video.app.checksum() == before


def test_only_a_changing_texture_can_be_updated():
    with pytest.raises(EngineError, match="changing=True"):
        Texture([[(0, 0, 0)]]).update([[(1, 1, 1)]])


def test_an_empty_geometry_costs_no_draw_call(video):
    video.app.world.spawn(Mesh(Geometry(np.zeros((0, 3)))))
    video.app.screenshot()
    assert video.app.stats.draw_calls == 1


@pytest.fixture
def cube_poses():
    """One is mirrored, and one is out of view."""
    return [Transform((x, 1, 0), {"yaw": x}, (x or 1, 1, 1)) for x in (-2, 0, 1.5, 300)]


def add_cube_source(app, poses):
    """Draw a cube at each pose from a source of draws, and return the entity that they count as."""
    owner = app.world.spawn()
    add_draws(
        app.world, lambda draws: draws.mesh("cube", [pose.matrix for pose in poses], "tan", entity=owner)
    )
    return owner


def test_a_source_of_draws_gives_what_meshes_would(cube_poses):
    with_meshes = sunlit_ground()
    for pose in cube_poses:
        with_meshes.world.spawn(pose, Mesh("cube", "tan"))
    with_source = sunlit_ground()
    add_cube_source(with_source, cube_poses)
    close(with_source.screenshot(), with_meshes.screenshot(), 1)
    cube_poses[1].position[2] += 1
    close(with_source.screenshot(), with_meshes.screenshot(), 1)


def test_a_capture_reports_the_entity_that_a_source_names(cube_poses):
    app = sunlit_ground()
    owner = add_cube_source(app, cube_poses)
    assert owner in app.capture()["entity"]


def test_a_source_may_give_short_lived_models_and_reuse_its_list_of_colours():
    places = [Transform((x, 1, 0)) for x in (-2, 0, 2)]
    shapes = ["CUBE", "PLANE", "CUBE"]  # Lowering one makes a new string each time.
    colors = [(1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)]
    with_meshes = sunlit_ground()
    for place, shape, color in zip(places, shapes, colors, strict=True):
        with_meshes.world.spawn(place, Mesh(shape.lower(), color))

    def source(draws):
        reused = []
        for x, shape, color in zip((-2, 0, 2), shapes, colors, strict=True):
            reused[:] = color
            draws.mesh(shape.lower(), Transform((x, 1, 0)).matrix, reused)

    with_source = sunlit_ground()
    add_draws(with_source.world, source)
    close(with_source.screenshot(), with_meshes.screenshot(), 1)


def test_a_source_must_give_4x4_matrices():
    app = stage()
    add_draws(app.world, lambda draws: draws.mesh("cube", np.eye(3), material=UNLIT))
    with pytest.raises(EngineError, match="4, 4"):
        app.screenshot()
