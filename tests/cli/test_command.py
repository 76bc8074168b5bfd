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

from support import DATA, ROOT, close, ecliptic, write

SAMPLES = [
    "crowd",
    "flight",
    "flock",
    "freelook",
    "matrices",
    "pipeline",
    "rally",
    "siege",
    "swarm",
    "target",
]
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


def test_list():
    assert sorted(line.split()[0] for line in ecliptic("list").stdout.splitlines()) == SAMPLES


def test_run_prints_one_object_and_needs_no_opengl():
    done = ecliptic(
        "run",
        "matrices",
        "--ticks",
        70,
        "--input",
        DATA / "traces/matrices-drive.input.toml",
        "--json",
        __EGL_VENDOR_LIBRARY_FILENAMES="none",
    )
    result, wanted = (
        json.loads(done.stdout),
        json.loads((DATA / "traces/matrices-drive.expected.json").read_text())["after_ticks"]["70"],
    )
    assert (list(result), result["tick"]) == (["tick", "entities", "view", "projection"], 70)
    close([result["entities"]["cube"]["world"], result["view"]], [wanted["cube"], wanted["view"]], 0.002)
    close(np.diag(result["projection"])[:2], np.array((9 / 16, 1)) / np.tan(np.pi / 8))


def test_a_plugin_named_game_py_and_a_fault_in_it():
    write("game.py", PLUGIN)
    write("s.toml", "[entities.balloon]\nTransform = {}\nRise = { speed = 2 }")
    result = json.loads(ecliptic("run", "s.toml", "--plugin", "game.py", "--ticks", 30, "--json").stdout)
    close(result["entities"]["balloon"]["world"][3], (0, 1, 0, 1))
    assert (
        'game.py", line'
        in ecliptic("run", "matrices", "--plugin", "game.py", "--ticks", 100, status=1).stderr
    )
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
    assert "Traceback" not in done.stderr and not done.stdout


@pytest.mark.parametrize("suffix", ["gif", "webp", "mp4"])
def test_clips_last_as_long_as_their_ticks(suffix):
    done = ecliptic("render", "target", "-o", f"clips/a.{suffix}", "--ticks", 30, "--size", "160x90")
    assert "Rendering" in done.stderr
    if suffix == "mp4":
        assert imageio_ffmpeg.count_frames_and_secs("clips/a.mp4")[0] == 15
        return
    with Image.open(f"clips/a.{suffix}") as clip:
        durations = [clip.seek(i) or (clip.load() and clip.info["duration"]) for i in range(clip.n_frames)]
        assert (clip.size, clip.n_frames, sum(durations)) == ((160, 90), 15, 500)


@pytest.mark.parametrize("size", [1e-3, 1e4])
def test_view_frames_a_model_of_any_size(size):
    write("m.obj", f"v 0 0 0\nv {size} 0 0\nv 0 {size} 0\nf 1 2 3\n")
    ecliptic("view", "m.obj", "-o", "a.png", "--size", "320x180")
    rows = np.nonzero(np.array(Image.open("a.png")).astype(int) @ (1, 0, -1) > 0)[0]
    assert 60 < np.ptp(rows) < 170


def test_new_never_overwrites():
    write("mine/main.py", "precious")
    assert "main.py" in ecliptic("new", "mine", status=2).stderr
    assert (os.listdir("mine"), Path("mine/main.py").read_text()) == (["main.py"], "precious")


@pytest.mark.long
def test_a_wheel_renders_every_sample_and_starts_a_game(tmp_path):
    """The wheel's own files go in a new environment, which borrows the libraries of this one."""

    def run(*command, cwd=tmp_path):
        done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    shutil.copytree(ROOT, "source", ignore=shutil.ignore_patterns(".*", "*.egg-info", "out", "docs", "tests"))
    uv, python = [sys.executable, "-m", "uv"], tmp_path / "env/bin/python"
    run(*uv, "build", "--wheel", "--out-dir", "dist", "source")
    shutil.rmtree("source")
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    run(*uv, "pip", "install", "--python", python, "--no-deps", *Path("dist").glob("*.whl"))
    write(next(Path("env").glob("lib/*/site-packages")) / "libraries.pth", str(Path(np.__file__).parents[1]))
    assert str(tmp_path) in run(python, "-c", "import engine; print(engine.__file__)")
    for sample in SAMPLES:
        run(
            python.with_name("ecliptic"),
            "render",
            sample,
            "-o",
            "a.png",
            "--size",
            "160x90",
            "--quality",
            "low",
        )
        assert np.array(Image.open("a.png")).std() > 10
    run(python.with_name("ecliptic"), "new", "mine")
    write("mine/game.py", "raise SystemExit('the wrong game')")
    assert "1 passed" in run(python, "-m", "pytest", cwd="mine")
    run(
        python.with_name("ecliptic"),
        "render",
        "matrices",
        "--plugin",
        "main.py",
        "-o",
        "a.png",
        "--size",
        "16x9",
        cwd="mine",
    )
    Path("mine/main.py").replace("mine/game.py")
    run(
        python,
        "-c",
        "import game; app = game.build(); app.step(9); assert app.screenshot((64, 36)).std() > 10",
        cwd="mine",
    )


def test_view_lists_a_models_clips_and_shows_the_one_asked_for():
    figure = ROOT / "assets/figure.glb"
    assert "Walk\t1.00 s" in ecliptic("view", figure, "--clip", "Run", "-o", "run.png").stdout
    assert "did you mean 'Run'" in ecliptic("view", figure, "--clip", "Rum", "-o", "a.png", status=2).stderr
