"""What a frame asks of OpenGL: few commands, and none that waits for the GPU."""

from collections import Counter

import moderngl
import numpy as np
import pytest

from engine import (
    Animator,
    App,
    Camera,
    DirectionalLight,
    Material,
    Mesh,
    PointLight,
    ShaderValues,
    Sprite,
    Terrain,
    Text,
    Texture,
    Transform,
)
from engine.graphics.render import commands
from engine.plugin import MeshPose, add_deformer, skinned_mesh
from support import ROOT, python

SIZE = (96, 54)
FIGURE = str(ROOT / "assets/figure.glb")
FRAMES_IN_FLIGHT = 2


@pytest.fixture
def sent(monkeypatch):
    """Every command that has been run."""
    all_commands = []
    execute = commands.execute

    def noting_execute(context, some_commands):
        all_commands.extend(some_commands)
        execute(context, some_commands)

    monkeypatch.setattr(commands, "execute", noting_execute)
    return all_commands


def next_frame(app, sent):
    """The commands of one more frame."""
    app.advance(1 / 60)
    sent.clear()
    app.screenshot(SIZE)
    return sent.copy()


def counts(frame):
    return Counter(operation for operation, *_ in frame)


def yard(materials=1):
    """A floor, some cubes, a walking figure and a sun."""
    app = App(quality="medium")
    world = app.world
    world.spawn(Transform((0, 4, 12), {"pitch": -0.3}), Camera(), name="camera")
    world.spawn(Transform(rotation={"pitch": -1.0}), DirectionalLight())
    world.spawn(Transform(scale=60), Mesh("plane"))
    world.spawn(Mesh(FIGURE), Animator("Walk"))
    for number in range(8):
        material = Material(roughness=number % materials / 8)
        world.spawn(Transform((number - 4, 0.5, -2 * number)), Mesh(material=material))
    return app


def test_a_kept_draw_needs_no_setting_up(sent):
    app = yard()
    next_frame(app, sent)
    app.world.get(app.world.find("camera"), Transform).position[0] += 0.01
    frame = counts(next_frame(app, sent))
    assert frame["draw"] == app.stats.draw_calls
    assert frame["point_input"] == 0


def test_a_frame_uploads_its_instances_once_for_the_camera_and_the_shadows(sent):
    app = yard()
    app.world.spawn(Transform((0, 3, 0)), PointLight(shadows=True))
    next_frame(app, sent)
    frame = counts(next_frame(app, sent))
    assert frame["fill_buffer"] == 3  # the view block, and the two kinds of row
    assert frame["write_texture"] == 1  # the poses


def test_a_still_scene_uploads_no_instances(sent):
    app = App()
    app.world.spawn(Mesh())
    frames = [next_frame(app, sent) for _ in range(4)]
    assert counts(frames[-1])["fill_buffer"] == 1  # the view block


def test_draws_of_one_material_bind_its_texture_once(sent):
    app = App(quality="low")
    material = Material(texture=Texture(np.full((2, 2, 3), 99)), unlit=True)
    for shape in ("cube", "sphere", "cone"):
        app.world.spawn(Mesh(shape, material=material))
    frame = counts(next_frame(app, sent))
    assert (frame["bind_texture"], frame["bind_sampler"]) == (1, 1)


def draw_calls(app):
    app.screenshot(SIZE)
    return app.stats.draw_calls


def test_casters_that_differ_only_in_material_share_their_shadows_draw_call():
    assert draw_calls(yard(materials=4)) == draw_calls(yard(materials=1)) + 3


def test_ten_shadowed_lamps_take_no_more_draw_calls_than_one():
    def with_lamps(count):
        app = yard()
        for number in range(count):
            app.world.spawn(Transform((number / 10, 3 + count / 10, 0)), PointLight(range=40, shadows=True))
        return draw_calls(app)

    assert with_lamps(10) == with_lamps(1)


def test_a_chunk_of_terrain_is_drawn_into_all_cascades_at_once():
    app = App(quality="medium")
    app.world.spawn(Terrain(np.zeros((9, 9)), size=(100, 100)))
    assert draw_calls(app) == 3  # its shadow, itself and the sky


@pytest.fixture
def busy():
    """An app in which every kind of upload happens in every frame."""
    app = yard()
    world = app.world
    video = Texture(np.zeros((4, 4, 3), int), changing=True)
    world.spawn(Transform((2, 1, 2)), Mesh("quad", material=Material(texture=video)))
    label = world.spawn(Text(""))
    for number in range(20):  # so many that they are listed in a texture
        world.spawn(Transform((number / 4, 1, 0)), PointLight(range=3, shadows=number == 0))

    @app.system
    def change_things(world, dt):
        video.update(np.full((4, 4, 3), world.tick))
        world.get(label, Text).text = chr(0x100 + world.tick)
        leaf = np.full((8, 8, 4), 255)
        leaf[: 1 + world.tick % 6, :, 3] = 0
        world.spawn(Transform((0, 2, 3)), Sprite(Texture(leaf), alpha="mask"))

    return app


def test_no_texture_is_written_while_a_draw_may_be_reading_it(busy, sent):
    frames = [next_frame(busy, sent) for _ in range(8)]
    last_bound = {}
    writes = 0
    for number, frame in enumerate(frames):
        for operation, *arguments in frame:
            if operation == "bind_texture":
                last_bound[id(arguments[1])] = number
            elif operation == "write_texture":
                writes += 1
                assert last_bound.get(id(arguments[0]), -np.inf) < number - FRAMES_IN_FLIGHT
    assert writes > 2 * len(frames)


def test_no_buffer_is_written_before_it_has_new_storage(busy, sent, monkeypatch):
    orphaned = set()
    written = []
    write = moderngl.Buffer.write
    orphan = moderngl.Buffer.orphan

    def noting_orphan(buffer, size):
        orphaned.add(buffer.glo)
        orphan(buffer, size)

    def checking_write(buffer, *arguments):
        orphaned.remove(buffer.glo)
        written.append(buffer.glo)
        write(buffer, *arguments)

    monkeypatch.setattr(moderngl.Buffer, "orphan", noting_orphan)
    monkeypatch.setattr(moderngl.Buffer, "write", checking_write)
    fills = sum(counts(next_frame(busy, sent))["fill_buffer"] for _ in range(3))
    assert len(written) == fills


WAITS = {
    moderngl.Context: ("finish", "query"),
    moderngl.Buffer: ("read", "read_into"),
    moderngl.Texture: ("read", "read_into"),
    moderngl.Framebuffer: ("read",),  # a screenshot itself ends with `read_into`
    moderngl.Uniform: ("read",),
}


def test_a_frame_reads_nothing_back(busy, sent, monkeypatch):
    for cls, names in WAITS.items():
        for name in names:
            monkeypatch.setattr(cls, name, lambda *_, **__: pytest.fail("it waited for the GPU"))
    for _ in range(3):
        next_frame(busy, sent)


def test_only_the_executor_draws_and_binds(busy, monkeypatch):
    is_executing = False
    execute = commands.execute

    def flagged_execute(context, some_commands):
        nonlocal is_executing
        is_executing = True
        execute(context, some_commands)
        is_executing = False

    def guarded(method):
        def checking(*arguments, **options):
            assert is_executing, f"a pass called {method.__qualname__}"
            method(*arguments, **options)

        return checking

    monkeypatch.setattr(commands, "execute", flagged_execute)
    calls = [
        (moderngl.VertexArray, "render"),
        (moderngl.Framebuffer, "use"),
        (moderngl.Framebuffer, "clear"),
        (moderngl.Texture, "use"),
        (moderngl.Sampler, "use"),
        (moderngl.Buffer, "write"),
        (moderngl.Context, "enable_only"),
        (moderngl.Context, "copy_framebuffer"),
    ]
    for cls, name in calls:
        monkeypatch.setattr(cls, name, guarded(getattr(cls, name)))
    busy.advance(1 / 60)
    busy.screenshot(SIZE)


def test_a_figure_is_posed_once_though_its_shadow_has_another_level_of_detail():
    posed = []

    def pose(world, rows, model, alpha):
        posed.extend(rows.tolist())
        return MeshPose(np.tile(np.eye(4), (len(rows), len(skinned_mesh(model).skin.joints), 1, 1)))

    app = App(quality="high")
    add_deformer(app.world, ShaderValues, reach=lambda *_: 3.0, pose=pose)
    app.world.spawn(Mesh(FIGURE, lods=[(100, ROOT / "assets/figure_far.glb")]), ShaderValues())
    app.screenshot(SIZE)
    assert len(posed) == 1


def test_plain_cubes_load_no_code_for_what_they_lack():
    code = "import sys; from engine import *; app = App(); app.world.spawn(Mesh()); app.screenshot((8, 8))"
    modules = python(f"{code}; print(*sys.modules)").split()
    loaded = {name.rpartition(".")[2] for name in modules if name.startswith("engine.graphics.render.")}
    assert "renderer" in loaded
    assert not loaded & {"hud", "lamp_grid", "lamp_casters", "trails", "sheets", "sky_light", "cutouts"}
