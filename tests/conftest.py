import os
import shutil
import subprocess
import sys
from unittest import mock

import moderngl
import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

import glsl
from engine import App
from engine.assets.loading import NO_ASSIMP
from support import ROOT, WindowDriver

# Make Mesa refuse anything newer than the OpenGL that the engine promises to run on.
os.environ |= {"MESA_GL_VERSION_OVERRIDE": "3.3", "MESA_GLSL_VERSION_OVERRIDE": "330"}
os.environ.setdefault("ECLIPTIC_CHECK_BOUNDS", "1")  # set it to 0 to test the kernels as games run them
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whichever of our modules are imported, so the examples would
# depend on the tests that a worker ran before. It has no setting for this.
mock.patch.object(providers, "_get_local_constants", providers.Constants).start()
if os.environ.get("ECLIPTIC_GLSLANG"):
    mock.patch.object(moderngl.Context, "program", glsl.link_and_check).start()


def pytest_collection_modifyitems(items):
    if os.name != "posix":
        items[:] = [e for e in items if not (e.get_closest_marker("posix") or "window" in e.fixturenames)]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Past Python 3.14 there is no assimp, so a test that the engine refuses for that reason is skipped."""
    report = yield
    if sys.version_info >= (3, 15) and report.failed and NO_ASSIMP in report.longreprtext:
        report.outcome, report.longrepr = "skipped", (str(item.path), 0, NO_ASSIMP)
    return report


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not here")


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user-data"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "user-config"))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(tmp_path / "user-data"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def app():
    with App() as app:
        yield app


@pytest.fixture
def world(app):
    return app.world


@pytest.fixture(scope="session")
def shared():
    need((ROOT.parent / "shared/models").is_dir(), "../shared")
    return ROOT.parent / "shared"


@pytest.fixture
def dejavu():
    path = f"{ROOT.anchor}usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"
    need(os.path.exists(path), "DejaVu Sans")
    return path


@pytest.fixture
def glslang(monkeypatch):
    """Checks each shader that the test compiles."""
    need(shutil.which("glslangValidator"), "glslang")
    monkeypatch.setattr(moderngl.Context, "program", glsl.link_and_check)


@pytest.fixture
def window(tmp_path, monkeypatch):
    """Starts programs on a virtual display of their own."""
    monkeypatch.delenv("SDL_VIDEO_X11_WMCLASS", raising=False)  # which pygame sets where there is a display
    need(
        sys.platform == "linux" and all(map(shutil.which, ("Xvfb", "xdotool", "setxkbmap"))),
        "Xvfb with xdotool",
    )
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-noreset", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        driver = WindowDriver(f":{int(server.stdout.readline())}", tmp_path)
        yield driver
        driver.kill()
        server.terminate()
