"""A loaded game is the game that was saved, and its files tell nothing of the machine."""

import base64
import io
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest

import engine
from engine import App, Mesh, Transform, tween
from engine.ecs.reflect.fields import needs_arguments
from support import ROOT, ecliptic, python, write

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"


def is_plain_component(exported):
    return is_dataclass(exported) and hasattr(exported, "__requires__") and not needs_arguments(exported)


COMPONENTS = list(filter(is_plain_component, (getattr(engine, name) for name in engine.__all__)))


@dataclass
class Alarm: ...


@pytest.mark.parametrize("ticks", [0, 5])
@pytest.mark.parametrize("cls", COMPONENTS, ids=lambda cls: cls.__name__)
def test_a_load_gives_the_checksum_that_was_saved(app, cls, ticks):
    skeleton = [Mesh(ROOT / "assets/figure.glb")] if cls is engine.Ragdoll else []
    app.world.spawn(cls(), *skeleton)
    app.step(ticks)
    app.save_game("slot.save")
    saved = app.checksum()
    app.load_game("slot.save")
    assert app.checksum() == saved


def at_another_rate(app, rate):
    """Play for a second, save, and load that into a game with another rate."""
    app.step(60)
    app.save_game("slot.save")
    patched = App(rate=rate)
    patched.world.register(Alarm)
    patched.load_game("slot.save")
    return patched


@pytest.mark.parametrize("rate", [30, 60, 120])
def test_tweens_keep_their_seconds_in_a_game_whose_rate_was_patched(app, world, rate):
    lift = world.spawn(Transform())
    tween(world, lift, Transform, position=(0, 10, 0), seconds=10)
    tween(world, lift, Transform, scale=3, seconds=2, delay=2)
    patched = at_another_rate(app, rate)
    patched.step(2 * rate)
    pose = patched.world.get(lift, Transform)
    assert pose.position[1] == pytest.approx(3)
    assert pose.scale[0] == pytest.approx(2)


@pytest.mark.parametrize("rate", [30, 60, 120])
def test_timers_keep_their_seconds_in_a_game_whose_rate_was_patched(app, world, rate):
    world.emit(Alarm(), after=3)
    patched = at_another_rate(app, rate)
    patched.step(2 * rate)
    assert not patched.world.events(Alarm)
    patched.step()
    assert patched.world.events(Alarm)


def text_of(path):
    """A save or a recording as text, with the document of every save in it unpacked."""
    data = Path(path).read_bytes()
    if data.startswith(b"PK"):
        saves = [data]
    else:
        saves = [base64.b64decode(text) for text in re.findall(rb'"state":"([^"]+)', data)]
    for save in saves:
        data += zipfile.ZipFile(io.BytesIO(save)).read("state.json")
    return data.decode(errors="replace")


@pytest.fixture(scope="module")
def alices_game(new_folder):
    """What a game with one model of its own and one far outside it wrote, and what it then loaded."""
    with new_folder() as folder:
        inside = write("alice-smith/game/art/ore.obj", TRIANGLE)
        outside = write("bob/private/models/far/away.obj", TRIANGLE)
        write("alice-smith/game/art/level.toml", '[entities.hero]\nMesh = { model = "ore.obj" }')
        code = f"""
            from pathlib import Path
            from engine import App, Mesh

            with App() as app:
                if Path("slot.save").exists():
                    app.load_game("slot.save")
                    for _, (mesh,) in app.world.query(Mesh):
                        print(mesh.model)
                else:
                    app.load_scene(Path(__file__).parent / "art/level.toml")
                    app.world.spawn(Mesh(Path({str(outside)!r})))
                    app.step()
                    app.save_game("slot.save")
                    app.record("run.rec")
            """
        program = write("alice-smith/game/main.py", code)
        python(program)
        loaded = python(program).splitlines()
    return SimpleNamespace(folder=folder, models=[inside.as_posix(), outside.as_posix()], loaded=loaded)


@pytest.mark.parametrize("file", ["slot.save", "run.rec"])
def test_no_path_of_the_machine_goes_into_a_file(alices_game, file):
    text = text_of(alices_game.folder / file)
    escaped_root = json.dumps(str(ROOT)).strip('"')
    for giveaway in ("alice", "bob", "private", alices_game.folder.name, escaped_root):
        assert giveaway not in text


def test_the_same_machine_finds_a_saves_files_wherever_they_are(alices_game):
    assert alices_game.loaded == alices_game.models


def test_a_recording_names_its_floor_plan_without_the_path():
    plan = write("alice-smith/plans/city/plan.txt", (ROOT / "assets/flight/floorplan.txt").read_text())
    recorded = ecliptic("run", "flight", "--plan", plan, "--ticks", 5, "--record", "run.rec").stdout
    assert "alice" not in text_of("run.rec")
    assert ecliptic("run", "flight", "--replay", "run.rec").stdout == recorded


def test_a_save_in_the_games_folder_follows_it_to_another_machine():
    write("old/ore.obj", TRIANGLE)
    first = App()
    first.load_scene(write("old/level.toml", '[entities.hero]\nMesh = { model = "ore.obj" }'))
    first.save_game("old/slot.save")
    shutil.move("old", "new")
    shutil.rmtree("user-data")
    later = App()
    later.load_game("new/slot.save")
    assert Path(later.world.get(1, Mesh).model) == Path("new/ore.obj").absolute()


@pytest.mark.posix
@pytest.mark.parametrize(("room", "is_replaced"), [(10, False), (2000, True)])
def test_a_full_disk_leaves_a_recording_that_replays(room, is_replaced):
    with App() as app:
        app.record("run.rec")
        app.step(500)
    code = f"""
        import engine, resource
        app = engine.App()
        app.step(0)
        resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))
        with app:
            app.record("run.rec")
            app.step(400)
        """
    done = subprocess.run([sys.executable, "-B", write("fill.py", code)], capture_output=True, text=True)
    assert "run.rec: can't write it" in done.stderr
    ticks = App().replay("run.rec")
    if is_replaced:
        assert 0 < ticks < 400
    else:
        assert ticks == 500
    assert not [name for name in os.listdir() if name.endswith(".tmp")]
