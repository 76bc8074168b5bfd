"""The `ecliptic` command, run as a process."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

from support import COMMAND, DATA, ROOT, close, ecliptic, forked_python, python, write

SAMPLES = "colony crowd crypt flight flock freelook matrices pipeline rally siege swarm target".split()  # noqa: SIM905
FIGURE = ROOT / "assets/figure.glb"
PLUGIN = """
from dataclasses import dataclass
from engine import Transform

@dataclass
class Rise:
    speed: float

def plugin(app):
    print("chatter")

    @app.system
    def rise(world, dt):
        for entity, (pose, up) in world.query(Transform, Rise):
            pose.position[1] += up.speed * dt
        if world.tick == 99:
            world.find("nobody")
"""
BALLOON = "[entities.balloon]\nTransform = {}\nRise = { speed = 2 }"


def run(*command, cwd=None):
    """Run any program afresh, and return what it printed."""
    done = subprocess.run([str(word) for word in command], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_installed_program_lists_the_samples():
    lines = run(COMMAND, "list").splitlines()
    assert sorted(line.split()[0] for line in lines) == SAMPLES


@pytest.fixture(scope="module")
def driven():
    """What `run --json` prints on a machine with no OpenGL."""
    options = "--ticks", 70, "--input", DATA / "traces/matrices-drive.input.toml", "--json"
    return json.loads(ecliptic("run", "matrices", *options, __EGL_VENDOR_LIBRARY_FILENAMES="none").stdout)


def test_run_prints_one_object_without_opengl(driven):
    assert list(driven) == ["tick", "entities", "view", "projection"]
    assert driven["tick"] == 70


def test_run_prints_the_reference_matrices(driven):
    expected = json.loads((DATA / "traces/matrices-drive.expected.json").read_text())["after_ticks"]["70"]
    close(driven["entities"]["cube"]["world"], expected["cube"], 0.002)
    close(driven["view"], expected["view"], 0.002)
    close(np.diag(driven["projection"])[:2], np.array((9 / 16, 1)) / np.tan(np.pi / 8))


def test_names_print_where_the_output_takes_only_cp1252():
    write("s.toml", '[entities."城"]\nTransform = {}')
    assert "\\u57ce" in ecliptic("run", "s.toml", "--ticks", 1, PYTHONIOENCODING="cp1252").stdout


def test_a_plugin_may_be_named_game_py():
    write("game.py", PLUGIN)
    write("s.toml", BALLOON)
    result = json.loads(ecliptic("run", "s.toml", "--plugin", "game.py", "--ticks", 30, "--json").stdout)
    close(result["entities"]["balloon"]["world"][3], (0, 1, 0, 1))


def test_a_fault_in_a_plugin_keeps_its_traceback():
    write("game.py", PLUGIN)
    errors = ecliptic("run", "matrices", "--plugin", "game.py", "--ticks", 100, status=1).stderr
    assert 'game.py", line' in errors


def test_a_command_imports_no_feature_that_its_scene_does_not_use():
    write("s.toml", "[entities.a]\nTransform = {}")
    code = """
        import sys
        from engine.tools.cli.main import commands
        commands(["run", "s.toml", "--ticks", "1"], standalone_mode=False)
        print([name for name in sys.modules if name.startswith("engine.features.")])
        """
    assert python(code).endswith("[]\n")


RELOAD = """
from pathlib import Path
from engine import App, Orbit, Transform
from engine.tools.cli.plugins import UserPlugins
path = Path("game.py")
app = App()
plugins = UserPlugins(app, [path])
path.write_text("def plugin(app): ...")
plugins.poll()
app.step(10)
((_, (transform, _)),) = app.world.query(Transform, Orbit)
print(repr(plugins.error), transform.position[2] != 0)
"""


def test_reloading_a_plugin_keeps_the_systems_of_a_feature_that_it_woke():
    write("game.py", "from engine import *\ndef plugin(app): app.world.spawn(Transform((1, 0, 0)), Orbit(1))")
    assert forked_python(write("reload.py", RELOAD)) == "'' True\n"


def test_an_unknown_component_suggests_a_plugin():
    write("game.py", PLUGIN)
    write("s.toml", BALLOON)
    assert "--plugin" in ecliptic("check", "s.toml", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run matrics --ticks 1", "did you mean 'matrices'"),
        ("run gone.toml --ticks 1", "gone.toml: can't read"),
        ("run matrices --ticks -1", "--ticks"),
        ("run matrices --ticks 1 --count 5", "takes no --count"),
        ("render matrices -o a.txt", ".png"),
        ("render matrices -o a.png --size big", "1280x720"),
        ("render matrices -o a.png --quality hihg", "did you mean 'high'"),
        ("view a.blend", "can't read .blend"),
    ],
)
def test_mistakes_get_a_short_message(arguments, words):
    done = ecliptic(*arguments.split(), status=2)
    assert words in done.stderr
    assert "Traceback" not in done.stderr
    assert done.stdout == ""


def render_half_a_second(path):
    done = ecliptic("render", "target", "-o", path, "--ticks", 30, "--size", "160x90")
    assert "Rendering" in done.stderr
    return path


@pytest.mark.parametrize("suffix", ["gif", "webp"])
def test_an_animated_picture_lasts_as_long_as_its_ticks(suffix):
    with Image.open(render_half_a_second(f"clips/a.{suffix}")) as clip:
        assert clip.size == (160, 90)
        assert clip.n_frames == 15
        milliseconds = 0
        for frame in range(clip.n_frames):
            clip.seek(frame)
            clip.load()
            milliseconds += clip.info["duration"]
    assert milliseconds == 500


def test_a_video_lasts_as_long_as_its_ticks():
    frames, _ = imageio_ffmpeg.count_frames_and_secs(render_half_a_second("clips/a.mp4"))
    assert frames == 15


@pytest.mark.parametrize("size", [1e-3, 1e4])
def test_view_frames_a_model_of_any_size(size):
    write("m.obj", f"v 0 0 0\nv {size} 0 0\nv 0 {size} 0\nf 1 2 3\n")
    ecliptic("view", "m.obj", "-o", "a.png", "--size", "320x180")
    picture = np.array(Image.open("a.png"))
    rows_of_model, _ = np.nonzero(picture[..., 0] > picture[..., 2])  # the background is bluish
    assert 60 < np.ptp(rows_of_model) < 170


def test_view_lists_a_models_clips():
    printed = ecliptic("view", FIGURE, "--clip", "Run", "-o", "run.png", "--size", "160x90").stdout
    assert "Walk\t1.00 s" in printed


def test_view_suggests_the_clip_that_was_meant():
    assert "did you mean 'Run'" in ecliptic("view", FIGURE, "--clip", "Rum", "-o", "a.png", status=2).stderr


def test_new_never_overwrites():
    write("mine/main.py", "precious")
    assert "main.py" in ecliptic("new", "mine", status=2).stderr
    assert os.listdir("mine") == ["main.py"]
    assert Path("mine/main.py").read_text() == "precious"


@pytest.fixture(scope="module")
def wheel_bin(new_folder):
    """The `bin` of a new environment with our wheel in it. It borrows the libraries of this one."""
    uv = sys.executable, "-m", "uv"
    left_out = shutil.ignore_patterns(".*", "*.egg-info", "out", "docs", "tests")
    with new_folder() as folder:
        shutil.copytree(ROOT, "source", ignore=left_out)
        run(*uv, "build", "--wheel", "--out-dir", "dist", "source")
        shutil.rmtree("source")
        run(sys.executable, "-m", "venv", "--without-pip", "env")
        run(*uv, "pip", "install", "--python", "env/bin/python", "--no-deps", *Path("dist").glob("*.whl"))
        (packages,) = Path("env").glob("lib/*/site-packages")
        write(packages / "libraries.pth", str(Path(np.__file__).parents[1]))
        assert str(folder) in run(folder / "env/bin/python", "-c", "import engine; print(engine.__file__)")
    return folder / "env/bin"


@pytest.mark.long
@pytest.mark.parametrize("sample", SAMPLES)
def test_a_wheel_renders_a_sample(wheel_bin, sample):
    run(wheel_bin / "ecliptic", "render", sample, "-o", "a.png", "--size", "160x90", "--quality", "low")
    assert np.array(Image.open("a.png")).std() > 10


@pytest.mark.long
def test_with_a_wheel_a_users_game_py_does_not_hide_the_samples(wheel_bin):
    run(wheel_bin / "ecliptic", "new", "mine")
    write("mine/game.py", "raise SystemExit('the wrong game')")
    assert "1 passed" in run(wheel_bin / "python", "-m", "pytest", cwd="mine")
    options = "--plugin", "main.py", "-o", "a.png", "--size", "16x9"
    run(wheel_bin / "ecliptic", "render", "matrices", *options, cwd="mine")


@pytest.mark.long
def test_with_a_wheel_the_samples_do_not_hide_a_users_game_py(wheel_bin):
    run(wheel_bin / "ecliptic", "new", "mine")
    Path("mine/main.py").replace("mine/game.py")
    code = "import game; app = game.build(); app.step(9); assert app.screenshot((64, 36)).std() > 10"
    run(wheel_bin / "python", "-c", code, cwd="mine")
