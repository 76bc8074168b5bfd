"""Files of every stored format: each must always open, and no damage to one may cause more than an
EngineError.
"""

import io
import json
import os
import random
import re
import shutil
import zipfile
from pathlib import Path

import pytest

import busy
from engine import App, EngineError, Mesh, RigidBody
from game import matrices
from support import DATA, close, place

FORMATS = DATA / "formats"
JUNK = [
    b"",
    b"0",
    b"-1",
    b"1e999",
    b"nan",
    b"9" * 30,
    b"[]",
    b"{}",
    b'""',
    b"true",
    b"null",
    b'"x"',
    b"[[1]]",
    b"\xff",
    b"\n",
    b"[1, 2]",
    b"0.5",
    b'"\\u0000"',
]


def replay(path):
    matrices.setup(app := App())
    app.step(app.replay(path))
    return app


def loaded(method, build=App):
    def load(path):
        app = build()
        before = app.checksum()
        try:
            method(app, path)
        except EngineError:
            assert app.checksum() == before
            raise
        if build is busy.build:  # its own system trusts its own components
            app.remove_system(busy.play)
        app.step(2)
        return app

    return load


READERS = {
    "scene-1.toml": loaded(App.load_scene),
    "script-1.toml": loaded(lambda app, path: app.input.play_script(path)),
    "bindings-1.toml": loaded(lambda app, path: app.input.load_bindings(path)),
    "save-1.save": loaded(App.load_game, busy.build),
    "save-2.save": loaded(App.load_game, busy.build),
    "recording-1.rec": replay,
    "recording-2.rec": replay,
}


def test_scene_1():
    world = READERS["scene-1.toml"](FORMATS / "scene-1.toml").world
    close(place(world, world.find("lamp/bulb")), (3, 2, 0))
    assert world.get(world.find("ship"), Mesh).material.roughness == 0.3


def test_script_1_and_bindings_1():
    app = READERS["script-1.toml"](FORMATS / "script-1.toml")
    app.input.load_bindings(FORMATS / "bindings-1.toml")
    assert (app.input.held("jump"), app.input.axis("move"), app.input.mouse_motion) == (True, -1, (6, -2))


@pytest.mark.parametrize("name", ["save-1.save", "save-2.save"])
def test_saves(name):
    app = READERS[name](FORMATS / name)
    close(place(app.world, app.world.find("hero")), (0, 0.5, 3 - 2 * 62 / 60))
    assert app.tick == 62 and len(app.world.query(RigidBody)) > 3 and app.world.resource(busy.Tally).dead


@pytest.mark.filterwarnings("ignore:.*another build")
@pytest.mark.parametrize("name", ["recording-1.rec", "recording-2.rec"])
def test_recordings(name):
    app = replay(FORMATS / name)
    close(place(app.world, app.world.find("cube")), (0, 1, -7))


def mutated(data, chance):
    """Cut a file, or swap one of its words for junk or for another of its words."""
    words = list(re.finditer(rb'"[^"\n]*"|[-\w.]+|\[[^][\n]*\]|\S', data))
    word = chance.choice(words)
    if chance.random() < 0.05:
        return data[: word.start()]
    return (
        data[: word.start()]
        + (chance.choice(JUNK) if chance.random() < 0.7 else chance.choice(words)[0])
        + data[word.end() :]
    )


def mutated_save(data, chance):
    """The zip's own checks would catch most damage, so change what is inside it."""
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        state = json.loads(old.read("state.json"))
        packed = state["physics"] if state["format"] == 1 else dict(state["states"])["physics"][2]
        physics = f"{packed[1]}.npy"  # Rapier's own, and opaque
        victim = (
            "state.json"
            if chance.random() < 0.75
            else chance.choice([name for name in old.namelist() if name != physics])
        )
        for name in old.namelist():
            new.writestr(name, mutated(old.read(name), chance) if name == victim else old.read(name))
    return out.getvalue()


@pytest.mark.filterwarnings("ignore:.*another build")
@pytest.mark.parametrize("name", READERS)
def test_mutated_files_load_or_give_an_engine_error(name):
    rounds = int(os.environ.get("ECLIPTIC_FUZZ_ROUNDS", 150))
    shutil.copytree(FORMATS, ".", dirs_exist_ok=True)
    data, refused = Path(name).read_bytes(), 0
    for seed in range(rounds):
        Path(name).write_bytes(
            (mutated_save if name.endswith("save") else mutated)(data, random.Random(seed))
        )
        try:
            READERS[name](name)
        except EngineError:
            refused += 1
    assert refused > rounds / 3
