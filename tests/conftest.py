"""The settings and the fixtures that every test shares."""

import gc
import os
import shutil
import sys
from contextlib import contextmanager
from unittest import mock

import forking
import moderngl
import pytest
import short_sweeps
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from window_driver import virtual_display

import glsl
from engine import App
from engine.assets.loading import NO_ASSIMP
from support import HAS_SHORT_SWEEPS, ROOT

IS_CI = bool(os.environ.get("CI"))


# Make Mesa refuse anything newer than the OpenGL that the engine promises to run on.
os.environ |= {"MESA_GL_VERSION_OVERRIDE": "3.3", "MESA_GLSL_VERSION_OVERRIDE": "330"}
os.environ.setdefault("ECLIPTIC_CHECK_BOUNDS", "1")  # set it to 0 to test the kernels as games run them
if HAS_SHORT_SWEEPS:
    os.environ.setdefault("ECLIPTIC_FUZZ_ROUNDS", str(short_sweeps.FUZZ_ROUNDS))
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whichever of our modules are imported, so the examples would
# depend on the tests that a worker ran before. It has no setting for this.
mock.patch.object(providers, "_get_local_constants", providers.Constants).start()
if os.environ.get("ECLIPTIC_GLSLANG"):
    mock.patch.object(moderngl.Context, "program", glsl.link_and_check).start()


def pytest_configure(config):
    config.addinivalue_line("markers", "window: opens a real window; using the `window` fixture adds it")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "x11" in item.fixturenames:
            item.add_marker("window")
    if os.name != "posix":
        items[:] = [item for item in items if not needs_posix(item)]
    yield  # to pytest, which applies -m and -k
    if HAS_SHORT_SWEEPS:
        short_sweeps.shorten_properties(items)
        short_sweeps.thin_slow_sweeps(config, items)


def needs_posix(item):
    return item.get_closest_marker("posix") or item.get_closest_marker("window")


def pytest_collection_finish():
    forking.note_usual_variables()
    gc.freeze()  # the modules and the tests stay to the end, so no collection need look through them


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Past Python 3.14 there is no assimp, so a test that the engine refuses for that reason is skipped.

    Under CI nothing may skip, since a missing tool would then pass unnoticed.
    """
    report = yield
    if IS_CI and report.skipped:
        report.outcome = "failed"
        report.longrepr = f"Under CI, no test may skip: {report.longreprtext}"
    elif not IS_CI and sys.version_info >= (3, 15) and report.failed and NO_ASSIMP in report.longreprtext:
        report.outcome = "skipped"
        report.longrepr = (str(item.path), 0, NO_ASSIMP)
    return report


def need(is_present, what):
    if not is_present:
        pytest.skip(f"{what} is not here")


def move_to(folder, patch):
    """Make a folder the current one, and the home of saves and settings, so that the user's are safe."""
    patch.setenv("XDG_DATA_HOME", str(folder / "user-data"))
    patch.setenv("XDG_CONFIG_HOME", str(folder / "user-config"))
    patch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(folder / "user-data"))
    patch.chdir(folder)


@contextmanager
def working_in(folder):
    with pytest.MonkeyPatch.context() as patch:
        move_to(folder, patch)
        yield folder


@pytest.fixture(autouse=True, scope="module")
def module_folder(tmp_path_factory):
    """Where a module's own fixtures run."""
    with working_in(tmp_path_factory.mktemp("module")) as folder:
        yield folder


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """Each test runs in an empty folder."""
    move_to(tmp_path, monkeypatch)


@pytest.fixture(scope="session")
def new_folder(tmp_path_factory):
    """For a fixture that several tests share: `with new_folder() as folder:` works in an empty folder."""
    return lambda: working_in(tmp_path_factory.mktemp("shared"))


@pytest.fixture
def app():
    with App() as app:
        yield app


@pytest.fixture
def world(app):
    return app.world


@pytest.fixture(scope="session")
def shared():
    """The folder beside the clone that holds other people's model files."""
    need((ROOT.parent / "shared/models").is_dir(), "../shared")
    return ROOT.parent / "shared"


@pytest.fixture
def dejavu():
    """The path of a font that has Arabic and Hebrew."""
    path = f"{ROOT.anchor}usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"
    need(os.path.exists(path), "DejaVu Sans")
    return path


@pytest.fixture
def glslang(monkeypatch):
    """Checks each shader that the test compiles."""
    need(shutil.which("glslangValidator"), "glslang")
    monkeypatch.setattr(moderngl.Context, "program", glsl.link_and_check)


@pytest.fixture(scope="session")
def x11():
    """The tools for real windows."""
    has_tools = all(shutil.which(tool) for tool in ("Xvfb", "xdotool", "setxkbmap"))
    need(sys.platform == "linux" and has_tools, "Xvfb with xdotool")
    os.environ.pop("SDL_VIDEO_X11_WMCLASS", None)  # pygame sets it where there is a display


@pytest.fixture
def window(x11, tmp_path):
    """A WindowDriver, which starts programs on a virtual display of their own."""
    with virtual_display(tmp_path) as driver:
        yield driver


@pytest.fixture(scope="session")
def new_window(x11, new_folder):
    """For a fixture that several tests share: `with new_window() as window:` is as the `window` fixture."""

    @contextmanager
    def opened():
        with new_folder() as folder, virtual_display(folder) as driver:
            yield driver

    return opened


@pytest.fixture(params=["as few", "as many"])
def either_way_of_gathering(request, monkeypatch):
    """A columns block gathers a few slots in one way and thousands in another. This tries both on a few."""
    if request.param == "as many":
        monkeypatch.setattr("engine.ecs.storage.column_arrays._FEW_SLOTS", 0)
