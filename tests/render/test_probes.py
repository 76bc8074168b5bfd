"""Baked light: how exact it is, that it passes no wall, what a bake sees, and its file."""

import os
import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from figures import write_figure
from lit_rooms import DARK, HALF_SIZE, WALL_COLORS, baked_only, box, color_at, lamp, picture_from, room
from PIL import Image

from engine import Animator, App, DirectionalLight, EngineError, LightProbes, Material, Mesh, Transform
from engine.assets.library import LIBRARY
from support import cases, ecliptic, write

LAMP = (0.6, 0.3, -0.3)
LAMP_INTENSITY = 1.5
COARSE = "[entities.probes]\nLightProbes.spacing = 1.2\n"
UP = (0, 1, 0)


def bake(text, name="level.toml"):
    scene = write(name, text)
    ecliptic("bake", scene)
    return scene


def to_linear(color):
    return ((np.array(color) + 0.055) / 1.055) ** 2.4


def path_traced(point, normal, paths=4000):
    """The light that reaches a point of the empty room after one bounce or more. It has no probes."""
    random = np.random.default_rng(1)
    albedos = np.array([[to_linear(WALL_COLORS[axis, side]) for side in (-1, 1)] for axis in range(3)])
    points = np.tile(np.array(point, float), (paths, 1))
    normals = np.tile(np.array(normal, float), (paths, 1))
    carried = np.ones((paths, 3))
    total = np.zeros(3)
    for _ in range(20):
        on_sphere = random.normal(size=(paths, 3))
        directions = normals + on_sphere / np.linalg.norm(on_sphere, axis=1)[:, None]  # by Lambert's law
        distances = (np.sign(directions) * HALF_SIZE - points) / directions
        axes = distances.argmin(axis=1)
        points = points + directions * distances.min(axis=1)[:, None]
        sides = np.sign(directions[np.arange(paths), axes])
        normals = -np.eye(3)[axes] * sides[:, None]
        carried = carried * albedos[axes, (sides > 0).astype(int)]
        to_lamp = LAMP - points
        direct = LAMP_INTENSITY * (to_lamp * normals).sum(axis=1) / np.linalg.norm(to_lamp, axis=1) ** 3
        total += (carried * direct[:, None]).mean(axis=0)
    return total


@pytest.fixture(scope="module")
def coloured_room(new_folder):
    """It stands under the default sky, and has no numbers typed for its probes."""
    with new_folder():
        return bake(room() + lamp(LAMP, LAMP_INTENSITY))


@pytest.fixture
def copied_room(coloured_room):
    shutil.copy(coloured_room.with_suffix(".probes"), ".")
    return Path(shutil.copy(coloured_room, ".")).absolute()


def test_every_wall_of_a_coloured_room_is_within_15_percent_of_a_path_tracer(coloured_room):
    app = baked_only(coloured_room)
    for (axis, side), color in WALL_COLORS.items():
        normal = -np.eye(3)[axis] * side
        for shares in [(0, 0, 0), (0.6, 0.6, -0.6), (-0.6, -0.5, 0.4)]:
            point = HALF_SIZE * shares
            point[axis] = side * HALF_SIZE[axis]
            expected = to_linear(color) * path_traced(point, normal)
            np.testing.assert_allclose(color_at(app, point, normal), expected, rtol=0.15)


@cases("shader", plain=None, own_shader="white.glsl")
def test_a_thing_that_comes_later_picks_up_the_light(coloured_room, shader):
    write("white.glsl", "void surface(inout Surface s) { s.color.rgb = vec3(1.0); }")
    app = baked_only(coloured_room)
    app.world.spawn(Transform((-1.3, 0, 0), scale=0.2), Mesh(material=Material(roughness=1, shader=shader)))
    face = (-1.4, 0, 0), (-1, 0, 0)
    np.testing.assert_allclose(color_at(app, *face), path_traced(*face), rtol=0.15)


def test_a_skinned_figure_picks_up_the_light(coloured_room):
    figure = write_figure(Path("figure.glb"), {"stand": [(0, "translation", [[0, 1, 0], [0, 1, 0]])]})
    app = baked_only(coloured_room)
    mesh = Mesh(figure, material=Material(roughness=1))
    app.world.spawn(Transform((-1.25, -0.5, 0)), mesh, Animator("stand"))
    face = (-1.4, 0, 0), (-1, 0, 0)
    assert color_at(app, *face) == pytest.approx(path_traced(*face), rel=0.15)


def test_beyond_the_grid_things_look_as_they_did(coloured_room):
    app = baked_only(coloured_room)
    app.world.spawn(Transform((8, 0, 0)), Mesh("sphere", material=Material(metallic=0.5)))
    with_probes = picture_from(app, (8, 1, 2), (8, 0, 0), fov=0.5)
    app.world.despawn(app.world.find("probes"))
    np.testing.assert_allclose(with_probes, picture_from(app, (8, 1, 2), (8, 0, 0), fov=0.5), atol=0.005)


def test_intensity_multiplies_the_light(coloured_room):
    app = baked_only(coloured_room)
    usual = color_at(app, (0, -1.5, 0), UP)
    app.world.get(app.world.find("probes"), LightProbes).intensity = 2
    np.testing.assert_allclose(color_at(app, (0, -1.5, 0), UP), 2 * usual, rtol=0.03)


def test_a_save_keeps_the_light(coloured_room):
    app = baked_only(coloured_room)
    app.save_game("one.save")
    other = App(size=(32, 32))
    other.load_game("one.save")
    assert color_at(other, (0, -1.5, 0), UP).tolist() == color_at(app, (0, -1.5, 0), UP).tolist()


def test_a_save_gets_the_light_that_a_patch_has_baked(copied_room):
    baked = copied_room.read_text()
    expected = color_at(baked_only(copied_room), (0, -1.5, 0), UP).tolist()
    write(copied_room, room() + lamp(LAMP, LAMP_INTENSITY))
    baked_only(copied_room).save_game("one.save")
    write(copied_room, baked)
    other = App(size=(32, 32))
    other.load_game("one.save")
    assert color_at(other, (0, -1.5, 0), UP).tolist() == expected


@cases(
    "x, thickness, yaw",
    thin=(0.1, 0.01, 0),
    thin_and_slanted=(0.2, 0.02, 0.4),
    through_the_probes=(0.0, 0.02, 0),
    thick=(0.0, 0.7, 0),
)
def test_no_light_passes_a_wall_and_the_wall_darkens_nothing(x, thickness, yaw):
    wall = box("partition", (x, 0, 0), (thickness, 3.1, 4.5 if yaw else 4.1), yaw=yaw)
    app = baked_only(
        bake(room() + wall + lamp((1.6, 0, 0), 2) + "[entities.probes]\nLightProbes.spacing = 1")
    )
    for corner in [(0, -1.5, -2), (0, 1.5, 2), (-2.5, 0, 0)]:
        assert picture_from(app, (-1.8, 0.1, 0.1), corner, fov=2).max() < 0.004
    assert picture_from(app, (2, 0.1, 0.1), (0, 0, 0), fov=2).max(axis=2).min() > 0.1


def test_a_probe_in_a_crevice_of_a_wall_blackens_nothing():
    """A layer of probes lies in a gap of 2 cm between two sheets, and a chest stands against those."""
    sheets = box("core", (0.07, 0, 0), (0.12, 3.1, 4.1)) + box("facing", (-0.02, 0, 0), (0.02, 3.1, 4.1))
    chest = box("chest", (-0.9, -1.1, 0), (1.2, 0.8, 2))
    grid = "[entities.probes]\nLightProbes.spacing = 1"
    app = baked_only(bake(room() + sheets + chest + lamp((-1.6, 0.8, 0), 2) + grid))
    assert picture_from(app, (-0.2, 0.5, 0), (-0.15, -1.5, 0), fov=1).max(axis=2).min() > 0.01


def test_no_light_passes_a_wall_into_a_gap_that_has_no_probe():
    wall = box("partition", (-0.1, 0, 0), (0.02, 3.1, 4.1))
    chest = box("chest", (-0.95, -1.1, 0), (1.2, 0.8, 2))
    grid = "[entities.probes]\nLightProbes.spacing = 1"
    app = baked_only(bake(room() + wall + chest + lamp((1.6, 0, 0), 2) + grid))
    assert picture_from(app, (-0.25, 0.5, 0), (-0.22, -1.5, 0), fov=1).max() < 0.004


def test_a_metal_in_a_dark_room_mirrors_no_sky():
    app = baked_only(bake(room() + lamp((9, 0, 0), 2) + COARSE))
    app.world.spawn(Mesh("sphere", material=Material(metallic=1, roughness=0.1)))
    assert picture_from(app, (0, 0, 1.5), (0, 0, 0), fov=1).max() < 0.004


def test_a_glowing_surface_lights_a_room_in_its_own_colour():
    panel = box("panel", (0, 1.4, 0), (2, 0.1, 2), material=', emissive = "blue", emissive_strength = 3')
    app = baked_only(bake(room() + panel + lamp(LAMP, 0) + COARSE))
    red, green, blue = color_at(app, (0, -1.5, 0), UP)
    assert blue > 0.1 and red == green == 0


SUN_AND_GRID = """
[entities.sun]
Transform.rotation = { pitch = "-90deg" }
DirectionalLight.intensity = 0.8
[entities.probes]
Transform.position = [0, 2, 0]
LightProbes = { size = [1, 1, 1], spacing = 1 }
""" + lamp(LAMP, 0)


def ground(material="", color=(1, 1, 1)):
    """A wide ground under a sun that is straight overhead, with a small grid in the air."""
    return box("ground", (0, -0.5, 0), (400, 1, 400), color, material=material) + SUN_AND_GRID


def with_white_cube(app):
    app.world.spawn(Transform((0, 2, 0), scale=0.5), Mesh(material=Material(roughness=1)))
    return app


def test_sunlight_bounces_in_the_average_colour_of_a_texture():
    Image.fromarray(np.array([[(255, 0, 0), (0, 0, 255)], [(255, 0, 0), (0, 0, 0)]], np.uint8)).save(
        "tiles.png"
    )
    app = with_white_cube(baked_only(bake(ground(', texture = "tiles.png"') + DARK)))
    np.testing.assert_allclose(color_at(app, (0, 1.75, 0), (0, -1, 0)), (0.4, 0, 0.2), atol=0.02)


def test_bounced_sunlight_dims_with_the_sun():
    app = with_white_cube(baked_only(bake(ground(color=(0.8, 0.8, 0.8)) + DARK)))
    by_day = color_at(app, (0, 1.75, 0), (0, -1, 0))
    app.world.get(app.world.find("sun"), DirectionalLight).intensity = 0.2
    np.testing.assert_allclose(color_at(app, (0, 1.75, 0), (0, -1, 0)), by_day / 4, rtol=0.05)


@cases("normal", down=(0, -1, 0), east=(1, 0, 0), north=(0, 0, -1))
def test_a_brighter_sun_brightens_only_its_own_share_of_each_colour(normal):
    """The ground glows red and blue. A bake under the brighter sun gives the expected colour."""
    text = ground(", emissive = [0.6, 0, 0.4]", color=(0.7, 0.7, 0.7)) + DARK
    point = np.add((0, 2, 0), np.multiply(normal, 0.25))
    app = with_white_cube(baked_only(bake(text.replace("intensity = 0.8", "intensity = 0.1"))))
    app.world.get(app.world.find("sun"), DirectionalLight).intensity = 0.8
    expected = color_at(with_white_cube(baked_only(bake(text, "bright.toml"))), point, normal)
    np.testing.assert_allclose(color_at(app, point, normal), expected, rtol=0.05)


@cases("settings", ambient="", sky_light="sky_light = 0.7\n", dusk="[entities.day]\nDaylight.hour = 18\n")
def test_what_faces_an_open_sky_looks_as_it_did(settings):
    app = with_white_cube(baked_only(bake(settings + ground().replace("0.8", "0.1"))))
    with_probes = color_at(app, (0, 2.25, 0), UP)
    app.world.despawn(app.world.find("probes"))
    np.testing.assert_allclose(with_probes, color_at(app, (0, 2.25, 0), UP), rtol=0.06)


def test_a_bake_sees_what_a_plugin_draws():
    plugin = """
        import numpy as np
        from engine import Material
        from engine.plugin import add_draws
        def plugin(app):
            glow = Material(emissive="red")
            add_draws(app.world, lambda draws: draws.mesh("cube", np.diag([2, 0.1, 2, 1]), material=glow))
        """
    scene = write("level.toml", room() + lamp(LAMP, 0) + COARSE)
    ecliptic("bake", scene, "--plugin", write("glow.py", plugin))
    assert color_at(baked_only(scene), (0, -1.5, 0), UP)[0] > 0.05


LAND = """
[entities.land]
Terrain = { heights = "flat.png", size = [60, 60], paints = [{ color = "%s" }] }
"""
RED = "color = [1, 0, 0]"


@cases(
    "text",
    terrain=LAND % "red",
    tiles='[entities.floor]\nTiles = { cell = [4, 4, 4], kit = ["red.obj"], cells = [[0, 0, 0, 0, 0]] }\n',
    scattered=LAND % "black" + f'[entities.weeds]\nparent = "land"\nScatter = {{ density = 1, {RED} }}\n',
    road=f"[entities.road]\nSpline.points = [[-9, 0, 0], [9, 0, 0]]\nRoad.material.{RED}\n",
)
def test_a_bake_sees_what_features_draw(text):
    Image.new("L", (4, 4)).save("flat.png")
    write("red.mtl", "newmtl red\nKd 1 0 0\n")
    write("red.obj", "mtllib red.mtl\nusemtl red\nv -4 0 -4\nv -4 0 4\nv 4 0 4\nv 4 0 -4\nf 1 2 3 4\n")
    app = with_white_cube(baked_only(bake(text + SUN_AND_GRID + DARK)))
    red, green, blue = color_at(app, (0, 1.75, 0), (0, -1, 0))
    assert red > 0.1 and green < 0.01 and blue < 0.01


ROOF = "[entities.roof]\nTransform = { position = [0, 5, 0], scale = [%s] }\n"
SLAB = ROOF % "30, 0.1, 30"
ONE_CELL = "cells = [[0, 0, 0, 0, 0]]"


@cases("shadows", shading=True, not_shading=False)
@cases(
    "roof",
    tiles=SLAB + f'Tiles = {{ kit = ["cube"], {ONE_CELL}, shadows = %s }}',
    piece=SLAB + f'Tiles = {{ kit = [{{ model = "cube", shadows = %s }}], {ONE_CELL} }}',
    beside_a_mesh=SLAB + f'Mesh.shadows = false\nTiles = {{ kit = ["cube"], {ONE_CELL}, shadows = %s }}',
    terrain_facing_down=ROOF % "1, -1, 1"
    + 'Terrain = { heights = "flat.png", size = [30, 30], shadows = %s }',
    scatter=ROOF % "1, 1, 1"
    + 'Terrain = { heights = "flat.png", size = [30, 30], visible = false }\n'
    + 'Scatter = { model = "cube", density = 0.3, size = [4, 4], shadows = %s }',
    fence=ROOF % "1, 1, 1"
    + "Spline.points = [[-9, 0, 0], [9, 0, 0]]\n"
    + 'Fence = { model = "cube", scale = [30, 0.1, 30], spacing = 9, shadows = %s }',
)
def test_a_feature_blocks_baked_sunlight_only_if_it_casts_shadows(roof, shadows):
    Image.new("L", (4, 4)).save("flat.png")
    floor = f"[entities.floor]\nTransform.scale = [12, 0.1, 12]\nMesh.{RED}\n"
    text = floor + roof % str(shadows).lower() + "\n" + SUN_AND_GRID + DARK
    red, _, _ = color_at(with_white_cube(baked_only(bake(text))), (0, 1.75, 0), (0, -1, 0))
    assert red < 0.02 if shadows else red > 0.2


@cases(
    "rule, is_red",
    masked_here=('channel = "red"', True),
    masked_elsewhere=('channel = "green"', False),
    high_enough=("higher_than = -5", True),
    too_low=("higher_than = 5", False),
    too_level=("steeper_than = 0.5", False),
)
def test_a_terrain_bounces_the_paint_that_lies_there(rule, is_red):
    Image.new("L", (2, 2)).save("flat.png")
    mask = Image.new("RGB", (8, 8), (0, 255, 0))
    mask.paste((255, 0, 0), (2, 2, 6, 6))
    mask.save("mask.png")
    land = LAND.replace('"%s" }]', f'"blue" }}, {{ {RED}, {rule} }}], mask = "mask.png"')
    app = with_white_cube(baked_only(bake(land + SUN_AND_GRID + DARK)))
    expected = (0.72, 0, 0) if is_red else (0, 0, 0.72)
    np.testing.assert_allclose(color_at(app, (0, 1.75, 0), (0, -1, 0)), expected, atol=0.05)


def is_stale(scene):
    return "out of date" in ecliptic("check", scene).stdout


CRATE = "[entities.crate]\nMesh = {}\n"


@cases(
    "old, new",
    lamp_moved=("[0.6, 0.3, -0.3]", "[0.7, 0.3, -0.3]"),
    wall_painted=("[0.9, 0.45, 0.4]", "[0.9, 0.5, 0.4]"),
    crate_added=("[entities.lamp]", CRATE + "[entities.lamp]"),
    spacing_typed=("{ file", "{ spacing = 0.5, file"),
)
def test_check_says_that_a_bake_is_out_of_date(copied_room, old, new):
    copied_room.write_text(copied_room.read_text().replace(old, new))
    assert is_stale(copied_room)


def test_edits_that_do_not_bear_on_the_light_leave_it_up_to_date(copied_room):
    tables = copied_room.read_text().replace("wall0", "west").split("[entities.")[1:]
    reordered = "".join(f"[entities.{table}" for table in reversed(tables))
    extras = f"""
        {CRATE}RigidBody = {{}}
        Collider = {{}}
        [entities.torch]
        parent = "crate"
        PointLight = {{}}
        [entities.glass]
        Mesh.color = "#ffffff40"
        [entities.camera]
        Transform.position = [1, 2, 3]
        Camera = {{}}
        """
    copied_room.write_text("bloom = 1\n" + reordered.replace("{ file", "{ intensity = 2, file") + extras)
    assert not is_stale(copied_room)


@cases(
    "text",
    tweened='Cutscene.steps = [{ together = [{ tween.Transform.position = [0, 1, 0], on = "crate" }] }]',
    walked='Cutscene.steps = [{ walk = "crate", face = [1, 0, 0] }]',
    obstacle="Obstacle = {}",
)
def test_a_bake_leaves_out_what_a_scene_will_move(copied_room, text):
    copied_room.write_text(f"{copied_room.read_text()}\n{CRATE}{text}")
    assert not is_stale(copied_room)


def test_a_bake_keeps_what_a_cutscene_only_tints(copied_room):
    steps = 'Cutscene.steps = [{ tween.Mesh.color = "red", on = "crate" }]'
    copied_room.write_text(f"{copied_room.read_text()}\n{CRATE}{steps}")
    assert is_stale(copied_room)


@cases(
    "line",
    tweened="tween(world, world.spawn(Mesh()), Transform, position=(0, 1, 0), seconds=1, delay=9)",
    declared='declare_role(world, Door, "mover"); world.spawn(Mesh(), Door())',
)
def test_a_bake_leaves_out_what_code_will_move(copied_room, line):
    plugin = f"""
        from engine import Mesh, Transform, tween
        from engine.plugin import declare_role
        class Door: ...
        def plugin(app):
            world = app.world
            {line}
        """
    assert "out of date" not in ecliptic("check", copied_room, "--plugin", write("doors.py", plugin)).stdout


def test_a_first_bake_adds_only_its_own_lines_to_a_scene():
    text = "\ufeff# A room.\r\n" + (room() + COARSE).replace("\n", "\r\n")
    Path("level.toml").write_bytes(text.encode())
    ecliptic("bake", "level.toml")
    assert Path("level.toml").read_bytes().decode() == text + 'LightProbes.file = "level.probes"\r\n'


def test_a_file_that_was_deleted_is_baked_again():
    scene = write("level.toml", room() + COARSE + 'LightProbes.file = "gone.probes"\n')
    ecliptic("bake", scene)
    assert Path("gone.probes").stat().st_size > 500 and not is_stale(scene)


def test_a_running_game_follows_a_new_bake(copied_room):
    app = baked_only(copied_room)
    before = color_at(app, (0, -1.5, 0), UP)
    bake(room() + lamp(LAMP, 0) + COARSE)
    os.utime("level.probes", (1, 1))
    LIBRARY.refresh()
    assert before.min() > 0.02 and color_at(app, (0, -1.5, 0), UP).max() < 0.004


@cases(
    "line, words",
    flat=("size = [4, 0, 4]", "three lengths above 0"),
    short=("size = [4, 4]", "size"),
    no_spacing=("spacing = 0", "from 0.05 to 1000 metres"),
    text=('spacing = "wide"', "wide"),
    negative=("intensity = -1", "0 or more"),
    other_file=('file = "level.toml"', "is a .probes file"),
    missing=('file = "none.probes"', "there is no file"),
)
def test_a_mistake_in_a_field_is_refused_by_its_line(line, words):
    scene = write("level.toml", f"[entities.probes.LightProbes]\nlayers = [0]\n{line}\n")
    with pytest.raises(EngineError, match=f"level.toml:3.*{words}"):
        App().load_scene(scene)


@cases(
    "text, words",
    empty=(DARK, "nothing to bake"),
    too_many=(room() + "[entities.probes]\nLightProbes.spacing = 0.05", "widen LightProbes.spacing"),
    two=(room() + COARSE + "[entities.more]\nLightProbes = {}", "a scene has one LightProbes"),
)
def test_a_bake_that_is_refused_writes_nothing(text, words):
    scene = write("level.toml", text)
    assert words in ecliptic("bake", scene, status=2).stderr
    assert scene.read_text() == text and not Path("level.probes").exists()


HEADER_BYTES = 104


@cases(
    "damage",
    cut_short=lambda data: data[:-9],
    empty=lambda data: b"",
    vast=lambda data: data[:20] + struct.pack("<3I", 4000, 4000, 4000) + data[32:],
    not_a_number=lambda data: data[:32] + struct.pack("<d", np.nan) + data[40:],
    bomb=lambda data: data[:HEADER_BYTES] + zlib.compress(bytes(5_000_000)),
)
def test_a_damaged_file_is_a_mistake_of_the_scene(copied_room, damage):
    file = copied_room.with_suffix(".probes")
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(EngineError, match=r"level.toml:\d+.*not a whole file of light probes"):
        App().load_scene(copied_room)


def test_crypts_bake_is_up_to_date():
    assert "bake" not in ecliptic("check", "crypt").stdout
