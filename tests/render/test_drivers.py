"""Where real drivers differ from llvmpipe."""

import moderngl
import numpy as np
import pytest

import support
from engine import App, Camera, Material, Mesh, Sprite, Terrain, TerrainPaint, Texture
from support import python


def plain(color, **options):
    return Texture(np.full((2, 2, 3), color), **options)


def stage(position=(0, 0, 1.3), rotation=(0, 0, 0, 1)):
    app = support.stage(position=position, rotation=rotation, quality="low")
    app.window.size = (64, 64)
    return app


@pytest.fixture
def sixteen_units():
    """moderngl uploads through unit GL_MAX_TEXTURE_IMAGE_UNITS - 1: 31 on llvmpipe, but 15 on macOS."""
    app, was = stage(), []

    def choose(frame):
        was.append(frame.context.default_texture_unit)
        frame.context.default_texture_unit = 15 if len(was) == 1 else was[0]

    app.add_render_pass(choose)
    app.screenshot()
    yield
    app.screenshot()


def test_a_shaders_first_picture_survives_the_upload_of_its_second(sixteen_units, tmp_path):
    (tmp_path / "two.glsl").write_text(
        "uniform sampler2D first, second;\n"
        "void surface(inout Surface s) {\n"
        "    s.color.rgb = mix(texture(first, s.uv).rgb, texture(second, s.uv).rgb, step(0.5, s.uv.x));\n"
        "}\n"
    )
    app, video = stage(), plain((0, 0, 255), changing=True)
    uniforms = {"first": plain((255, 0, 0)), "second": video}
    app.world.spawn(Mesh("quad", material=Material(unlit=True, shader="two.glsl", uniforms=uniforms)))
    app.screenshot()
    video.update(np.full((2, 2, 3), (0, 255, 0)))
    assert app.screenshot()[32, [16, 48]].tolist() == [[255, 0, 0], [0, 255, 0]]


def test_a_terrains_first_coat_has_its_own_texture_in_the_first_picture(sixteen_units):
    app = stage((0, 5, 0), {"pitch": -np.pi / 2})
    paints = [
        TerrainPaint("white", texture=plain((255, 0, 0))),
        TerrainPaint("white", texture=plain((0, 0, 255)), higher_than=10),
    ]
    app.world.spawn(Terrain(np.zeros((9, 9)), size=(20, 20), paints=paints))
    assert app.screenshot()[32, 32].tolist() == app.screenshot()[32, 32].tolist()


def test_a_cut_out_keeps_its_colour_when_the_driver_is_late_with_mipmaps(monkeypatch):
    """On a busy machine, llvmpipe may answer a read straight after glGenerateMipmap with zeros."""
    pending = set()
    build, read, wait = moderngl.Texture.build_mipmaps, moderngl.Texture.read, moderngl.Context.finish

    def late_read(self, *arguments, **options):
        data = read(self, *arguments, **options)
        return bytes(len(data)) if self.glo in pending else data

    monkeypatch.setattr(
        moderngl.Texture, "build_mipmaps", lambda self, *a, **k: (pending.add(self.glo), build(self, *a, **k))
    )
    monkeypatch.setattr(moderngl.Texture, "read", late_read)
    monkeypatch.setattr(moderngl.Context, "finish", lambda self: (pending.clear(), wait(self)))
    pixels = np.full((256, 256, 4), (30, 200, 60, 255))
    pixels[:32, :, 3] = 0
    app = stage()
    app.world.spawn(Sprite(Texture(pixels), alpha="mask"))
    assert np.abs(app.screenshot()[40, 32].astype(int) - (30, 200, 60)).max() <= 2


@pytest.mark.posix
def test_a_bare_opengl_3_3_draws_shadows_and_overlays():
    """Until 4.1 or ARB_ES2_compatibility, a framebuffer with only depth needs glReadBuffer(GL_NONE)."""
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
