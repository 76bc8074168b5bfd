"""Saved games as a player meets them, and what they leave out."""

import os
import signal
import subprocess
import sys
import tracemalloc
import zipfile
from datetime import UTC, datetime
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import numpy as np
import pytest

from engine import App, Collider, EngineError, GameLoaded, Geometry, Mesh, RigidBody, Transform, Transient
from support import close, stage


@pytest.fixture(scope="module")
def listing():
    """What a menu lists after two saves, the first with a red thumbnail, and one damaged file."""
    started = datetime.now(UTC)
    app = stage("red")
    app.saves.save("Chapter 1", {"gold": np.int64(3)})
    app.step(9)
    app.saves.save("été", "by the lake", thumbnail=False)
    (app.saves.folder / "torn.save").write_bytes(b"PK\x03")
    os.utime(app.saves.folder / "torn.save", (0, 0))
    menu = App()
    slots = {slot.name: slot for slot in menu.saves.list()}
    return SimpleNamespace(started=started, menu=menu, slots=slots)


@pytest.fixture
def menu():
    """A new App of a game that has two slots."""
    app = App()
    app.saves.save("Chapter 1", thumbnail=False)
    app.step(9)
    app.saves.save("été", thumbnail=False)
    return App()


def test_slots_are_listed_newest_first(listing):
    assert list(listing.slots) == ["été", "Chapter 1", "torn"]
    assert listing.started <= listing.slots["Chapter 1"].time <= listing.slots["été"].time


def test_listing_slots_loads_none(listing):
    assert len(listing.menu.world) == 0


def test_a_slot_has_its_summary(listing):
    assert listing.slots["été"].summary == "by the lake"
    assert listing.slots["Chapter 1"].summary == {"gold": 3}


def test_a_slot_has_a_thumbnail_unless_that_was_turned_off(listing):
    close(listing.slots["Chapter 1"].thumbnail.pixels[..., :3].mean(axis=(0, 1)), (255, 0, 0), 3)
    assert listing.slots["été"].thumbnail is None


def test_only_a_damaged_slot_has_a_problem(listing):
    assert "damaged" in listing.slots["torn"].problem
    assert not listing.slots["Chapter 1"].problem


def test_slots_are_in_the_users_data_folder(app):
    assert app.saves.folder.is_relative_to(os.environ["XDG_DATA_HOME"])


def test_a_slot_loads_by_its_name_in_any_case(menu):
    menu.saves.load("ÉTÉ")
    assert menu.tick == 9


def test_a_damaged_slot_can_be_deleted(menu):
    (menu.saves.folder / "torn.save").write_bytes(b"PK\x03")
    menu.saves.delete("torn")
    assert len(menu.saves.list()) == 2


def test_another_game_has_slots_of_its_own(menu):
    assert not App("Another game").saves.list()


def test_an_unknown_slot_gets_a_suggestion(menu):
    with pytest.raises(EngineError, match="Chapter 1"):
        menu.saves.load("Chapter 2")


@pytest.mark.parametrize("name", ["", "../up", "a\\b", "NUL", "dot.", "x" * 300, 3])
def test_a_slots_name_suits_every_system(app, name):
    with pytest.raises(EngineError, match="slot's name"):
        app.saves.save(name)


@pytest.fixture(scope="module")
def large_geometry():
    return Geometry(np.random.default_rng(0).random((90_000, 3)))


@pytest.fixture
def crate(app, world, large_geometry):
    """A crate that rests on Transient ground, which the game builds again after a load."""

    def build_ground():
        chunk = world.spawn(Transient(), Transform((0, -0.5, 0), scale=(9, 1, 9)), Collider(), name="chunk")
        world.spawn(Mesh(large_geometry), parent=chunk)

    @app.system
    def rebuild(world, dt):
        for _ in world.events(GameLoaded):
            build_ground()

    build_ground()
    crate = world.spawn(Transform((0, 0.5, 0)), Collider(), RigidBody(), name="crate")
    app.step(5)
    return crate


def test_a_save_leaves_transient_entities_out(app, world, crate):
    app.save_game("slot.save")
    assert os.path.getsize("slot.save") < 25_000
    app.load_game("slot.save")
    assert world.entities() == [crate]


def test_a_scene_leaves_transient_entities_out(app, crate):
    app.save_scene("level.toml")
    assert "chunk" not in Path("level.toml").read_text()


def test_a_game_builds_its_transient_entities_again_after_a_load(app, world, crate):
    app.save_game("slot.save")
    app.load_game("slot.save")
    app.step(60)
    assert len(world) == 3
    close(world.get(crate, Transform).position, (0, 0.5, 0), 0.01)


def test_a_snapshot_keeps_transient_entities(app, world, crate):
    snapshot = app.snapshot()
    checksum = app.checksum()
    app.save_game("slot.save")
    app.load_game("slot.save")
    app.step()
    app.restore(snapshot)
    assert app.checksum() == checksum
    assert len(world) == 3


def test_a_member_is_never_unpacked_past_its_stated_size(app):
    with zipfile.ZipFile("bomb.save", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb:
        bomb.writestr("state.json", bytes(100 << 20))
        bomb.getinfo("state.json").file_size = 100
    tracemalloc.start()
    with pytest.raises(EngineError, match="damaged"):
        app.load_game("bomb.save")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10 << 20


@pytest.mark.posix
def test_the_next_save_clears_away_the_draft_of_one_that_was_cut_off(app):
    code = """
        import engine, resource, signal
        app = engine.App()
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))
        app.save_game("saves/slot.save")
        """
    assert subprocess.run([sys.executable, "-B", "-c", dedent(code)]).returncode == -signal.SIGXFSZ
    assert len(os.listdir("saves")) == 1
    app.save_game("saves/slot.save")
    assert os.listdir("saves") == ["slot.save"]
