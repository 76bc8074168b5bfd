"""Saved games as a player meets them, and what they leave out."""

import os
import signal
import subprocess
import sys
import tracemalloc
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from engine import App, Collider, EngineError, GameLoaded, Geometry, Mesh, RigidBody, Transform, Transient
from support import close, stage


def test_slots_are_listed_newest_first_without_being_loaded():
    app, started = stage("red"), datetime.now(UTC)
    app.saves.save("Chapter 1", {"gold": np.int64(3)})
    app.step(9)
    app.saves.save("été", "by the lake", thumbnail=False)
    (app.saves.folder / "torn.save").write_bytes(b"PK\x03")
    os.utime(app.saves.folder / "torn.save", (0, 0))
    menu = App()
    summer, chapter, torn = menu.saves.list()
    assert menu.saves.folder.is_relative_to(os.environ["XDG_DATA_HOME"]) and not len(menu.world)
    assert (summer.name, summer.summary, summer.thumbnail) == ("été", "by the lake", None)
    assert chapter.summary == {"gold": 3} and started <= chapter.time <= summer.time
    close(chapter.thumbnail.pixels[..., :3].mean(axis=(0, 1)), (255, 0, 0), 3)
    assert "damaged" in torn.problem and not chapter.problem
    menu.saves.load("ÉTÉ")
    assert menu.tick == 9
    menu.saves.delete("torn")
    assert len(menu.saves.list()) == 2 and not App("Another game").saves.list()
    with pytest.raises(EngineError, match="Chapter 1"):
        menu.saves.load("Chapter 2")


@pytest.mark.parametrize("name", ["", "../up", "a\\b", "NUL", "dot.", "x" * 300, 3])
def test_a_slots_name_suits_every_system(app, name):
    with pytest.raises(EngineError, match="slot's name"):
        app.saves.save(name)


def test_transient_things_stay_out_of_files_and_in_snapshots(app, world):
    def build(world):
        chunk = world.spawn(Transient(), Transform((0, -0.5, 0), scale=(9, 1, 9)), Collider(), name="chunk")
        world.spawn(Mesh(Geometry(np.random.default_rng(0).random((90_000, 3)))), parent=chunk)

    app.add_system(lambda world, dt: [build(world) for _ in world.events(GameLoaded)])
    build(world)
    crate = world.spawn(Transform((0, 0.5, 0)), Collider(), RigidBody(), name="crate")
    app.step(5)
    snapshot, checksum = app.snapshot(), app.checksum()
    app.save_game("slot.save")
    app.save_scene("level.toml")
    assert os.path.getsize("slot.save") < 25_000 and "chunk" not in Path("level.toml").read_text()
    app.load_game("slot.save")
    assert world.entities() == [crate]
    app.step(60)
    assert len(world) == 3
    close(world.get(crate, Transform).position, (0, 0.5, 0), 0.01)
    app.restore(snapshot)
    assert app.checksum() == checksum and len(world) == 3


def test_a_member_is_never_unpacked_past_its_stated_size(app):
    with zipfile.ZipFile("bomb.save", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb:
        bomb.writestr("state.json", bytes(100 << 20))
        bomb.getinfo("state.json").file_size = 100
    tracemalloc.start()
    with pytest.raises(EngineError, match="damaged"):
        app.load_game("bomb.save")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 << 20


@pytest.mark.posix
def test_the_next_save_clears_away_the_draft_of_one_that_was_cut_off(app):
    code = (
        "import engine, resource, signal; app = engine.App(); signal.signal(signal.SIGXFSZ, signal.SIG_DFL);"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0));"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99));"
        "app.save_game('saves/slot.save')"
    )
    assert subprocess.run([sys.executable, "-B", "-c", code]).returncode == -signal.SIGXFSZ
    assert len(os.listdir("saves")) == 1
    app.save_game("saves/slot.save")
    assert os.listdir("saves") == ["slot.save"]
