"""`ecliptic doctor`, and its reference scenes."""

import os
import zipfile

import numpy as np
import pytest
from PIL import Image

import glsl
from engine.graphics.render import renderer
from engine.graphics.render.context import make_context
from engine.graphics.render.programs import Programs
from engine.tools.doctor.pictures import Outcome, picture_of, staged
from engine.tools.doctor.scenes import FILES, SCENES
from support import ROOT, ecliptic


def is_right(scene):
    picture = picture_of(staged(scene))
    difference = np.abs(picture.astype(int) - np.array(Image.open(FILES / f"{scene}.png")))
    return Outcome(scene, picture, difference).is_right


def test_the_doctor_reports_the_machine_and_leaves_one_file(window):
    printed = ecliptic("doctor", **window.environment).stdout
    for part in ("Versions  Ecliptic", "Display   x11, 1400x900", "Driver ", "Sound     dummy", "Pads "):
        assert part in printed
    assert printed.count(" right ") == 5
    assert os.listdir() == ["ecliptic-doctor.zip"]
    with zipfile.ZipFile("ecliptic-doctor.zip") as report:
        assert sorted(report.namelist()) == sorted(["report.txt", *(f"{name}.png" for name in SCENES)])
        assert printed.startswith(report.read("report.txt").decode())


@pytest.mark.posix
def test_the_doctor_fails_and_still_reports_where_opengl_is_too_old():
    old = {"MESA_GL_VERSION_OVERRIDE": "2.1", "MESA_GLSL_VERSION_OVERRIDE": "120", "DISPLAY": ""}
    printed = ecliptic("doctor", "-o", "out/old.zip", status=1, **old).stdout
    assert printed.count("FAILED") == 5
    report = zipfile.ZipFile("out/old.zip").read("report.txt").decode()
    assert "needs OpenGL 3.3" in report
    assert "Traceback" in report
    assert str(ROOT) not in report


@pytest.mark.parametrize("scene", SCENES)
def test_a_reference_scene_is_drawn_as_stored(scene):
    assert is_right(scene)


NOTICED_IN = {
    "set_sky_light": "outdoors",
    "set_lamps": "lamps",
    "draw_cascades": "daylight",
    "draw_occlusion": "lamps",
    "draw_solids": "daylight",
    "draw_decals": "daylight",
    "draw_sky": "effects",
    "draw_see_through": "effects",
    "draw_lines": "effects",
}


@pytest.mark.parametrize("name", NOTICED_IN)
def test_a_pass_that_draws_nothing_is_noticed(name, monkeypatch):
    others = [each for each in renderer.CAMERA_PASSES if each.__name__ != name]
    monkeypatch.setattr(renderer, "CAMERA_PASSES", others)
    assert not is_right(NOTICED_IN[name])


def test_the_reference_scenes_have_a_check_for_each_pass():
    preparing = {"gather", "set_suns_and_air", "keep_shaders", "run_scene_passes"}
    assert {each.__name__ for each in renderer.CAMERA_PASSES} == NOTICED_IN.keys() | preparing


def test_the_inspectors_shader_passes_glslang(glslang):
    """Only windows use it. Under CI, every other shader is checked as the tests draw with it."""
    with make_context(windowless=True) as context:
        assert "size" in Programs(context).named("inspector").uniforms


def test_glslang_refuses_a_wrong_shader(glslang):
    with pytest.raises(AssertionError, match="undeclared"):
        glsl.check("#version 330 core\nvoid main() {}", "#version 330 core\nvoid main() { x = 1; }")
