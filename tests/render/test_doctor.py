"""`ecliptic doctor`, and its reference scenes."""

import os
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import glsl
from engine import App
from engine.graphics.render import renderer
from engine.graphics.render.context import make_context
from engine.graphics.render.programs import ShaderCache
from engine.tools.doctor.pictures import Outcome, picture_of, staged
from engine.tools.doctor.scenes import FILES, SCENES
from support import ROOT, ecliptic


def is_right(scene):
    picture = picture_of(staged(scene))
    difference = np.abs(picture.astype(int) - np.array(Image.open(FILES / f"{scene}.png")))
    return Outcome(scene, picture, difference).is_right


@pytest.fixture(scope="module")
def healthy_run(new_window):
    """What the doctor prints on a machine with a display, and the folder that it ran in."""
    with new_window() as window:
        printed = ecliptic("doctor", **window.environment).stdout
        return SimpleNamespace(printed=printed, folder=Path.cwd())


def test_the_doctor_describes_the_machine(healthy_run):
    for part in ("Versions  Ecliptic", "Display   x11, 1400x900", "Driver ", "Sound     dummy", "Pads "):
        assert part in healthy_run.printed


def test_the_doctor_finds_every_scene_right(healthy_run):
    assert healthy_run.printed.count(" right ") == 6


def test_the_doctor_leaves_one_file(healthy_run):
    assert os.listdir(healthy_run.folder) == ["ecliptic-doctor.zip"]


def test_the_doctors_file_holds_its_report_with_the_pictures(healthy_run):
    with zipfile.ZipFile(healthy_run.folder / "ecliptic-doctor.zip") as report:
        assert sorted(report.namelist()) == sorted(["report.txt", *(f"{name}.png" for name in SCENES)])
        assert healthy_run.printed.startswith(report.read("report.txt").decode())


@pytest.fixture(scope="module")
def run_on_old_opengl():
    """What the doctor prints and reports where OpenGL is too old. It exits with status 1."""
    old = {"MESA_GL_VERSION_OVERRIDE": "2.1", "MESA_GLSL_VERSION_OVERRIDE": "120", "DISPLAY": ""}
    printed = ecliptic("doctor", "-o", "out/old.zip", status=1, **old).stdout
    with zipfile.ZipFile("out/old.zip") as report:
        return SimpleNamespace(printed=printed, report=report.read("report.txt").decode())


@pytest.mark.posix
def test_the_doctor_fails_every_scene_where_opengl_is_too_old(run_on_old_opengl):
    assert run_on_old_opengl.printed.count("FAILED") == 6


@pytest.mark.posix
def test_the_doctors_report_says_why_the_scenes_failed(run_on_old_opengl):
    assert "needs OpenGL 3.3" in run_on_old_opengl.report
    assert "Traceback" in run_on_old_opengl.report


@pytest.mark.posix
def test_the_doctors_report_leaves_out_where_the_engine_is_installed(run_on_old_opengl):
    assert str(ROOT) not in run_on_old_opengl.report


@pytest.mark.parametrize("scene", SCENES)
def test_a_reference_scene_is_drawn_as_stored(scene):
    assert is_right(scene)


NOTICED_IN = {
    "set_sky_light": "outdoors",
    "set_probes": "bounce",
    "set_lamps": "lamps",
    "fit_cascades": "daylight",
    "choose_cascades": "daylight",
    "send_block": "daylight",
    "draw_lamp_shadows": "lamps",
    "draw_cascades": "daylight",
    "draw_occlusion": "lamps",
    "draw_solids": "daylight",
    "draw_decals": "daylight",
    "draw_sky": "effects",
    "draw_see_through": "effects",
    "draw_lines": "effects",
}
"""For each pass, a reference scene that would be wrong without it."""


@pytest.mark.parametrize("name", NOTICED_IN)
def test_a_pass_that_draws_nothing_is_noticed(name, monkeypatch):
    for _ in range(2):  # These free the shadow maps that an earlier picture of the scene may have left bound.
        App().screenshot((8, 8))
    others = [step for step in renderer.CAMERA_PASSES if step.__name__ != name]
    monkeypatch.setattr(renderer, "CAMERA_PASSES", others)
    assert not is_right(NOTICED_IN[name])


def test_the_reference_scenes_have_a_check_for_each_pass():
    preparing = {"gather", "set_suns_and_air", "keep_shaders", "run_scene_passes"}
    assert {step.__name__ for step in renderer.CAMERA_PASSES} == NOTICED_IN.keys() | preparing


def test_the_inspectors_shader_passes_glslang(glslang):
    """Only windows use it. Under CI, every other shader is checked as the tests draw with it."""
    with make_context(windowless=True) as context:
        assert "size" in ShaderCache(context).named("inspector").uniforms


def test_glslang_refuses_a_wrong_shader(glslang):
    with pytest.raises(AssertionError, match="undeclared"):
        glsl.check("#version 330 core\nvoid main() {}", "#version 330 core\nvoid main() { x = 1; }")
