"""Two copies of a game play together, and two versions are refused in plain words."""

import os
from pathlib import Path

import pytest

from engine import App
from engine.features.net.identity import difference, game_identity
from engine.tools.build.project import from_folder

MAIN = """\
from pathlib import Path
from engine import App

def play(world, dt):
    pass

app = App()
app.add_system(play)
app.load_scene(Path(__file__).with_name("level.toml"))
"""
FILES = {
    "main.py": MAIN.encode(),
    "level.toml": b"[entities.hero]\nTransform = {}\n",
    "rules/later.py": b"SPEED = 3\n",
    "assets/waves.json": b"[1,\n2]\n",
    "assets/large.glb": bytes(2 << 20),
}


def copy_of_game(folder, changes=None):
    for name, contents in (FILES | (changes or {})).items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(contents)
    return identity_of(folder)


def identity_of(folder, name="__main__"):
    namespace = {"__name__": name, "__file__": os.path.abspath(f"{folder}/main.py")}
    exec(Path(folder, "main.py").read_text("utf-8-sig"), namespace)
    return game_identity(namespace["app"])


def differences(changes):
    ours, theirs = copy_of_game("ours"), copy_of_game("their/copy", changes)
    assert difference(ours, theirs) == difference(theirs, ours)
    return difference(ours, theirs)


def test_copies_in_different_folders_agree():
    assert differences({}) is None


def test_line_ends_and_a_byte_order_mark_make_no_difference():
    texts = {name: data for name, data in FILES.items() if b"\0" not in data}
    assert (
        differences({name: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") for name, data in texts.items()})
        is None
    )


def test_a_builds_files_agree_with_the_source():
    extras = {"pyproject.toml": b'[project]\nname = "duel"', "test_it.py": b"def test_it(): pass"}
    source = copy_of_game("source", extras)
    project = from_folder(Path("source").absolute(), Path("dist").absolute())
    assert "test_it.py" not in project.files
    assert (
        difference(source, copy_of_game("dist/game", {name: project.read(name) for name in project.files}))
        is None
    )


def test_a_game_that_is_run_agrees_with_one_that_is_a_plugin():
    assert difference(copy_of_game("ours"), identity_of("ours", "ecliptic_plugin_main")) is None


def test_scores_and_screenshots_beside_the_game_make_no_difference():
    ours = copy_of_game("ours", {"scores.json": b"1", "shot.png": b"1"})
    assert difference(ours, copy_of_game("theirs", {"scores.json": b"2", "shot.png": b"2"})) is None


@pytest.mark.parametrize("name", ["main.py", "level.toml"])
def test_an_edited_file_that_is_in_use_is_named(name):
    assert f"differ in {name}. Both players need the same version" in differences(
        {name: FILES[name] + b"# new"}
    )


@pytest.mark.parametrize("name", ["rules/later.py", "assets/waves.json", "assets/large.glb"])
def test_an_edited_file_that_is_not_loaded_yet_is_noticed(name):
    assert "differ in one file" in differences({name: FILES[name][:-1] + b"!"})


def test_the_names_of_files_that_are_not_in_use_stay_private():
    identity = copy_of_game("ours", {"diary.toml": b""})
    assert b"diary" not in identity
    assert Path.cwd().name.encode() not in identity


def test_another_version_is_refused():
    reason = differences({"main.py": MAIN.replace("App()", "App(version=2)").encode()})
    assert reason.startswith("One player has version 1 of the game, and the other has 2.")


def test_another_rate_is_refused():
    assert "runs 30 ticks a second" in difference(game_identity(App()), game_identity(App(rate=30)))


def test_another_game_is_refused():
    assert "two different games" in difference(copy_of_game("ours"), game_identity(App()))


def test_another_engine_is_refused(monkeypatch):
    ours = game_identity(App())
    monkeypatch.setattr("engine.compiler.runtime.build_id.build_id", lambda: "00000000")
    assert "different versions of Ecliptic" in difference(ours, game_identity(App()))


@pytest.mark.parametrize("theirs", [b"", b"\2\0{}", b"\xff\xff" + b"[" * 9000, bytes(100_000)], ids=len)
def test_nonsense_counts_as_another_engine(theirs):
    assert "different versions of Ecliptic" in difference(game_identity(App()), theirs)
