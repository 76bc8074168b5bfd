"""Where real drivers differ from llvmpipe."""

import moderngl
import numpy as np
import pytest

import support
from engine import App, Camera, Material, Mesh, Sprite, Terrain, TerrainPaint, Texture
from engine.graphics.render.renderer import any_renderer
from support import python, write


def plain_texture(color, **options):
    return Texture(np.full((2, 2, 3), color), **options)


def stage(position=(0, 0, 1.3), rotation=(0, 0, 0, 1)):
    app = support.stage(position=position, rotation=rotation, quality="low")
    app.window.size = (64, 64)
    return app


@pytest.fixture
def sixteen_units():
    """moderngl uploads through unit GL_MAX_TEXTURE_IMAGE_UNITS - 1: 31 on llvmpipe, but 15 on macOS."""
    with any_renderer() as renderer:
        context = renderer.gpu.context
    usual_unit = context.default_texture_unit
    context.default_texture_unit = 15
    yield
    context.default_texture_unit = usual_unit


def test_a_shaders_first_picture_survives_the_upload_of_its_second(sixteen_units):
    shader = """
        uniform sampler2D first, second;
        void surface(inout Surface s) {
            s.color.rgb = mix(texture(first, s.uv).rgb, texture(second, s.uv).rgb, step(0.5, s.uv.x));
        }
        """
    write("two.glsl", shader)
    app = stage()
    video = plain_texture((0, 0, 255), changing=True)
    uniforms = {"first": plain_texture((255, 0, 0)), "second": video}
    app.world.spawn(Mesh("quad", material=Material(unlit=True, shader="two.glsl", uniforms=uniforms)))
    app.screenshot()
    video.update(np.full((2, 2, 3), (0, 255, 0)))
    assert app.screenshot()[32, [16, 48]].tolist() == [[255, 0, 0], [0, 255, 0]]


def test_a_terrains_first_coat_has_its_own_texture_in_the_first_picture(sixteen_units):
    app = stage((0, 5, 0), {"pitch": -np.pi / 2})
    paints = [
        TerrainPaint("white", texture=plain_texture((255, 0, 0))),
        TerrainPaint("white", texture=plain_texture((0, 0, 255)), higher_than=10),
    ]
    app.world.spawn(Terrain(np.zeros((9, 9)), size=(20, 20), paints=paints))
    first = app.screenshot()
    second = app.screenshot()
    assert first[32, 32].tolist() == second[32, 32].tolist()


@pytest.fixture
def late_mipmaps(monkeypatch):
    """On a busy machine, llvmpipe may answer a read straight after glGenerateMipmap with zeros."""
    unfinished = set()
    real_build = moderngl.Texture.build_mipmaps
    real_read = moderngl.Texture.read
    real_finish = moderngl.Context.finish

    def build_mipmaps(texture, *arguments, **options):
        unfinished.add(texture.glo)
        real_build(texture, *arguments, **options)

    def read(texture, *arguments, **options):
        data = real_read(texture, *arguments, **options)
        return bytes(len(data)) if texture.glo in unfinished else data

    def finish(context):
        unfinished.clear()
        real_finish(context)

    monkeypatch.setattr(moderngl.Texture, "build_mipmaps", build_mipmaps)
    monkeypatch.setattr(moderngl.Texture, "read", read)
    monkeypatch.setattr(moderngl.Context, "finish", finish)


def test_a_cut_out_keeps_its_color_when_the_driver_is_late_with_mipmaps(late_mipmaps):
    pixels = np.full((256, 256, 4), (30, 200, 60, 255))
    pixels[:32, :, 3] = 0
    app = stage()
    app.world.spawn(Sprite(Texture(pixels), alpha="mask"))
    assert np.abs(app.screenshot()[40, 32].astype(int) - (30, 200, 60)).max() <= 2


@pytest.mark.posix
def test_a_bare_opengl_3_3_draws_into_buffers_that_have_only_depth():
    """Shadows and overlays use them. Until 4.1 or ARB_ES2_compatibility, they need glReadBuffer(GL_NONE)."""
    code = """
        from engine import Camera
        from engine.tools.doctor.pictures import examine, staged

        print([examine(scene).is_right for scene in ("daylight", "lamps")])
        app = staged("daylight")
        app.world.spawn(Camera(overlay=True))
        app.screenshot()
        """
    assert python(code, MESA_EXTENSION_OVERRIDE="-GL_ARB_ES2_compatibility") == "[True, True]\n"


def test_viewports_get_no_border():
    app = App(background="black", quality="low")
    for number in range(4):
        app.world.spawn(Camera(viewport=(number / 4, 0, 0.25, 1)))
    assert not app.screenshot((128, 64)).any()
