"""Building games, and running them as a player's machine would. Each fixture makes one build."""

import json
import os
import subprocess
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from engine.compiler.runtime.storage import cache_folder
from engine.tools.build.target_system import TargetSystem
from support import ROOT, ecliptic, python, write

pytestmark = pytest.mark.long
PLAYERS_FOLDER = "Mes jeux d'été"
BUILD_SECONDS = 1800
MOST_MEGABYTES = 50


def modification_times(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@dataclass
class Build:
    """A built game, as a player has unzipped it."""

    folder: Path
    megabytes: float
    """The size of the zip."""
    printed: str
    """What `ecliptic build` printed."""
    times_when_unzipped: dict

    def assert_untouched(self):
        """Root can write anywhere, so a game that compiled something would leave it here."""
        assert modification_times(self.folder) == self.times_when_unzipped


def files_with_this_machines_paths(archive):
    folders = Path.cwd(), ROOT / "engine", cache_folder() / "builds"
    paths = [str(folder).replace("/", slash).encode() for folder in folders for slash in "/\\"]
    names = []
    with zipfile.ZipFile(archive) as opened:
        for name in opened.namelist():
            contents = opened.read(name)
            if any(path in contents for path in paths):
                names.append(name)
    return names


def ship(source, name, system="linux"):
    """Build a game, and unzip it somewhere else, read-only."""
    printed = ecliptic("build", source, "-o", "dist", "--for", system, timeout=BUILD_SECONDS).stdout
    archive = Path(f"dist/{name}-{system}.zip")
    subprocess.run(["unzip", "-qDD", archive, "-d", PLAYERS_FOLDER], check=True)
    subprocess.run(["chmod", "-R", "a-w", PLAYERS_FOLDER], check=True)
    assert files_with_this_machines_paths(archive) == []
    folder = Path(PLAYERS_FOLDER, name).absolute()
    return Build(folder, archive.stat().st_size / 1e6, printed, modification_times(folder))


def run_as_player(*command, status=0, **environment):
    """Run a program with an empty home folder, and none of our variables."""
    home = Path("home").absolute()
    home.mkdir(exist_ok=True)
    variables = {"HOME": str(home)} | environment
    done = subprocess.run(command, env=variables, input="", capture_output=True, text=True, timeout=900)
    assert done.returncode == status, done.stderr
    return done


def until(condition):
    """Return the condition's first true value."""
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


def check_line_of_template(source):
    """What `--check` should print for a game that `ecliptic new` made."""
    code = "import main; app = main.build(); app.step(60); print(app.checksum())"
    return f"tick 60, checksum {python(code, PYTHONPATH=source)}"


# The template, for Linux


@pytest.fixture(scope="module")
def template(new_folder):
    with new_folder():
        ecliptic("new", "mine")
        check_line = check_line_of_template("mine")
        build = ship("mine", "mine")
    return SimpleNamespace(build=build, folder=build.folder, check_line=check_line)


def licensed_libraries(folder):
    names = [path.name.rpartition("-")[0] for path in folder.glob("licences/*")]
    return {name.lower().replace("-", "_") for name in names}


def test_the_template_plays_as_its_source_does_without_compiling(template):
    done = run_as_player(template.folder / "mine", "--check")
    assert done.stdout == template.check_line
    assert done.stderr == ""
    template.build.assert_untouched()


def test_the_template_plays_the_same_on_an_old_processor(template):
    runtime = template.folder / "runtime"
    start = runtime / "python/bin/python", "-I", "-B", runtime / "ecliptic_start.py"
    done = run_as_player("/usr/bin/qemu-x86_64", "-cpu", "Nehalem", *start, "--check")
    assert done.stdout == template.check_line
    template.build.assert_untouched()


def test_the_template_tells_its_version(template):
    assert run_as_player(template.folder / "mine", "--version").stdout == "mine 0.1.0\n"
    template.build.assert_untouched()


def test_the_templates_zip_is_small(template):
    assert template.build.megabytes <= MOST_MEGABYTES


def test_the_template_ships_only_its_code_and_its_scene(template):
    assert sorted(os.listdir(template.folder / "game")) == ["__pycache__", "main.py", "scene.toml"]


def test_the_template_has_the_licences_of_what_it_ships(template):
    assert licensed_libraries(template.folder) >= {"python", "ecliptic", "numpy", "pygame_ce", "openssl"}
    (sdl,) = template.folder.glob("licences/pygame*/inside/*sdl2.txt")
    assert "Sam Lantinga" in sdl.read_text()


def test_the_template_leaves_out_the_libraries_that_it_does_not_use(template):
    unused = {"rapier3d", "assimp_py", "slimgui", "typer", "llvmlite", "pyelftools"}
    assert licensed_libraries(template.folder).isdisjoint(unused)
    assert not list(template.folder.glob("runtime/libraries/llvmlite*"))


# A game with files that it opens only later, built over an earlier build

LEVELS_GAME = {
    "main.py": """
        import sys
        from engine import App

        app = App()
        app.add_system(lambda world, dt: app.save_game("auto.save"), when=lambda world: world.tick == 10)
        for name in sys.argv[1:]:
            app.load_scene(f"{name}.toml") if name == "level" else __import__(name)
        app.run()
        """,
    "level.toml": "[entities.a]\ncollider = {}",
    "test_track.py": "LAPS = 3",
}
PRIVATE_FILES = {".gitignore": "notes.txt", "notes.txt": "", "id_rsa": ""}


@pytest.fixture(scope="module")
def levels(new_folder):
    with new_folder():
        for name, text in (LEVELS_GAME | PRIVATE_FILES).items():
            write(f"mine/{name}", text)
        write("dist/mine/runtime/game.json", "{}")
        read_me = write("dist/mine/READ ME.txt", "mine")
        folder = ship("mine", "mine").folder
    return SimpleNamespace(folder=folder, read_me=read_me, shipped=os.listdir(folder / "game"))


def test_a_build_has_nothing_private(levels):
    assert sorted(levels.shipped) == sorted(["__pycache__", *LEVELS_GAME])


def test_a_file_added_to_an_earlier_build_is_kept_but_not_zipped(levels):
    assert levels.read_me.read_text() == "mine"
    assert not (levels.folder / levels.read_me.name).exists()


def test_a_build_has_what_later_levels_need(levels):
    (levels.folder / "game").chmod(0o755)  # it saves there
    assert "checksum" in run_as_player(levels.folder / "mine", "--check", "level", "test_track").stdout


def test_every_library_has_a_licence_text(levels):
    for library in (levels.folder / "licences").iterdir():
        assert {path.name for path in library.rglob("*")} - {"about.txt"}, library


# Games whose compiled systems read values that change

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
    if world.tick == 50 and "wake" in sys.argv:
        world.spawn(Transform(), Controllable())

app = App()
app.world.add_resource(Rules())
app.world.spawn(Transform())
app.each(sink)
app.each(blow)
app.add_system(later)
if __name__ == "__main__":
    app.run()
"""
"""With the argument "late" it changes numbers, and with "sly" a text, in a way that no build can foresee.

With "wake", it wakes a plugin that has an `each` system.
"""
ADDS_A_SYSTEM_LATER = (
    CHANGING.replace('vars(rules).update({"mode": "wild"})', 'rules.mode = "wild"')
    .replace("rules.prey = 1", "app.each(rise)")
    .replace("def later", "def rise(transform: Transform):\n    transform.yaw += 1\n\ndef later")
)
LINE_THAT_ADDS_IT = ADDS_A_SYSTEM_LATER.partition("app.each(rise)")[0].count("\n") + 1


def check_line_of(source, *arguments):
    """What `--check` should print for a game, found by running its source."""
    write("source/main.py", source)
    code = f"import sys; sys.argv += {arguments}; from main import app; app.step(60); print(app.checksum())"
    return f"tick 60, checksum {python(code, PYTHONPATH='source')}"


@pytest.fixture(scope="module")
def changing(new_folder):
    with new_folder():
        write("mine/main.py", CHANGING)
        return ship("mine", "mine")


def test_a_build_with_no_compiler_has_no_llvm(changing):
    assert not (changing.folder / "runtime/libraries/llvmlite").exists()


def test_a_build_with_no_compiler_has_the_types_that_numbers_may_take(changing):
    done = run_as_player(changing.folder / "mine", "--check", "late")
    assert done.stdout == check_line_of(CHANGING, "late")
    assert done.stderr == ""
    changing.assert_untouched()


def test_a_build_with_no_compiler_has_the_systems_of_a_plugin_that_wakes_later(changing):
    done = run_as_player(changing.folder / "mine", "--check", "wake")
    assert done.stdout == check_line_of(CHANGING, "wake")
    assert done.stderr == ""
    changing.assert_untouched()


def test_a_build_with_no_compiler_runs_any_other_variant_as_python_with_one_warning(changing):
    done = run_as_player(changing.folder / "mine", "--check", "sly")
    assert done.stdout == check_line_of(CHANGING, "sly")
    assert done.stdout != check_line_of(CHANGING)
    assert done.stderr.count("the system sink now runs as plain Python") == 1
    changing.assert_untouched()


@pytest.fixture(scope="module")
def unreached(new_folder):
    """A build of a game with a system that the build never reaches by playing it."""
    with new_folder():
        write("mine/main.py", ADDS_A_SYSTEM_LATER)
        return ship("mine", "mine")


def test_a_build_says_why_it_keeps_the_compiler(unreached):
    printed = " ".join(unreached.printed.split())
    assert "the compiler stays" in printed
    assert f"main.py:{LINE_THAT_ADDS_IT}" in printed
    assert "sink reads rules.mode" in printed


def test_a_build_that_keeps_the_compiler_compiles_a_later_system(unreached):
    done = run_as_player(unreached.folder / "mine", "--check", "late", "sly")
    assert done.stdout == check_line_of(ADDS_A_SYSTEM_LATER, "late", "sly")
    assert done.stderr == ""


def test_a_system_that_the_build_cannot_reach_stops_it_if_the_compiler_is_forbidden():
    write("mine/main.py", ADDS_A_SYSTEM_LATER)
    write("mine/pyproject.toml", "[tool.ecliptic]\ncompiler = false")
    errors = ecliptic("build", "mine", "-o", "dist", status=2, timeout=BUILD_SECONDS).stderr
    assert f"main.py:{LINE_THAT_ADDS_IT}" in errors


# A game with a kernel of its own

WITH_A_KERNEL = """
from engine import App, Transform
from engine.kernels import kernel

@kernel
def triple(x: float) -> float:
    return 3 * x

def later(world, dt):
    if world.tick == 50:
        world.spawn(Transform((triple(0.5), 0, 0)))

app = App()
app.add_system(later)
if __name__ == "__main__":
    app.run()
"""


def test_a_build_runs_a_kernel_of_the_games_own():
    write("mine/main.py", WITH_A_KERNEL)
    build = ship("mine", "mine")
    done = run_as_player(build.folder / "mine", "--check")
    assert done.stdout == check_line_of(WITH_A_KERNEL)
    assert done.stderr == ""


# A game that crashes in a library of its own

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


def ship_fragile():
    write("fuse/fuse.py", "def burn(tick):\n    raise ValueError(f'burnt at {tick}.')")
    write("fuse/pyproject.toml", '[project]\nname = "fuse"\nversion = "1"\ndependencies = ["ecliptic"]')
    write("source/main.py", FRAGILE)
    needs = json.dumps(["ecliptic", f"fuse @ {Path('fuse').absolute().as_uri()}"])
    write("source/pyproject.toml", f'[project]\nname = "fragile"\nversion = "2.5"\ndependencies = {needs}')
    return ship("source", "fragile")


def redness(window):
    """The share of the fragile game's window that shows its red background."""
    is_red = np.abs(window.screen().astype(int) - (255, 0, 0)).max(axis=2) < 9
    return is_red.sum() / (640 * 480)


def lines_until(stream, words):
    lines = []
    for line in stream:
        lines.append(line)
        if words in line:
            return lines
    pytest.fail(f"it never said {words!r}: {lines}")


@pytest.fixture(scope="module")
def crash(new_window):
    """A player opens the game, presses F3 and then the key that crashes it, and dismisses the message."""
    focus = "search", "--onlyvisible", "--class", "fragile", "windowfocus", "--sync"
    seen = SimpleNamespace()
    with new_window() as window:
        seen.build = ship_fragile()
        home = Path("home").absolute()
        variables = window.environment | {"HOME": str(home)}
        program = seen.build.folder / "fragile"
        window.process = subprocess.Popen([program], env=variables, stderr=subprocess.PIPE, text=True)
        until(lambda: redness(window) > 0.9)
        window.xdo(*focus, "key", "F3")
        time.sleep(4)  # a build reports nothing, so this is the time for the later state and any inspector
        seen.redness_after_f3 = redness(window)

        window.xdo("key", "x")
        (seen.log,) = until(lambda: list(home.rglob("*.log")))
        seen.message = lines_until(window.process.stderr, "Please send")
        until(lambda: not redness(window) and window.screen().any())  # only the message's box is left
        seen.status_while_box_shows = window.process.poll()
        window.xdo(*focus)
        window.xdo("key", "Return")
        seen.status = window.process.wait(120)
    return seen


def test_a_built_game_has_no_inspector(crash):
    assert crash.redness_after_f3 > 0.9


def test_a_crash_tells_the_player_where_the_log_is(crash):
    assert f"{crash.log.parent}\n" in crash.message


def test_a_crashed_game_ends_only_when_its_message_is_dismissed(crash):
    assert crash.status_while_box_shows is None
    assert crash.status == 1


def test_a_crashs_log_names_the_game_and_the_error(crash):
    first, *_, last = crash.log.read_text().splitlines()
    assert first.startswith("fragile 2.5, on Linux")
    assert last.startswith("ValueError: burnt at")


def test_a_crashs_log_does_not_show_the_players_folder(crash):
    assert str(crash.build.folder) not in crash.log.read_text()


def test_a_crash_leaves_a_recording_that_repeats_it(crash):
    recording = crash.log.with_suffix(".rec")
    again = run_as_player(crash.build.folder / "fragile", "--check", "--replay", recording, status=1)
    assert crash.log.read_text().splitlines()[-1] in again.stderr
    crash.build.assert_untouched()


# The template, for Windows


@pytest.fixture(scope="module")
def for_windows(new_folder):
    with new_folder():
        ecliptic("new", "mine")
        Image.new("RGB", (300, 200), "gold").save("mine/icon.png")
        write("mine/pyproject.toml", Path("mine/pyproject.toml").read_text().replace("# icon", "icon"))
        build = ship("mine", "mine", "windows")
        check_line = check_line_of_template("mine")
    return SimpleNamespace(build=build, program=build.folder / "mine.exe", check_line=check_line)


def test_a_build_for_windows_plays_under_wine_as_its_source_does(for_windows, window):
    variables = os.environ | TargetSystem("windows").wine | {"DISPLAY": window.display, "LC_ALL": "C.UTF-8"}
    done = run_as_player("wine", for_windows.program, "--check", **variables)
    assert done.stdout == for_windows.check_line
    for_windows.build.assert_untouched()


def test_the_zip_for_windows_is_small(for_windows):
    assert for_windows.build.megabytes <= MOST_MEGABYTES


def test_a_program_for_windows_has_its_icons(for_windows):
    assert for_windows.program.read_bytes().count(b"\x89PNG") == 4


def test_a_program_for_windows_has_its_version(for_windows):
    assert "0.1.0".encode("utf-16-le") in for_windows.program.read_bytes()
