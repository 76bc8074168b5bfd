"""Files of every stored format always open, and no damage to one causes more than an EngineError."""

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
WORD = re.compile(rb'"[^"\n]*"|[-\w.]+|\[[^][\n]*\]|\S')
"""A string, a number or a name, a flat list, or any other character."""


def replay(path):
    app = App()
    matrices.setup(app)
    app.step(app.replay(path))
    return app


def reader(load, build=App):
    """A function that gives a file to a new App with `load(app, path)`, and runs two ticks."""

    def read(path):
        app = build()
        before = app.checksum()
        try:
            load(app, path)
        except EngineError:
            assert app.checksum() == before
            raise
        if build is busy.build:  # its own system trusts its own components
            app.remove_system(busy.play)
        app.step(2)
        return app

    return read


READERS = {
    "scene-1.toml": reader(App.load_scene),
    "script-1.toml": reader(lambda app, path: app.input.play_script(path)),
    "bindings-1.toml": reader(lambda app, path: app.input.load_bindings(path)),
    "save-1.save": reader(App.load_game, busy.build),
    "save-2.save": reader(App.load_game, busy.build),
    "recording-1.rec": replay,
    "recording-2.rec": replay,
}


def test_scene_1():
    world = READERS["scene-1.toml"](FORMATS / "scene-1.toml").world
    close(place(world, world.find("lamp/bulb")), (3, 2, 0))
    assert world.get(world.find("ship"), Mesh).material.roughness == 0.3


@pytest.fixture
def scripted():
    return READERS["script-1.toml"](FORMATS / "script-1.toml")


def test_script_1(scripted):
    assert scripted.input.mouse_motion == (6, -2)


def test_bindings_1(scripted):
    scripted.input.load_bindings(FORMATS / "bindings-1.toml")
    assert scripted.input.held("jump") is True
    assert scripted.input.axis("move") == -1


@pytest.mark.parametrize("name", ["save-1.save", "save-2.save"])
def test_saves(name):
    app = READERS[name](FORMATS / name)
    close(place(app.world, app.world.find("hero")), (0, 0.5, 3 - 2 * 62 / 60))
    assert app.tick == 62
    assert len(app.world.query(RigidBody)) > 3
    assert app.world.resource(busy.Tally).dead


@pytest.mark.filterwarnings("ignore:.*another build")
@pytest.mark.parametrize("name", ["recording-1.rec", "recording-2.rec"])
def test_recordings(name):
    app = replay(FORMATS / name)
    close(place(app.world, app.world.find("cube")), (0, 1, -7))


def mutated(data, chance):
    """Cut a file, or swap one of its words for junk or for another of its words."""
    words = list(WORD.finditer(data))
    word = chance.choice(words)
    if chance.random() < 0.05:
        return data[: word.start()]
    replacement = chance.choice(JUNK) if chance.random() < 0.7 else chance.choice(words)[0]
    return data[: word.start()] + replacement + data[word.end() :]


def rapiers_member(archive):
    """The name of the member that holds Rapier's snapshot, which is opaque to the engine."""
    document = json.loads(archive.read("state.json"))
    if document["format"] == 1:
        _, number = document["physics"]
    else:
        _, _, (_, number) = dict(document["states"])["physics"]
    return f"{number}.npy"


def mutated_save(data, chance):
    """The zip's own checks would catch most damage, so this changes what is inside it."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(result, "w") as new:
        if chance.random() < 0.75:
            victim = "state.json"
        else:
            spared = rapiers_member(old)
            victim = chance.choice([name for name in old.namelist() if name != spared])
        for name in old.namelist():
            member = old.read(name)
            new.writestr(name, mutated(member, chance) if name == victim else member)
    return result.getvalue()


@pytest.mark.filterwarnings("ignore:.*another build")
@pytest.mark.parametrize("name", READERS)
def test_mutated_files_load_or_give_an_engine_error(name):
    rounds = int(os.environ.get("ECLIPTIC_FUZZ_ROUNDS", 150))
    shutil.copytree(FORMATS, ".", dirs_exist_ok=True)
    original = Path(name).read_bytes()
    mutate = mutated_save if name.endswith("save") else mutated
    refusals = 0
    for seed in range(rounds):
        Path(name).write_bytes(mutate(original, random.Random(seed)))
        try:
            READERS[name](name)
        except EngineError:
            refusals += 1
    assert refusals > rounds / 3
