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

import pytest

import engine
from engine import App, Mesh, Transform, tween
from engine.ecs.reflect.fields import needs_arguments
from support import ROOT, ecliptic, python, write

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
COMPONENTS = [
    cls
    for cls in (getattr(engine, name) for name in engine.__all__)
    if is_dataclass(cls) and hasattr(cls, "__requires__") and not needs_arguments(cls)
]


@dataclass
class Alarm: ...


@pytest.mark.parametrize("ticks", [0, 5])
@pytest.mark.parametrize("cls", COMPONENTS, ids=lambda cls: cls.__name__)
def test_a_load_gives_the_checksum_that_was_saved(app, cls, ticks):
    app.world.spawn(cls())
    app.step(ticks)
    app.save_game("slot.save")
    saved = app.checksum()
    app.load_game("slot.save")
    assert app.checksum() == saved


@pytest.mark.parametrize("rate", [30, 60, 120])
def test_tweens_and_timers_keep_their_seconds_in_a_game_whose_rate_was_patched(app, world, rate):
    lift = world.spawn(Transform())
    tween(world, lift, Transform, position=(0, 10, 0), seconds=10)
    tween(world, lift, Transform, scale=3, seconds=2, delay=2)
    world.emit(Alarm(), after=3)
    app.step(60)
    app.save_game("slot.save")
    patched = App(rate=rate)
    patched.world.register(Alarm)
    patched.load_game("slot.save")
    patched.step(2 * rate)
    pose = patched.world.get(lift, Transform)
    assert (pose.position[1], pose.scale[0]) == pytest.approx((3, 2))
    assert not patched.world.events(Alarm)
    patched.step()
    assert patched.world.events(Alarm)


def text_of(path):
    """With every save in it unpacked."""
    data = Path(path).read_bytes()
    saves = [data] if data[:2] == b"PK" else map(base64.b64decode, re.findall(rb'"state":"([^"]+)', data))
    return (data + b"".join(zipfile.ZipFile(io.BytesIO(each)).read("state.json") for each in saves)).decode(
        errors="replace"
    )


@pytest.mark.parametrize("file", ["slot.save", "run.rec"])
def test_no_path_of_the_machine_goes_into_a_save_or_a_recording(file, tmp_path):
    write("alice-smith/game/art/ore.obj", TRIANGLE)
    write("alice-smith/game/art/level.toml", '[entities.hero]\nMesh = { model = "ore.obj" }')
    outside = write("bob/private/models/far/away.obj", TRIANGLE)
    code = f"""
        import sys
        from pathlib import Path
        from engine import App, Mesh

        with App() as app:
            if Path("slot.save").exists():
                app.load_game("slot.save")
                print([str(mesh.model) for _, (mesh,) in app.world.query(Mesh)] == MODELS)
            else:
                app.load_scene(Path(__file__).parent / "art/level.toml")
                app.world.spawn(Mesh(Path({str(outside)!r})))
                app.step()
                app.save_game("slot.save")
                app.record("run.rec")
        """
    models = [(tmp_path / "alice-smith/game/art/ore.obj").as_posix(), outside.as_posix()]
    program = write("alice-smith/game/main.py", code.replace("MODELS", repr(models)))
    python(program)
    for telling in ("alice", "bob", "private", tmp_path.name, json.dumps(str(ROOT))[1:-1]):
        assert telling not in text_of(file)
    assert python(program) == "True\n"


def test_a_recording_names_its_floor_plan_without_the_path():
    plan = write("alice-smith/plans/city/plan.txt", (ROOT / "assets/flight/floorplan.txt").read_text())
    recorded = ecliptic("run", "flight", "--plan", plan, "--ticks", 5, "--record", "run.rec").stdout
    assert "alice" not in text_of("run.rec")
    assert ecliptic("run", "flight", "--replay", "run.rec").stdout == recorded


def test_a_save_in_the_games_folder_follows_it_to_another_machine(monkeypatch):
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
    assert 0 < ticks < 400 if is_replaced else ticks == 500
    assert not [name for name in os.listdir() if name.endswith(".tmp")]
