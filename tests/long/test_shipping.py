"""Building games, and running them as a player's machine would."""

import json
import os
import subprocess
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageGrab

from engine.compiler.runtime.storage import cache_folder
from engine.tools.build.system import System
from support import ROOT, ecliptic, python, write

pytestmark = pytest.mark.long
PLACE = "Mes jeux d'été"
FRAGILE = """
from fuse import burn
from engine import *

def sink(transform: Transform, mesh: Mesh, dt: float):
    transform.position[1] -= dt

def tread(world, dt):
    if world.resource(Input).pressed("x"):
        burn(world.tick)

app = App("Fragile", size=(640, 480), background="red")
app.each(sink, when="later")
app.on_enter("later", lambda world: world.spawn(Mesh(), Collider(), RigidBody(), Controllable()))
app.add_system(tread)
app.add_system(lambda world, dt: setattr(world, "state", "later"), when=lambda world: world.tick == 70)
app.run()
"""


def files_with_paths(archive):
    folders = Path.cwd(), ROOT / "engine", cache_folder() / "builds"
    marks = [str(folder).replace("/", slash).encode() for folder in folders for slash in "/\\"]
    with zipfile.ZipFile(archive) as opened:
        return [name for name in opened.namelist() if any(map(opened.read(name).__contains__, marks))]


def ship(folder, name, system="linux"):
    """Build it, and unzip it somewhere else, read-only."""
    write("built.txt", ecliptic("build", folder, "-o", "dist", "--for", system, timeout=1800).stdout)
    archive = Path(f"dist/{name}-{system}.zip")
    subprocess.run(["unzip", "-qDD", archive, "-d", PLACE], check=True)
    subprocess.run(["chmod", "-R", "a-w", PLACE], check=True)
    assert files_with_paths(archive) == []
    return Path(PLACE, name).absolute(), archive.stat().st_size / 1e6


def tree(folder):
    """Root can write anywhere, so a game that compiled something would leave it here."""
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def run(*command, status=0, **environment):
    Path("home").mkdir(exist_ok=True)
    environment = {"HOME": str(Path("home").absolute())} | environment
    done = subprocess.run(command, env=environment, input="", capture_output=True, text=True, timeout=900)
    assert done.returncode == status, done.stderr
    return done


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


def test_the_template_runs_from_anywhere_on_any_processor_and_compiles_nothing():
    ecliptic("new", "mine")
    expected = python(
        "import main; app = main.build(); app.step(60); print(app.checksum())", PYTHONPATH="mine"
    )
    game, megabytes = ship("mine", "mine")
    before, runtime = tree(game), game / "runtime"
    done = run(game / "mine", "--check")
    assert (done.stdout, done.stderr) == (f"tick 60, checksum {expected}", "")
    start = runtime / "python/bin/python", "-I", "-B", runtime / "ecliptic_start.py"
    assert run("/usr/bin/qemu-x86_64", "-cpu", "Nehalem", *start, "--check").stdout == done.stdout
    assert run(game / "mine", "--version").stdout == "mine 0.1.0\n"
    assert tree(game) == before
    assert megabytes <= 50
    assert sorted(os.listdir(game / "game")) == ["__pycache__", "main.py", "scene.toml"]
    libraries = {path.name.rpartition("-")[0].lower().replace("-", "_") for path in game.glob("licences/*")}
    assert libraries >= {"python", "ecliptic", "numpy", "pygame_ce", "openssl"}
    (sdl,) = game.glob("licences/pygame*/inside/*sdl2.txt")
    assert "Sam Lantinga" in sdl.read_text()
    assert libraries.isdisjoint({"rapier3d", "assimp_py", "slimgui", "typer", "llvmlite", "pyelftools"})
    assert not list(runtime.glob("libraries/llvmlite*"))


def test_a_build_has_what_later_levels_need_and_nothing_private():
    main = """
        import sys
        from engine import App

        app = App()
        app.add_system(lambda world, dt: app.save_game("auto.save"), when=lambda world: world.tick == 10)
        for name in sys.argv[1:]:
            app.load_scene(f"{name}.toml") if name == "level" else __import__(name)
        app.run()
        """
    files = {"main.py": main, "level.toml": "[entities.a]\ncollider = {}", "test_track.py": "LAPS = 3"}
    for name, text in (files | {".gitignore": "notes.txt", "notes.txt": "", "id_rsa": ""}).items():
        write(f"mine/{name}", text)
    write("dist/mine/runtime/game.json", "{}")
    added = write("dist/mine/READ ME.txt", "mine")
    game, _ = ship("mine", "mine")
    assert sorted(os.listdir(game / "game")) == sorted(["__pycache__", *files])
    assert added.read_text() == "mine"
    assert not (game / added.name).exists()
    (game / "game").chmod(0o755)
    assert "checksum" in run(game / "mine", "--check", "level", "test_track").stdout
    for folder in (game / "licences").iterdir():
        assert {path.name for path in folder.rglob("*")} - {"about.txt"}, folder


CHANGING = """
import sys
from dataclasses import dataclass
from engine import *

@dataclass
class Rules:
    speed: float = 2
    prey: Entity | None = None
    mode: str = "calm"
    wind: Vec3 = (0.0, 0.0, 0.0)

def sink(transform: Transform, rules: Rules):
    transform.position[1] -= rules.speed if rules.prey else 1
    transform.position[0] += rules.mode == "wild"

def blow(transform: Transform, rules: Rules):
    transform.position += rules.wind

def later(world, dt):
    rules = world.resource(Rules)
    if world.tick == 30 and "late" in sys.argv:
        rules.speed = world.get(1, Transform).position[1] / 7
        rules.prey = 1
        rules.wind = (1, rules.speed, 0.5)
    if world.tick == 40 and "sly" in sys.argv:
        vars(rules).update({"mode": "wild"})

app = App()
app.world.add_resource(Rules())
app.world.spawn(Transform())
app.each(sink)
app.each(blow)
app.add_system(later)
if __name__ == "__main__":
    app.run()
"""


def checksum_of_source(*words):
    code = f"import sys; sys.argv += {words}; from main import app; app.step(60); print(app.checksum())"
    return f"tick 60, checksum {python(code, PYTHONPATH='mine')}"


def test_a_build_with_no_compiler_has_the_forms_that_numbers_may_take_and_warns_of_any_other():
    write("mine/main.py", CHANGING)
    game, _ = ship("mine", "mine")
    before = tree(game)
    assert not (game / "runtime/libraries/llvmlite").exists()
    late = run(game / "mine", "--check", "late")
    assert (late.stdout, late.stderr) == (checksum_of_source("late"), "")
    sly = run(game / "mine", "--check", "sly")
    assert sly.stdout == checksum_of_source("sly") != checksum_of_source()
    assert sly.stderr.count("the system sink now runs as plain Python") == 1
    assert tree(game) == before


def test_a_system_that_the_build_cannot_reach_keeps_the_compiler_or_stops_the_build():
    main = CHANGING.replace('vars(rules).update({"mode": "wild"})', 'rules.mode = "wild"')
    main = main.replace("rules.prey = 1", "app.each(rise)")
    main = main.replace("def later", "def rise(transform: Transform):\n    transform.yaw += 1\n\ndef later")
    write("mine/main.py", main)
    line = main[: main.index("app.each(rise)")].count("\n") + 1
    game, _ = ship("mine", "mine")
    said = " ".join(Path("built.txt").read_text().split())
    assert "the compiler stays" in said and f"main.py:{line}" in said and "sink reads rules.mode" in said
    done = run(game / "mine", "--check", "late", "sly")
    assert (done.stdout, done.stderr) == (checksum_of_source("late", "sly"), "")
    write("mine/pyproject.toml", "[tool.ecliptic]\ncompiler = false")
    assert f"main.py:{line}" in ecliptic("build", "mine", "-o", "dist", status=2, timeout=1800).stderr


def test_a_crash_leaves_a_log_a_message_and_a_recording_that_repeats_it(window):
    write("fuse/fuse.py", "def burn(tick):\n    raise ValueError(f'burnt at {tick}.')")
    write("fuse/pyproject.toml", '[project]\nname = "fuse"\nversion = "1"\ndependencies = ["ecliptic"]')
    write("source/main.py", FRAGILE)
    needs = json.dumps(["ecliptic", f"fuse @ {Path('fuse').absolute().as_uri()}"])
    write("source/pyproject.toml", f'[project]\nname = "fragile"\nversion = "2.5"\ndependencies = {needs}')
    game, _ = ship("source", "fragile")
    before, environment = tree(game), window.environment | {"HOME": str(Path("home").absolute())}

    def redness():
        picture = np.array(ImageGrab.grab(xdisplay=window.display).convert("RGB"))
        return (abs(picture - np.array((255, 0, 0))).max(axis=2) < 9).sum() / (640 * 480)

    window.process = subprocess.Popen([game / "fragile"], env=environment, stderr=subprocess.PIPE, text=True)
    until(lambda: redness() > 0.9)
    window.xdo("search", "--onlyvisible", "--class", "fragile", "windowfocus", "--sync", "key", "F3")
    time.sleep(4)
    assert redness() > 0.9  # with no inspector over it
    window.xdo("key", "x")
    (log,) = until(lambda: [*Path("home").rglob("*.log")])
    said = [window.process.stderr.readline()]
    while "Please send" not in said[-1]:
        said.append(window.process.stderr.readline())
        assert said[-1], said
    assert f"{log.parent.absolute()}\n" in said
    until(lambda: not redness() and ImageGrab.grab(xdisplay=window.display).getbbox())  # the message's box
    assert window.process.poll() is None
    window.xdo("search", "--onlyvisible", "--class", "fragile", "windowfocus", "--sync")
    window.xdo("key", "Return")
    assert window.process.wait(120) == 1
    first, *_, last = log.read_text().splitlines()
    assert first.startswith("fragile 2.5, on Linux") and last.startswith("ValueError: burnt at")
    assert str(game) not in log.read_text()
    again = run(game / "fragile", "--check", "--replay", log.with_suffix(".rec"), status=1)
    assert last in again.stderr
    assert tree(game) == before


def test_a_build_for_windows_runs_under_wine(window):
    ecliptic("new", "mine")
    Image.new("RGB", (300, 200), "gold").save("mine/icon.png")
    write("mine/pyproject.toml", Path("mine/pyproject.toml").read_text().replace("# icon", "icon"))
    game, megabytes = ship("mine", "mine", "windows")
    before, environment = tree(game), os.environ | System("windows").wine | {"DISPLAY": window.display}
    done = run("wine", game / "mine.exe", "--check", **environment | {"LC_ALL": "C.UTF-8"})
    code = "import main; app = main.build(); app.step(60); print(app.checksum())"
    assert done.stdout == f"tick 60, checksum {python(code, PYTHONPATH='mine')}"
    assert tree(game) == before
    assert megabytes <= 50
    program = (game / "mine.exe").read_bytes()
    assert program.count(b"\x89PNG") == 4 and "0.1.0".encode("utf-16-le") in program
