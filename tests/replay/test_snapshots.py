"""Snapshots and saves put a world back as it was."""

import copy
import json
import subprocess
import sys
import threading
import time
import zipfile
from dataclasses import dataclass, field, make_dataclass
from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import busy
from engine import App, ColumnComponent, EngineError, EngineWarning, Particles, Transform
from support import ROOT


def state(app):
    """The state as a game sees it, and the checksum."""
    world = app.world
    entities = {}
    for entity in world.entities():
        entities[entity] = world.name_of(entity), world.parent_of(entity), repr(world.components(entity))
    return {
        "tick": app.tick,
        "entities": list(entities.items()),
        "particles": world.resource(Particles).positions.tobytes(),
        "tally": repr(world.resource(busy.Tally)),
        "checksum": app.checksum(),
    }


@settings(max_examples=12)
@given(st.integers(0, 999), st.integers(0, 120), st.integers(1, 90))
def test_a_restored_world_reaches_the_same_state(seed, before, after):
    app = busy.build(seed)
    app.input.press("w")
    app.step(before)
    snapshot = app.snapshot()
    app.save_game("game.save")
    app.step(after)
    expected = state(app)
    app.input.release("w")
    app.step(7)

    for _ in range(2):
        app.restore(snapshot)
        app.step(after)
        assert state(app) == expected
    other = busy.build()
    other.load_game("game.save")
    other.step(after)
    assert state(other) == expected


@settings(max_examples=3)
@given(st.integers(1, 150))
def test_a_save_goes_on_the_same_in_a_new_process(before):
    app = busy.build(before)
    app.input.press("a")
    app.step(before)
    app.save_game("game.save")
    app.step(80)
    printed = subprocess.check_output([sys.executable, busy.__file__, "game.save", "80"], text=True)
    assert printed.strip() == app.checksum()


def test_references_that_the_game_holds_survive_a_restore():
    app = busy.build()
    pose = app.world.get(app.world.find("hero"), Transform)
    tally = app.world.resource(busy.Tally)
    snapshot = app.snapshot()
    app.input.press("w")
    app.step(100)
    app.restore(snapshot)
    assert pose.position[2] == 3
    assert tally.dead == []
    assert tally is app.world.resource(busy.Tally)


def test_a_component_of_an_entity_that_came_after_the_snapshot_is_gone(app, world):
    snapshot = app.snapshot()
    newcomer = world.get(world.spawn(Transform()), Transform)
    app.restore(snapshot)
    with pytest.raises(EngineError, match="gone"):
        _ = newcomer.position


@pytest.fixture(scope="module")
def busy_game(module_folder):
    """A game in progress. The module's folder has its save, "good", and some bad ones."""
    app = busy.build()
    app.step(40)
    app.save_game(module_folder / "good")
    data = (module_folder / "good").read_bytes()
    with zipfile.ZipFile(module_folder / "newer", "w") as newer:
        newer.writestr("state.json", json.dumps({"ecliptic": "save", "format": 99}))
    (module_folder / "cut").write_bytes(data[:-99])
    (module_folder / "flipped").write_bytes(data[:200] + bytes([data[200] ^ 1]) + data[201:])
    (module_folder / "foreign").write_bytes(b"\x80\x04cos\nsystem\n")
    return app


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("newer", "newer Ecliptic"),
        ("cut", "damaged"),
        ("flipped", "damaged"),
        ("foreign", "not an Ecliptic"),
        ("absent", "can't read"),
    ],
)
def test_a_bad_save_leaves_the_world_alone(busy_game, module_folder, name, complaint):
    before = state(busy_game)
    with pytest.raises(EngineError, match=f"{name}: .*{complaint}"):
        busy_game.load_game(module_folder / name)
    assert state(busy_game) == before


def test_another_games_save_is_refused(app, busy_game, module_folder):
    with pytest.raises(EngineError, match="hasn't registered"):
        app.load_game(module_folder / "good")


@pytest.mark.parametrize("held", [print, threading.Lock(), busy])
def test_what_cannot_be_saved_is_named_at_save_time(app, world, held):
    world.spawn(busy.Died(held), name="odd")
    with pytest.raises(EngineError, match=r"Died of entity 1 \('odd'\)"):
        app.save_game("game.save")
    assert not list(Path().iterdir())


def gun_and_engine(*new_fields):
    """A dataclass and a column component, each with these new fields, whose default is 7."""
    gun = make_dataclass("Gun", [("ammo", int), *((name, int, 7) for name in new_fields)])
    namespace = dict.fromkeys(new_fields, 7.0)
    namespace["__annotations__"] = dict.fromkeys(("heat", *new_fields), float)
    return gun, type(ColumnComponent)("Engine", (ColumnComponent,), namespace)


def test_components_that_have_gained_fields_still_load(app, world):
    old_gun, old_engine = gun_and_engine()
    entity = world.spawn(old_gun(3), old_engine(3))
    app.save_game("game.save")
    gun, engine = gun_and_engine("added")
    later = App()
    later.world.register(gun, engine)
    later.load_game("game.save")
    assert later.world.get(entity, gun) == gun(3, 7)
    assert later.world.get(entity, engine).heat == 3
    assert later.world.get(entity, engine).added == 7


def test_a_kill_during_a_save_leaves_the_old_one_whole():
    app = busy.build()
    app.step(10)
    app.save_game("game.save")
    code = f"""
        import os, sys, time
        sys.path.append({str(ROOT / "tests/helpers")!r})
        import busy
        os.fsync = lambda _: time.sleep(99)
        app = busy.build()
        app.step(50)
        app.save_game("game.save")
        """

    def has_written_a_draft():
        return any(draft.stat().st_size for draft in Path().glob(".game.save*"))

    with subprocess.Popen([sys.executable, "-c", dedent(code)]) as process:
        while not has_written_a_draft() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert process.returncode == (1 if sys.platform == "win32" else -9)
    other = busy.build()
    other.load_game("game.save")
    assert state(other) == state(app)


def after_a_load(app, value):
    """What a component that holds `value` has in its place after a save and a load."""
    holder = app.world.spawn(busy.Tally(dead=[value]))
    app.save_game("game.save")
    app.load_game("game.save")
    return app.world.get(holder, busy.Tally).dead[0]


def test_a_reference_to_the_worlds_generator_is_kept(app, world):
    assert after_a_load(app, world.random) is world.random


def test_a_component_of_a_despawned_entity_is_still_gone_after_a_load(app, world):
    pose = Transform()
    world.despawn(world.spawn(pose))
    loaded = after_a_load(app, pose)
    with pytest.raises(EngineError, match="gone"):
        loaded.move((1, 0, 0))


def test_holding_a_live_view_gets_a_warning(app, world):
    pose = Transform()
    died = busy.Died(0)
    world.spawn(pose)
    world.spawn(died)
    died.entity = pose.position  # after the spawn, which would have copied it
    with pytest.warns(EngineWarning, match=r"Died of entity 2.*copy"):
        app.snapshot()


@dataclass
class Lantern:
    is_lit: bool = field(default=False, init=False)


def test_assigning_a_field_its_own_default_leaves_the_checksum_alone(app, world):
    lantern = world.spawn(Lantern())
    before = app.checksum()
    world.get(lantern, Lantern).is_lit = False
    assert app.checksum() == before


@dataclass
class Sign:
    words: object = "left"


@pytest.mark.parametrize(
    ("words", "edit"),
    [
        ("left", lambda sign: setattr(sign, "words", "right")),
        (["left"], lambda sign: sign.words.append("right")),
        ((["left"],), lambda sign: sign.words[0].append("right")),
        (1, lambda sign: setattr(sign, "words", 1.0)),
    ],
    ids=["assigned", "in place", "inside a tuple", "equal but another type"],
)
def test_a_checksum_after_an_edit_is_that_of_a_world_which_had_none_taken(words, edit):
    sums = []
    for earlier_checksums in (0, 2):
        with App() as app:
            sign = Sign(copy.deepcopy(words))
            app.world.spawn(sign)
            for _ in range(earlier_checksums):
                app.checksum()
            edit(sign)
            sums.append(app.checksum())
    assert sums[0] == sums[1]
